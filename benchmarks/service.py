"""Time `esdup serve` beside a batch `esdup query`, overload it, and watch its memory.

The corpus folder is that of run.py. The service is started here, on a free port of loopback.
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from urllib.parse import quote

import psutil
from harness import (
    ESDUP,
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

CLIENTS = 16
PAUSE_AFTER_REFUSAL = 0.1
"""Far less than the second that the service asks for, as an impatient client would wait."""


@contextmanager
def service(options):
    process = subprocess.Popen([*ESDUP, "serve", "--port", "0", *options], stderr=subprocess.PIPE, text=True)
    try:
        first = process.stderr.readline()
        port = re.search(r"127\.0\.0\.1:(\d+)", first) or sys.exit(first)
        yield int(port[1]), psutil.Process(process.pid)
    finally:
        process.terminate()
        print(process.communicate()[1], end="", file=sys.stderr)


def request(method, path, body=None, content_type="application/json"):
    """Requests are encoded beforehand, since the clients share the service's cores."""
    if not isinstance(body, bytes):
        body = b"" if body is None else json.dumps(body, ensure_ascii=False).encode()
    headers = f"Host: 127.0.0.1\r\nContent-Type: {content_type}\r\nContent-Length: {len(body)}"
    return f"{method} {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + body


def upload(path, text):
    part = '--edge\r\nContent-Disposition: form-data; name="{}"{}\r\n\r\n{}\r\n'.format
    body = part("files", '; filename="draft.txt"', text) + part("format", "", "html") + "--edge--\r\n"
    return request("POST", path, body.encode(), "multipart/form-data; boundary=edge")


def load(port, requests, clients, seconds=None):
    """Each client sends its next request when it has an answer. Gives the seconds, and each outcome."""
    requests, answers, started = iter(requests), [], time.perf_counter()

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for each in requests:
            sent = time.perf_counter()
            writer.write(each)
            head = await reader.readuntil(b"\r\n\r\n")
            await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1]))
            answers.append((int(head[9:12]), 1000 * (time.perf_counter() - sent)))
            if seconds and time.perf_counter() > started + seconds:
                break
            if answers[-1][0] == 429:
                await asyncio.sleep(PAUSE_AFTER_REFUSAL)
        writer.close()

    async def together():
        await asyncio.gather(*(client() for _ in range(clients)))

    asyncio.run(together())
    return time.perf_counter() - started, answers


def cpu_seconds(*processes):
    """Theirs, and that of their children which have ended."""
    return sum(sum(each.cpu_times()[:4]) for each in processes)


def family(process):
    return [process, *process.children()]


def report(label, seconds, answers, cpu):
    times = [spent for status, spent in answers if status == 200]
    refused = [spent for status, spent in answers if status == 429]
    others = len(answers) - len(times) - len(refused)
    refusals = f"{len(refused)}, in a median of {median(refused):.1f} ms" if refused else 0
    rate = len(times) / seconds
    row(
        label,
        round(rate),
        f"{median(times):.1f}",
        f"{percentile(times, 99):.1f}",
        1000 * cpu / len(times),
        refusals,
        others,
    )
    return rate


def throughput(options, folder, queries, arguments):
    whole, single = (
        write_records(folder / name, rows) for name, rows in [("q.jsonl", queries), ("1.jsonl", queries[:1])]
    )
    requests = [request("POST", "/v1/query", {"text": each["text"]}) for each in queries]
    heading(
        "Load",
        "Queries a second",
        "Median (ms)",
        "99th percentile (ms)",
        "CPU a query (ms)",
        "Refused",
        "Failed",
    )
    ratios, bare_ratios = [], []
    with service(options) as (port, process):

        def measure(label, *how):
            before = cpu_seconds(psutil.Process(), *family(process))
            seconds, answers = load(port, *how)
            return report(label, seconds, answers, cpu_seconds(psutil.Process(), *family(process)) - before)

        for _ in range(arguments.runs):
            start_up, before = (
                timed(*ESDUP, "query", single, "--json", *options).seconds,
                cpu_seconds(psutil.Process()),
            )
            seconds = timed(*ESDUP, "query", whole, "--json", *options).seconds
            cpu = cpu_seconds(psutil.Process()) - before
            row(
                "`esdup query`, one batch",
                round(len(queries) / seconds),
                "",
                "",
                1000 * cpu / len(queries),
                "",
                "",
            )
            rate = measure(f"{CLIENTS} clients", requests, CLIENTS)
            ratios.append(rate * seconds / len(queries))
            bare_ratios.append(rate * (seconds - start_up) / len(queries))
        measure(f"{10 * CLIENTS} clients", cycle(requests), 10 * CLIENTS, arguments.overload_seconds)
        measure(f"{CLIENTS} clients, just after", requests, CLIENTS)
    print(
        f"\nThe service has {median(ratios):.0%} of the batch's speed, or {median(bare_ratios):.0%} with the "
        "command's start-up taken out. Its CPU time includes the clients'."
    )


