"""Attaching in place leaves the user's fields, versions and concurrent writes as they were."""

import json

import elasticsearch
import opensearchpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import faults
from support.prose import Prose, verdicts
from support.sources import folded_ids, hits, put_raw, raw_source, sources, store

import esdup
from esdup import limits
from esdup.cluster.hazards import hazards
from esdup.cluster.splicing import raw_sources, spliced
from esdup.documents import Document
from esdup.engines.server.layouts import UserLayout
from esdup.engines.server.mapping import index_mapping
from esdup.engines.server.remote import RemoteIndex

PROSE = Prose("en", 15)
FIRST, SECOND = PROSE.text(), PROSE.text()


@pytest.fixture
def attach(proxy, name):
    proxy.index_privileges_only = True

    def run(place=None, **options):
        with esdup.Index(name, **(place or {"url": proxy.url})) as index:
            return index.attach(name, **{"in_place": True, "text_fields": ["body"]} | options)

    return run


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


_NAMES = st.sampled_from(["esdup", "_source", '"_source":', "a", "}", "中\n"])
_VALUES = st.recursive(
    st.none() | st.integers() | _NAMES,
    lambda inner: st.lists(inner) | st.dictionaries(_NAMES, inner),
    max_leaves=6,
)


@given(st.lists(st.dictionaries(_NAMES, _VALUES), max_size=3), st.sampled_from([None, 1]))
def test_splicing_changes_only_the_esdup_object(documents, indent):
    reply = json.dumps(
        {"docs": [{"_id": '"_source":', "_source": each} for each in documents]}, indent=indent
    )
    lines = [spliced(source, b"7") for source in raw_sources(reply.encode())]
    assert [json.loads(line) for line in lines] == [each | {"esdup": 7} for each in documents]
    assert all(line.count(b"\n") == 1 for line in lines)


@pytest.mark.parametrize("client", [None, elasticsearch.Elasticsearch, opensearchpy.OpenSearch])
def test_numbers_keep_their_spelling_and_documents_their_version(attach, http, name, proxy, client):
    properties = {
        "body": {"type": "text"},
        "release": {"type": "keyword"},
        "at": {"type": "date", "format": "epoch_second"},
        "extra": {"type": "object", "enabled": False},
    }
    mapping = {"dynamic": "strict", "_meta": {"owner": "search"}, "properties": properties}
    http("PUT", f"/{name}", {"mappings": mapping})
    members = (
        '"body": "中文 \\u00e9","release":1.10,"at":1767225600.250,"extra":{"a.b":[19.90,1E2,-0],"big":1%s}'
    )
    members %= "0" * 30
    put_raw(http, f"{name}/_doc/a?version=41&version_type=external&refresh=true", "{%s}" % members)  # noqa: UP031
    put_raw(http, f"{name}/_doc/b?refresh=true", '{\r\n  "body": "two",\n  "extra": {\n"n": 2.50\n}\n}\n')
    for lean in (False, True):  # the second run replaces an `esdup` object
        assert (
            attach(
                {"lean": lean} | ({"client": client(proxy.url)} if client else {"url": proxy.url})
            ).fingerprinted
            == 2
        )
        assert raw_source(http, name, "a").startswith(f'{{{members},"esdup":{{')
        assert raw_source(http, name, "a").count('"esdup"') == 1
    assert "2.50" in raw_source(http, name, "b")
    for query in ({"term": {"release": "1.10"}}, {"range": {"at": {"gte": 1767225600}}}):
        assert [hit["_id"] for hit in hits(http, name, query=query)] == ["a"]
    assert {hit["_id"]: hit["_version"] for hit in hits(http, name, version=True)} == {"a": 41, "b": 1}
    http("PUT", f"/{name}/_doc/a?version=42&version_type=external", {"body": "next"})
    after = http("GET", f"/{name}/_mapping")[name]["mappings"]
    assert after["properties"].pop("esdup") and after["_meta"].pop("esdup")
    assert after == mapping


