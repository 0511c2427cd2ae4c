"""esdup's indexes inherit nothing from the user's templates, and their next index has esdup's mapping."""

import json
import math
import secrets

import pytest
from support import faults
from support.command import run
from support.prose import Prose, verdicts
from support.sources import hits, store

import esdup

PROSE = Prose("en", 16)
FIRST, SECOND = PROSE.text(), PROSE.text()
BODY = {"mappings": {"properties": {"body": {"type": "text"}}}}


def assert_unharmed(http, alias, indexes, count):
    """The alias and a pattern find the user's documents alone, and the user can still write."""
    assert sorted(http("GET", f"/{alias}/_alias")) == indexes
    http("POST", f"/{alias}-*/_refresh")
    assert [http("GET", f"/{name}/_count")["count"] for name in (alias, f"{alias}-*")] == [count, count]
    http("PUT", f"/{alias}/_doc/probe", {"body": "still writable"})
    http("DELETE", f"/{alias}/_doc/probe?refresh=true")


@pytest.mark.parametrize("legacy", [False, True], ids=["composable", "legacy"])
def test_no_index_of_esdups_joins_the_users_alias(http, name, proxy, put_template, legacy):
    put_template({"aliases": {name: {}}, **BODY}, legacy=legacy)
    store(http, f"{name}-1", a={"body": FIRST})
    with esdup.Index(f"{name}-dup", url=proxy.url) as index:
        for step in (
            lambda: index.attach(name, text_fields=["body"]),
            lambda: index.add_if_new({"id": "own", "text": SECOND}),
            index.reindex,
            lambda: index.reindex(lean=True),
        ):
            step()
            assert_unharmed(http, name, [f"{name}-1"], 1)
        assert (index.status()["lean"], index.status()["behind"], index.count()) == (True, 0, 2)
        assert verdicts(index.query(FIRST)) == [("a", "exact")]
    with esdup.Index(name, url=proxy.url) as index:
        index.attach(name, in_place=True, text_fields=["body"])
    assert_unharmed(http, name, [f"{name}-1"], 1)
    assert not proxy.sent("DELETE /[^_]"), "an index was made, and only then found to be in the alias"


def test_a_template_made_after_the_index_does_not_catch_its_rebuild(http, name, server_url, put_template):
    with esdup.Index(name, url=server_url) as index:
        index.add([{"id": "a", "text": FIRST}])
        put_template({"aliases": {f"{name}.all": {}}, "settings": {"default_pipeline": "absent"}})
        assert index.reindex(lean=True) == 1
        assert (index.status()["lean"], index.add_if_new({"text": SECOND}).added) == (True, True)
    assert http("GET", f"/{name}.all", check=False)["status"] == 404


def test_a_name_that_would_be_a_data_stream(http, name, server_url, put_template):
    put_template({}, data_stream={})
    with esdup.Index(f"{name}-app-dup", url=server_url) as index:
        index.add([{"id": "a", "text": FIRST}])
        assert (index.add_if_new({"text": FIRST}).duplicate_of, index.reindex()) == ("a", 1)
    assert not any("data_stream" in each for each in http("GET", f"/{name}*").values())


def test_a_template_may_set_the_shards_of_esdups_index(http, name, server_url, put_template):
    put_template({"settings": {"number_of_shards": 2}})
    with esdup.Index(f"{name}-dup", url=server_url) as index:
        index.add([{"text": FIRST}])
    assert (http.indexes(name), http("GET", f"/{name}-dup/_count")["_shards"]["total"]) == (
        [f"{name}-dup"],
        2,
    )


def test_a_name_with_no_way_round_is_refused(http, name, server_url, put_template):
    put_template({"aliases": {f"{name}.all": {}}}, pattern=f"*{name}-*", priority=secrets.randbelow(10**9))
    with (
        esdup.Index(f"{name}-dup", url=server_url) as index,
        pytest.raises(esdup.UsageError, match="the alias"),
    ):
        index.add([{"text": FIRST}])
    assert http.indexes(f"*{name}") == []


@pytest.mark.parametrize("has_neighbour", [True, False])
def test_a_user_who_may_not_read_templates(http, proxy, put_template, has_neighbour):
    """An index of a like name gives the template away. With none, the new index is inspected."""
    alias, proxy.index_privileges_only = f"q{secrets.token_hex(6)}", True
    put_template({"aliases": {alias: {}}}, pattern=f"{alias}-*")
    try:
        if has_neighbour:
            store(http, f"{alias}-1", a={"body": FIRST})
        with esdup.Index(f"{alias}-dup", url=proxy.url) as index:
            index.add([{"text": FIRST}])
        assert bool(proxy.sent(f"PUT /{alias}-dup")) != has_neighbour
        store(http, f"{alias}-1", a={"body": FIRST})
        assert_unharmed(http, alias, [f"{alias}-1"], 1)
    finally:
        http("DELETE", "/" + ",".join(http.indexes(f"*{alias}")))


def test_a_role_that_sees_only_esdups_own_name_never_joins_an_alias_unseen(http, proxy, put_template):
    alias, proxy.index_privileges_only = f"q{secrets.token_hex(6)}", True
    put_template({"aliases": {alias: {}}}, pattern=f"{alias}-*")
    proxy.fail(lambda *_: faults.Reply(200, {}), r"GET /[^/]*\*$", times=math.inf)
    proxy.fail(faults.status(403), f" /(?!{alias}-dup)[^_]", times=math.inf)
    with (
        esdup.Index(f"{alias}-dup", url=proxy.url) as index,
        pytest.raises(esdup.UsageError, match="neither the templates nor the indexes"),
    ):
        index.add([{"text": FIRST}])
    assert not proxy.sent(f"PUT /{alias}")


