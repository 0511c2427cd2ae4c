"""Indexes of the user's own documents: reading them, and attaching to them in place."""

from contextlib import closing

import pytest
from support import faults
from support.entries import as_keys, entry, found, ids, put, stored

from esdup import limits
from esdup.documents import Document, raise_error
from esdup.engines.base import Entry, Scope
from esdup.engines.server.connection import connect
from esdup.engines.server.hazards import hazards
from esdup.engines.server.layouts import UserLayout
from esdup.engines.server.mapping import esdup_mapping, index_mapping
from esdup.engines.server.source import SourceIndex
from esdup.errors import IndexMissingError, UsageError

SETTINGS = {"format": 1, "layout": {"text_fields": ["body"], "title_field": None}}
FIELDS = {
    "keys": as_keys("common"),
    "group": "group1",
    "simhash": "00ff",
    "attached": "v1",
    "grams": "gram01",
}


@pytest.fixture
def open_source(proxy, name):
    proxy.index_privileges_only = True
    with closing(connect(url=proxy.url)) as connection:
        yield lambda text="body", title=None: SourceIndex(
            connection, name, text_fields=[text], title_field=title
        )


@pytest.fixture
def store(http, name):
    def store(index=name, query="", **documents):
        for key, source in documents.items():
            http("PUT", f"/{index}/_doc/{key}?refresh=true&{query}", source)

    return store


def attach(source, fields=FIELDS, on_error=raise_error):
    source.prepare(SETTINGS)
    return source.update([[(document, fields) for document in source.scan()]], on_error)


def sources(http, name):
    return {hit["_id"]: hit["_source"] for hit in http("GET", f"/{name}/_search")["hits"]["hits"]}


@pytest.mark.parametrize(
    ("source", "text", "title", "meta"),
    [
        ({"a": {"b": "one", "c": 1}, "d": "two", "t": "T", "esdup": {}}, "one\n\ntwo", "T", {"a": {"c": 1}}),
        ({"d": ["two", None, "three"], "a.b": "one", "a.bc": 2}, "one\n\ntwo\n\nthree", "", {"a.bc": 2}),
        ({"a": [{"b": "one"}, {"b": 2, "c": 3}], "t": ["T", "U"]}, "one\n\n2", "T U", {"a": [{}, {"c": 3}]}),
        ({"a": "not an object", "d": "two", "t": None}, "two", "", {"a": "not an object"}),
        ({}, "", "", {}),
    ],
)
def test_text_fields_are_found_by_dotted_paths(source, text, title, meta):
    assert UserLayout(["a.b", "d"], "t").document("1", source) == Document("1", text, title, meta)


def test_scanning_only_reads(open_source, store, proxy):
    store(a={"body": "one", "head": "One", "id": 7}, b={"site": "x"}, c={"body": "lone \ud800"})
    source = open_source(title="head")
    assert sorted((one.document.to_record() for one in source.scan() if one.fields == {}), key=str) == [
        {"id": "a", "title": "One", "text": "one", "original_id": 7},
        {"id": "b", "text": "", "site": "x"},
        {"id": "c", "text": "lone \ufffd"},
    ]
    assert source.count() == 3
    assert proxy.sent("PUT|_bulk|_refresh") == []


def test_an_oversized_document_is_reported(open_source, store, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 10)
    store(a={"body": "short"}, b={"body": "rather too long"})
    errors = []
    assert [one.document.id for one in open_source().scan(errors.append)] == ["a"]
    [error] = errors
    assert "'b'" in str(error) and "size limit" in str(error)


def test_a_misnamed_field_or_index_is_refused(open_source, store, http, name):
    with pytest.raises(IndexMissingError):
        open_source().scan()
    properties = {
        "body": {"type": "text", "copy_to": "all"},
        "all": {"type": "text"},
        "rare": {"type": "text"},
    }
    http("PUT", f"/{name}", {"mappings": {"dynamic": False, "properties": properties}})
    store(a={"body": "one"}, b={"unmapped": "two"})
    assert [one.document.text for one in open_source("unmapped").scan()] == ["", "two"]
    assert [one.document.text for one in open_source("rare").scan()] == ["", ""]
    for source in (open_source("bdy"), open_source(title="bdy")):
        with pytest.raises(UsageError, match="no text field 'bdy'; its fields are: all, body, rare"):
            source.scan()
    with pytest.raises(UsageError, match="does not keep the text of 'all'"):
        open_source("all").scan()


def test_attaching_changes_only_the_esdup_object(open_source, store, http, name, server_engine):
    properties = {"body": {"type": "text"}, "extra": {"type": "object", "enabled": False}}
    mapping = {
        "dynamic": "strict",
        "date_detection": False,
        "_meta": {"owner": "ann"},
        "properties": properties,
    }
    http("PUT", f"/{name}", {"mappings": mapping})
    original = {"body": "中文", "extra": {"a.b": [1.5, None, {}], "big": 2**63 - 1}}
    store(a=original)
    assert attach(open_source()) == 0
    assert sources(http, name) == {"a": original | {"esdup": FIELDS}}
    after = http("GET", f"/{name}/_mapping")[name]["mappings"]
    assert after["properties"].pop("esdup") and after["_meta"].pop("esdup") == SETTINGS
    assert after == mapping
    assert [one.fields for one in open_source().scan()] == [{"attached": "v1", "group": "group1"}]

    engine = server_engine()
    assert found(engine, "gram01", "grams") == ["a"]
    attach(open_source(), small := {"keys": as_keys("newer0"), "group": "group2", "simhash": "00aa"})
    assert found(engine, "gram01", "grams") == found(engine, "common") == []
    assert engine.get(["a"]) == [Entry(Document("a", "中文", meta={"extra": original["extra"]}), small)]


