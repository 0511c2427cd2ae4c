"""Mappings, aliases, shards and rebuilds."""

import subprocess
import sys

import pytest
from support import faults, openapi
from support.entries import SETTINGS, created, entry, found, numbered, put, stored

from esdup.documents import raise_error
from esdup.engines.base import KEY_FIELDS, RANKED_FIELDS
from esdup.engines.server import mapping
from esdup.errors import EngineError, IndexMismatchError, InputError, UsageError


def test_the_component_template_is_the_mapping_for_users_indexes():
    template, ours = (
        mapping.load("component-template")["template"]["mappings"],
        mapping.esdup_mapping(SETTINGS),
    )
    assert template | {"_meta": {"esdup": SETTINGS}} == ours
    assert ours["properties"]["esdup"]["properties"].keys() == {
        *KEY_FIELDS,
        *RANKED_FIELDS,
        "tags",
        "group",
        "stamp",
        "dates",
    }


def test_a_server_takes_the_component_template(http, name):
    assert http("PUT", f"/_component_template/{name}", mapping.load("component-template"))["acknowledged"]
    http("DELETE", f"/_component_template/{name}")


@pytest.mark.parametrize(
    ("path", "query", "body"),
    [
        ("/a/_serch", "", b""),
        ("/a/_search", "scrol=1m", b""),
        ("/a/_search", "", b'{"query": {"bool": {"mustnot": []}}}'),
        ("/a/_bulk", "", b'{"index": {"id": "1"}}\n{}\n'),
        ("/a/_msearch", "", b'{"allow_partial": false}\n{}\n'),
        ("/a/_mapping", "", b'{"properties": {"a": {"type": "text", "analyser": "whitespace"}}}'),
    ],
)
def test_the_openapi_check_catches_slips_where_it_has_the_files(path, query, body):
    problems = openapi.problems([faults.Request("POST", path, query, {}, body)])
    assert len(problems) == len(list(openapi.FOLDER.glob("*openapi.json.gz")))


def test_documents_add_no_fields_and_can_be_collapsed(server_engine, http, name):
    engine = created(server_engine())
    before = http("GET", f"/{name}/_mapping")
    put(engine, entry("a", group="one", attached="x"), entry("b", group="one"), entry("c", group="two"))
    assert http("GET", f"/{name}/_mapping") == before
    hits = http("POST", f"/{name}/_search", {"collapse": {"field": "esdup.group"}})["hits"]["hits"]
    assert sorted(hit["fields"]["esdup.group"] for hit in hits) == [["one"], ["two"]]


def test_an_index_that_is_not_esdups_is_left_alone(server_engine, http, name):
    http("PUT", f"/{name}/_doc/1?refresh=true", {"text": "mine"})
    before = http("GET", f"/{name}")
    engine = server_engine()
    engine.create(SETTINGS)
    for call in (engine.settings, lambda: engine.delete(["1"]), engine.rebuild(SETTINGS).__enter__):
        with pytest.raises(IndexMismatchError, match="neither made by esdup nor attached"):
            call()
    assert (http("GET", f"/{name}"), http("GET", f"/{name}/_count")["count"]) == (before, 1)


def test_settings_are_cached_as_one_object(server_engine, proxy):
    engine = created(server_engine(proxy.url))
    settings = engine.settings()
    assert all(engine.settings() is settings for _ in range(50))
    assert len(proxy.sent("_mapping")) == 1
    put(engine, entry("a"))
    assert engine.settings() is settings


def test_three_shards_rank_as_one_and_outlast_a_rebuild(server_engine, http, name):
    http(
        "PUT", f"/{name}", {"settings": {"number_of_shards": 3}, "mappings": mapping.index_mapping(SETTINGS)}
    )
    engine, tokens = server_engine(), [f"key{n:05}" for n in range(12)]
    entries = [entry(f"holds{n}", " ".join(tokens[:n])) for n in range(2, 13)] + numbered(600)
    put(engine, *entries)
    with engine.rebuild(SETTINGS) as new:
        put(new, *entries)
    assert http("GET", f"/{name}/_count")["_shards"]["total"] == 3
    assert found(engine, " ".join(tokens), size=11) == [f"holds{n}" for n in range(12, 1, -1)]
    assert len(stored(engine)) == 611


PER_TIER = "index.merge.policy.segments_per_tier"


@pytest.fixture
def per_tier(http, name, monkeypatch):
    """Reads the setting by which a large load defers merges. Sixty entries are a large load here."""
    monkeypatch.setattr("esdup.engines.server.large_loads._LARGE_BYTES", 5_000)
    return lambda: http("GET", f"/{name}/_settings?flat_settings=true")[name]["settings"].get(PER_TIER)


