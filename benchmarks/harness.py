"""What the benchmarks share: timed processes, labelled queries, and tables."""

import gzip
import json
import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import mean, quantiles
from tempfile import TemporaryDirectory
from typing import NamedTuple

import urllib3

ESDUP = [sys.executable, "-m", "esdup"]

# An installed package has its bytecode. Without it, every start would be timed compiling.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


class Run(NamedTuple):
    seconds: float
    megabytes: int
    """The peak of the process's own memory, without the files that it maps."""
    output: str


def records(*paths):
    for path in paths:
        with (gzip.open if str(path).endswith(".gz") else open)(
            path, "rt", encoding="utf-8", newline="\n"
        ) as lines:
            yield from map(json.loads, lines)


def library_files(corpus):
    return [
        path
        for path in sorted(corpus.glob("library-*.jsonl.gz"))
        if "titles" not in path.name and "rewrites" not in path.name
    ]


def write_records(path, rows):
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def timed(*command):
    """Run a whole process. Memory is sampled from /proc, so it reads 0 where there is none."""
    with TemporaryDirectory() as folder, Path(folder, "out").open("w+", encoding="utf-8") as output:
        started, peak = time.perf_counter(), 0
        process = subprocess.Popen(list(map(str, command)), stdout=output)
        ended = threading.Thread(target=process.wait)
        ended.start()
        while ended.is_alive():
            peak = max(peak, _own_kilobytes(process.pid))
            ended.join(0.5)
        seconds = time.perf_counter() - started
        if process.returncode:
            sys.exit(f"failed: {command}")
        output.seek(0)
        return Run(seconds, peak // 1024, output.read())


def _own_kilobytes(pid):
    """Of the process and its workers. Pages that they share count once."""
    total = 0
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            if int(folder.name) >= pid and f"Pid:\t{pid}\n" in (folder / "status").read_text():  # Pid or PPid
                total += int((folder / "smaps_rollup").read_text().partition("Pss_Anon:")[2].split()[0])
    return total


def each_timed(call, items):
    """The answers, and the milliseconds that each took."""
    answers, times = [], []
    for item in items:
        started = time.perf_counter()
        answers.append(call(item))
        times.append(1000 * (time.perf_counter() - started))
    return answers, times


def percentile(times, share):
    return quantiles(times, n=100)[share - 1]


def accuracy(queries, found):
    """The mean and the worst share found over the kinds of query, and the share of false alarms.

    `found` lists the ids for each query. One source must come first, and n within the first 2n - 1.
    """
    hits = defaultdict(list)
    for query, ids in zip(queries, found, strict=True):
        if truth := set(query["truth"]):
            hits[query["kind"]].append(truth <= set(ids[: 2 * len(truth) - 1]))
    rates = list(map(mean, hits.values()))
    alarms = [bool(ids) for query, ids in zip(queries, found, strict=True) if not query["truth"]]
    return mean(rates), min(rates), mean(alarms or [0])


def matched_ids(output):
    return [[match["id"] for match in json.loads(line)["matches"]] for line in output.split("\n") if line]


def flags(place):
    return [part for key, value in place.items() for part in (f"--{key}", value)]


@contextmanager
def workspace(url):
    """A scratch folder and a prefix for index names. Both are cleared afterwards."""
    prefix = f"esdup-bench-{os.getpid()}"
    with TemporaryDirectory() as folder:
        try:
            yield Path(folder), prefix
        finally:
            for name in urllib3.request("GET", f"{url}/{prefix}-*/_alias").json() if url else ():
                urllib3.request("DELETE", f"{url}/{name}", timeout=60)


def wait_for_merges(place, name):
    """After a large load a server merges segments, which would slow what is timed next."""
    if url := place.get("url"):
        while _is_merging(url):
            time.sleep(0.2)
        for action in ("_refresh", "_flush"):  # these let go of the segments that were merged
            urllib3.request("POST", f"{url}/{name}/{action}", timeout=60)


def _is_merging(url):
    asked_for = urllib3.request("GET", f"{url}/_tasks?actions=*forcemerge*").json()["nodes"]
    return (
        asked_for
        or urllib3.request("GET", f"{url}/_stats/merge").json()["_all"]["total"]["merges"]["current"]
    )


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |",
        flush=True,
    )


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
