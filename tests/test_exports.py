"""An export carries what an index knows beyond its records."""

import time
from datetime import timedelta

import pytest
from support.command import flags, run

import esdup

DICTIONARY = "屋顶菜园 100 n\n"


@pytest.fixture
def old(tmp_path, monkeypatch):
    """An index with a dictionary, a document from forty days ago, and one from today."""
    (tmp_path / "words.txt").write_text(DICTIONARY, "utf-8")
    with esdup.Index("old", data=tmp_path, dictionary=tmp_path / "words.txt") as index:
        then = time.time() - timedelta(days=40).total_seconds()
        with monkeypatch.context() as earlier:
            earlier.setattr(time, "time", lambda: then)
            index.add([{"id": "spring", "text": "屋顶菜园今天开放"}])
        index.add([{"id": "today", "text": "The ferry leaves at ten"}])
        yield index


@pytest.mark.parametrize("through_a_file", [False, True])
def test_an_export_keeps_the_dictionary_and_the_times(old, name, place, tmp_path, through_a_file):
    if through_a_file:
        run("export", "--output", tmp_path / "all.jsonl", *flags("old", {"data": tmp_path}))
        run("index", tmp_path / "all.jsonl", *flags(name, place))
    else:
        with esdup.Index(name, **place) as moved:
            moved.add(old.export())
    # An index refuses to open with another dictionary than its own.
    with esdup.Index(name, **place, dictionary=tmp_path / "words.txt") as moved:
        assert moved.query("屋顶菜园今天开放").matches
        assert moved.get("spring").meta == {}
        assert moved.delete(older_than=timedelta(days=30)) == 1
        assert moved.get("today")


@pytest.mark.parametrize("exported", ["text", {"added": "soon"}, {"added": 2**70}, {"dictionary": 7}])
def test_an_export_that_was_edited_into_nonsense_is_still_indexed(tmp_path, exported):
    with esdup.Index(data=tmp_path, lean=True) as index:
        assert index.add([{"text": "The ferry leaves at ten", "_esdup": exported}]).count == 1
        assert index.delete(older_than=timedelta(days=1)) == 0
