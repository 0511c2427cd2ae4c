"""How well and how fast `query` finds copies and rewrites, and what a topic search costs beside it.

CORPUS is a folder with `library-*.jsonl.gz`, `queries-check.jsonl.gz` and `queries-rewrites.jsonl.gz`.
A query is {"id", "kind", "text", "truth": [ids of its sources]}. With `--url`, the index is on that server.
"""

import argparse
import time
from collections import defaultdict
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import urllib3
from harness import library_files, records

import esdup

NAME = "esdup-benchmark-rewrites"


def accuracy(index, queries):
    """A single source must come first, and three must be among the first five."""
    kinds, alarms = defaultdict(list), []
    for query, result in zip(queries, index.query_many(each["text"] for each in queries), strict=True):
        ids, truth = [match.id for match in result.matches], query["truth"]
        if truth:
            kinds[query["kind"]].append(set(truth) <= set(ids[: 2 * len(truth) - 1]))
        else:
            alarms.append(bool(ids))
    rates = list(map(mean, kinds.values()))
    return f"found {mean(rates):.3f}, worst kind {min(rates):.3f}, false alarms {mean(alarms):.3f}"


def median_milliseconds(index, queries, **options):
    times = []
    for query in queries:
        started = time.perf_counter()
        index.query(query["text"], **options)
        times.append(time.perf_counter() - started)
    return 1000 * median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--url")
    parser.add_argument("--every", type=int, default=1, help="take only every so many queries")
    arguments = parser.parse_args()
    checks, rewrites = (
        list(records(arguments.corpus / f"queries-{name}.jsonl.gz"))[:: arguments.every]
        for name in ("check", "rewrites")
    )
    with TemporaryDirectory() as folder:
        place = {"url": arguments.url} if arguments.url else {"data": folder}
        try:
            with esdup.Index(NAME, **place) as index:
                index.add(
                    records(*library_files(arguments.corpus), arguments.corpus / "library-rewrites.jsonl.gz")
                )
                print("copies:", accuracy(index, checks))
                print("rewrites:", accuracy(index, rewrites))
                plain, topic = (median_milliseconds(index, checks[::5], topic=each) for each in (False, True))
                print(f"median query {plain:.1f} ms; with topics {topic:.1f} ms, {topic / plain:.1f} times")
        finally:
            if arguments.url:
                urllib3.request("DELETE", f"{arguments.url}/{NAME}")


if __name__ == "__main__":
    main()
