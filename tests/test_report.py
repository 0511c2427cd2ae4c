"""The query report, read as markup. test_report_browser.py uses it as a reader does."""

import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser
from support.reports import CHINESE, DRAFT, FIRST, FOOTER, OWN, SECOND, match, result, texts

from esdup.differences.difference import Difference, Kind
from esdup.documents import Document
from esdup.errors import UsageError
from esdup.output import html, labels
from esdup.output.html import dedupe_report, query_report
from esdup.output.names import short_names
from esdup.results import Disguise, Reason, Relation, Result, RewordedPassage, SetAside, Trick


def test_the_draft_is_shown_whole_without_its_markup() -> None:
    page = query_report([result()])
    assert texts(page, ".text") == [f"😀 {FIRST}. {SECOND}. {CHINESE}。{OWN}. {FOOTER}"]
    assert texts(page, "mark") == [f"{FIRST}.", SECOND, CHINESE]
    assert texts(page, ".text .aside") == [FOOTER]


def test_sources_lead_with_titles_and_show_no_full_path() -> None:
    page = query_report([result()])
    assert texts(page, ".sources .name") == ["Ferry", "garden", "bells"]
    assert texts(page, ".sources bdi.note") == [str(Path("news/ferry.txt"))]


def test_a_match_without_passages_shows_its_evidence() -> None:
    source = Document("s", "<p>欧文今晚开赛</p>")
    matches = [
        match("", source, relation=Relation.VARIANT, differences=[("欧冠", "欧文"), ("不", "")]),
        match("", source, relation=Relation.TOPIC, terms=["今晚", "开赛"]),
        match("", source, relation=Relation.NONE),
    ]
    page = query_report([Result(Document("q", "欧冠今晚不开赛"), 0, matches)], language="en")
    assert texts(page, ".chip") == ["欧冠 ≠ 欧文", "不 ≠ (nothing)", "今晚", "开赛"]
    assert texts(page, ".relation") == ["Variant", "Same topic", "Unrelated"]
    assert texts(page, ".sources p.note") == ["欧文今晚开赛"] * 3


@pytest.mark.parametrize(
    ("text", "language", "title"),
    [
        (OWN, None, "Similarity report"),
        (f"<div class='one two three four five six seven'>{CHINESE} ok</div>", None, "查重报告"),
        (OWN, "zh", "查重报告"),
        ("", None, "Similarity report"),
    ],
)
def test_labels_follow_the_text_unless_chosen(text: str, language: str | None, title: str) -> None:
    page = query_report([Result(Document("q", text), 0, [])], language=language)
    assert texts(page, "head title") == [title]


def test_an_unknown_language_is_refused() -> None:
    with pytest.raises(UsageError, match="zh or en"):
        query_report([], language="fr")


def test_reports_of_nothing_say_so() -> None:
    assert texts(query_report([]), ".checked") == ["Checked: 0. With matches: 0."]
    assert texts(dedupe_report([]), ".empty") == ["No group has 2 or more records."]


def test_a_long_source_adds_only_its_passage() -> None:
    book = Document("book", f"{'Filler. ' * 20_000}{FIRST}{' Filler.' * 20_000}")
    page = query_report([Result(Document("q", FIRST), 1, [match(FIRST, book, (FIRST, FIRST))])])
    assert page.count("Filler") < 30


@pytest.mark.parametrize("separator", ["\n", " "])
def test_a_long_copy_is_shown_once_and_compared_around_its_changes(separator: str) -> None:
    half = f"Plain words.{separator}" * 3000
    draft, book = f"{half}apples {half}", f"{half}pears {half}"
    page = query_report([Result(Document("q", draft), 1, [match(draft, Document("b", book), (draft, book))])])
    blocks = [node.text() for node in LexborHTMLParser(page).css(".text .prose")]
    assert "".join(blocks) == draft
    assert max(map(len, blocks)) <= 10_000
    assert texts(page, "del, ins") == ["pears", "apples"]
    assert page.count("Plain") < 6100


def test_a_long_passage_is_cut_where_both_texts_agree() -> None:
    book = "".join(f"Line {n} of the log.\n" for n in range(400))
    draft = book.replace("Line 7 ", "Line 7 and an aside ").replace("Line 300 ", "Row 300 ")
    page = query_report([Result(Document("q", draft), 1, [match(draft, Document("b", book), (draft, book))])])
    assert len(texts(page, ".passage")) == 4
    assert texts(page, ".passage:first-child ins, .passage:first-child del") == ["and an aside"]
    assert texts(page, ".passage ~ .passage ins, .passage ~ .passage del") == ["Line", "Row"]


