"""Check `dedupe` against a full LCS scan of a sample that is rich in duplicates, and time it on copies.

The corpus folder is as for run.py.
"""

import argparse
import random
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from harness import records
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

import esdup
from esdup.text.normalise import normalise

SAMPLE, CLOSE, COPIES = 5000, 0.9, 100_000


def sample(library):
    """Documents that share their opening or their middle with another, which is blind to esdup's own keys."""
    library, alike = [record for record in library if len(record["text"]) <= 3000], defaultdict(list)
    for record in library:
        text = "".join(filter(str.isalnum, record["text"]))
        for piece in {record.get("title") or text[:40], text[30:70], text[-200:-160]} - {""}:
            alike[piece].append(record)
    likely = [record for some in alike.values() if 1 < len(some) <= 12 for record in some]
    chosen = list({record["id"]: record for record in likely + library}.values())[:SAMPLE]
    random.Random(0).shuffle(chosen)
    return chosen


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    chosen = sample(records(*sorted(corpus.glob("library-news-*.jsonl.gz"))))
    letters = [text.letters for text in normalise([record["text"] for record in chosen])]
    scores = cdist(letters, letters, scorer=Indel.normalized_similarity, score_cutoff=CLOSE, workers=-1)
    groups, outcomes = [member.group for member in esdup.dedupe(chosen)], Counter()
    for first, second in zip(*np.triu(scores, 1).nonzero(), strict=True):
        relation = esdup.compare(chosen[second]["text"], chosen[first]["text"]).relation.value
        outcomes["grouped" if groups[first] == groups[second] else f"apart, {relation}"] += 1
    share = outcomes["grouped"] / (outcomes.total() - outcomes["apart, variant"])
    print(f"{len(chosen)} documents; pairs at {CLOSE} or above: {dict(outcomes)}")
    print(f"grouped, variants aside: {share:.4f}")

    titles = [record["text"] for record in records(corpus / "library-titles.jsonl.gz")][:COPIES]
    for label, texts in (("different titles", titles), ("copies of one", titles[:1] * COPIES)):
        started = time.perf_counter()
        esdup.dedupe({"id": number, "text": text} for number, text in enumerate(texts))
        print(f"{COPIES} {label}: {time.perf_counter() - started:.1f} s")


if __name__ == "__main__":
    main()
