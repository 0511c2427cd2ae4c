"""Time each feature on a title, an article and two books, through the API and the command line.

The corpus folder is as for run.py.
"""

import argparse
import re
from contextlib import ExitStack
from pathlib import Path

import urllib3
from harness import ESDUP, each_timed, flags, heading, records, row, timed, workspace

import esdup
from esdup.output.html import query_report


def texts(corpus):
    news = [record["text"] for record in records(corpus / "library-news-zh.jsonl.gz")]
    book = "\n".join(news)[:3_450_000]
    article = next(text for text in news if 1500 < len(text) < 2000)
    return {
        "Title": article[40:58],
        "Article": article,
        "1 MB book": book[: len(book) // 10],
        "10 MB book": book,
    }


def jobs(text, number, folder, prefix, url, stack):
    """Each job's name, its API call and its command. The draft is the text with every 25th character gone."""
    draft = re.sub(r"(?s)(.{24}).", r"\1", text) + "！另"
    paths = folder / "draft.txt", folder / "source.txt"
    for path, content in zip(paths, (draft, text), strict=True):
        path.write_text(content, "utf-8")
    yield "compare", lambda: esdup.compare(draft, text), ["compare", *paths]
    for engine, place in (("embedded", {"data": folder}), ("server", {"url": url})):
        name = f"{prefix}-{number}"
        index, where = stack.enter_context(esdup.Index(name, **place)), ["--index", name, *flags(place)]
        record = {"id": str(paths[1]), "text": text}
        yield f"index, {engine}", lambda i=index, r=record: i.add([r]), ["index", paths[1], *where]
        yield f"query, {engine}", lambda i=index: i.query(draft), ["query", paths[0], *where]
        yield (
            f"--topic, {engine}",
            lambda i=index: i.query(draft, topic=True),
            ["query", paths[0], "--topic", *where],
        )
        yield f"search, {engine}", lambda i=index: i.search(text[:4]), ["search", text[:4], *where]
        if engine == "embedded":
            command = ["query", paths[0], "--html", folder / "report.html", *where]
            yield "--html, embedded", lambda i=index: query_report([i.query(draft)]), command
    source = f"{prefix}-source-{number}"
    urllib3.request("PUT", f"{url}/{source}", json={"mappings": {"dynamic": False}})
    urllib3.request("PUT", f"{url}/{source}/_doc/1?refresh=true", json={"text": text}, timeout=60)
    target = stack.enter_context(esdup.Index(f"{source}-api", url=url))
    yield (
        "attach",
        lambda: target.attach(source),
        ["attach", source, "--index", f"{source}-cli", "--url", url],
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--url", default="http://127.0.0.1:9200")
    arguments = parser.parse_args()
    samples, table = texts(arguments.corpus), {}
    esdup.compare("预热", "warm")
    with workspace(arguments.url) as (folder, prefix), ExitStack() as stack:
        for number, text in enumerate(samples.values()):
            for job, call, command in jobs(text, number, folder, prefix, arguments.url, stack):
                [milliseconds] = each_timed(lambda function: function(), [call])[1]
                table.setdefault(job, []).append(
                    f"{milliseconds / 1000:.3f} / {timed(*ESDUP, *command).seconds:.1f}"
                )
    heading("Seconds, API / CLI", *samples)
    for job, cells in table.items():
        row(job, *cells)


if __name__ == "__main__":
    main()