def test_only_a_load_that_doubles_the_index_is_merged_and_only_at_its_end(server_engine, proxy, per_tier):
    engine, merges, during = created(server_engine(proxy.url)), [], []

    def batches(entries):
        yield entries
        during.append(per_tier())

    for entries in (numbered(2), numbered(100, 2), numbered(60, 102)):
        engine.write(batches(entries), raise_error)
        merges.append(len(proxy.sent("_forcemerge")))
        assert per_tier() is None
    assert (merges, during) == ([0, 1, 1], [None, "41", None])


def test_a_load_that_fails_lets_the_server_merge_again(server_engine, proxy, per_tier):
    def batches():
        yield numbered(100)
        raise InputError("a bad record")

    with pytest.raises(InputError):
        created(server_engine(proxy.url)).write(batches(), raise_error)
    assert (per_tier(), proxy.sent("_forcemerge")) == (None, [])


@pytest.mark.parametrize(
    ("before", "after"), [("7", "7"), ("41", None)], ids=["the user's", "a killed load's"]
)
def test_a_load_takes_back_only_its_own_setting(server_engine, http, name, per_tier, before, after):
    engine = created(server_engine())
    http("PUT", f"/{name}/_settings", {PER_TIER: before})
    put(engine, *numbered(100))
    assert per_tier() == after


def test_a_load_goes_on_where_merges_may_not_be_steered(server_engine, proxy, per_tier):
    engine = created(server_engine(proxy.url))
    proxy.fail(faults.status(403), "PUT .*/_settings|_forcemerge", times=2)
    put(engine, *numbered(100))
    assert (len(stored(engine)), len(proxy.sent("PUT .*/_settings|_forcemerge"))) == (100, 2)


def test_a_rebuild_through_an_alias_keeps_every_name(server_engine, http, name):
    created(server_engine(), entry("a"))
    aliases = {
        f"{name}-live": {"is_write_index": True},
        f"{name}-some": {"filter": {"ids": {"values": ["a"]}}},
    }
    for alias, options in aliases.items():
        http("PUT", f"/{name}/_alias/{alias}", options)
    engine = server_engine(index=f"{name}-live")
    engine.create({"format": 2})
    for _ in range(2):
        with engine.rebuild(SETTINGS) as new:
            put(new, entry("b"))
    put(engine, entry("c"))
    [(concrete, definition)] = http("GET", f"/{name}*").items()
    assert (concrete[:-8], definition["aliases"]) == (f"{name}-esdup-", aliases | {name: {}})
    assert stored(server_engine()) == ["b", "c"]


def test_an_alias_of_several_indexes_is_only_read(server_engine, http, name):
    for part in "ab":
        created(server_engine(index=f"{name}-{part}"), entry(part))
        http("PUT", f"/{name}-{part}/_alias/{name}")
    engine = server_engine()
    assert (
        sorted(found(engine, "common")) == [hit.document.id for hit in engine.get(["a", "b"])] == ["a", "b"]
    )
    with pytest.raises(UsageError, match="alias of several"):
        put(engine, entry("c"))
    server_engine(index=f"{name}-c").create({"format": 2})
    http("PUT", f"/{name}-c/_alias/{name}")
    with pytest.raises(IndexMismatchError, match="differ in their settings"):
        server_engine().settings()


def test_a_killed_rebuild_is_cleaned_up_and_nothing_else_is(server_engine, server_url, http, name):
    engine = created(server_engine(), entry("a"))
    code = f"""
import os
from esdup.engines.server import ServerEngine, connection
with ServerEngine(connection.connect(url={server_url!r}), {name!r}).rebuild({{"format": 2}}):
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == -9
    assert (engine.settings(), stored(engine)) == (SETTINGS, ["a"])
    [(leftover, definition)] = http("GET", f"/{name}-esdup-*/_mapping").items()
    lookalike, copy = f"{name}-esdup-00000000", f"{name}-esdup-11111111"
    http("PUT", f"/{lookalike}")
    http("PUT", f"/{copy}", definition)
    with engine.rebuild(SETTINGS):
        assert leftover not in http.indexes(name)
    assert http.indexes(name) == sorted([lookalike, copy, *http("GET", f"/{name}")])


@pytest.mark.parametrize(
    "change", [lambda rival: put(rival, entry("a", text="new")), lambda rival: rival.delete(["a"])]
)
def test_a_rebuild_does_not_discard_a_write_made_meanwhile(server_engine, http, name, change):
    engine = created(server_engine(), entry("a"), entry("b"))
    with pytest.raises(EngineError, match="changed during the rebuild"), engine.rebuild({"format": 2}):
        change(server_engine())
    assert (engine.settings(), http.indexes(name)) == (SETTINGS, [name])


@pytest.mark.parametrize("fault", [faults.drop_request, faults.drop_reply])
def test_a_fault_at_the_switch_loses_nothing(server_engine, proxy, http, name, fault):
    engine = created(server_engine(proxy.url))
    for text in "ab":
        proxy.fail(fault, "_aliases")
        with engine.rebuild(SETTINGS) as new:
            put(new, entry(text))
        assert (stored(engine), len(http.indexes(name))) == ([text], 1)
