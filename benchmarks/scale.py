"""Grow the library with made-up documents, and print how indexing, querying and dedupe scale.

The corpus folder is as for run.py.
"""

import argparse
import random
import re
from itertools import chain, islice, product
from pathlib import Path
from tempfile import TemporaryDirectory

import harness
from harness import ESDUP, accuracy, each_timed, heading, percentile, records, row, timed, workspace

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
    """A file that an earlier run left is used again."""
    if not path.exists():
        extra = ({"id": f"made-{number}", "text": text} for number, text in enumerate(made))
        harness.write_records(path.with_suffix(".tmp"), islice(chain(real, extra), size)).rename(path)
    return path


def measured(path, queries, place, name, lean):
    run = timed(*ESDUP, "index", path, *["--lean"] * lean, "--index", name, *harness.flags(place))
    harness.wait_for_merges(place, name)
    with esdup.Index(name, **place) as index:
        list(index.query_many(query["text"] for query in queries[::10]))
        found, times = each_timed(lambda query: [m.id for m in index.query(query["text"]).matches], queries)
        disk = index.status()["bytes"] // 10**6
    excerpts = [(query, ids) for query, ids in zip(queries, found, strict=True) if query["kind"] == "excerpt"]
    overall, _, alarms = accuracy(queries, found)
    return {
        "Index (s)": round(run.seconds),
        "Client (MB)": run.megabytes,
        "Disk (MB)": disk,
        "Excerpts first": accuracy(*zip(*excerpts, strict=True))[0],
        "Found": overall,
        "False alarms": alarms,
        "Median (ms)": percentile(times, 50),
        "95th (ms)": percentile(times, 95),
    }


def documents(corpus, sizes, url, kept):
    real = list(records(*harness.library_files(corpus)))
    queries = list(records(corpus / "queries-check.jsonl.gz"))
    cases = product(sizes, ("embedded", "server") if url else ("embedded",), (True, False))
    for number, (size, engine, lean) in enumerate(cases):
        path = grown(
            real, reworded(record["text"] for record in real), size, kept / f"documents-{size}.jsonl"
        )
        with workspace(url) as (folder, prefix):
            place = {"url": url} if engine == "server" else {"data": folder}
            figures = measured(path, queries, place, f"{prefix}-grown", lean)
        if not number:
            heading("Engine", "Documents", *figures)
        row(engine + ", lean" * lean, size, *figures.values())


def titles(corpus, sizes, kept):
    real = list(records(corpus / "library-titles.jsonl.gz"))
    heading("Job", "Titles", "Seconds", "Peak (MB)")
    for size in sizes:
        path = grown(
            real, recombined([record["text"] for record in real]), size, kept / f"titles-{size}.jsonl"
        )
        for job in (["dedupe"], ["learn", "--output", kept / "words.txt"]):
            run = timed(*ESDUP, *job, path)
            row(f"`{job[0]}`", size, round(run.seconds), run.megabytes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--url", help="also run on this server")
    parser.add_argument("--documents", type=int, nargs="*", default=[50_000, 200_000, 800_000])
    parser.add_argument("--titles", type=int, nargs="*", default=[750_000, 3_000_000])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the made-up files for another run")
    arguments = parser.parse_args()
    with TemporaryDirectory() as temporary:
        kept = arguments.keep or Path(temporary)
        documents(arguments.corpus, arguments.documents, arguments.url, kept)
        titles(arguments.corpus, arguments.titles, kept)


if __name__ == "__main__":
    main()