@pytest.mark.parametrize("moment", ["before the check", "after the check", "before a retry"])
def test_a_concurrent_change_or_delete_wins(attach, http, name, proxy, moment):
    store(http, name, a={"body": "one"}, b={"body": "two"}, c={"body": "three"})

    def meddle():
        store(http, name, a={"body": "changed"})
        if moment != "after the check":  # as if it had been deleted more than a minute ago
            http("PUT", f"/{name}/_settings", {"index.gc_deletes": "0s"})
        http("DELETE", f"/{name}/_doc/b?refresh=true")

    # The first bulk request is the probe, and the first multi-get reads the documents.
    if moment == "before the check":
        proxy.fail(faults.before(meddle), "_mget", after=1)
    elif moment == "after the check":
        proxy.fail(faults.before(meddle), f"/{name}/_bulk", after=1)
    else:
        proxy.fail(lambda request, forward: meddle(), f"/{name}/_bulk", after=1)
    done = attach()
    assert (done.fingerprinted, done.passed_over) == (2, 2)
    assert sources(http, name) == {"a": {"body": "changed"}, "c": {"body": "three"}}
    assert folded_ids(http, name) == [["a"], ["c"]]


@pytest.mark.parametrize("body", ["one", "changed"], ids=["the same again", "other contents"])
def test_a_writer_that_reuses_a_version_for_other_contents_stops_esdup(attach, http, name, proxy, body):
    def write(text):
        http("PUT", f"/{name}/_doc/a?version=7&version_type=external_gte&refresh=true", {"body": text})

    write("one")
    proxy.fail(faults.before(lambda: write(body)), "_mget", after=1)
    if body == "one":
        assert attach().fingerprinted == 1
        return
    for _ in range(2):  # a restart is refused too
        with pytest.raises(esdup.UsageError, match="new contents under its old version 7"):
            attach()
    assert http("GET", f"/{name}/_source/a") == {"body": "changed"}
    http("DELETE", f"/{name}-esdup-progress")
    assert attach().fingerprinted == 1


def test_an_index_that_is_loaded_afresh_meanwhile_gets_no_old_document(attach, http, name, proxy):
    def reload_after_the_read(request, forward):
        reply = forward(request)
        http("DELETE", f"/{name}")
        store(http, name, a={"body": "new"})
        return reply

    store(http, name, a={"body": "old"})
    proxy.fail(reload_after_the_read, "_mget")
    with pytest.raises(esdup.EngineError, match="was replaced"):
        attach()
    assert http("GET", f"/{name}/_source/a") == {"body": "new"}


def test_a_partial_update_takes_a_document_out_of_its_group(attach, http, name, proxy):
    store(http, name, a={"body": FIRST}, b={"body": FIRST}, c={"body": SECOND})
    attach()
    http("POST", f"/{name}/_update/a?refresh=true", {"doc": {"body": SECOND}})
    with esdup.Index(name, url=proxy.url) as index:
        assert index.status()["behind"] == 1
        assert (attach().fingerprinted, index.status()["behind"]) == (1, 0)
    assert folded_ids(http, name) == [["a", "c"], ["b"]]


def test_each_run_tells_of_the_documents_that_it_must_leave(attach, http, name, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 20)
    http("PUT", f"/{name}", {"mappings": {"dynamic": False}})
    documents = {
        "a": {"body": "one", "esdup": "mine"},
        "b": {"body": "long " * 9},
        "c": {"body": "lone \ud800"},
    }
    store(http, name, **documents)
    errors = []
    assert attach(on_error=errors.append).fingerprinted == 1
    assert ["own `esdup` field" in str(errors[0]), "size limit" in str(errors[1]), len(errors)] == [
        True,
        True,
        2,
    ]
    with pytest.raises(esdup.InputError, match="2 refused"):
        attach()
    assert [http("GET", f"/{name}/_source/{key}") for key in "ab"] == [documents["a"], documents["b"]]
    assert http("GET", f"/{name}/_source/c")["body"] == "lone \ud800"


def test_a_month_that_was_made_read_only_does_not_stop_the_others(attach, http, name):
    def add_month(month):
        http("PUT", f"/{name}-{month}", {"aliases": {name: {}}})
        store(http, f"{name}-{month}", a={"body": FIRST}, b={"body": SECOND})

    add_month(1)
    attach()
    add_month(2)
    http("PUT", f"/{name}/_settings", {"index.blocks.write": True})
    add_month(3)
    errors = []
    assert attach(on_error=errors.append).fingerprinted == 2
    assert list(map(str, errors)) == [
        f"'{name}-2' is read-only, and has documents that are not fingerprinted"
    ]