def mixed_requests(library, queries):
    """Endless. What is added is soon replaced or removed, so that the library keeps its size."""
    pick = random.Random(1)
    kinds = {
        lambda text, name: request("POST", "/v1/query", {"text": text}): 400,
        lambda text, name: request("POST", "/v1/query", {"text": text[:200], "topic": True}): 20,
        lambda text, name: request(
            "GET", f"/v1/documents/{quote(str(pick.choice(library)['id']), safe='')}"
        ): 200,
        lambda text, name: request("GET", f"/v1/search?q={quote(text[:12])}"): 50,
        lambda text, name: request("POST", "/v1/compare", {"a": text[:300], "b": text[20:320]}): 80,
        lambda text, name: request("POST", "/v1/fields", {"text": text}): 50,
        lambda text, name: request("POST", "/v1/fold", {"hits": [{"_source": {"text": text[:99]}}] * 3}): 20,
        lambda text, name: request("POST", "/v1/documents?if_new=true", {"id": name, "text": text}): 80,
        lambda text, name: request("POST", "/v1/documents", {"id": name, "text": text}): 3,
        lambda text, name: request("DELETE", f"/v1/documents/{name}"): 3,
        lambda text, name: upload("/v1/files/query", text): 4,
        lambda text, name: request("POST", "/v1/query", {"txet": text}): 40,
        lambda text, name: request("GET", f"/{pick.random()}"): 30,
        lambda text, name: request("GET", pick.choice(["/", "/health", "/metrics", "/v1/status"])): 20,
    }
    while True:
        [make] = pick.choices(list(kinds), list(kinds.values()))
        # No text comes twice, or a cache that grew without end would look flat. Most are cut, to save time.
        text = pick.choice(queries)["text"][: 300 if pick.random() < 0.9 else None]
        yield make(f"{pick.getrandbits(40):x} {text}", f"added-{pick.randrange(200)}")


def memory(options, library, queries, count):
    heading("Mixed requests", "All processes (MB)", "The one that speaks HTTP (MB)", "Open files", "Statuses")
    requests, statuses = mixed_requests(library, queries), Counter()
    with service(options) as (port, process):
        for tenth in range(1, 11):
            statuses.update(status for status, _ in load(port, islice(requests, count // 10), CLIENTS)[1])
            # Without the index's files, which are mapped.
            own = [
                (info.rss - info.shared) >> 20 for info in map(psutil.Process.memory_info, family(process))
            ]
            files = sum(each.num_fds() for each in family(process))
            row(count // 10 * tenth, sum(own), own[0], files, dict(sorted(statuses.items())))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--url", help="use this server, and not the embedded engine")
    parser.add_argument("--documents", type=int, help="index a sample of this many")
    parser.add_argument("--queries", type=int, help="ask only this many")
    parser.add_argument("--runs", type=int, default=3, help="of the comparison; 0 skips it and the overload")
    parser.add_argument("--overload-seconds", type=float, default=10)
    parser.add_argument(
        "--mixed", type=int, default=100_000, help="requests for the memory check; 0 skips it"
    )
    arguments = parser.parse_args()

    queries = list(records(arguments.corpus / "queries-check.jsonl.gz"))
    random.Random(1).shuffle(queries)
    queries, library = queries[: arguments.queries], list(records(*library_files(arguments.corpus)))
    # A sample keeps the queries' sources, since a query that matches costs more than one that does not.
    sources = {name for query in queries for name in query["truth"]}
    if arguments.documents:
        random.Random(1).shuffle(library)
        library = sorted(library, key=lambda each: each["id"] not in sources)[: arguments.documents]
    with workspace(arguments.url) as (folder, prefix):
        options = [
            "--index",
            f"{prefix}-service",
            *flags({"url": arguments.url} if arguments.url else {"data": folder}),
        ]
        timed(*ESDUP, "index", write_records(folder / "library.jsonl", library), *options)
        if arguments.runs:
            throughput(options, folder, queries, arguments)
        if arguments.mixed:
            memory(options, library, queries, arguments.mixed)


if __name__ == "__main__":
    main()
