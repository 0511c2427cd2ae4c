"""The HTML reports, read as markup and then used in headless Chromium."""

import os
import shutil
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest
from selectolax.lexbor import LexborHTMLParser
from selenium.webdriver import Chrome, ChromeOptions, ChromeService, Keys
from selenium.webdriver.remote.webelement import WebElement

import esdup
from esdup.documents import Document
from esdup.errors import UsageError
from esdup.outcomes import Member
from esdup.output.html import dedupe_report, groups, query_report
from esdup.results import Match, Passage, Reason, Relation, Result, SetAside

EXAMPLES = Path(__file__).parents[1] / "examples"

# The weights are 20, 20, 30 and 30, and the footer's does not count.
FIRST, SECOND = "Boats leave early today", "Bells ring over the bays"
CHINESE, OWN, FOOTER = "屋顶的菜园只用雨水浇", "Nothing here was borrowed from them", "Share this page"
DRAFT = f"😀 {FIRST}. {SECOND}. <b>{CHINESE}</b>。{OWN}.\n{FOOTER}"
MARKUP = "\"'></title></script><img src=x onerror=document.title=1><script>document.title=1</script>{{7*7}}"


def match(draft: str, source: Document, *pairs: tuple[str, str], **fields: Any) -> Match:
    """A match whose passages are given as (the draft's words, the source's words)."""
    passages = [
        Passage(at := draft.index(ours), at + len(ours), at := source.text.index(theirs), at + len(theirs))
        for ours, theirs in pairs
    ]
    return replace(Match(source, Relation.OVERLAP, 0.5, 0.5, 0.5, 9, 0.4, 0.25, [], passages), **fields)


def result() -> Result:
    """Three sources, of which the third lies under the first, and the second reaches into the footer."""
    both, edited = f"{FIRST}. {SECOND}", f"{FIRST.replace('early', 'late')}. {SECOND}"
    ferry = Document("/shelf/news/ferry.txt", f"<p style='x'>Fog &amp; rain. {edited}. The end.</p>", "Ferry")
    garden = Document("garden", f"{CHINESE}。{FOOTER}")
    matches = [
        match(DRAFT, ferry, (both, edited)),
        match(DRAFT, garden, (CHINESE, CHINESE), (FOOTER, FOOTER)),
        match(DRAFT, Document("bells", SECOND), (SECOND, SECOND)),
    ]
    return Result(Document("draft", DRAFT), 0.7, matches, [SetAside(DRAFT.index(FOOTER), len(DRAFT), Reason.BOILERPLATE)])


def member(name: str, group: str, size: int, text: str = "text", score: float = 1, **meta: object) -> Member:
    relation = Relation.EXACT if score == 1 else Relation.NEAR
    return Member(Document(name, text, meta=meta), group, name == group, size, relation, score)


def texts(page: str, selector: str) -> list[str]:
    return [" ".join(node.text().split()) for node in LexborHTMLParser(page).css(selector)]


def test_the_draft_is_shown_whole_without_its_markup() -> None:
    page = query_report([result()])
    assert texts(page, ".text") == [f"😀 {FIRST}. {SECOND}. {CHINESE}。{OWN}. {FOOTER}"]
    assert texts(page, "mark") == [f"{FIRST}.", SECOND, CHINESE]
    assert texts(page, ".text .boilerplate") == [FOOTER]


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
    assert texts(query_report([]), "#overview .note") == ["Checked: 0. With matches: 0."]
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


def test_groups_come_largest_first_with_posters_and_changes() -> None:
    members = [
        member("a", "a", 2),
        member("b1", "b", 3, "Dry logs for hire", 0.8, author="x"),
        member("alone", "alone", 1),
        member("b", "b", 3, "Dry logs for sale", author=0),
        member("a1", "a", 2),
        member("b2", "b", 3, "Dry logs for sale", author="x"),
    ]
    page = dedupe_report(members, by="author")
    assert texts(page, ".totals dd") == ["6", "3", "3", "2"]
    assert texts(page, ".group h2, .size") == ["Dry logs for sale", "× 3", "text", "× 2"]
    assert texts(page, ".chip") == ["x × 2", "0 × 1"]
    assert texts(page, "ins, del") == ["hire", "sale"]
    assert texts(dedupe_report(members, min_size=3), ".size") == ["× 3"]


