"""How soon `attach --follow` has a change, and what it costs while nothing changes.

    python benchmarks/following.py --url http://127.0.0.1:9200 --documents 50000

The server should have no other work, since its CPU time is read from its own statistics. Linux only.
"""

import argparse
import json
import os
import random
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from statistics import median

import urllib3
from harness import ESDUP, heading, row, timed, workspace

SYLLABLES = [onset + vowel for onset in "bcdfghklmnprstvz" for vowel in ("a", "e", "i", "o", "u", "ar", "en")]
CHANGES = ("add", "change", "delete")


class Cluster:
    def __init__(self, url, name, words):
        self.url, self.name, self.words = url, name, words
        self.random = random.Random(0)
        self.vocabulary = ["".join(self.random.choices(SYLLABLES, k=3)) for _ in range(20_000)]

    def request(self, method, path, lines=()):
        body = "".join(json.dumps(line) + "\n" for line in lines) or None
        headers = {"content-type": "application/json"}
        reply = urllib3.request(method, self.url + path, body=body, headers=headers, timeout=300)
        assert reply.status < 300, reply.data
        return reply.json()

    def document(self, **fields):
        return {"text": " ".join(self.random.choices(self.vocabulary, k=self.words)) + ".", **fields}

    def fill(self, count):
        mappings = {"properties": {"text": {"type": "text", "index": False}}}
        self.request("PUT", f"/{self.name}", [{"settings": {"number_of_replicas": 0}, "mappings": mappings}])
        for start in range(0, count, 5_000):
            numbers = range(start, min(count, start + 5_000))
            lines = [line for n in numbers for line in ({"index": {"_id": str(n)}}, self.document())]
            assert not self.request("POST", f"/{self.name}/_bulk?filter_path=errors", lines)["errors"]
        self.request("POST", f"/{self.name}/_refresh")

    def cpu_seconds(self):
        nodes = self.request("GET", "/_nodes/stats/process")["nodes"].values()
        return sum(node["process"]["cpu"]["total_in_millis"] for node in nodes) / 1000

    def lag(self, change, id, target):
        """Seconds from the acknowledgement of a write until a search of `target` shows its effect."""
        document = self.document()
        if change == "delete":
            self.request("DELETE", f"/{self.name}/_doc/{id}")
        else:
            self.request("PUT", f"/{self.name}/_doc/{id}", [document])
        started = time.perf_counter()
        while True:
            reply = self.request("POST", f"/{target}/_search", [{"query": {"ids": {"values": [id]}}}])
            found = [hit["_source"] for hit in reply["hits"]["hits"]]
            if (
                not found
                if change == "delete"
                else any(e["text"] == document["text"] and "esdup" in e for e in found)
            ):
                return time.perf_counter() - started
            time.sleep(0.05)


def cpu_seconds(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def following(command):
    with subprocess.Popen([*command, "--follow"], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "now following" in process.stderr.readline()
            yield process
        finally:
            process.kill()


def share_of_a_core(clocks, seconds):
    before = [clock() for clock in clocks]
    time.sleep(seconds)
    return [f"{(clock() - start) / seconds:.1%}" for clock, start in zip(clocks, before, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--url", required=True)
    parser.add_argument("--documents", type=int, default=50_000)
    parser.add_argument("--words", type=int, default=150, help="in each document")
    parser.add_argument("--lean", action="store_true")
    parser.add_argument("--samples", type=int, default=10, help="of each kind of change")
    parser.add_argument("--idle-seconds", type=float, default=20)
    options = parser.parse_args()
    heading(
        "Attached",
        "First run, s",
        "Run with nothing to do, s",
        *(f"Lag of one {change}, s: median (most)" for change in CHANGES),
        "Idle CPU, follower",
        "Idle CPU, server",
        "Server alone",
    )
    with workspace(options.url) as (_, prefix):
        cluster = Cluster(options.url, f"{prefix}-source", options.words)
        cluster.fill(options.documents)
        ids = iter(map(str, cluster.random.sample(range(options.documents), 4 * options.samples)))
        for way, target in (("beside", f"{prefix}-copies"), ("in place", cluster.name)):
            command = [*ESDUP, "attach", cluster.name, "--url", options.url, "--index", target]
            command += ["--lean"] * options.lean + ["--in-place"] * (way == "in place")
            first, again = timed(*command).seconds, timed(*command).seconds
            with following(command) as process:
                lags = {change: [] for change in CHANGES}
                for number in range(options.samples):
                    for change in CHANGES:
                        time.sleep(cluster.random.random())  # so as not to keep time with the refreshes
                        id = f"{way[0]}{number}" if change == "add" else next(ids)
                        lags[change].append(cluster.lag(change, id, target))
                time.sleep(3)
                idle = share_of_a_core(
                    [lambda: cpu_seconds(process), cluster.cpu_seconds], options.idle_seconds
                )
            alone = share_of_a_core([cluster.cpu_seconds], options.idle_seconds)
            row(
                way,
                first,
                again,
                *(f"{median(each):.1f} ({max(each):.1f})" for each in lags.values()),
                *idle,
                *alone,
            )
        hidden = cluster.request("GET", f"/{prefix}-*-esdup-progress/_alias?expand_wildcards=all")
        cluster.request("DELETE", "/" + ",".join(hidden))


if __name__ == "__main__":
    main()
