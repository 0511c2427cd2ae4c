"""Files that are one document, folders and standard input."""

import gzip
import io
import subprocess
import sys
import zipfile

import pytest

import esdup
from esdup.documents import Document
from esdup.errors import InputError, UsageError
from esdup.reading import ReadOptions, read, read_text, total_bytes

SIMPLIFIED = "市图书馆宣布，下月起每天开放到晚上十点。\r\n读者可以在网上预约座位。\r"
TRADITIONAL = "市圖書館宣布，下月起每天開放到晚上十點。\n讀者可以在網上預約座位。"
ENGLISH = "The café opens on Monday — “at last”, said José.\n"


@pytest.fixture
def load(tmp_path):
    def save_and_read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        [document] = read([tmp_path / name], ReadOptions(**options))
        return document

    return save_and_read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *((SIMPLIFIED, encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "gbk")),
        (TRADITIONAL, "big5"),
        (ENGLISH, "cp1252"),
        (ENGLISH, "utf-16-be"),
        ("", "utf-8"),
    ],
)
def test_text_is_exactly_the_decoded_file(load, tmp_path, text, encoding):
    assert load("a.b.txt", text.encode(encoding)) == Document(str(tmp_path / "a.b.txt"), text, "a.b")
    assert read_text(tmp_path / "a.b.txt") == text


@pytest.mark.parametrize("name", ["a.html", "a.txt", "a.csv", "a.xml"])
@pytest.mark.parametrize("english", [0, 50])
@pytest.mark.parametrize(
    ("text", "encoding"), [(SIMPLIFIED, "gbk"), (TRADITIONAL, "big5"), ("Паром уходит в десять", "cp1251")]
)
def test_an_undeclared_encoding_with_a_stray_byte_is_refused_until_it_is_named(
    load, name, english, text, encoding
):
    page = f"<p>{text}</p><p>{'The ferry leaves at ten. ' * english}".encode(encoding)
    for stray in (b"\xff", b"\x81", "文".encode("gbk")[:1]):
        with pytest.raises(InputError, match=r"encoding cannot be told.*--encoding"):
            load(name, page + stray + b" </p>")
        assert load("a.html", page + stray + b" </p>", encoding=encoding).text.startswith(
            text.split("\n")[0].strip()
        )


@pytest.mark.parametrize("stray", [b"\xff", b"\x81", b"\xa0"])
def test_an_english_page_with_a_stray_byte_is_read(load, stray):
    text = load("a.html", b"<p>The ferry leaves at ten." + stray + b" Bring a coat.</p>").text
    assert text.startswith("The ferry leaves at ten.") and text.endswith(" Bring a coat.")


def test_named_encoding(load):
    assert load("a.txt", "Привет".encode("koi8-r"), encoding="koi8-r").text == "Привет"
    with pytest.raises(InputError, match="line 2 is not valid utf-8"):
        load("a.txt", b"a\n\xff", encoding="utf-8")
    with pytest.raises(UsageError, match="unknown encoding"):
        ReadOptions(encoding="base64")