def test_a_document_that_an_inherited_alias_led_to_the_new_index_is_not_deleted(http, proxy, put_template):
    def write_at_once(request, forward):
        reply = forward(request)
        http("PUT", f"/{alias}/_doc/first", {"body": FIRST})
        return reply

    alias, proxy.index_privileges_only = f"q{secrets.token_hex(6)}", True
    put_template({"aliases": {alias: {}}}, pattern=f"{alias}-*")
    proxy.fail(write_at_once, "PUT")
    try:
        with (
            esdup.Index(f"{alias}-dup", url=proxy.url) as index,
            pytest.raises(esdup.UsageError, match="has been written to it"),
        ):
            index.add([{"text": SECOND}])
        assert http("GET", f"/{alias}/_source/first") == {"body": FIRST}
    finally:
        http("DELETE", f"/{alias}-dup")


def test_a_rebuild_keeps_the_users_settings_and_mappings(http, name, server_url):
    settings = {"index.refresh_interval": "7s", "index.number_of_replicas": "0", "index.blocks.write": "true"}
    analysis = {"analysis": {"analyzer": {"plain": {"tokenizer": "standard"}}}}
    added = {"_meta": {"owner": "search"}, "properties": {"text": {"type": "text", "analyzer": "plain"}}}
    with esdup.Index(name, url=server_url) as index:
        index.add([{"id": "a", "text": "night ferry"}])
        http("POST", f"/{name}/_close")
        http("PUT", f"/{name}/_settings", analysis)
        http("POST", f"/{name}/_open")
        added["_meta"] |= http("GET", f"/{name}/_mapping")[name]["mappings"]["_meta"]
        http("PUT", f"/{name}/_mapping", added)
        http("PUT", f"/{name}/_settings", settings)
        assert index.reindex(lean=True) == 1
    [(concrete, after)] = http("GET", f"/{name}?flat_settings=true").items()
    assert concrete != name and after["settings"].items() >= settings.items()
    assert (after["mappings"]["_meta"]["owner"], after["mappings"]["_meta"]["esdup"]["lean"]) == (
        "search",
        True,
    )
    assert [hit["_id"] for hit in hits(http, name, query={"match": {"text": "ferry"}})] == ["a"]


@pytest.mark.parametrize("legacy", [False, True], ids=["composable", "legacy"])
def test_a_prepared_template_keeps_a_collapse_whole_after_a_rollover(
    http, name, server_url, put_template, legacy
):
    path = put_template({"settings": {"number_of_replicas": 0}, **BODY}, legacy=legacy, version=3)
    http("PUT", f"/{name}-000001", {"aliases": {name: {"is_write_index": True}}})
    store(http, name, a={"body": FIRST})
    before = http("GET", path)
    with esdup.Index(name, url=server_url, lean=True) as index:
        index.attach(name, in_place=True, text_fields=["body"])
    shown = run("template", name, "--dry-run", "--url", server_url)
    assert (json.loads(shown.stdout)["version"], http("GET", path)) == (3, before)
    with esdup.Index(name, url=server_url) as index:
        assert [index.prepare_template().changed for _ in range(2)] == [True, False]
        http("POST", f"/{name}/_rollover")
        store(http, name, b={"body": SECOND})
        reply = http("POST", f"/{name}/_search", {"collapse": {"field": "esdup.group"}})
        assert (reply["_shards"]["failed"], len(reply["hits"]["hits"])) == (0, 2)
        assert index.status()["behind"] == 1
    old, new = (http("GET", f"/{name}-00000{n}")[f"{name}-00000{n}"] for n in (1, 2))
    assert (new["mappings"], new["settings"]["index"]["number_of_replicas"]) == (old["mappings"], "0")


def test_a_template_that_cannot_be_prepared(http, name, server_url, put_template):
    with esdup.Index(f"{name}-1", url=server_url) as index:
        for template, message in [
            (None, "no template"),
            ({"contents": {"settings": {"final_pipeline": "stamp"}}}, "final_pipeline"),
            ({"contents": {}, "_meta": {"managed": True}}, "managed"),
            ({"contents": {}, "data_stream": {}}, "data stream"),
        ]:
            if template:
                put_template(**template)
            with pytest.raises(esdup.UsageError, match=message):
                index.prepare_template()


def test_mapping_and_attach_agree_on_their_defaults(http, name, server_url):
    printed = json.loads(run("mapping", "--text-field", "body").stdout)
    http("PUT", f"/{name}-1", {"aliases": {name: {}}})
    store(http, f"{name}-1", a={"body": FIRST, "title": "Night ferry"})
    with esdup.Index(name, url=server_url) as index:
        index.attach(name, in_place=True, text_fields=["body"])
    http("PUT", f"/{name}-2", {"aliases": {name: {}}, "mappings": printed})
    with esdup.Index(name, url=server_url) as index:
        assert [match.title for match in index.query(FIRST).matches] == ["Night ferry"]
        assert index.attach(name, in_place=True).fingerprinted == 0
