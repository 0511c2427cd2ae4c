"""Floors for the duplicate verdict on real prose: the benchmark's pairs, or without them, our own."""

import gzip
import json
import os
from collections import defaultdict
from itertools import product
from pathlib import Path
from statistics import mean

from support.articles import ARTICLE_EN, ARTICLE_ZH, CHANGED_FACTS, HARMLESS_EDITS

import esdup
from esdup.matching.query import Query
from esdup.matching.verdict import judge_duplicate
from esdup.text.normalise import normalise

DATA = Path(os.environ.get("ESDUP_TEST_BENCHMARK", Path(__file__).parents[2] / "shared" / "bench" / "data"))

# Just under what is measured, so that a rule that stops working is noticed.
LEAST_MERGED = {
    "reposts": 0.86,
    "question-twins": 0.86,
    "news-same": 0.72,
    "headlines-same": 0.43,
    "own-edits": 1,
    "own-cases": 1,
}


def read(name):
    with gzip.open(DATA / f"{name}.jsonl.gz", "rt", encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines]


def own_cases():
    for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        verdicts = {relation in ("exact", "near") for relation in case["expect"]}
        if len(verdicts) == 1:
            yield {**case, "kind": "own-cases", "same": verdicts.pop()}


def own_edits():
    for article in (ARTICLE_EN, ARTICLE_ZH):
        for edit, fact in product(HARMLESS_EDITS[article], [None, *CHANGED_FACTS[article]]):
            edited = article.replace(*edit)
            yield {
                "kind": "own-edits",
                "same": not fact,
                "a": edited.replace(*fact or ("", "")),
                "b": article,
            }


def is_merged(pair):
    return judge_duplicate(*map(Query, normalise([pair["a"], pair["b"]]))) is not None


def test_copies_are_merged_and_different_documents_are_not():
    merged, wrong = defaultdict(list), []
    for pair in [*own_cases(), *own_edits(), *(read("pairs") if DATA.is_dir() else ())]:
        if pair["same"]:
            merged[pair["kind"]].append(is_merged(pair))
            assert esdup.compare(pair["a"], pair["b"]).relation.is_duplicate == merged[pair["kind"]][-1]
        elif is_merged(pair):
            wrong.append(pair["a"][:60])
    assert wrong == []
    assert {kind: mean(found) for kind, found in merged.items() if mean(found) < LEAST_MERGED[kind]} == {}


def test_short_texts_that_look_alike():
    pairs = read("lookalikes")[::5] if DATA.is_dir() else list(own_cases())
    labels = [pair["same"] for pair in pairs if is_merged(pair)]
    assert mean(labels) >= 0.96
    assert sum(labels) / sum(pair["same"] for pair in pairs) >= 0.1
