"""An index of every released format opens whole, and today's keys are those of the last format.

`stored/store.py` writes the samples.
"""

import json
import shutil

import pytest
from stored.store import DICTIONARY, HERE, LATE, RECORDS, golden_keys
from support.prose import verdicts

import esdup
from esdup.documents import EXPORT_KEY
from esdup.settings import FORMAT

FIRST_RELEASED = 2
EXCERPT = "雨水经过碎石和细沙过滤后，顺着滴灌管慢慢流进每个种植箱"


@pytest.fixture(params=range(FIRST_RELEASED, FORMAT + 1))
def version(request):
    return request.param


def restore(http, version, sample, name):
    """Put a sample on the server as `name`, together with any index that it kept beside itself."""
    for key, index in json.loads((HERE / f"format-{version}/server.json").read_text("utf-8")).items():
        if key.startswith(sample):
            target = name + key.removeprefix(sample)
            http("PUT", f"/{target}", {"mappings": index["mappings"]})
            for id, source in index["documents"].items():
                http("PUT", f"/{target}/_doc/{id}?refresh=true", source)


@pytest.fixture
def open_sample(name, place, version, request):
    def opened(sample, **settings):
        if "data" in place:
            shutil.copytree(HERE / f"format-{version}" / sample, place["data"] / name)
        else:
            restore(request.getfixturevalue("http"), version, sample, name)
        return esdup.Index(name, **place, **settings)

    return opened


def by_id(records):
    return {record["id"]: record | {EXPORT_KEY: None} for record in records}


def upgrade(index, records, version, place):
    """Every record is there before the upgrade, and after it."""
    assert by_id(index.export()) == by_id(records)
    assert index.count(filter={"site": "a"}) == 2
    if version < FORMAT:
        with pytest.raises(esdup.IndexMismatchError, match="esdup reindex"):
            index.query(EXCERPT, filter={"site": "a"})
    # A server's sample holds only `_source`, which need not have all that was indexed.
    if version < FORMAT or "url" in place:
        assert index.reindex() == len(records)
    assert by_id(index.export()) == by_id(records)
    assert index.status()["format"] == FORMAT


def test_a_stored_index_opens_whole(open_sample, version, place):
    with open_sample("plain") as index:
        upgrade(index, RECORDS, version, place)
        found = index.query(EXCERPT, filter={"site": "a", "day": {"gte": "2026-03-05"}})
        assert verdicts(found) == [("garden", "excerpt")]
        assert [match.id for match in index.query("The night ferry", field="title").matches] == ["ferry"]
        assert [hit.id for hit in index.search("+bicycles")] == ["ferry"]
        assert index.add_if_new({"text": "市图书馆周末延长开放时间！"}).duplicate_of == "hours"


def test_tenants_a_dictionary_and_a_pending_journal_come_through(open_sample, version, place, name, tmp_path):
    with open_sample("tenants") as index:
        upgrade(index, [*RECORDS, LATE], version, place)
    (tmp_path / "words.txt").write_text(DICTIONARY, "utf-8")
    # An index refuses to open with other settings than its own.
    with esdup.Index(name, **place, tenant_field="site", dictionary=tmp_path / "words.txt") as index:
        assert verdicts(index.query(LATE["text"], filter={"site": "b"})) == [("late", "exact")]
        assert verdicts(index.query(LATE["text"], filter={"site": "a"})) == []
        assert index.add_if_new(LATE | {"id": "again"}).duplicate_of == "late"
        assert index.add_if_new(LATE | {"id": "elsewhere", "site": "a"}).added


def test_an_index_of_the_users_own_is_upgraded_in_place(server_url, http, name, version):
    restore(http, version, "in-place", name)
    with esdup.Index(name, url=server_url) as index:
        if version < FORMAT:
            with pytest.raises(esdup.IndexMismatchError, match="attach --in-place"):
                index.query(EXCERPT)
        attached = index.attach(name, in_place=True, title_field="title")
        assert attached.fingerprinted == (len(RECORDS) if version < FORMAT else 0)
        assert verdicts(index.query(EXCERPT)) == [("garden", "excerpt")]
        for record in RECORDS:
            source = http("GET", f"/{name}/_doc/{record['id']}")["_source"]
            assert source | {"id": record["id"], "esdup": None} == record | {"esdup": None}
        assert verdicts(index.query("市图书馆周末延长开放时间！")) == [("hours", "exact")]


def test_golden_keys():
    assert golden_keys() == json.loads((HERE / "golden-keys.json").read_text("utf-8"))