def test_a_run_that_was_cut_short_leaves_the_index_behind(attach, http, name, proxy):
    store(http, name, a={"body": FIRST}, b={"body": SECOND})
    attach()
    proxy.fail(faults.status(500), "_mget")
    with pytest.raises(esdup.EngineError):
        attach({"url": proxy.url, "lean": True})
    with esdup.Index(name, url=proxy.url) as index:
        assert index.status()["behind"] == 2
        assert (attach().fingerprinted, index.status()["behind"]) == (2, 0)


def test_a_misnamed_field_or_index_is_refused(attach, http, name):
    with pytest.raises(esdup.IndexMissingError):
        attach()
    properties = {
        "body": {"type": "text", "copy_to": "all"},
        "all": {"type": "text"},
        "rare": {"type": "text"},
    }
    http("PUT", f"/{name}", {"mappings": {"dynamic": False, "properties": properties}})
    store(http, name, a={"body": "one"}, b={"unmapped": "two"})
    assert attach(text_fields=["unmapped", "rare"], dry_run=True).fingerprinted == 2
    for options in ({"text_fields": ["bdy"]}, {"title_field": "bdy"}):
        with pytest.raises(esdup.UsageError, match="no text field 'bdy'; its fields are: all, body, rare"):
            attach(**options)
    with pytest.raises(esdup.UsageError, match="does not keep the text of 'all'"):
        attach(text_fields=["all"])
    assert http.indexes(name) == [name]


def test_esdup_changes_a_users_documents_in_no_other_way(attach, http, name, server_url):
    store(http, name, a={"body": FIRST})
    attach()
    with esdup.Index(name, url=server_url) as index:
        for call in (
            lambda: index.add([{"text": "two"}]),
            lambda: index.add_if_new({"text": "two"}),
            lambda: index.delete(["a"]),
            index.reindex,
        ):
            with pytest.raises(esdup.UsageError, match="its documents are your own"):
                call()
        assert verdicts(index.query(FIRST)) == [("a", "exact")]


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
        ({"settings": {"gc_deletes": "1s"}}, "gc_deletes"),
    ],
)
def test_an_index_that_a_write_would_harm_is_refused(attach, http, name, proxy, definition, message):
    http("PUT", f"/{name}", definition)
    with pytest.raises(esdup.UsageError, match=message):
        attach()
    assert proxy.sent("PUT|_bulk") == []


def test_vectors_are_kept_or_the_index_is_refused(attach, http, name):
    """Elasticsearch 9.2 began to leave vectors out of `_source`. Without its module, a server has none."""
    vector = {"type": "dense_vector", "dims": 2}
    http("PUT", f"/{name}", {"mappings": {"properties": {"vector": vector}}}, check=False)
    store(http, name, a={"body": "one", "vector": [0.5, 0.25]})
    try:
        attach()
    except esdup.UsageError as error:
        assert "vectors are kept out of `_source`" in str(error)
    assert len(hits(http, name, query={"exists": {"field": "vector"}})) == 1


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ({"mappings": {"_source": {"mode": "synthetic"}}}, "synthetic"),
        ({"settings": {"index.mapping.source.mode": "SYNTHETIC"}}, "synthetic"),
        ({"settings": {"index.derived_source.enabled": "true"}}, "synthetic"),
        ({"mappings": {"properties": {"a": {"type": "semantic_text"}}}}, "inference"),
        *(
            ({"settings": {"index.mode": mode}}, mode)
            for mode in ("logsdb", "time_series", "columnar", "coming")
        ),
    ],
)
def test_modes_that_are_not_known_to_be_safe_are_refused(definition, message):
    [hazard] = hazards(definition)
    assert message in hazard


def test_a_run_makes_searchable_what_an_interrupted_one_had_written(attach, proxy, http, name, monkeypatch):
    http("PUT", f"/{name}", {"settings": {"refresh_interval": -1}})
    http("PUT", f"/{name}/_doc/1?refresh=true", {"body": FIRST})
    refresh = RemoteIndex.refresh

    def interrupted(index):
        if index.name == name:
            raise KeyboardInterrupt
        refresh(index)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(RemoteIndex, "refresh", interrupted)
        attach()
    assert attach().fingerprinted == 0
    with esdup.Index(name, url=proxy.url) as index:
        assert verdicts(index.query(FIRST)) == [("1", "exact")]
