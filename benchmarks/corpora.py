"""Measure the jobs of docs/corpora.md. The corpus folder is as for run.py.

passages  plants passages of a test set in real documents, and counts what `--against --overlap` drops
scale     runs `dedupe --cluster` on made-up corpora, on a scheduler of its own with workers capped at 2 GB
peers     times `dedupe` beside datatrove's MinHash stages and rensa, and scores all three on `pairs`
"""

import argparse
import json
import random
import re
import resource
import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
from harness import ESDUP, heading, records, row, timed, write_records

from esdup.text.markup import visible

LIBRARY = ("news-zh", "news-en", "exams")
_CHINESE = re.compile("[一-鿿]")
_WORD = re.compile(r"\S*[A-Za-z0-9]\S*")
_TOKEN = re.compile(r"[一-鿿]|[^\W_一-鿿]+")
_SHARD_BYTES = 2**26
_WIDELY = 10
"""A tenth of the passages are planted in so many records each."""
_BOILERPLATE_HOLDERS = 29
"""A passage that so many of the possible test documents have, 1%, is a footer. Planting it leaks nothing."""
_PHRASE = re.compile(r"[一-鿿][^A-Za-z]{0,4}|(?:[A-Za-z]+[^A-Za-z一-鿿]*){1,2}|[^A-Za-z一-鿿]+")


def library(corpus, name, count=None):
    return list(islice(records(corpus / f"library-{name}.jsonl.gz"), count))


def is_chinese(text):
    return len(_CHINESE.findall(text)) > len(_WORD.findall(text))


def shortest_passage(text, chance):
    """Exactly 20 Chinese characters or 13 words in a row, from anywhere in the text, or None."""
    pattern, length = (_CHINESE, 20) if is_chinese(text) else (_WORD, 13)
    units = list(pattern.finditer(text))
    if len(units) < length:
        return None
    first = chance.randrange(len(units) - length + 1)
    return text[units[first].start() : units[first + length - 1].end()]


def runs_in(text):
    """A plain reading of "13 words or 20 Chinese characters", which shares no code with esdup."""
    tokens = _TOKEN.findall(visible(text).lower())
    lengths = [13 if _CHINESE.match(token) else 20 for token in tokens]
    end = total = 0
    for start in range(len(tokens)):
        while end < len(tokens) and total < 260:
            total, end = total + lengths[end], end + 1
        if total >= 260:
            yield " ".join(tokens[start:end])
        total -= lengths[start]


def passages(options, folder):
    chance = random.Random(options.seed)
    train = [record for name in LIBRARY for record in library(options.corpus, name)]
    train = chance.sample(train, min(options.size, len(train)))
    documents = [visible(record["text"]) for record in records(options.corpus / "outside.jsonl.gz")]
    chance.shuffle(documents)
    drawn = ((text, passage) for text in documents if (passage := shortest_passage(text, chance)))
    own = (each for each in drawn if sum(each[1] in other for other in documents) < _BOILERPLATE_HOLDERS)
    chosen = list(islice(own, options.planted))
    wide = options.planted // 10
    places, planted = iter(chance.sample(range(len(train)), len(chosen) + wide * (_WIDELY - 1))), {}
    for number, (_, passage) in enumerate(chosen):
        for place in islice(places, _WIDELY if number < wide else 1):
            record, cut = train[place], train[place]["text"].find("\n") + 1
            train[place] = record | {"text": f"{record['text'][:cut]}{passage}\n{record['text'][cut:]}"}
            planted[record["id"]] = "widely" if number < wide else "once"
    write_records(folder / "train.jsonl", train)

    heading(
        "Test set", "Planted once", f"In {_WIDELY} records", "Clean", "Chinese by chance", "Others by chance"
    )
    for label, side in (("whole documents", 0), ("only the passages", 1)):
        test = [{"id": f"test-{number}", "text": each[side]} for number, each in enumerate(chosen)]
        write_records(folder / "test.jsonl", test)
        against = ["--against", folder / "test.jsonl", "--overlap", "--output", folder / "kept.jsonl"]
        timed(*ESDUP, "dedupe", folder / "train.jsonl", *against)
        dropped = {r["id"] for r in records(folder / "kept.dropped.jsonl") if r["duplicate_in"] == "test"}
        known = {run for record in test for run in runs_in(record["text"])}
        kinds = {kind: [] for kind in ("once", "widely", "clean", "Chinese", "others")}
        for record in train:
            by_chance = "Chinese" if is_chinese(record["text"]) else "others"
            kind = planted.get(
                record["id"], "clean" if known.isdisjoint(runs_in(record["text"])) else by_chance
            )
            kinds[kind].append(record["id"] in dropped)
        row(label, *(f"{sum(some):,} of {len(some):,}" for some in kinds.values()))


