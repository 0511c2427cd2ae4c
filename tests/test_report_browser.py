"""The reports, used as a reader uses them, in Chromium and Firefox."""

import base64
import random
from dataclasses import replace

import pypdfium2
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from support.browsers import PHONE, browser, open_page  # noqa: F401
from support.prose import Prose
from support.reports import CHINESE, DRAFT, EXAMPLES, FIRST, MARKUP, OWN, SECOND, match, member, result

import esdup
from esdup.classes import ClassResult, Pair, SharedPassage, check_class
from esdup.documents import Document
from esdup.output.html import class_report, dedupe_report, query_report
from esdup.results import Relation, Result, Section, UnlistedSource

# ruff: noqa: F811 - the fixtures are imported


@pytest.fixture(scope="module")
def example_class():
    return class_report(check_class(esdup.read([EXAMPLES / "class"])))


def badges(page):
    return page.run("return [...document.querySelectorAll('.current mark')].map((m) => m.dataset.number)")


def printed(page):
    document = pypdfium2.PdfDocument(base64.b64decode(page.browser.print_page()))
    return " ".join(" ".join(sheet.get_textpage().get_text_range() for sheet in document).split())


def span(words):
    return DRAFT.index(words), DRAFT.index(words) + len(words)


def overlapping(count):
    """A draft whose sources each hold a few of its sentences, so that most places have several."""
    prose, chance = Prose("en"), random.Random(count)
    sentences = [prose.sentence() for _ in range(30)]
    draft = " ".join(sentences)
    shared = [" ".join(sentences[(at := chance.randrange(26)) : at + 4]) for _ in range(count)]
    matches = [match(draft, Document(f"source-{n}", text), (text, text)) for n, text in enumerate(shared, 1)]
    return Result(Document("draft", draft), 0.9, matches)


def many_drafts(count):
    return [replace(result(), document=Document(f"essay {number}", DRAFT)) for number in range(count)]


def test_clicking_a_passage_shows_its_source_with_the_changes(open_page):
    page = open_page(query_report([result()]))
    assert page.shown(".passage") == []
    page.click("mark")
    assert page.shown(".passage .prose")[0] == f"Fog & rain. Boats leave late today. {SECOND}. The end."
    assert page.shown("del, ins") == ["late", "early"]
    page.click("mark", 1)
    assert page.shown(".tabs button, .passage h3") == ["1", "3", "1 Ferry"]
    page.click(".tabs button", 1)
    assert page.shown(".passage h3") == ["3 bells"]
    page.click(".sources .name", 1)
    assert page.shown(".tabs button, .passage h3") == ["2 garden"]
    page.click(".strip [data-source='0'] rect")
    assert page.shown(".passage h3") == ["1 Ferry"]


def test_every_badge_opens_its_own_source_in_a_colour_of_its_own(open_page):
    page = open_page(query_report([overlapping(30)]))
    opened = page.run(
        """return [...document.querySelectorAll("mark[data-number]")].map((mark) => {
            mark.click();
            const shown = [...document.querySelectorAll(".passage h3")].filter((h) => h.checkVisibility());
            return [mark.dataset.number, shown.map((heading) => heading.innerText)];
        })"""
    )
    assert len(opened) > 8
    assert opened == [[number, [f"{number} source-{number}"]] for number, _ in opened]
    colours = page.run(
        """return [...document.querySelectorAll(".sources .number")]
            .map((badge) => getComputedStyle(badge).backgroundColor)"""
    )
    assert len(set(colours)) == 30


def test_passages_work_from_the_keyboard(open_page):
    page = open_page(query_report([result()]))
    page.all("mark")[0].send_keys(Keys.ENTER)
    page.all("[data-step='1']")[0].send_keys(Keys.ENTER)
    assert page.shown(".passage h3") == ["2 garden"]
    page.browser.switch_to.active_element.send_keys(Keys.ESCAPE)
    assert page.shown(".passage") == []
    assert page.browser.switch_to.active_element.text == CHINESE


def test_excluding_sources_recomputes_the_share_and_survives_a_reload(open_page):
    page = open_page(query_report([replace(result(), document=Document("reloaded", DRAFT))]))
    assert badges(page) == ["1", None, "2"]
    for source, share, numbers in [
        (2, "70.0%", ["1", None, "2"]),
        (0, "30.0%", [None, None, "2"]),
        (2, "50.0%", [None, "3", "2"]),
        (1, "20.0%", [None, "3", None]),
    ]:
        page.click(".choice input", source)
        assert (page.shown(".share"), badges(page)) == ([share], numbers)
    page.browser.refresh()
    WebDriverWait(page.browser, 10).until(lambda _: page.shown(".exclusions"))
    assert page.shown(".share, .exclusions") == ["20.0%", "Excluded: 1, 2. With every source: 70.0%"]
    assert [box.is_selected() for box in page.all(".choice input")] == [False, False, True]


