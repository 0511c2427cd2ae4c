"""What `query`, `compare` and `dedupe` say in a terminal, and the switches that change it."""

import subprocess
from dataclasses import replace

import pytest
from click import unstyle
from support.command import COMMAND, rows, run, write_records
from support.prose import Prose
from support.reports import DRAFT, FIRST, FOOTER, member, result, texts

import esdup
from esdup.differences.difference import Difference, Kind
from esdup.output import terminal
from esdup.output.html import dedupe_report
from esdup.results import Disguise, RewordedPassage, Section, Trick, UnlistedSource


def lines(found):
    return [unstyle(line).strip() for line in found]


def test_a_result_says_all_that_bears_on_its_share():
    found, footer = result(), DRAFT.index(FOOTER)
    first = replace(found.matches[0], passages=[RewordedPassage(*found.matches[0].passages[0])])
    found = replace(
        found,
        matches=[first],
        unlisted=[UnlistedSource(name, "", []) for name in "xy"],
        already_indexed=True,
        quotations=[(2, 2 + len(FIRST))],
        quoted=0.2,
        sections=[
            Section("", 0, 50, 1, 0.5),
            Section("Roof", 50, footer, 0.5, 0.5),
            Section("Share", footer, len(DRAFT), 0, 0),
        ],
        disguises=[Disguise(8, 13, Trick.LOOK_ALIKE, 3)],
    )
    summary, _, passage, *rest = lines(terminal.result_lines(found))
    assert summary == "draft: 70% reused (50% without quotations), 3 matches"
    assert " reworded  " in passage
    assert rest == [
        "and 2 more, which count too; --top lists them",
        "before the first heading: 100% reused (50% without quotations)",
        "section «Roof»: 50% reused",
        "already in the index; only other documents are counted",
        "signs of disguise: 3 look-alike letters at 8-13",
        f"set aside as boilerplate, {footer}-{len(DRAFT)}: {FOOTER}",
    ]


def test_a_group_shows_what_each_drop_loses_least_alike_first():
    slip = Difference("deliverd", "delivered", Kind.SLIP, (5, 13), (5, 14))
    edited = replace(member("c", "a", 3, "Logs deliverd", 0.96), differences=[slip])
    members = [member("a", "a", 3, "Logs delivered"), member("b", "a", 3, "Logs delivered"), edited]
    assert lines(terminal.group_lines(members, None))[2:] == [
        "drop  c  near 0.96",
        "differs: deliverd / delivered (slip)",
        "drop  b  exact 1.00",
    ]
    assert texts(dedupe_report(members), ".differences .chip") == ["slip deliverd ≠ delivered"]


def test_a_conflict_between_answer_keys_is_shown(tmp_path):
    question = "Which of these planets is closest to the Sun? A. Mars B. Mercury C. Venus D. Saturn"
    records = [{"id": name, "question": question, "answer": key} for name, key in ("pB", "qC")]
    done = run("dedupe", write_records(tmp_path / "bank.jsonl", records), "--html", tmp_path / "page.html")
    assert "conflict  q and p give different answers; both are kept" in done.stdout
    page = (tmp_path / "page.html").read_text("utf-8")
    assert texts(page, ".conflicts .byline") == ["ID q conflicts with p"]


@pytest.fixture
def library(tmp_path):
    """Five essays that share only a footer, indexed in their own folder."""
    prose = Prose("en")
    (tmp_path / "lib").mkdir()
    for number in range(5):
        (tmp_path / "lib" / f"{number}.txt").write_text(f"{prose.text()}\n{prose.footer}", "utf-8")
    with esdup.Index(data=tmp_path / ".esdup", lean=True) as index:
        index.add(esdup.read([tmp_path / "lib"]))
    return tmp_path


def test_a_library_passes_against_itself_until_all_is_counted(library):
    done = run("query", "lib", "--fail-on-match", cwd=library)
    assert done.stdout.count("already in the index") == done.stdout.count("set aside as boilerplate") == 5
    assert done.stderr.count("this index is lean") == 1
    counted = rows(
        run("query", "lib", "--fail-on-match", "--count-all", "--json", cwd=library, status=1).stdout
    )
    assert [(len(each["matches"]), "set_aside" in each) for each in counted] == [(4, False)] * 5


def test_a_report_names_what_was_not_read_and_is_kept_if_nothing_was(library):
    (library / "late.docx").write_bytes(b"PK\3\4 cut short")
    run("query", "lib", "late.docx", "--html", "page.html", cwd=library, status=3)
    page = (library / "page.html").read_text("utf-8")
    assert ["late.docx" in message for message in texts(page, ".unread li")] == [True]
    run("query", "late.docx", "--html", "page.html", cwd=library, status=3)
    assert (library / "page.html").read_text("utf-8") == page


@pytest.mark.parametrize("command", [["query", "many.jsonl"], ["compare", "--pairs", "many.jsonl"]])
def test_a_reader_that_leaves_early_cancels_no_report(library, command):
    write_records(library / "many.jsonl", [{"id": "x" * 200, "text": "Hi", "a": "Hi", "b": "Ho"}] * 60)
    arguments = [*COMMAND, *command, "--html", "page.html"]
    with subprocess.Popen(arguments, cwd=library, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert len(texts((library / "page.html").read_text("utf-8"), "#overview a")) == 60