@pytest.mark.parametrize("name", ["draft", "draft.v2", "draft.md.gz"])
def test_plain_text_under_any_name(load, name):
    data = ENGLISH.encode()
    document = load(name, gzip.compress(data) if name.endswith(".gz") else data)
    assert (document.title, document.text) == ("draft", ENGLISH)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        ("a.eml", b"Subject: hello", "not a supported format"),
        ("a.docx", b"hello", "not a .docx"),
        ("a.docx", b"PK\3\4 cut", "damaged"),
        ("a.pdf", b"hello", "not a PDF"),
        ("a.xml", b"<a><b></a>", "not valid XML"),
        ("a.txt.gz", gzip.compress(b"hello")[:-9], "cut short"),
    ],
)
def test_unreadable_files(load, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        load(name, content)


def test_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("b.txt", "a/z.md", "a/photo.jpg", ".git/x.txt", ".hidden.txt", "~$b.docx", "c.pdf"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("words")
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    paths, errors, skipped, sizes = ["gone.txt", "."], [], [], []
    documents = read(paths, on_error=errors.append, on_skip=skipped.append, on_bytes=sizes.append)
    assert [document.id for document in documents] == [str(tmp_path / "a/z.md"), str(tmp_path / "b.txt")]
    assert skipped == ["a/photo.jpg"]
    assert [str(error) for error in errors] == [
        "gone.txt: no such file or directory",
        "c.pdf: it is not a PDF, or it is damaged",
    ]
    assert sum(sizes) == total_bytes(paths) == 15
    assert total_bytes([".", "-"]) is None


@pytest.mark.parametrize(
    ("data", "lines", "expected"),
    [
        (b'{"text": "a"}\n{"text": "b"}\n', False, ["a", "b"]),
        (gzip.compress(b'[{"text": "a"}]'), False, ["a"]),
        (b"{a}\n\n b\r\n", False, ["{a}\n\n b\r\n"]),
        (b"{a}\n\n b\r\n", True, ["{a}", " b"]),
    ],
)
def test_standard_input(monkeypatch, data, lines, expected):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert [document.text for document in read(["-"], ReadOptions(lines=lines))] == expected


def test_utf8_text_imports_no_heavy_library(tmp_path):
    (tmp_path / "a.txt").write_text(SIMPLIFIED, encoding="utf-8")
    code = "import sys; from esdup.reading import read; list(read(sys.argv[1:])); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.txt"], text=True).split()
    assert not {"chardet", "feedparser", "pypdfium2", "python_calamine", "selectolax"} & set(modules)


def test_page_keeps_the_article_and_drops_the_furniture(load):
    page = """<meta charset="gbk"><title>图书馆
        新闻</title><style>p {}</style><header>Daily Post</header><nav>Home</nav>
        <div><a href="/a">One</a> | <a href="/b">Two</a> | <a href="/c">Three</a></div>
        <div class="has-sidebar"><header><h1>延长开放</h1></header>
        <article><p>市图书馆<b>宣布</b>，x &lt; 3<br>and
        more<script>track()</script><aside>A note</aside><div class="shareBar">Share</div>
        <table><tr><td>Mon<td>Tue</table><pre>a\nb</pre></article></div>
        <footer>Copyright the Daily Post and all who write for it. All rights are reserved.</footer>"""
    document = load("a.html", page.encode("gbk"))
    assert document.title == "图书馆 新闻"
    assert document.text == "延长开放\n市图书馆宣布，x < 3\nand more\nA note\nMon\nTue\na\nb"


@pytest.mark.parametrize("post", ['<div class="social-post">{}</div>', "<noscript><p>{}</p></noscript>"])
def test_forum_posts_stay_whatever_they_are_called(load, post):
    replies = [f"Reply {number}: the library should stay open later." for number in range(10)]
    page = "<nav>Home</nav><h2>Hours</h2>" + "".join(map(post.format, replies))
    assert load("a.html", page).text.split("\n") == ["Hours", *replies]


def test_feed_that_is_not_valid_xml(load):
    feed = f"""<?xml version="1.0" encoding="big5"?><rss><channel><title>新聞</title>
        <item><title>Q & A</title><link>http://example.com/</link>
        <description>&lt;p&gt;{TRADITIONAL}&lt;/p&gt;</description></item></channel></rss>"""
    document = load("a.xml", feed.encode("big5"))
    assert (document.title, document.text) == ("Q & A", TRADITIONAL.replace("\n", " "))


def test_other_xml(load):
    assert load("a.xml", "<paper><q>1 &lt; 2</q> <q><![CDATA[一]]></q></paper>").text == "1 < 2\n一"