def test_a_concurrent_change_is_passed_over(open_source, store, proxy, http, name):
    store(a={"body": "one"}, b={"body": "two"}, c={"body": "three"})

    def meddle():
        store(a={"body": "changed"})
        http("DELETE", f"/{name}/_doc/b")

    proxy.fail(faults.reject_items, "_bulk", after=1)
    proxy.fail(faults.before(meddle), "_bulk")
    assert attach(open_source()) == 2
    assert sources(http, name) == {"a": {"body": "changed"}, "c": {"body": "three", "esdup": FIELDS}}


def test_an_alias_of_routed_indexes(open_source, store, http, name, server_engine, proxy):
    for part in "12":
        definition = {"settings": {"number_of_shards": 3}, "mappings": {"_routing": {"required": True}}}
        http("PUT", f"/{name}-{part}", definition | {"aliases": {name: {}}})
        for key in "ab":
            store(f"{name}-{part}", f"routing=user{key}{part}", **{key + part: {"body": key}})
    assert attach(open_source()) == 0
    engine, names = server_engine(proxy.url), ["a1", "a2", "b1", "b2"]
    assert sorted(found(engine, "common")) == stored(engine) == ids(engine.get([*names, "absent"])) == names
    assert engine.count(Scope(exclude=("a1",))) == 3


@pytest.mark.parametrize("settings", [SETTINGS, {"format": 1}])
def test_the_engine_only_reads_a_users_documents(store, http, name, server_engine, settings):
    http("PUT", f"/{name}", {"mappings": esdup_mapping(settings)})
    store(a={"body": "one", "text": "one", "esdup": FIELDS})
    engine = server_engine()
    for call in (
        lambda: put(engine, entry("b")),
        lambda: engine.admit(entry("b"), "digest"),
        lambda: engine.delete(["a"]),
        engine.rebuild(settings).__enter__,
    ):
        with pytest.raises(UsageError, match="its documents are your own"):
            call()
    assert [hit.document.text for hit in engine.scan(Scope())] == ["one"]
    assert http.indexes(name) == [name]


def test_an_unmapped_esdup_field_of_the_users_is_kept(open_source, store, http, name):
    http("PUT", f"/{name}", {"mappings": {"dynamic": False}})
    store(**(documents := {"a": {"body": "one", "esdup": "mine"}, "b": {"body": "two", "esdup": {"n": 1}}}))
    errors = []
    attach(open_source(), on_error=errors.append)
    assert (sources(http, name), len(errors)) == (documents, 2)


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"mappings": {"_source": {"enabled": False}}}, "disabled"),
        ({"mappings": {"_source": {"excludes": ["vector"]}}}, "excludes"),
        ({"mappings": {"_source": {"includes": ["body"]}}}, "includes"),
        ({"mappings": {"properties": {"esdup": {"type": "keyword"}}}}, "not esdup's"),
        ({"mappings": {"properties": {"esdup.keys": {"type": "text"}}}}, "not esdup's"),
        ({"mappings": index_mapping({"format": 1})}, "esdup's own"),
        ({"settings": {"default_pipeline": "stamp"}}, "default_pipeline 'stamp'"),
        ({"settings": {"final_pipeline": "stamp"}}, "final_pipeline 'stamp'"),
    ],
)
def test_an_index_that_an_update_would_harm_is_refused(open_source, http, name, proxy, definition, message):
    http("PUT", f"/{name}", definition)
    for call in (open_source().check_updatable, lambda: open_source().prepare(SETTINGS)):
        with pytest.raises(UsageError, match=message):
            call()
    assert proxy.sent("PUT") == []


@pytest.mark.parametrize(
    "definition",
    [
        {"mappings": {"_source": {"mode": "synthetic"}}},
        {"settings": {"index.mapping.source.mode": "SYNTHETIC"}},
        {"settings": {"index.mode": "logsdb"}},
        {"settings": {"index.derived_source.enabled": "true"}},
    ],
)
def test_each_servers_synthetic_source_is_known(definition):
    assert list(hazards(definition)) == [
        "its `_source` is synthetic, so an update would rewrite the other fields"
    ]


def test_a_data_stream_is_read_but_not_updated(open_source, http, name):
    http("PUT", f"/_index_template/{name}", {"index_patterns": [name], "data_stream": {}})
    try:
        http("POST", f"/{name}/_doc?refresh=true", {"@timestamp": "2024-01-01", "body": "one"})
        assert [one.document.text for one in open_source().scan()] == ["one"]
        with pytest.raises(UsageError, match="data stream"):
            open_source().check_updatable()
    finally:
        http("DELETE", f"/_data_stream/{name}")
        http("DELETE", f"/_index_template/{name}")
