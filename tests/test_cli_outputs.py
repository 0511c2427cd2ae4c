"""What the command line writes stays whole under refused records, closed pipes and code pages."""

import csv
import os
import subprocess
from pathlib import Path

import pytest
from support.command import COMMAND, rows, run, write_records
from support.prose import Prose

import esdup

EXAMPLES = Path(__file__).parents[1] / "examples"
ORIGINALS = [{"id": f"a{number}", "text": Prose(seed=number).text(3)} for number in range(3)]
COPIES = [{"id": f"{'b' * 300}{number}", "text": ORIGINALS[number % 3]["text"]} for number in range(90)]
LAST = {"id": "last", "text": "The seed library opens on Saturday"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(name):
    return Path(name).read_text("utf-8-sig")


def names():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("good", [[], ORIGINALS], ids=["all refused", "some refused"])
def test_a_run_that_refused_records_leaves_a_good_output_alone(good):
    Path("in.jsonl").write_text(read(write_records(Path("in.jsonl"), good)) + "{broken\n")
    for name in ("out.jsonl", "out.dropped.jsonl"):
        Path(name).write_text("good")
    done = run("dedupe", "in.jsonl", "--output", "out.jsonl", status=3)
    assert read("out.jsonl") == read("out.dropped.jsonl") == "good"
    assert "1 refused" in done.stderr
    if good:
        assert "out.partial.jsonl" in done.stderr
        assert rows(read("out.partial.jsonl")) == good


def test_a_partial_result_never_takes_the_name_of_a_whole_one():
    Path("in.jsonl").write_text(read(write_records(Path("in.jsonl"), ORIGINALS)) + "{broken\n")
    run("learn", "in.jsonl", "--output", "words.txt", status=3)
    assert names() == ["in.jsonl", "words.partial.txt"]


def test_an_input_with_no_readable_file_is_no_empty_result():
    Path("in").mkdir()
    Path("in/a.png").write_bytes(b"\x89PNG\0")
    Path("out.csv").write_text("good")
    assert "1 refused" in run("dedupe", "in", "--output", "out.csv", status=3).stderr
    assert read("out.csv") == "good"


def unread(*arguments):
    """The exit status of a command whose stdout and stderr go to a reader that has left."""
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        return subprocess.run([*COMMAND, *arguments], stdout=pipe, stderr=pipe, timeout=120).returncode


def test_a_reader_that_leaves_cancels_no_file_and_no_write():
    write_records(Path("in.jsonl"), [*ORIGINALS, *COPIES, LAST])
    assert unread("dedupe", "in.jsonl", "--json", "--output", "out.jsonl", "--html", "groups.html") == 0
    assert rows(read("out.jsonl")) == [*ORIGINALS, LAST]
    assert "</html>" in read("groups.html")
    assert unread("index", "in.jsonl", "--skip-duplicates") == 0
    assert sorted(record["id"] for record in esdup.Index().export()) == ["a0", "a1", "a2", "last"]
    assert unread("query", "in.jsonl", "--html", "report.html", "--fail-on-match") == 1
    assert LAST["text"] in read("report.html")


def test_a_command_that_only_prints_stops_with_its_reader():
    esdup.Index().add(COPIES)
    assert unread("export") == 3


@pytest.mark.parametrize("encoding", ["gbk", "cp1252"])
def test_output_under_a_code_page(encoding):
    esdup.Index().add(esdup.read([EXAMPLES / "library"]))
    options = {"env": {**os.environ, "PYTHONIOENCODING": encoding}, "encoding": encoding}
    printed = run("query", EXAMPLES / "draft.txt", **options).stdout
    assert "seed-library" in printed
    assert ("«" if encoding == "cp1252" else "<<") in printed
    assert ("屋顶" if encoding == "gbk" else r"\u5c4b\u9876") in printed


def test_json_is_utf_8_and_help_is_printed_under_any_code_page():
    environment = {**os.environ, "PYTHONIOENCODING": "ascii"}
    pair = ["--text", "图书馆周六开放", "--text", "图书馆周日开放"]
    assert "周六" in run("compare", *pair, "--json", env=environment).stdout
    assert "--text" in run("compare", "--help", env=environment).stdout


TENANTS = [
    {"id": "a", "text": "The ferry leaves at noon", "shop": "north", "subject": "ferries"},
    {"id": "b", "text": "The ferry leaves at noon", "shop": "south", "options": ["x", "y"], "Title": "t"},
]


def test_an_export_keeps_its_metadata_and_its_tenants():
    documents = [
        esdup.Document(each["id"], each["text"], meta=dict(list(each.items())[2:])) for each in TENANTS
    ]
    esdup.Index(tenant_field="shop").add(documents)
    exported = run("export").stdout
    run("index", "-", "--index", "copy", "--skip-duplicates", input=exported)
    copy = esdup.Index("copy")
    assert [copy.get("a"), copy.get("b")] == documents
    assert copy.status()["tenant_field"] == "shop"
    assert [member["keep"] for member in rows(run("dedupe", "-", "--json", input=exported).stdout)] == [
        True
    ] * 2


def test_the_dropped_file_shows_what_each_drop_loses_and_conflicts_are_listed():
    question = {"question": "Which river runs through Vienna?", "A": "The Danube", "B": "The Rhine"}
    write_records(
        Path("in.jsonl"),
        [
            {"id": "first", "text": "市图书馆周末延长开放时间"},
            {"id": "repost", "text": "【转载】市图书馆周末延长开放时间"},
            {"id": "q1", **question, "answer": "A"},
            {"id": "q2", **question, "answer": "B"},
        ],
    )
    run("dedupe", "in.jsonl", "--output", "out.csv")
    kept, [dropped], [conflict] = (
        list(csv.DictReader(read(f"out{label}.csv").splitlines())) for label in ("", ".dropped", ".conflicts")
    )
    assert [row["id"] for row in kept] == ["first", "q1", "q2"]
    assert (dropped["id"], dropped["duplicate_of"]) == ("repost", "first")
    assert dropped["differences"].startswith("frame: «") and "转载" in dropped["differences"]
    assert (conflict["id"], conflict["conflicts_with"]) == ("q2", "q1")
    assert "rhine" in conflict["answer"].lower()


def test_a_long_file_keeps_its_rows_in_order():
    prose = Prose()
    records = [{"id": str(number), "text": prose.sentence()} for number in range(900)]
    dropped = [1, 258, 259, 516, 899]
    for number in dropped:
        records[number]["text"] = records[0]["text"]
    run("dedupe", write_records(Path("in.jsonl"), records), "--output", "out.jsonl")
    assert rows(read("out.jsonl")) == [each for number, each in enumerate(records) if number not in dropped]