def test_shares_by_section_and_without_quotations_follow_exclusions(open_page):
    middle = DRAFT.index("<b>")
    sections = [Section("Sea", 0, middle, 1, 0.5), Section("Roof", middle, len(DRAFT), 0.5, 0.5)]
    found = replace(result(), quotations=[span(FIRST)], quoted=0.2, sections=sections)
    page = open_page(query_report([replace(found, document=Document("sections", DRAFT))]))
    assert page.shown("[data-share]") == ["70.0%", "50.0%", "100.0%", "50.0%", "50.0%", "50.0%"]
    page.click(".choice input", 0)
    assert page.shown("[data-share]") == ["50.0%", "50.0%", "50.0%", "50.0%", "50.0%", "50.0%"]
    page.click(".choice input", 1)
    assert page.shown("[data-share]") == ["20.0%", "20.0%", "50.0%", "50.0%", "0.0%", "0.0%"]


def test_unlisted_sources_still_cover_what_the_listed_ones_did(open_page):
    others = [UnlistedSource(name, "", [span(f"{FIRST}. {SECOND}"), span(CHINESE)]) for name in "xy"]
    page = open_page(
        query_report([replace(result(), document=Document("long list", DRAFT), unlisted=others)])
    )
    for source in range(3):
        page.click(".choice input", source)
    assert (page.shown(".share"), badges(page)) == (["70.0%"], ["+", None, "+"])
    page.click("mark")
    assert page.shown(".passage") == ["+ More sources: 2 x y"]
    page.click(".unlisted input")
    assert page.shown(".share") == ["0.0%"]


def test_the_example_agrees_with_the_index_when_a_source_is_excluded(open_page, tmp_path):
    with esdup.Index(data=tmp_path / "data") as index:
        index.add(esdup.read([EXAMPLES / "library"]))
        [draft] = esdup.read([EXAMPLES / "draft.txt"])
        found = index.query(draft)
        expected = index.query(draft, exclude=[found.matches[0].id]).reused
    page = open_page(query_report([found]))
    assert page.shown(".text .aside") == [draft.text.strip().splitlines()[-1]]
    page.click(".choice input")
    assert float(page.shown(".share")[0].rstrip("%")) == pytest.approx(100 * expected, abs=0.2)


def test_the_overview_sorts_and_leads_to_each_draft(open_page):
    drafts = [replace(result(), document=Document(f"paper {n}", DRAFT), reused=n / 100) for n in (9, 70, 10)]
    page = open_page(query_report([*drafts, Result(Document("clean", OWN), 0, [])]))
    for column, order in [(1, [70, 10, 9, 0]), (1, [0, 9, 10, 70]), (0, [0, 9, 10, 70]), (0, [70, 10, 9, 0])]:
        page.click("#overview th button", column)
        assert page.shown("#overview td:first-child") == [f"paper {n}" if n else "clean" for n in order]
    page.click("#overview a")
    assert page.shown("h1") == ["paper 70"]
    page.click(".current .choice input")
    page.click(".current .back")
    assert page.shown("h1, #overview td:nth-child(2)")[:2] == ["Overview", "50.0%"]
    page.click("#overview a", 3)
    assert page.shown("h1, .empty, .text") == ["clean", "No source was found.", OWN]


def test_going_back_keeps_the_place(open_page):
    page = open_page(query_report(many_drafts(60)))
    page.run("scrollTo(0, 1200)")
    for go_back in (page.browser.back, lambda: page.click(".current .back")):
        page.click("#overview a", 40)
        assert (page.shown("h1"), page.run("return scrollY")) == (["essay 40"], 0)
        go_back()
        WebDriverWait(page, 10, 0.02).until(lambda page: page.shown("h1") == ["Overview"])
        assert page.run("return scrollY") == 1200
        assert page.shown(".visited a") == ["essay 40"]
    page.click("#overview a", 41)
    page.browser.refresh()
    assert page.shown("h1") == ["essay 41"]


