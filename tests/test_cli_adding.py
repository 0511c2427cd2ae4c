"""`index` and `dedupe` on the command line: ids, files that move, and what counts as a duplicate."""

import pytest
from support.command import flags, rows, run, write_records
from support.copies import numbered, reposted
from support.prose import Prose
from test_duplicates import QUESTION

import esdup

PROSE = Prose()
TEXTS = [PROSE.text() for _ in range(5)]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stored(name, place):
    with esdup.Index(name, **place) as index:
        return sorted(record["text"] for record in index.export())


def test_an_id_from_another_file_erases_nothing_unasked(name, place, tmp_path):
    january = write_records(tmp_path / "jan.jsonl", numbered(TEXTS[:2]))
    february = write_records(tmp_path / "feb.jsonl", numbered([TEXTS[2], PROSE.edited(TEXTS[1]), TEXTS[3]]))
    run("index", january, *flags(name, place))
    message = run("index", february, *flags(name, place), status=3).stderr
    assert "jan.jsonl" in message and "--replace" in message
    assert "(1 new, 1 changed, 0 unchanged), 1 refused" in message
    assert TEXTS[0] in stored(name, place) and TEXTS[1] not in stored(name, place)
    assert (
        "(0 new, 1 changed, 2 unchanged)" in run("index", february, "--replace", *flags(name, place)).stderr
    )


def test_when_a_record_may_replace_another(tmp_path):
    first, second = (write_records(tmp_path / f"{n}.jsonl", numbered([TEXTS[n]])) for n in range(2))
    with esdup.Index(data=tmp_path) as index:
        with pytest.raises(esdup.InputError, match="1 stored, 1 refused"):
            index.add(esdup.read([first, second]), replace="same_file")
        index.reindex()
        write_records(first, numbered([TEXTS[2]]))
        with pytest.raises(esdup.InputError, match="unrelated"):
            index.add(esdup.read([first]), replace="edited")
        assert index.add(esdup.read([first]), replace="same_file").changed == 1
        assert index.add(numbered([TEXTS[2] + TEXTS[3] + TEXTS[4]]), replace="edited").changed == 1


def test_prune_removes_only_documents_whose_files_are_gone(name, place, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "a.txt").write_text(TEXTS[0], encoding="utf-8")
    write_records(tmp_path / "old" / "b.jsonl", numbered([TEXTS[1]]))
    with esdup.Index(name, **place) as index:
        index.add([*esdup.read(["old"]), {"id": "/news/2026/1.html", "text": TEXTS[2]}])
    (tmp_path / "old").rename("new")
    assert run("index", "new", "--prune", "--skip-duplicates", *flags(name, place)).stdout == ""
    with esdup.Index(name, **place) as index:
        assert {member.id for member in index.dedupe()} == {
            str(tmp_path / "new" / "a.txt"),
            "0",
            "/news/2026/1.html",
        }


def test_dedupe_and_skipping_take_the_same_options_and_tell_the_same(tmp_path):
    (tmp_path / "signature.txt").write_text(TEXTS[1], encoding="utf-8")
    records = [
        {"id": "a", "text": TEXTS[0], "date": "2026-01-01"},
        {"id": "b", "text": reposted(TEXTS[0] + TEXTS[1]), "date": "2026-01-02"},
        {"id": "c", "text": TEXTS[0], "date": "2026-02-01"},
        {"id": "q", "text": QUESTION, "answer": "A", "date": "2026-01-01"},
        {"id": "r", "text": QUESTION, "answer": "B", "date": "2026-01-01"},
    ]
    given = (
        write_records(tmp_path / "in.jsonl", records),
        "--within",
        "3d",
        "--ignore",
        "signature.txt",
        "--json",
    )
    done = run("dedupe", *given)
    members, outcomes = rows(done.stdout), rows(run("index", "--skip-duplicates", *given).stdout)
    assert [member["group"] for member in members] == ["a", "a", "c", "q", "r"]
    assert [(outcome["id"], outcome["duplicate_of"]) for outcome in outcomes] == [("b", "a"), ("r", None)]
    assert members[1]["differences"] == outcomes[0]["differences"] != []
    assert members[4]["conflict"] == outcomes[1]["conflict"] == "q"
    assert "1 question kept for another answer key" in done.stderr