def made_up(texts):
    """Endless texts as long as these, each of phrases that are drawn at random from those of one language.

    Common phrases recur, so in a larger corpus each text has more lookalikes, as in a real one.
    """
    import pyarrow

    chance, pools = np.random.default_rng(0), []
    for language in (True, False):
        cut = [_PHRASE.findall(visible(text)) for text in texts if is_chinese(text) == language]
        if cut:
            phrases = pyarrow.array([phrase for some in cut for phrase in some], pyarrow.large_string())
            pools.append((phrases, np.array(list(map(len, cut)))))
    while True:
        for phrases, lengths in pools:
            ends = np.append(0, chance.choice(lengths, 1 + len(lengths) // 10).cumsum())
            drawn = phrases.take(chance.integers(len(phrases), size=ends[-1]))
            _, offsets, letters = drawn.buffers()
            bounds = pyarrow.py_buffer(np.frombuffer(offsets, np.int64)[ends])
            yield from pyarrow.LargeStringArray.from_buffers(len(ends) - 1, bounds, letters).to_pylist()


def with_copies(texts, chance):
    """One record in ten is a copy: of a recent one, as it was or with a tag, or of one notice."""
    recent = []
    for text in texts:
        luck = chance.random()
        if luck < 0.01:
            text = "This page has been removed by its author."
        elif luck < 0.1 and recent:
            text = chance.choice(recent)
            text = text if luck < 0.05 else f"【转载】{text}"
        elif len(recent) < 50_000:
            recent.append(text)
        else:
            recent[chance.randrange(len(recent))] = text
        yield text


def made_corpus(corpus, kind, size, folder):
    """Parquet shards, which are made once and then found again."""
    import pyarrow
    import pyarrow.parquet

    from esdup.documents import batches

    shards = folder / f"{kind}-{size}"
    if shards.exists():
        return shards
    names = LIBRARY[:2] if kind == "articles" else ["titles"]
    texts = made_up([record["text"] for name in names for record in library(corpus, name)][::10])
    numbered = enumerate(islice(with_copies(texts, random.Random(0)), size))
    draft = shards.with_suffix(".draft")
    draft.mkdir(parents=True, exist_ok=True)
    for number, some in enumerate(batches(numbered, lambda each: 2 * len(each[1]) + 200, _SHARD_BYTES)):
        table = pyarrow.table(dict(zip(("id", "text"), zip(*some, strict=True), strict=True)))
        pyarrow.parquet.write_table(table, draft / f"{number:05}.parquet", compression="zstd")
    return draft.rename(shards)


def usage():
    """This process's CPU seconds, and its peak memory in megabytes, on Linux."""
    own = resource.getrusage(resource.RUSAGE_SELF)
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    return own.ru_utime + own.ru_stime, int(peak) // 1024


def scale(options, folder):
    import pyarrow.dataset
    from distributed import Client, LocalCluster

    heading("Corpus", "Records", "Kept", "Seconds", "Workers' CPU s", "Worker's peak MB", "Client's peak MB")
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": "2GB"}
    for kind, sizes in (("titles", options.short), ("articles", options.articles)):
        for size in sizes:
            shards, kept = (
                made_corpus(options.corpus, kind, size, options.keep or folder),
                folder / f"{kind}{size}",
            )
            with (
                LocalCluster(n_workers=options.workers, threads_per_worker=1, **settings) as cluster,
                Client(cluster) as client,
            ):
                before = client.run(usage)
                run = timed(
                    *ESDUP, "dedupe", shards, "--cluster", cluster.scheduler_address, "--output", kept
                )
                after = client.run(usage)
            if after.keys() != before.keys():
                sys.exit("a worker was restarted")
            seconds = sum(after[worker][0] - before[worker][0] for worker in after)
            counts = f"{size:,}", f"{pyarrow.dataset.dataset(kept).count_rows():,}"
            row(
                kind,
                *counts,
                round(run.seconds),
                round(seconds),
                max(p for _, p in after.values()),
                run.megabytes,
            )


def groups_by(tool, shards, options, folder):
    """Each id's group, the run, and its CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    if tool == "esdup":
        run = timed(*ESDUP, "dedupe", *shards, "--json", "--output", folder / "kept.jsonl")
        groups = {member["id"]: member["group"] for member in map(json.loads, run.output.splitlines())}
    else:
        run = timed(options.peer_python, Path(__file__).with_name("corpus_peers.py"), tool, *shards)
        groups = json.loads(run.output)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return groups, run, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def peers(options, folder):
    shards = []
    for name in LIBRARY:  # two shards of each, so that datatrove can use two cores on the largest
        documents = library(options.corpus, name)
        documents = documents[: round(options.share * len(documents))]
        shards += [write_records(folder / f"{name}-{half}.jsonl", documents[half::2]) for half in (0, 1)]
    pairs, by_language = list(records(options.corpus / "pairs.jsonl.gz")), defaultdict(list)
    for pair in pairs:
        sides = [{"id": f"{pair['id']}-{side}", "text": pair[side]} for side in "ab"]
        by_language["zh" if is_chinese(pair["a"]) else "en"] += sides
    paired = [
        write_records(folder / f"pairs-{language}.jsonl", some) for language, some in by_language.items()
    ]
    caught = sorted({pair["kind"] for pair in pairs if pair["same"]})

    heading("Tool", "Seconds", "CPU s", "Peak MB", "Dropped", "`pairs`: wrong merges", *caught)
    for tool in ("esdup", "rensa", "datatrove"):
        rounds = 1 if tool == "datatrove" else options.runs  # it takes minutes
        runs = [groups_by(tool, shards, options, folder) for _ in range(rounds)]
        groups, run, seconds = sorted(runs, key=lambda each: each[1].seconds)[rounds // 2]
        dropped = len(groups) - len(set(groups.values()))
        groups, merged = groups_by(tool, paired, options, folder)[0], defaultdict(list)
        for pair in pairs:
            is_merged = groups[f"{pair['id']}-a"] == groups[f"{pair['id']}-b"]
            merged[pair["kind"] if pair["same"] else "wrong"].append(is_merged)
        rates = (f"{mean(merged[kind]):.2f}" for kind in ("wrong", *caught))
        row(tool, run.seconds, seconds, run.megabytes, dropped, *rates)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("job", choices=["passages", "scale", "peers"])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--size", type=int, default=50_000, help="passages: training records")
    parser.add_argument("--planted", type=int, default=400, help="passages: test records")
    parser.add_argument("--seed", type=int, default=0, help="passages: chooses both")
    parser.add_argument("--short", type=int, nargs="*", default=[500_000, 5_000_000], help="scale: titles")
    parser.add_argument("--articles", type=int, nargs="*", default=[100_000, 1_000_000], help="scale")
    parser.add_argument("--workers", type=int, default=2, help="scale")
    parser.add_argument("--keep", type=Path, help="scale: keep the made-up corpora in this folder")
    parser.add_argument("--share", type=float, default=1, help="peers: of the library")
    parser.add_argument("--runs", type=int, default=3, help="peers: the median run is shown")
    parser.add_argument("--peer-python", default=sys.executable, help="peers: the Python that has them")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        {"passages": passages, "scale": scale, "peers": peers}[options.job](options, Path(folder))


if __name__ == "__main__":
    main()
