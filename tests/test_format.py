"""An index that was stored in format 1 still opens, and its keys are still the keys that esdup makes."""

import json
import shutil
from pathlib import Path

import pytest
from support.prose import verdicts

import esdup

STORED = Path(__file__).with_name("stored")
ON_SERVER = json.loads((STORED / "format-1.json").read_text("utf-8"))


@pytest.fixture
def old(name, place, request):
    if "data" in place:
        shutil.copytree(STORED / "format-1", place["data"] / name)
    else:
        http = request.getfixturevalue("http")
        http("PUT", f"/{name}", ON_SERVER["index"])
        for key, source in ON_SERVER["documents"].items():
            http("PUT", f"/{name}/_doc/{key}?refresh=true", source)
    with esdup.Index(name, **place) as index:
        yield index


def test_a_stored_index_opens_whole(old):
    for source in ON_SERVER["documents"].values():
        assert old.get(source["id"]) == esdup.Document(
            source["id"], source["text"], source["title"], source["meta"]
        )
    excerpt = "雨水经过碎石和细沙过滤后，顺着滴灌管慢慢流进每个种植箱"
    assert verdicts(old.query(excerpt, filter={"site": "a", "day": {"gte": "2026-03-05"}})) == [
        ("garden", "excerpt")
    ]
    assert verdicts(old.query("The night ferry", field="title")) == [("ferry", "near")]
    assert [hit.id for hit in old.search("+bicycles")] == ["ferry"]
    assert old.add_if_new({"text": "图书馆周末延长开放时间"}).duplicate_of == "hours"
    assert old.reindex() == 3


@pytest.mark.parametrize("source", ON_SERVER["documents"].values(), ids=ON_SERVER["documents"])
def test_golden_keys(source):
    def timeless(fields):
        return {**fields, "added": None, "dates": fields["dates"][1:]}

    made = esdup.fields(source["text"], title=source["title"], meta=source["meta"])
    assert timeless(made) == timeless(source["esdup"])