def test_word(load):
    body = """<w:document><w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>图书</w:t><w:tab/></w:r>
        <w:del><w:r><w:delText>old</w:delText></w:r></w:del><w:ins><w:r><w:t>new</w:t></w:r></w:ins></w:p>
        <w:tbl><w:tr><w:tc><w:p><w:r><w:t>cell</w:t></w:r></w:p></w:tc></w:tr></w:tbl>
        <w:p><mc:Choice><w:t>box</w:t></mc:Choice><mc:Fallback><w:t>box</w:t></mc:Fallback></w:p></w:document>"""
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", body)
        archive.writestr("word/footnotes.xml", "<w:footnotes><w:p><w:t>note</w:t></w:p></w:footnotes>")
        archive.writestr("docProps/core.xml", "<cp:core><dc:title>Draft</dc:title></cp:core>")
    document = load("a.docx.gz", gzip.compress(data.getvalue()))
    assert (document.title, document.text) == ("Draft", "图书\tnew\ncell\nbox\nnote")


def pdf(drawing, font=""):
    return f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 300 300]/Contents 4 0 R
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica{font}>>>>>>>> endobj
4 0 obj <</Length {len(drawing)}>> stream
{drawing}
endstream endobj
trailer <</Root 1 0 R/Info<</Title(Hours)>>>>"""


def test_pdf(load):
    document = load("a.pdf", pdf("BT /F 12 Tf 14 TL 9 99 Td (The li-) Tj (brary opens) ' (late.) ' ET"))
    assert document.text == "The library opens\nlate."


def test_short_pdfs_that_differ_in_a_picture(load):
    question = "q 9 0 0 9 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID {} EI Q BT /F 12 Tf 9 99 Td (Name it.) Tj ET"
    first, second = (load("a.pdf", pdf(question.format(pixel))).text for pixel in "xy")
    assert first != second and first.startswith('Name it.\n<img src="')


def test_a_pdf_keeps_its_exponents(load):
    drawing = "BT /F 12 Tf 9 99 Td (Work out 2) Tj /F 8 Tf 4 Ts (10) Tj /F 12 Tf 0 Ts (+5 now) Tj ET"
    assert load("a.pdf", pdf(drawing)).text == "Work out 2<sup>10</sup>+5 now"


def test_long_pdfs_that_differ_in_a_picture_or_an_exponent(load):
    prose = "BT /F 12 Tf 14 TL 9 290 Td " + "(The ferry leaves the pier at ten.) ' " * 25
    drawing = prose + "(Take 10) ' {} Ts (2) Tj ET BI /W 1 /H 1 /BPC 8 /CS /G ID {} EI"
    first, *others = (load("a.pdf", pdf(drawing.format(*each))).text for each in ("0x", "0y", "4x"))
    assert not any(esdup.compare(first, other).relation.is_duplicate for other in others)


def test_short_pdfs_that_underline_other_words(load):
    question = "BT /F 12 Tf 9 99 Td (Explain the underlined word: cold clear night) Tj ET {} 97 m {} 97 l S"
    first, second = (load("a.pdf", pdf(question.format(left, left + 20))).text for left in (160, 190))
    assert not esdup.compare(first, second).relation.is_duplicate


def test_a_pdf_whose_font_maps_to_no_characters(load):
    glyphs = "".join(f"/glyph{number}" for number in range(60))
    with pytest.raises(InputError, match=r"fonts do not say.*OCR"):
        load(
            "a.pdf",
            pdf("BT /F 12 Tf 9 99 Td (7KH OLEUDU RSHQV) Tj ET", f"/Encoding<</Differences[40{glyphs}]>>"),
        )


@pytest.mark.parametrize("stamp", ["", "BT /F 12 Tf 9 9 Td (Page 1) Tj ET"])
def test_scanned_pdf(load, stamp):
    with pytest.raises(InputError, match=r"no text layer.*OCR"):
        load("a.pdf", pdf(f"q 300 0 0 300 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q {stamp}"))


@pytest.mark.parametrize(("heading", "encoding"), [("阅读下列短文", "gbk"), ("閱讀下列短文", "big5")])
def test_a_little_chinese_among_much_english(tmp_path, heading, encoding):
    text = heading + "\n" + "The night ferry leaves the pier at ten and returns before dawn.\n" * 100
    (tmp_path / "paper.txt").write_bytes(text.encode(encoding))
    assert [document.text for document in read([tmp_path / "paper.txt"])] == [text]
