"""The article of a web page, as a file and as a string."""

import random

import pytest

import esdup
from esdup.pages import article_in_place
from esdup.reading import MemoryFile, read
from esdup.text.markup import visible

FERRY = [
    "The night ferry will leave the east pier at ten from Monday, an hour later than it has since the war.",
    "Crews asked for the change because the last train reaches the harbour at half past nine in winter.",
    "Passengers with bicycles should come early, since the lower deck holds only twenty of them at once.",
]
BAKERY = ["A bakery on Elm Street won a regional prize for its rye bread, and plans a second shop next year."]
MENU = "".join(
    f'<li><a href="https://site.example/{n}">Section number {n} of the paper</a>' for n in range(60)
)


def paragraphs(texts):
    return "".join(f"<p>{text}</p>\n" for text in texts)


def page(content):
    return f"<!DOCTYPE html><html><title>Post</title><body><ul>{MENU}</ul>{content}<footer>© Post</footer>"


def lines_of(source, encoding="utf-8"):
    [document] = read(
        [MemoryFile("a.html", source if isinstance(source, bytes) else source.encode(encoding))]
    )
    return document.text.split("\n")


ARTICLE = f"<div>{paragraphs(FERRY * 4)}</div>"
QUESTION = ["When does it leave?", "A. nine", "B. ten"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f'{paragraphs(BAKERY)}<div style="color:red; display: none">{paragraphs(FERRY)}</div>', BAKERY),
        (f"{paragraphs(BAKERY)}<div hidden>{paragraphs(FERRY)}</div>", BAKERY),
        (f'<div style="display:none">{paragraphs(FERRY)}</div>', FERRY),
        (f"<div>{paragraphs(BAKERY)}<ul>{MENU}</ul></div>", BAKERY),
        (f"<h1>Ferry</h1>{ARTICLE}<div>More from the Post</div>", ["Ferry", *FERRY * 4]),
        (f'{ARTICLE}<div class="comments">{paragraphs(BAKERY)}</div>', FERRY * 4),
        (f'{paragraphs(BAKERY)}<div class="comments">{paragraphs(FERRY[:1])}</div>', BAKERY + FERRY[:1]),
        (f"<h1>Test</h1>{ARTICLE}{paragraphs(QUESTION)}", ["Test", *FERRY * 4, *QUESTION]),
        (
            '<p>x<sup>2</sup> is <u>odd</u> on the 1<sup>st</sup><p><img src="1.png">',
            ["x<sup>2</sup> is <u>odd</u> on the 1st", '<img src="1.png">'],
        ),
        ("<p>Add <math><mfrac><mn>1</mn><msqrt><mn>2</mn></msqrt></mfrac></math>.", ["Add 1/√(2)."]),
    ],
    ids=range(10),
)
def test_what_is_the_article(content, expected):
    assert lines_of(page(content)) == expected


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        ("The café — “at last”, said José.", "utf-8", "utf-8"),
        ("市图书馆宣布，下月起每天开放到晚上十点。", "utf-8", "gb2312"),
        ("市图书馆宣布，下月起每天开放到晚上十点。", "gbk", "gb2312"),
        ("市圖書館宣布，下月起每天開放到晚上十點。", "big5", "big5"),
        ("Паром уходит в десять.", "cp1251", "windows-1251"),
    ],
)
def test_a_stray_byte_costs_one_character(text, encoding, declared):
    data = f'<meta charset="{declared}"><p>{text}</p><footer>'.encode(encoding) + b"\xff </footer>"
    assert lines_of(data) == [text]


def test_a_string_shows_the_same_article_as_a_file():
    rng = random.Random(1)
    parts = [
        *FERRY, "图书馆 &amp; ", " ", "\n", "<p>", "</p>", "<br>", "<b>", "</b>", "<div>", "</div>", "<pre>",
        "<table><tr>", "<td>", "</table>", "<nav>Home</nav>", "<!-- a<p> -->", '<i title="a>b">', "</i>",
        "<script>if (a<b) go()</script>", "<span hidden>note</span>", '<a href="/">More</a>',
    ]  # fmt: skip
    for _ in range(150):
        source = page(BAKERY[0] + "".join(rng.choices(parts, k=25)))
        blanked = article_in_place(source)
        assert len(blanked) == len(source)
        assert visible(blanked).split() == " ".join(lines_of(source)).split()


@pytest.mark.parametrize("frame", ["<main><h1>News</h1><p>The latest.</p>{}</main>", "<h1>News</h1>{}"])
def test_a_list_of_headlines_is_its_own_content(frame):
    items = "".join(f'<li><a href="/{number}">{text}</a>' for number, text in enumerate(FERRY))
    assert lines_of(frame.format(f"<ul>{items}</ul>"))[-3:] == FERRY


def test_pages_behind_one_paywall_notice_differ_by_their_titles(tmp_path):
    titles = ["Barley on tidal land", "Otters in town rivers", "Barley on tidal land"]
    pages = [
        page("<p>Please log in to read on.</p>").replace("Post</title>", f"{each}</title>") for each in titles
    ]
    with esdup.Index("a", data=tmp_path) as index:
        outcomes = [index.add_if_new({"id": number, "text": text}) for number, text in enumerate(pages)]
    assert [outcome.added for outcome in outcomes] == [True, True, False]


def test_other_text_is_left_alone():
    for text in ["<nav>Home</nav><p>A fragment.</p>", "Use <html> first.", "<html><body></body></html>"]:
        assert article_in_place(text) == text


def test_pages_given_as_strings_are_judged_by_their_articles(tmp_path):
    ferry, bakery = page(paragraphs(FERRY)), page(paragraphs(BAKERY))
    elsewhere = f'<html><nav><a href="https://other.example/">Other</a></nav><main>{paragraphs(FERRY)}</main>'
    assert esdup.compare(ferry, bakery).relation == "none"
    assert esdup.compare(ferry, elsewhere).relation == "exact"
    assert esdup.compare(ferry, "\n".join(lines_of(ferry))).relation == "exact"
    with esdup.Index("a", data=tmp_path) as index:
        index.add([{"id": "ferry", "text": ferry}])
        assert index.add_if_new({"id": "bakery", "text": bakery}).added
        assert index.add_if_new({"id": "again", "text": elsewhere}).duplicate_of == "ferry"
        [match] = index.query(elsewhere).matches
        assert index.get("ferry").text == ferry
    [passage] = match.passages
    for text, (start, end) in [(elsewhere, passage[:2]), (ferry, passage[2:4])]:
        assert text[start:end].startswith("The night ferry") and "at once" in text[start:end][-10:]
