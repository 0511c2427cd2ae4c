"""What `add_if_new` and `query` cost in turn on the embedded engine, as a multiple of their cost apart.

    python benchmarks/in_turn.py CORPUS/library-titles.jsonl.gz --size 20000

The file is any that `esdup index` reads. Its first `--size` records are indexed, and the next ones are added
and asked for.
"""

import argparse
import shutil
import statistics
import tempfile
import time
from itertools import islice
from pathlib import Path

import esdup


def apart(index, added, asked):
    for document in added:
        index.add_if_new(document)
    for document in asked:
        index.query(document.text)


def in_turn(index, added, asked):
    for new, document in zip(added, asked, strict=True):
        index.add_if_new(new)
        index.query(document.text)


def timed(work, library, added, asked):
    """Wall and CPU seconds on a copy of the library, up to the commit that closing makes."""
    with tempfile.TemporaryDirectory() as data:
        shutil.copytree(library, data, dirs_exist_ok=True)
        with esdup.Index(data=data) as index:
            index.query(asked[0].text)
            wall, cpu = time.perf_counter(), time.process_time()
            work(index, added, asked)
        return time.perf_counter() - wall, time.process_time() - cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path)
    parser.add_argument("--size", type=int, default=20_000, help="documents in the index")
    parser.add_argument("--calls", type=int, default=600, help="of each kind")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    documents = esdup.read([options.file])
    with tempfile.TemporaryDirectory() as library:
        with esdup.Index(data=library) as index:
            index.add(islice(documents, options.size))
        added, asked = (list(islice(documents, options.calls)) for _ in range(2))
        runs = [
            [timed(work, library, added, asked) for work in (apart, in_turn)] for _ in range(options.runs)
        ]
    for column, clock in enumerate(("wall", "CPU")):
        first, second = (
            statistics.median(run[way][column] for run in runs) * 1000 / len(added) for way in (0, 1)
        )
        print(f"{clock}: {first:.2f} ms a pair apart, {second:.2f} ms in turn: {second / first:.2f} times")


if __name__ == "__main__":
    main()
