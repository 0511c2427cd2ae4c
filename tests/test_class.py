"""A class of essays checked against each other, through the library and the command."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support.command import COMMAND, run
from support.reports import DRAFT, EXAMPLES, FIRST, FOOTER, OWN, SECOND, match, texts

import esdup
from esdup.classes import check_class, checking
from esdup.classes.assignment import find_assignment
from esdup.classes.mirroring import mirrored
from esdup.documents import Document
from esdup.errors import InputError
from esdup.output.html import class_report
from esdup.results import Reason, Relation, Result, SetAside
from esdup.text.normalise import normalise

TASKS = {
    "en": "Our town may lose its last bookshop this winter. Explain what a bookshop gives to a town that a "
    "warehouse cannot, and say who should pay to keep it open.",
    "zh": "小镇最后一家书店即将在这个冬天关门，居民们对此看法不一。请结合你的经历写一篇文章，不少于八百字。",
}


def essays(*bodies):
    return [{"id": f"e{number}", "text": body} for number, body in enumerate(bodies)]


def assignment_of(*bodies):
    return find_assignment(normalise(bodies))


@pytest.mark.parametrize("copiers", [2, 6, 10])
@pytest.mark.parametrize("place", ["start", "end"])
def test_the_assignment_is_set_aside_and_a_much_copied_passage_counts(prose, copiers, place):
    task, copied = TASKS[prose.language], prose.text(4)
    bodies = []
    for number in range(10):
        parts = [prose.text(6), *[copied] * (number < copiers)]
        bodies.append("\n".join([task, *(parts[::-1] if place == "start" else parts)]))
    checked = check_class(essays(*bodies))
    names = [f"e{number}" for number in range(copiers)]
    assert checked.assignment == [task]
    assert [sorted(cluster) for cluster in checked.clusters] == [names]
    assert len(checked.pairs) == copiers * (copiers - 1) // 2
    assert [(passage.text, passage.essays) for passage in checked.passages] == [(copied, names)]
    shares = [result.reused for result in checked.results]
    assert shares == pytest.approx([0.4] * copiers + [0] * (10 - copiers), abs=0.08)


@pytest.mark.parametrize("place", ["start", "end"])
def test_two_sentences_count_where_half_the_class_starts_or_ends_with_them(prose, place):
    copied, step = prose.text(2), 1 if place == "start" else -1
    bodies = ["\n".join([copied, prose.text(6)][::step]) for _ in range(10)]
    checked = check_class(essays(*bodies, *(prose.text(6) for _ in range(10))))
    assert [(passage.text, len(passage.essays)) for passage in checked.passages] == [(copied, 10)]


def test_the_assignment_is_recognised_however_it_was_pasted(prose):
    task = TASKS[prose.language]
    own = [prose.text(5) for _ in range(8)]
    ways = {
        "under a name": [f"{prose.word()} {prose.word()}\n{task}\n{text}" for text in own],
        "on the first line": [prose.join(task, text) for text in own],
        "at the end": [f"{text}\n{task}" for text in own],
        "by two pupils": [f"{task}\n{text}" for text in own[:2]] + own[2:],
    }
    assert {way: assignment_of(*bodies) for way, bodies in ways.items()} == {way: [task] for way in ways}


def test_an_opening_that_all_share_is_the_assignment_only_if_it_is_short_or_is_material(prose):
    short, long = prose.text(2), prose.text(15)
    lead = {"en": "Read the passage below and discuss it.", "zh": "阅读下面的材料，根据要求写作。"}[
        prose.language
    ]
    for opening, expected in [(short, [short]), (long, []), (f"{lead}\n{long}", [f"{lead}\n{long}"])]:
        assert assignment_of(*(f"{opening}\n{prose.text(5)}" for _ in range(5))) == expected
    assert (
        assignment_of(*(f"{short}\n{prose.text(5)}" for _ in range(5)), *(prose.text(5) for _ in range(5)))
        == []
    )


def test_the_questions_of_a_worksheet_are_set_aside_between_the_answers(prose):
    questions = [f"{prose.sentence()[:-1]}?" for _ in range(3)]
    sheets = ["\n".join(f"{question}\n{prose.text(3)}" for question in questions) for _ in range(5)]
    assert assignment_of(*sheets) == questions


def test_copies_are_not_taken_for_the_assignment_because_they_give_advice(prose):
    essay = f"{prose.text(6)} Write down your goals every morning. {prose.text(6)}"
    assert assignment_of(essay, essay, essay) == []
    assert assignment_of(essay, essay, prose.text(), prose.text()) == []


def test_a_given_assignment_replaces_the_guess_and_count_all_makes_none(prose):
    opening, middle = prose.text(2), prose.text(3)
    given = essays(*("\n".join([opening, prose.text(5), middle, prose.text(5)]) for _ in range(3)))
    for options, counted in [
        ({}, [middle]),
        ({"assignment": middle}, [opening]),
        ({"count_all": True}, [middle, opening]),
    ]:
        assert {passage.text for passage in check_class(given, **options).passages} == set(counted)


def test_a_chain_of_copies_is_one_cluster_with_a_passage_for_each_link(prose):
    one, other = prose.text(4), prose.text(3)
    bodies = [
        prose.join(prose.text(), one),
        "\n".join([one, prose.text(2), other]),
        prose.join(other, prose.text()),
    ]
    checked = check_class(essays(*bodies, prose.text(), ""))
    assert [(pair.a, pair.b) for pair in checked.pairs] == [("e1", "e0"), ("e1", "e2")]
    assert checked.pairs[0].share_of_a > checked.pairs[0].share_of_b > 0.2
    [passage] = checked.pairs[0].passages
    assert bodies[1][passage.query_start : passage.query_end] == one
    assert [(each.text, each.essays) for each in checked.passages] == [
        (one, ["e0", "e1"]),
        (other, ["e1", "e2"]),
    ]
    assert checked.clusters == [["e1", "e0", "e2"]]


def test_identical_essays_are_a_pair_even_under_one_id(prose):
    record = {"id": "essay", "text": prose.text()}
    checked = check_class([record, record, {"id": "other", "text": prose.text()}])
    assert [(pair.a, pair.b, pair.relation) for pair in checked.pairs] == [("essay", "essay#2", "exact")]
    assert not any(result.already_indexed for result in checked.results)


def test_a_class_that_is_too_small_or_too_large_is_refused(monkeypatch):
    with pytest.raises(InputError, match="at least two"):
        check_class(essays("alone"))
    monkeypatch.setattr(checking, "MOST_ESSAYS", 2)
    with pytest.raises(InputError, match="may have 2 essays"):
        check_class(essays("a", "b", "c"))


def test_the_example_class():
    checked = check_class(esdup.read([EXAMPLES / "class"]))
    assert checked.assignment == [(EXAMPLES / "assignment.txt").read_text("utf-8").strip()]
    assert [sorted(Path(essay).stem[-1] for essay in each) for each in checked.clusters] == [
        [*"1234"],
        [*"56"],
    ]
    page = class_report(checked)
    assert texts(page, ".totals dd") == ["8", "6", "7", "2"]
    assert (len(texts(page, "figure line")), len(texts(page, "figure text"))) == (7, 6)
    assert texts(page, "figcaption") == ["Cluster 1: 4 essays", "Cluster 2: 2 essays"]


@pytest.fixture
def folder(tmp_path):
    """The example class, as a folder for each pupil with a file called essay.txt."""
    for essay in (EXAMPLES / "class").iterdir():
        (tmp_path / "in" / f"={essay.stem[-1]}").mkdir(parents=True)
        shutil.copy(essay, tmp_path / "in" / f"={essay.stem[-1]}" / "essay.txt")
    return tmp_path


def test_the_command_prints_and_writes_its_overview_with_no_index(folder):
    shutil.copy(EXAMPLES / "assignment.txt", folder / "in")
    arguments = ["--assignment", "in/assignment.txt", "--output", "all.xlsx", "--fail-on-match"]
    done = run("class", "in", *arguments, cwd=folder, status=1)
    assert done.stderr == "8 essays, 7 pairs with shared text\n"
    assert "set aside as the assignment: Year 10 Geography" in done.stdout
    assert sorted(path.name for path in folder.iterdir()) == ["all.pairs.xlsx", "all.xlsx", "in"]
    rows = esdup.read([folder / "all.xlsx"], esdup.ReadOptions(text_field="essay"))
    by_pupil = {Path(row.text).parent.name: row.meta for row in rows}
    assert [by_pupil[f"={number}"]["partners"] for number in range(1, 9)] == [3, 3, 3, 3, 1, 1, 0, 0]
    assert by_pupil["=2"]["shared_percent"] == pytest.approx(53, abs=2)


def test_an_unreadable_essay_is_named_and_the_result_does_not_pass_for_whole(folder):
    (folder / "in" / "late.docx").write_bytes(b"PK\3\4 cut short")
    done = run("class", "in", "--html", "all.html", "--output", "all.csv", "--json", cwd=folder, status=3)
    assert len(json.loads(done.stdout)["pairs"]) == 7
    page = (folder / "all.html").read_text("utf-8")
    assert ["late.docx" in message for message in texts(page, ".unread li")] == [True]
    assert sorted(texts(page, "figure text")) == [f"={number}" for number in range(1, 7)]
    assert not (folder / "all.csv").exists()
    *rows, unread = csv.DictReader((folder / "all.partial.csv").read_text("utf-8-sig").splitlines())
    assert "late.docx" in unread["note"]
    assert [row["essay"][:2] for row in rows] == ["'="] * 8


def test_a_reader_that_leaves_early_cancels_no_file(folder):
    arguments = ["class", "in", "--html", "all.html", "--output", "all.csv"]
    with subprocess.Popen([*COMMAND, *arguments], cwd=folder, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0
    assert {path.name for path in folder.glob("all.*")} == {"all.html", "all.csv", "all.pairs.csv"}


def test_a_match_that_only_one_side_found_shows_on_both():
    other = Document("other", f"{OWN}. {FIRST}. {SECOND}. {OWN}.\n{FOOTER}")
    found = match(DRAFT, other, (FIRST, FIRST), (FOOTER, FOOTER), relation=Relation.EXCERPT)
    footer = SetAside(other.text.index(FOOTER), len(other.text), Reason.BOILERPLATE)
    results = [Result(Document("draft", DRAFT), 0.3, [found]), Result(other, 0, [], [footer])]
    same, turned = mirrored(results, normalise([DRAFT, other.text]))
    assert same == results[0]
    [back] = turned.matches
    assert (back.id, back.relation, back.query_coverage, turned.reused) == ("draft", "includes", 0.2, 0.2)
    assert other.text[slice(*back.passages[0][:2])] == DRAFT[slice(*back.passages[0][2:])] == FIRST
    assert turned.set_aside == [footer]