def test_every_label_is_in_both_languages():
    wordings = tomllib.loads(Path(html.__file__).with_name("labels.toml").read_text("utf-8"))
    assert {key for key, wording in wordings.items() if wording.keys() != {"en", "zh"}} == set()
    assert {*Relation, *Reason, *Trick, *Kind} <= labels("zh").keys()


def test_short_names_are_as_long_as_they_must_be(tmp_path):
    ends = ["ana/final/essay.txt", "ben/final/essay.txt", "cy/essay.txt", "notes.txt"]
    names = short_names([*(str(tmp_path / end) for end in ends), "row/7"])
    assert list(names.values()) == [*(str(Path(end)) for end in ends), "row/7"]


@pytest.mark.parametrize("title", ["essay", "Homework template"])
def test_files_with_one_name_or_one_title_are_told_apart(title, tmp_path):
    ids = [str(tmp_path / f"pupil-{number}" / "final" / "essay.txt") for number in range(20)]
    page = query_report([Result(Document(name, OWN, title), 0, []) for name in ids])
    expected = [str(Path(f"pupil-{number}/final/essay.txt")) for number in range(20)]
    assert texts(page, "#overview a") == texts(page, ".draft h1") == expected


@pytest.mark.parametrize("count", [1, 2])
def test_unreadable_files_are_named(count):
    page = query_report([result()] * count, unread=["scan.pdf: it has no text"])
    assert texts(page, ".unread[open] li") == ["scan.pdf: it has no text"]


def test_unrelated_pairs_are_not_counted_as_matches():
    results = [
        Result(Document(relation, OWN), 0, [match(OWN, Document("b", FIRST), relation=relation)])
        for relation in (Relation.NONE, Relation.TOPIC, Relation.VARIANT)
    ]
    page = query_report(results)
    assert texts(page, ".checked") == ["Checked: 3. With matches: 1."]
    assert texts(page, "#overview td:nth-child(3)") == ["0", "0", "1"]


def test_what_is_set_aside_is_greyed_in_whole_words_and_listed_with_its_reason():
    text = "Own words first. Subscribe to our newsletter today. Smith, J. (2001)."
    aside = [
        SetAside(text.index("scribe"), text.index("letter"), Reason.BOILERPLATE),
        SetAside(text.index("Smith"), len(text), Reason.REFERENCES),
    ]
    page = query_report([Result(Document("q", text), 0, [], aside)])
    assert texts(page, ".text .aside") == ["Subscribe to our newsletter", "Smith, J. (2001)."]
    assert texts(page, ".asides tr") == [
        "Boilerplate Subscribe to our newsletter",
        "References Smith, J. (2001).",
    ]
    assert texts(page, ".asides code") == ["--count-all"]


def test_a_text_with_nothing_to_check_does_not_pass_for_clean():
    page = query_report([Result(Document("blank", " "), 0, []), result()])
    assert texts(page, "#overview .alarm") == ["Nothing to check"]


def test_a_reworded_passage_is_called_so():
    found = result()
    first = replace(found.matches[0], passages=[RewordedPassage(*found.matches[0].passages[0])])
    page = query_report([replace(found, matches=[first, *found.matches[1:]])])
    assert texts(page, ".passage.reworded h3") == ["1 Ferry Reworded"]
    assert texts(page, ".sources .tags") == ["Overlap Reworded", "Overlap", "Overlap"]


def test_a_difference_says_of_what_kind_it_is():
    differences = [Difference("11", "12", Kind.FACT, (8, 10), (8, 10))]
    found = match("", Document("s", "Episode 12"), relation=Relation.VARIANT, differences=differences)
    assert texts(query_report([Result(Document("q", "Episode 11"), 0, [found])]), ".chip") == ["fact 11 ≠ 12"]


def test_an_index_that_is_behind_its_source_says_so_beside_no_match():
    clean = Result(Document("q", OWN), 0, [], behind=1200)
    for page in (query_report([clean]), query_report([clean, clean])):
        assert texts(page, ".warning")[0].startswith("The index is 1,200 changes behind its source")


def test_the_page_tells_of_disguise_of_the_document_itself_and_of_a_lean_index():
    start = DRAFT.index("leave")
    disguises = [Disguise(start, start + 5, Trick.LOOK_ALIKE, 3)]
    page = query_report(
        [replace(result(), disguises=disguises, already_indexed=True, not_searched=("rewrites",))]
    )
    assert texts(page, ".text [data-disguise]") == ["leave"]
    disguise, itself, lean = texts(page, ".draft .notice")
    assert "the ones they replace: 3." in disguise
    assert "already in the index" in itself
    assert "reworded passages were not looked for" in lean
    assert texts(query_report([result()]), ".draft .notice") == []