def test_printing_a_draft_prints_only_that_one_with_its_counted_passages(open_page):
    # No digits, since under some fonts Firefox prints them as shapes that cannot be read back.
    names = ["Acorn", "Birch", "Cedar"]
    page = open_page(query_report([replace(result(), document=Document(name, DRAFT)) for name in names]))
    page.click("#overview a", 2)
    page.click(".current .choice input", 2)
    paper = printed(page)
    assert [paper.count(name) for name in ("Overview", *names)] == [0, 0, 0, 1]
    assert ("Fog & rain" in paper, paper.count("bells"), "Previous" in paper) == (True, 1, False)
    page.click(".current .back")
    page.run("window.print = () => {}")
    page.click("[data-print=all]")
    paper = printed(page)
    assert [paper.count(name) for name in ("Overview", *names)] == [1, 2, 2, 2]


def test_a_phone_shows_every_column_without_scrolling_sideways(open_page, example_class):
    page = open_page(example_class)
    for view in ("overview", "essay"):
        page.resize(1280, 900)
        wide = [cell for cell in page.shown("td") if cell]
        page.resize(*PHONE)
        assert [cell for cell in page.shown("td") if cell] == wide != [], view
        assert page.run("return document.documentElement.scrollWidth <= innerWidth"), view
        page.run("document.querySelector('.pairs a').click()")
    assert page.shown(".panel .passage h3") != []


def test_a_class_sorts_searches_and_leads_from_a_pair_to_its_passage(open_page, example_class):
    page = open_page(example_class)
    page.click(".pairs th button", 3)
    shares = [float(cell.rstrip("%")) for cell in page.shown(".pairs td:nth-child(4)")]
    assert shares == sorted(shares, reverse=True) != sorted(shares)
    page.all("#search")[0].send_keys("ESSAY-01 04")
    [a], [b] = page.shown(".pairs td:nth-child(1)"), page.shown(".pairs td:nth-child(3)")
    assert {a, b} == {"essay-01.txt", "essay-04.txt"}
    page.click(".pairs tr:not([hidden]) a")
    assert page.shown("h1, .passage h3 bdi") == [a, b]
    page.click(".current .back")
    label = page.shown("figure text")[0]
    page.click("figure text")
    assert page.shown("h1") == [f"{label}.txt"]


def test_every_group_can_be_reached_searched_and_sorted(open_page):
    members = []
    for number in range(450):
        name, size = f"g{number}", 3 if number == 7 else 2
        members.append(member(name, name, size, f"Notice n{number}x"))
        members += [
            member(f"{name}-{n}", name, size, f"Notices n{number}x", 1 - number / 1e4) for n in range(1, size)
        ]
    page = open_page(dedupe_report(members))

    def reached():
        return page.run("return [...document.querySelectorAll('.reached h2')].map((h) => h.textContent)")

    assert (reached()[0], page.shown("#count")) == ("Notice n449x", ["Groups: 100 of 450"])
    page.run("document.getElementById('more').click()")
    assert len(reached()) == 450
    Select(page.all("#order")[0]).select_by_value("size")
    assert reached()[:2] == ["Notice n7x", "Notice n449x"]
    page.all("#search")[0].send_keys("N3X")
    assert reached() == ["Notice n3x"]


def marked_up_reports():
    # Entities in a text resolve to markup, which must then stay text too.
    text = MARKUP.replace("<", "&lt;")
    document = Document(MARKUP, text, MARKUP, {MARKUP: MARKUP})
    found = match(text, document, (text, text), differences=[(MARKUP, MARKUP)], terms=[MARKUP])
    checked = Result(
        document,
        1,
        [found, replace(found, passages=[])],
        unlisted=[UnlistedSource(MARKUP, MARKUP, [(0, 9)])],
        sections=[Section(MARKUP, 0, len(text), 1, 1)],
    )
    pair = Pair(MARKUP, MARKUP, Relation.OVERLAP, 1, 1, found.passages)
    whole = ClassResult([checked], [pair], [[MARKUP]], [SharedPassage(MARKUP, [MARKUP] * 2)], [MARKUP])
    kept = replace(member(MARKUP, MARKUP, 2), document=document)
    dropped = replace(kept, document=replace(document, text=f"{text} {text}"), keep=False)
    return [
        query_report([checked] * 2, unread=[MARKUP]),
        class_report(whole, unread=[MARKUP]),
        dedupe_report([kept, dropped], by=MARKUP, measure=MARKUP, unread=[MARKUP]),
    ]


def test_markup_stays_text(open_page):
    for report in marked_up_reports():
        page = open_page(report)
        assert page.browser.title.endswith("report")
        assert (len(page.all("script")), page.all("img, [onerror]"), page.problems()) == (1, [], [])
        assert page.all(".prose")[0].get_attribute("textContent") == MARKUP
        assert page.all("bdi")[0].get_attribute("textContent") == MARKUP
