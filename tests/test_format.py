"""An index of every format that was ever stored opens whole, and today's keys are those of the last."""

import json
import shutil
from pathlib import Path

import pytest
from support.prose import verdicts

import esdup
from esdup.settings import FORMAT

STORED = Path(__file__).with_name("stored")
ON_SERVER = {n: json.loads((STORED / f"format-{n}.json").read_text("utf-8")) for n in range(1, FORMAT + 1)}
DOCUMENTS = ON_SERVER[FORMAT]["documents"]
EXCERPT = "雨水经过碎石和细沙过滤后，顺着滴灌管慢慢流进每个种植箱"


@pytest.fixture(params=ON_SERVER)
def version(request):
    return request.param


@pytest.fixture
def old(name, place, version, request):
    if "data" in place:
        shutil.copytree(STORED / f"format-{version}", place["data"] / name)
    else:
        http = request.getfixturevalue("http")
        http("PUT", f"/{name}", ON_SERVER[version]["index"])
        for key, source in ON_SERVER[version]["documents"].items():
            http("PUT", f"/{name}/_doc/{key}?refresh=true", source)
    with esdup.Index(name, **place) as index:
        yield index


def test_a_stored_index_opens_whole(old, version):
    assert sorted(record["id"] for record in old.export(filter={"site": "a"})) == sorted(
        key for key, source in DOCUMENTS.items() if source["meta"].get("site") == "a"
    )
    if version < FORMAT:
        with pytest.raises(esdup.IndexMismatchError, match="esdup reindex"):
            old.query(EXCERPT)
        assert old.reindex() == 3
    for source in DOCUMENTS.values():
        assert old.get(source["id"]) == esdup.Document(
            source["id"], source["text"], source["title"], source["meta"]
        )
    assert verdicts(old.query(EXCERPT, filter={"site": "a", "day": {"gte": "2026-03-05"}})) == [
        ("garden", "excerpt")
    ]
    assert verdicts(old.query("The night ferry", field="title")) == [("ferry", "near")]
    assert [hit.id for hit in old.search("+bicycles")] == ["ferry"]
    assert old.add_if_new({"text": "图书馆周末延长开放时间"}).duplicate_of == "hours"


def test_what_a_stored_journal_holds_is_rebuilt_too(tmp_path, version):
    shutil.copytree(STORED / f"format-{version}", tmp_path / "old")
    source = ON_SERVER[version]["documents"]["garden"]
    waiting = [{"id": "late", "text": source["text"]}, source["esdup"] | {"digest": "digest"}]
    (tmp_path / "old" / "journal.jsonl").write_text(f"{1:016}\n{json.dumps(waiting)}\n")
    with esdup.Index("old", data=tmp_path) as index:
        assert index.reindex() == 4
        assert sorted(match.id for match in index.query(EXCERPT).matches) == ["garden", "late"]


@pytest.mark.server
def test_an_index_of_the_users_own_is_upgraded_in_place(server_url, http, name):
    mappings = ON_SERVER[1]["index"]["mappings"]
    settings = mappings["_meta"]["esdup"] | {"layout": esdup.mapping()["_meta"]["esdup"]["layout"]}
    properties = {"esdup": mappings["properties"]["esdup"]}
    http("PUT", f"/{name}", {"mappings": {"_meta": {"esdup": settings}, "properties": properties}})
    for key, source in ON_SERVER[1]["documents"].items():
        http("PUT", f"/{name}/_doc/{key}?refresh=true", {"text": source["text"], "esdup": source["esdup"]})
    with esdup.Index(name, url=server_url) as index:
        with pytest.raises(esdup.IndexMismatchError, match="attach --in-place"):
            index.query(EXCERPT)
        assert index.attach(name, in_place=True).fingerprinted == 3
        assert verdicts(index.query(EXCERPT)) == [("garden", "excerpt")]
        assert index.add_if_new({"text": "The seed library opens on Saturday"}).added


@pytest.mark.parametrize("source", DOCUMENTS.values(), ids=DOCUMENTS)
def test_golden_keys(source):
    def timeless(fields):
        return {**fields, "added": None, "dates": fields["dates"][1:]}

    made = esdup.fields(source["text"], title=source["title"], meta=source["meta"])
    assert timeless(made) == timeless(source["esdup"])
