"""Time the server alone on the requests that esdup sends, which no faster client could get under.

The requests are recorded first, and then sent again from memory. The corpus is as for run.py.
"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from statistics import mean, median
from urllib.parse import urlencode

import urllib3
from harness import each_timed, heading, library_files, records, row, workspace
from run import TITLES_STORED, TITLES_TIMED

import esdup


class RefusedError(Exception):
    def __init__(self, reply):
        self.status_code, self.body = reply.status, reply.json()


class Recorder:
    """As much of a client as esdup uses."""

    def __init__(self, url):
        self.transport, self.url, self.http = self, url, urllib3.PoolManager(maxsize=4)
        self.requests = []

    def perform_request(self, method, path, params, headers, body):
        params.pop("request_timeout")
        self.requests.append((method, f"{path}?{urlencode(params)}", headers, body))
        if (reply := self.send(self.requests[-1])).status >= 300:
            raise RefusedError(reply)
        return reply.json()

    def send(self, request):
        method, target, headers, body = request
        return self.http.request(method, self.url + target, body=body, headers=headers)

    def record(self, call, *arguments):
        """The requests of a call, short of those that only read the mapping."""
        self.requests = []
        call(*arguments)
        return [request for request in self.requests if request[0] != "GET"]

    def seconds(self, requests, last=()):
        """Two at a time, and then `last`."""
        started = time.perf_counter()
        with ThreadPoolExecutor(2) as pool:
            statuses = list(pool.map(lambda request: self.send(request).status, requests))
        assert max(statuses + [self.send(request).status for request in last]) < 300
        return time.perf_counter() - started

    def milliseconds(self, calls):
        return each_timed(lambda requests: list(map(self.send, requests)), calls)[1]

    def delete(self, *names):
        self.send(("DELETE", "/" + ",".join(names), {}, None))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--url", default="http://127.0.0.1:9200", help="a warm server to create indexes on")
    arguments = parser.parse_args()
    corpus, client = arguments.corpus, Recorder(arguments.url)
    heading("Work", "The server alone")
    with workspace(arguments.url) as (_, prefix):
        for lean in (True, False):
            index = esdup.Index(f"{prefix}-library", client=client, lean=lean)
            client.delete(index.name)
            create, *bulks, refresh = client.record(index.add, records(*library_files(corpus)))
            client.delete(index.name)
            client.send(create)
            bulks = [request for request in bulks if "/_bulk" in request[1]]
            row(f"index{' --lean' * lean} (s)", client.seconds(bulks, [refresh]))

        texts = [query["text"] for query in records(corpus / "queries-check.jsonl.gz")]
        row("all queries (s)", client.seconds(client.record(list, index.query_many(texts))))
        row("median query (ms)", median(client.milliseconds([client.record(index.query, t) for t in texts])))

        titles = list(islice(records(corpus / "library-titles.jsonl.gz"), TITLES_STORED + TITLES_TIMED))
        index = esdup.Index(f"{prefix}-titles", client=client)
        setup = client.record(index.add, titles[:TITLES_STORED])
        calls = [client.record(index.add_if_new, title) for title in titles[TITLES_STORED:]]
        client.delete(index.name, f"{index.name}-esdup-claims")
        client.milliseconds([setup])
        row("add_if_new (ms)", mean(client.milliseconds(calls)))


if __name__ == "__main__":
    main()
