"""Real nodes that are killed while esdup writes to them."""

from contextlib import closing

from support.entries import SETTINGS, created, ids, numbered, stored
from support.http import Http
from support.servers import Node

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


def test_a_restart_loses_nothing_of_a_write_or_of_a_scan(installation):
    with closing(Node(installation)) as node:
        node.start()
        node.wait()
        engine = created(ServerEngine(connect(url=node.url, timeout=TIMEOUT), "articles"), *ENTRIES[:1_200])
        scan = engine.scan(Scope())
        scanned = [next(scan)]
        write_through(engine, lambda: (node.kill(), node.start()))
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
