"""Real nodes that are killed while esdup writes to them."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from support.entries import SETTINGS, created, ids, numbered, stored
from support.http import Http
from support.servers import Node
from support.sources import folded_ids, hits, store, wait_until

import esdup
from esdup.documents import raise_error
from esdup.engines.base import Scope
from esdup.engines.server import ServerEngine
from esdup.engines.server.connection import connect
from esdup.engines.server.mapping import index_mapping

ENTRIES = numbered(4_000, padding=500)
# Long enough for a node to start on a busy machine.
TIMEOUT = 240


def write_through(engine, outage):
    def batches():
        for start in range(0, len(ENTRIES), 100):
            if start == 2_000:
                outage()
            yield ENTRIES[start : start + 100]

    engine.write(batches(), raise_error)


@contextmanager
def following(url, source):
    """A follower that gives up on each request sooner than a node can restart."""
    stop, has_begun = threading.Event(), threading.Event()
    with esdup.Index(source, url=url, timeout=10) as index, ThreadPoolExecutor(1) as pool:
        run = pool.submit(
            index.attach, source, in_place=True, follow=True, stop=stop, on_pass=lambda _: has_begun.set()
        )
        try:
            wait_until(lambda: has_begun.is_set() or run.done())
            yield
        finally:
            stop.set()
        run.result()


def test_a_restart_loses_nothing_of_a_write_a_scan_or_a_follower(installation):
    with closing(Node(installation)) as node:
        node.start()
        node.wait()
        http = Http(node.url)
        store(http, "posts", a={"text": "Night ferry returns"})
        engine = created(ServerEngine(connect(url=node.url, timeout=TIMEOUT), "articles"), *ENTRIES[:1_200])
        scan = engine.scan(Scope())
        scanned = [next(scan)]
        with following(node.url, "posts"):
            write_through(engine, lambda: (node.kill(), node.start()))
            store(http, "posts", b={"text": "Night ferry returns!"})
            wait_until(lambda: all("esdup" in hit["_source"] for hit in hits(http, "posts")))
        assert folded_ids(http, "posts") == [["a", "b"]]
        assert stored(engine) == sorted(ids([*scanned, *scan])) == ids(ENTRIES)
        engine.close()


def test_a_replica_takes_over_from_a_killed_node(installation):
    with closing(Node(installation)) as survivor, closing(Node(installation)) as victim:
        survivor.start(manager=survivor)
        victim.start(manager=survivor)
        survivor.wait(nodes=2)
        http = Http(survivor.url)
        settings = {"number_of_shards": 2, "number_of_replicas": 1}
        http("PUT", "/articles", {"settings": settings, "mappings": index_mapping(SETTINGS)})
        http("GET", "/_cluster/health?wait_for_status=green&timeout=100s")
        with closing(
            ServerEngine(connect(url=[victim.url, survivor.url], timeout=TIMEOUT), "articles")
        ) as engine:
            write_through(engine, victim.kill)
            assert stored(engine) == ids(ENTRIES)
        assert http("GET", "/_cluster/health")["number_of_nodes"] == 1
