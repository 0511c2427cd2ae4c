"""Run esdup and its peers on one corpus, and print accuracy, ratios, peak memory and index size.

The corpus folder has library-*.jsonl.gz with `id` and `text`, and queries-check.jsonl.gz with `id`, `text`,
`kind` and `truth` (the ids of the sources). library-titles.jsonl.gz is used only to time `add_if_new`.

A server compiles its code as it runs, so both sides first do their work once on a part of the library,
untimed. Each figure is the median of the runs, and a ratio is taken within one run.
"""

import argparse
import json
import sys
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import mean, median

import harness
from harness import ESDUP, accuracy, each_timed, heading, records, row, timed, workspace
from peers import MoreLikeThis

import esdup

PEERS = [sys.executable, Path(__file__).with_name("peers.py")]
TITLES_STORED, TITLES_UNTIMED, TITLES_TIMED = 20_000, 300, 700
COLUMNS = (
    "Found",
    "Worst kind",
    "False alarms",
    "Index (s)",
    "Client (MB)",
    "Size / text",
    "All queries (s)",
    "Median (ms)",
)


def at_best_threshold(queries, answers):
    """A peer has no rule for "no match", so it gets the cut that gives it 1% false alarms."""
    tops = sorted(
        hits[0][1] if hits else 0 for query, hits in zip(queries, answers, strict=True) if not query["truth"]
    )
    cut = tops[-1 - len(tops) // 100]
    return [[name for name, score in hits if score > cut] for hits in answers]


def run_peer(name, library, queries_path, url):
    run = timed(*PEERS, name, queries_path, url, *library)
    peer, queries = json.loads(run.output), list(records(queries_path))
    found = accuracy(queries, at_best_threshold(queries, peer["answers"]))
    times = sum(peer["times"]) / 1000, median(peer["times"])
    return dict(zip(COLUMNS, (*found, peer["indexing"], run.megabytes, "", *times), strict=True))


def run_esdup(library, queries_path, name, place, lean):
    where, queries = ["--index", name, *harness.flags(place)], list(records(queries_path))
    indexing = timed(*ESDUP, "index", *library, *where, *["--lean"] * lean)
    harness.wait_for_merges(place, name)
    querying = timed(*ESDUP, "query", queries_path, "--json", *where)
    with esdup.Index(name, **place) as index:
        single = median(each_timed(lambda query: scored_ids(index.query(query["text"])), queries)[1])
        size = index.status()["bytes"] / sum(len(record["text"].encode()) for record in records(*library))
    found = accuracy(queries, harness.matched_ids(querying.output))
    figures = *found, indexing.seconds, indexing.megabytes, size, querying.seconds, single
    return dict(zip(COLUMNS, figures, strict=True))


def scored_ids(result):
    """A single query reads what the peers give. The batch prints all that a result has."""
    return [(match.id, match.score) for match in result.matches]


def run_tools(library, queries_path, folder, prefix, url, *, on_server_only=False):
    peers = ["more_like_this"] if on_server_only else ["more_like_this", "rensa"]
    places = {"server": {"url": url}} | ({} if on_server_only else {"embedded": {"data": folder}})
    tools = {name: run_peer(name, library, queries_path, f"{url}/{prefix}-peer") for name in peers}
    for engine, place in places.items():
        for lean in (True, False):
            name = f"{prefix}-lean" if lean else prefix + "-default"
            tools[engine + ", lean" * lean] = run_esdup(library, queries_path, name, place, lean)
    return tools


def comparisons(tools, library, corpus, folder, prefix, url):
    """Each piece of work, with the peer's name, the peer's time and esdup's."""
    for column, ours, peer in (
        ("Index (s)", "server, lean", "more_like_this"),
        ("Index (s)", "server", "more_like_this"),
        ("Index (s)", "embedded, lean", "rensa"),
        ("All queries (s)", "server, lean", "more_like_this"),
        ("All queries (s)", "server", "more_like_this"),
        *(
            ("Median (ms)", name, "more_like_this")
            for name in tools
            if name.startswith(("server", "embedded"))
        ),
    ):
        yield column.replace(" (", f", {ours} ("), peer, tools[peer][column], tools[ours][column]

    draft = next(query for query in records(corpus / "queries-check.jsonl.gz") if query["kind"] == "edited")
    (folder / "draft.txt").write_text(draft["text"], "utf-8")
    cold = [*ESDUP, "query", folder / "draft.txt", "--index", f"{prefix}-default", "--data", folder]
    commands = [sys.executable, "-c", "import elasticsearch"], cold
    starts = [[timed(*command).seconds for command in commands] for _ in range(3)]
    yield "Cold query, embedded (s)", "import elasticsearch", *map(median, zip(*starts, strict=True))

    count = TITLES_STORED + TITLES_UNTIMED + TITLES_TIMED
    titles = list(islice(records(corpus / "library-titles.jsonl.gz"), count))
    stored, new = titles[:TITLES_STORED], titles[TITLES_STORED:]
    peer = MoreLikeThis(stored, f"{url}/{prefix}-peer-titles")
    theirs = mean(each_timed(peer.check_then_add, new)[1][TITLES_UNTIMED:])
    for engine, place in (("server", {"url": url}), ("embedded", {"data": folder})):
        with esdup.Index(f"{prefix}-titles", **place) as index:
            index.add(stored)
            ours = mean(each_timed(index.add_if_new, new)[1][TITLES_UNTIMED:])
        yield f"add_if_new, {engine} (ms)", "more_like_this, then index", theirs, ours

    grouping = timed(*ESDUP, "dedupe", *library, "--json").seconds
    yield "dedupe (s)", "rensa", timed(*PEERS, "rensa", "-", "", *library).seconds, grouping


def warm_up(library, queries_path, url):
    with workspace(url) as (folder, prefix):
        part = harness.write_records(folder / "part.jsonl", islice(records(*library), 0, None, 3))
        run_tools([part], queries_path, folder, prefix, url, on_server_only=True)


def medians(rows):
    """Of each column. One that holds text is the same in every run."""
    return [cells[0] if isinstance(cells[0], str) else median(cells) for cells in zip(*rows, strict=True)]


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
    parser.add_argument("--url", default="http://127.0.0.1:9200", help="a server to create indexes on")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--chart", help="draw the ratios into this PNG file")
    arguments = parser.parse_args()
    corpus, url = arguments.corpus, arguments.url
    library, queries_path = harness.library_files(corpus), corpus / "queries-check.jsonl.gz"
    warm_up(library, queries_path, url)
    by_tool, by_work = defaultdict(list), defaultdict(list)
    for _ in range(arguments.runs):
        with workspace(url) as (folder, prefix):
            tools = run_tools(library, queries_path, folder, prefix, url)
            for name, figures in tools.items():
                by_tool[name].append(figures.values())
            for work, peer, theirs, ours in comparisons(tools, library, corpus, folder, prefix, url):
                by_work[work].append((peer, theirs, ours, theirs / ours))
                print(work, *by_work[work][-1], file=sys.stderr)
    heading("", *COLUMNS)
    for name, runs in by_tool.items():
        row(name, *medians(runs))
    heading("Work", "Peer", "Peer's time", "esdup's", "Times as fast")
    for work, runs in by_work.items():
        row(work, *medians(runs))
    if arguments.chart:
        draw({work: medians(runs)[-1] for work, runs in by_work.items()}, arguments.chart)


if __name__ == "__main__":
    main()