def test_the_histogram_counts_dropped_records_by_score() -> None:
    copies = [member(str(n), "a", 5, score=score) for n, score in enumerate([1, 0.999, 0.97, 0.97])]
    rows = texts(dedupe_report([member("a", "a", 5), *copies]), ".histogram tbody tr")
    assert rows == ["1.00 1 1", "0.99 1 2", "0.98 0 2", "0.97 2 4"]


def test_the_page_says_what_it_leaves_out(monkeypatch: pytest.MonkeyPatch) -> None:
    for name, limit in {"GROUPS": 2, "DROPPED": 2, "CHARACTERS": 3, "POSTERS": 1}.items():
        monkeypatch.setattr(groups, name, limit)
    sizes = {"a": 2, "b": 2, "c": 5, "d": 2}
    members = [
        member(f"{name}{n or ''}", name, size, name * 4, 1 - n / 100, author=n)
        for n in range(5)
        for name, size in sizes.items()
        if n < size
    ]
    page = dedupe_report(members, by="author")
    assert texts(page, ".id") == ["c", "c4", "c3", "a", "a1"]
    assert "the 2 largest of 4 groups" in page
    assert "the 2 least similar of 4 dropped" in page
    assert "Only the first 3 characters" in page
    assert "by no one named: 4" in page


def test_memory_does_not_grow_with_the_members() -> None:
    def peak(count: int) -> int:
        tracemalloc.start()
        groups.Survey((member(str(n), str(n - n % 2), 2) for n in range(count)), min_size=2, by=None)
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(10_000) < 1.5 * peak(1000)


class Page:
    """A report open in the browser."""

    def __init__(self, browser: Chrome) -> None:
        self.browser = browser

    def all(self, selector: str) -> list[WebElement]:
        return self.browser.find_elements("css selector", selector)

    def shown(self, selector: str) -> list[str]:
        return [element.text for element in self.all(selector) if element.is_displayed()]

    def click(self, selector: str, position: int = 0) -> None:
        self.all(selector)[position].click()

    def numbers(self) -> list[str | None]:
        return [mark.get_attribute("data-number") for mark in self.all("mark")]


Opener = Callable[[str], Page]


@pytest.fixture(scope="module")
def browser() -> Iterator[Chrome]:
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("chromium and chromedriver are not both on PATH")
    options = ChromeOptions()
    options.binary_location = chromium
    flags = "headless disable-gpu disable-quic disable-component-update window-size=1280,1000"
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with Chrome(options, ChromeService(driver)) as chrome:
        yield chrome


@pytest.fixture
def open_page(browser: Chrome, tmp_path: Path) -> Iterator[Opener]:
    def opened(page: str) -> Page:
        (tmp_path / "report.html").write_text(page, encoding="utf-8")
        browser.get((tmp_path / "report.html").as_uri())
        return Page(browser)

    yield opened
    # Script errors, and whatever the content security policy blocks, are logged here.
    assert browser.get_log("browser") == []  # type: ignore[no-untyped-call]


def test_clicking_a_passage_shows_its_source_with_the_changes(open_page: Opener) -> None:
    page = open_page(query_report([result()]))
    assert page.shown(".passage") == []
    page.click("mark")
    assert page.shown(".passage .prose")[0] == f"Fog & rain. Boats leave late today. {SECOND}. The end."
    assert page.shown("del, ins") == ["late", "early"]
    page.click("mark", 1)
    assert page.shown(".passage h3") == ["1 Ferry", "3 bells"]
    page.click(".sources .name", 1)
    assert page.shown(".passage h3") == ["2 garden"]
    page.click(".strip [data-source='0'] rect")
    assert page.shown(".passage h3") == ["1 Ferry"]


def test_passages_work_from_the_keyboard(open_page: Opener) -> None:
    page = open_page(query_report([result()]))
    page.all("mark")[0].send_keys(Keys.ENTER)
    page.all("[data-step='1']")[0].send_keys(Keys.ENTER)
    assert page.shown(".passage h3") == ["3 bells"]
    page.browser.switch_to.active_element.send_keys(Keys.ESCAPE)
    assert page.shown(".passage") == []
    assert page.browser.switch_to.active_element.text == SECOND


