"""Run esdup and its peers on one corpus, and print accuracy, ratios, peak memory and index size.

The corpus folder has library-*.jsonl.gz with `id` and `text`, and queries-check.jsonl.gz with `id`, `text`,
`kind` and `truth` (the ids of the sources). library-titles.jsonl.gz is used only to time `add_if_new`.
"""

import argparse
import json
import sys
import time
from itertools import islice
from pathlib import Path
from statistics import median

import urllib3
from harness import (
    ESDUP,
    accuracy,
    each_timed,
    flags,
    heading,
    library_files,
    matched_ids,
    records,
    row,
    timed,
    workspace,
)
from peers import MoreLikeThis

import esdup

PEERS = [sys.executable, Path(__file__).with_name("peers.py")]
TITLES_STORED, TITLES_TIMED = 20_000, 1000


def at_best_threshold(queries, answers):
    """A peer has no rule for "no match", so it gets the cut that gives it 1% false alarms."""
    tops = sorted(
        hits[0][1] if hits else 0 for query, hits in zip(queries, answers, strict=True) if not query["truth"]
    )
    cut = tops[-1 - len(tops) // 100]
    return [[name for name, score in hits if score > cut] for hits in answers]


def run_peers(library, queries_path, queries, url):
    results = {}
    for name in ("more_like_this", "rensa"):
        run = timed(*PEERS, name, queries_path, f"{url}-peer", *library)
        results[name] = peer = json.loads(run.output)
        found = accuracy(queries, at_best_threshold(queries, peer["answers"]))
        row(
            f"`{name}`",
            *found,
            peer["indexing"],
            run.megabytes,
            "",
            sum(peer["times"]) / 1000,
            median(peer["times"]),
        )
    return results


def wait_for_merges(url, name):
    """After a large load esdup asks the server to merge its segments, which would slow what is timed next."""
    while any(urllib3.request("GET", f"{url}/_tasks?actions=*forcemerge*").json()["nodes"].values()):
        time.sleep(0.2)
    urllib3.request("POST", f"{url}/{name}/_refresh", timeout=60)


def run_esdup(label, library, queries_path, queries, name, place, lean):
    where = ["--index", name, *flags(place)]
    indexing = timed(*ESDUP, "index", *library, *where, *["--lean"] * lean)
    if "url" in place:
        wait_for_merges(place["url"], name)
    querying = timed(*ESDUP, "query", queries_path, "--json", *where)
    for action in ("_refresh", "_flush") if "url" in place else ():  # lets go of segments that were merged
        urllib3.request("POST", f"{place['url']}/{name}/{action}", timeout=60)
    with esdup.Index(name, **place) as index:
        single = median(each_timed(index.query, [query["text"] for query in queries])[1])
        size = index.status()["bytes"] / sum(len(record["text"].encode()) for record in records(*library))
    found = accuracy(queries, matched_ids(querying.output))
    row(label, *found, indexing.seconds, indexing.megabytes, f"{size:.3f}", querying.seconds, single)
    return {"indexing": indexing.seconds, "total": querying.seconds, "median": single}


def comparisons(ours, peers, library, queries, corpus, folder, prefix, url):
    """Each piece of work, with the peer's name, the peer's time and esdup's."""
    on_server, in_memory = peers["more_like_this"], peers["rensa"]
    single, total = median(on_server["times"]), sum(on_server["times"]) / 1000
    yield (
        "index --lean, server (s)",
        "more_like_this",
        on_server["indexing"],
        ours["server", True]["indexing"],
    )
    yield "index, server (s)", "more_like_this", on_server["indexing"], ours["server", False]["indexing"]
    yield "index --lean, embedded (s)", "rensa", in_memory["indexing"], ours["embedded", True]["indexing"]
    for lean in (True, False):
        flag = " --lean" * lean
        yield f"all queries{flag}, server (s)", "more_like_this", total, ours["server", lean]["total"]
        for engine in ("server", "embedded"):
            yield f"median query{flag}, {engine} (ms)", "more_like_this", single, ours[engine, lean]["median"]

    (folder / "draft.txt").write_text(next(q["text"] for q in queries if q["kind"] == "edited"), "utf-8")
    cold = [*ESDUP, "query", folder / "draft.txt", "--index", f"{prefix}-false", "--data", folder]
    starts = [
        [timed(*c).seconds for c in ([sys.executable, "-c", "import elasticsearch"], cold)] for _ in range(9)
    ]
    yield "cold query, embedded (s)", "import elasticsearch", *map(median, zip(*starts, strict=True))

    titles = list(islice(records(corpus / "library-titles.jsonl.gz"), TITLES_STORED + TITLES_TIMED))
    stored, new = titles[:TITLES_STORED], titles[TITLES_STORED:]
    theirs = sum(each_timed(MoreLikeThis(stored, f"{url}/{prefix}-peer-titles").check_then_add, new)[1])
    for engine, place in (("server", {"url": url}), ("embedded", {"data": folder})):
        with esdup.Index(f"{prefix}-titles", **place) as index:
            index.add(stored)
            ours_in_all = sum(each_timed(index.add_if_new, new)[1])
        yield (
            f"add_if_new, {engine} (ms)",
            "more_like_this, then index",
            theirs / len(new),
            ours_in_all / len(new),
        )

    grouping = timed(*ESDUP, "dedupe", *library, "--json").seconds
    yield "dedupe (s)", "rensa", timed(*PEERS, "rensa", "-", "", *library).seconds, grouping


def draw(ratios, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4.6), layout="constrained")
    axes = figure.subplots()
    labels = [label.rpartition(" (")[0] for label in ratios]
    bars = axes.barh(
        labels, list(ratios.values()), color=["#2a7f62" if r >= 1 else "#b5533c" for r in ratios.values()]
    )
    axes.bar_label(bars, fmt="%.2f", padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel("times as fast as the peer")
    figure.savefig(path, dpi=110, metadata={"Software": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--url", default="http://127.0.0.1:9200", help="a warm server to create indexes on")
    parser.add_argument("--chart", help="draw the ratios into this PNG file")
    arguments = parser.parse_args()
    corpus, url = arguments.corpus, arguments.url
    library = library_files(corpus)
    queries_path = corpus / "queries-check.jsonl.gz"
    queries = list(records(queries_path))
    with workspace(url) as (folder, prefix):
        heading(
            "",
            "Found",
            "Worst kind",
            "False alarms",
            "Index (s)",
            "Client (MB)",
            "Size / text",
            "All queries (s)",
            "Median (ms)",
        )
        peers, ours = run_peers(library, queries_path, queries, f"{url}/{prefix}"), {}
        for engine, place in (("server", {"url": url}), ("embedded", {"data": folder})):
            for lean in (True, False):
                label, name = f"esdup, {engine}" + ", lean" * lean, f"{prefix}-{lean}".lower()
                ours[engine, lean] = run_esdup(label, library, queries_path, queries, name, place, lean)
        heading("Work", "Peer", "Peer's time", "esdup's", "Times as fast")
        ratios = {}
        for work, peer, theirs, own in comparisons(
            ours, peers, library, queries, corpus, folder, prefix, url
        ):
            ratios[work] = theirs / own
            row(work, f"`{peer}`", theirs, own, ratios[work])
    if arguments.chart:
        draw(ratios, arguments.chart)


if __name__ == "__main__":
    main()
