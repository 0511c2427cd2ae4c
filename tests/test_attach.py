"""The three ways into a user's own index, and folded search results."""

import asyncio

import elasticsearch
import opensearchpy
import pytest
from elasticsearch import helpers
from support.command import run
from support.prose import Prose, verdicts
from support.sources import timeless

import esdup
from esdup.cluster.own_documents import fields_many
from esdup.engines.server.mapping import load

PROSE = Prose("en")
FIRST, SECOND = PROSE.text(), PROSE.text()
BODIES = {"a": FIRST, "b": f"{FIRST}（责任编辑：小林）", "c": SECOND, "d": ""}


def document(body):
    return {"page": {"lead": "news", "body": body}, "site": "x"}


@pytest.fixture(params=[1, 3], ids=lambda shards: f"{shards} shards")
def source(request, http, name):
    http("PUT", f"/{name}", {"settings": {"number_of_shards": request.param}})
    for key, body in BODIES.items():
        http("PUT", f"/{name}/_doc/{key}?refresh=true", document(body))
    return name


def folded(http, name):
    collapse = {"field": "esdup.group", "inner_hits": {"name": "copies"}}
    hits = http("POST", f"/{name}/_search", {"query": {"match": {"page.lead": "news"}}, "collapse": collapse})
    return sorted(
        sorted(copy["_id"] for copy in hit["inner_hits"]["copies"]["hits"]["hits"])
        for hit in hits["hits"]["hits"]
    )


def test_attach_beside_follows_its_source_and_never_writes_to_it(source, http, proxy):
    with esdup.Index(f"{source}-copy", url=proxy.url) as index:

        def attach(**options):
            done = index.attach(source, text_fields=["page.body"], **options)
            return done.fingerprinted, done.unchanged, done.deleted

        assert attach(dry_run=True) == (4, 0, 0)
        assert http.indexes(source) == [source]
        assert attach() == (4, 0, 0)
        index.add([{"id": "own", "text": "not from the source"}])
        new = PROSE.text()
        http("PUT", f"/{source}/_doc/c", document(new))
        http("DELETE", f"/{source}/_doc/b?refresh=true")
        http("POST", f"/{source}/_refresh")
        assert (attach(), attach()) == ((1, 2, 1), (0, 3, 0))
        assert [verdicts(index.query(text, filter={"site": "x"})) for text in (FIRST, SECOND, new)] == [
            [("a", "exact")],
            [],
            [("c", "exact")],
        ]
        index.reindex()
        http("DELETE", f"/{source}/_doc/a?refresh=true")
        assert attach() == (0, 2, 1)
        assert index.get("own")
    assert not proxy.sent(f"/{source}/_(bulk|update|doc|refresh)")


def test_attach_in_place_folds_an_ordinary_search(source, http, server_url):
    place = ["--url", server_url]
    command = [
        "attach",
        source,
        "--in-place",
        "--text-field",
        "page.body",
        "--text-field",
        "page.lead",
        *place,
    ]
    assert "would fingerprint 4 documents" in run(*command, "--dry-run").stderr
    assert "esdup" not in str(http("GET", f"/{source}/_mapping")[source])
    assert "fingerprinted 4 documents" in run(*command).stderr
    assert folded(http, source) == [["a", "b"], ["c"], ["d"]]
    http("PUT", f"/{source}/_doc/e?refresh=true", document(f"{SECOND}（责任编辑：小林）"))
    assert "fingerprinted 1 document, 4 unchanged" in run(*command).stderr
    assert folded(http, source) == [["a", "b"], ["c", "e"], ["d"]]
    stored = http("GET", f"/{source}/_doc/a")["_source"]
    assert {key: value for key, value in stored.items() if key != "esdup"} == document(FIRST)
    with esdup.Index(source, url=server_url) as index:
        assert verdicts(index.query(FIRST, filter={"site": "x"})) == [("a", "near"), ("b", "near")]
    assert "your own" in run("delete", "a", "--index", source, *place, status=2).stderr


def test_fields_for_many_are_those_for_each_alone():
    records = [
        {"text": FIRST, "title": "Ferry"},
        {"text": f"{FIRST} (Views: 7)"},
        {"text": "渡轮", "meta": {"a": 1}},
    ]

    together = list(map(timeless, fields_many(records)))
    assert together == [timeless(esdup.fields(**record)) for record in records]
    assert len({each["group"] for each in together}) == 3


def test_users_write_their_own_documents(proxy, http, name):
    client = elasticsearch.Elasticsearch(proxy.url)
    http("PUT", f"/{name}", {"mappings": esdup.mapping(text_field="page.body")})
    actions = [{"_index": name, "_id": key, "_source": document(body)} for key, body in BODIES.items()]
    actions += [
        {"_index": name, "_id": "e", **document(SECOND.upper())},
        {"_op_type": "delete", "_index": name, "_id": "d"},
    ]
    helpers.bulk(client, esdup.with_fields(actions, text_field="page.body"))
    assert "esdup" not in actions[0]["_source"]
    for key, text in (("f", "Night ferry"), ("g", "night ferry!"), ("h", SECOND)):
        http(
            "PUT", f"/{name}/_doc/{key}", {**document(text), "esdup": esdup.fields(text, meta={"site": "y"})}
        )
    http("POST", f"/{name}/_refresh")
    assert folded(http, name) == [["a", "b"], ["c", "e", "h"], ["f", "g"]]
    assert verdicts(esdup.Index(name, client=client).query("Night ferry", filter={"site": "y"})) == [
        ("f", "exact"),
        ("g", "exact"),
    ]


def test_esdup_writes_to_an_index_that_was_mapped_for_it(http, name, server_url):
    http(
        "PUT", f"/{name}", {"settings": {"number_of_shards": 3}, "mappings": esdup.mapping(text_field="body")}
    )
    with esdup.Index(name, url=server_url) as index, esdup.Index(name, url=server_url) as other:
        index.add([{"id": "a", "text": FIRST, "site": "x"}], skip_duplicates=True)
        assert index.add_if_new({"id": "b", "text": BODIES["b"]}).duplicate_of == "a"
        assert index.add_if_new({"id": "c", "text": SECOND}).added
        assert other.add_if_new({"id": "d", "text": SECOND}).duplicate_of == "c"
        assert http("GET", f"/{name}/_doc/a")["_source"].items() >= {"body": FIRST, "site": "x"}.items()
        assert (index.delete(filter={"site": "x"}), index.count()) == (1, 1)
        with pytest.raises(esdup.UsageError, match="cannot rebuild"):
            index.reindex()


def test_the_component_template_has_what_a_query_needs():
    assert load("component-template")["template"]["mappings"] == esdup.mapping()


@pytest.mark.parametrize("kind", [elasticsearch.AsyncElasticsearch, opensearchpy.AsyncOpenSearch])
def test_an_async_client(proxy, name, kind):
    async def use():
        async with kind(proxy.url) as client, esdup.AsyncIndex(name, client=client) as index:
            await index.add([{"id": "a", "text": FIRST}])
            outcome = await index.add_if_new({"id": "b", "text": BODIES["b"]})
            return outcome.duplicate_of, [hit.id for hit in await index.search(FIRST.split()[0])]

    assert asyncio.run(use()) == ("a", ["a"])