def test_excluding_sources_recomputes_the_share(open_page: Opener) -> None:
    page = open_page(query_report([result()]))
    assert page.numbers() == ["1", None, "2"]
    for source, share, numbers in [
        (2, "70.0%", ["1", None, "2"]),
        (0, "30.0%", [None, None, "2"]),
        (2, "50.0%", [None, "3", "2"]),
        (1, "20.0%", [None, "3", None]),
    ]:
        page.click(".choice input", source)
        assert (page.shown(".share"), page.numbers()) == ([share], numbers)
    assert page.shown(".exclusions") == ["Sources excluded: 2. With all of them: 70.0%"]


def test_sources_past_the_end_of_the_list_still_count(open_page: Opener) -> None:
    page = open_page(query_report([replace(result(), matches=result().matches[:1])]))
    page.click(".choice input")
    assert page.shown(".share, .unlisted") == ["30.0%", "Includes 30.0% from sources not listed here"]


def test_the_example_agrees_with_the_index_when_a_source_is_excluded(
    open_page: Opener, tmp_path: Path
) -> None:
    index = esdup.Index(data=tmp_path)
    index.add(esdup.read([EXAMPLES / "library"]))
    [draft] = esdup.read([EXAMPLES / "draft.txt"])
    found = index.query(draft)
    assert {Path(m.id).stem for m in found.matches} == {"seed-library", "night-ferry", "rooftop-garden"}
    page = open_page(query_report([found]))
    assert page.shown(".text .boilerplate") == [draft.text.strip().splitlines()[-1]]
    page.click(".choice input")
    expected = index.query(draft, exclude=[found.matches[0].id]).reused
    assert float(page.shown(".share")[0].rstrip("%")) == pytest.approx(100 * expected, abs=0.2)


def test_the_overview_sorts_and_leads_to_each_draft(open_page: Opener) -> None:
    drafts = [replace(result(), document=Document(f"draft {n}", DRAFT), reused=n / 100) for n in (9, 70, 10)]
    page = open_page(query_report([*drafts, Result(Document("clean", OWN), 0, [])]))
    for column, order in [(1, [70, 10, 9, 0]), (1, [0, 9, 10, 70]), (0, [0, 9, 10, 70]), (0, [70, 10, 9, 0])]:
        page.click("#overview button", column)
        assert page.shown("#overview td:first-child") == [f"draft {n}" if n else "clean" for n in order]
    page.click("#overview a")
    assert page.shown("h1") == ["draft 70"]
    page.click(":target .choice input")
    page.click(":target .back")
    assert page.shown("h1") == ["Overview"]
    assert page.shown("#overview td:nth-child(2)")[0] == "50.0%"


def test_print_shows_every_counted_passage(open_page: Opener) -> None:
    page = open_page(query_report([result()]))
    page.click(".choice input", 1)
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": "print"})
    shown = page.shown(".passage h3, .controls")
    page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": ""})
    assert shown == ["1 Ferry", "3 bells"]


def marked_up_reports() -> list[str]:
    # Entities in a text resolve to markup, which must then stay text too.
    text = MARKUP.replace("<", "&lt;")
    document = Document(MARKUP, text, MARKUP, {MARKUP: MARKUP})
    found = match(text, document, (text, text), differences=[(MARKUP, MARKUP)], terms=[MARKUP])
    kept = Member(document, MARKUP, True, 2, Relation.EXACT, 1)
    dropped = replace(kept, document=replace(document, text=f"{text} {text}"), keep=False)
    return [
        query_report([Result(document, 1, [found, replace(found, passages=[])])] * 2),
        dedupe_report([kept, dropped], by=MARKUP),
    ]


@pytest.mark.parametrize("report", [0, 1], ids=["query", "dedupe"])
def test_markup_stays_text(open_page: Opener, report: int) -> None:
    page = open_page(marked_up_reports()[report])
    assert page.browser.title.endswith("report")
    assert (len(page.all("script")), page.all("img, [onerror]")) == (1, [])
    assert page.all(".prose")[0].get_attribute("textContent") == MARKUP
    assert page.all("bdi")[0].get_attribute("textContent") == MARKUP
