"""Grow the library with made-up documents, and print how indexing, querying and dedupe scale.

The corpus folder is as for run.py.
"""

import argparse
import random
import re
from itertools import chain, islice
from pathlib import Path

from harness import (
    ESDUP,
    accuracy,
    each_timed,
    flags,
    heading,
    library_files,
    percentile,
    records,
    row,
    timed,
    workspace,
    write_records,
)

import esdup
from esdup.text.markup import visible

_WORD = re.compile(r"[一-鿿]{1,2}|[A-Za-z]+ ?|.", re.S)
_STEP = 4


def reworded(texts, seed=0):
    """Real texts, each with every other word or so taken from another text of its language.

    Nearly every shingle is then new, as in a real library, while lengths and vocabulary stay real.
    """
    chance, pools = random.Random(seed), {}
    for text in texts:
        pools.setdefault(len(text.encode()) > 2 * len(text), []).append(_WORD.findall(visible(text)))
    choices = [(words, pool) for pool in pools.values() for words in pool]
    while True:
        words, pool = chance.choice(choices)
        words = list(words)
        for offset in (0, 2):
            lent = []
            while len(lent) < len(words[offset::_STEP]):
                lent += chance.choice(pool)[chance.randrange(7) :: 7]
            words[offset::_STEP] = lent[: len(words[offset::_STEP])]
        yield "".join(words)


def recombined(titles, seed=0):
    """The start of one title, the middle of another and the end of a third."""
    chance = random.Random(seed)
    while True:
        yield "".join(
            t[part * len(t) // 3 : (part + 1) * len(t) // 3]
            for part, t in enumerate(chance.choices(titles, k=3))
        )


def grown(real, made, size, path):
    extra = ({"id": f"made-{number}", "text": text} for number, text in enumerate(made))
    return write_records(path, islice(chain(real, extra), size))


def documents(corpus, sizes, places, folder, prefix):
    real = list(records(*library_files(corpus)))
    queries = list(records(corpus / "queries-check.jsonl.gz"))
    heading(
        "Engine",
        "Documents",
        "Index (s)",
        "Client (MB)",
        "Disk (MB)",
        "Excerpts first",
        "Found",
        "False alarms",
        "Median (ms)",
        "95th (ms)",
    )
    for size in sizes:
        path = grown(real, reworded(record["text"] for record in real), size, folder / "grown.jsonl")
        for engine, place in places.items():
            run = timed(*ESDUP, "index", path, "--lean", "--index", f"{prefix}-{size}", *flags(place))
            with esdup.Index(f"{prefix}-{size}", **place) as index:
                list(index.query_many(query["text"] for query in queries[::5]))
                results, times = each_timed(index.query, [query["text"] for query in queries])
                disk = index.status()["bytes"] // 10**6
            found = [[match.id for match in result.matches] for result in results]
            excerpts = [
                (query, ids) for query, ids in zip(queries, found, strict=True) if query["kind"] == "excerpt"
            ]
            overall, _, alarms = accuracy(queries, found)
            first = accuracy(*zip(*excerpts, strict=True))[0]
            row(
                engine,
                size,
                round(run.seconds),
                run.megabytes,
                disk,
                first,
                overall,
                alarms,
                percentile(times, 50),
                percentile(times, 95),
            )


def titles(corpus, sizes, folder):
    real = list(records(corpus / "library-titles.jsonl.gz"))
    heading("Job", "Titles", "Seconds", "Peak (MB)")
    for size in sizes:
        path = grown(real, recombined([record["text"] for record in real]), size, folder / "titles.jsonl")
        for job in (["dedupe"], ["learn", "--output", folder / "words.txt"]):
            run = timed(*ESDUP, *job, path)
            row(f"`{job[0]}`", size, round(run.seconds), run.megabytes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--url", help="also run on this server")
    parser.add_argument("--documents", type=int, nargs="*", default=[50_000, 200_000, 800_000])
    parser.add_argument("--titles", type=int, nargs="*", default=[750_000, 3_000_000])
    arguments = parser.parse_args()
    with workspace(arguments.url) as (folder, prefix):
        places = {"embedded": {"data": folder}} | (
            {"server": {"url": arguments.url}} if arguments.url else {}
        )
        documents(arguments.corpus, arguments.documents, places, folder, prefix)
        titles(arguments.corpus, arguments.titles, folder)


if __name__ == "__main__":
    main()
