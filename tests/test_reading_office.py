"""Word files, slides, e-books and what is saved under their extensions."""

import io
import os
import re
import threading
import zipfile
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import esdup
from esdup.errors import InputError
from esdup.reading import MemoryFile, read
from esdup.reading.office import libreoffice

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    f'xmlns:m="{OFFICE}/math" xmlns:r="{OFFICE}/relationships"'
)
CONTENT_TYPES = """<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Override PartName="/word/document.xml"
ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>"""


def zipped(parts):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return data.getvalue()


def relationships(**targets):
    """Each id is also the relationship's kind."""
    entries = "".join(
        f'<Relationship Id="{kind}" Type="{OFFICE}/relationships/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if "://" in target else "/>")
        for kind, target in targets.items()
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{entries}</Relationships>'


def docx(body, parts=(), **targets):
    return zipped(
        {
            "[Content_Types].xml": CONTENT_TYPES,
            "_rels/.rels": relationships(officeDocument="word/document.xml"),
            "word/document.xml": f"<w:document {NAMESPACES}><w:body>{body}</w:body></w:document>",
            "word/_rels/document.xml.rels": relationships(**targets),
            **dict(parts),
        }
    )


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs):
    return f"<w:p>{''.join(runs)}</w:p>"


def math(name, **parts):
    """A structure of a formula. A part is its text, or markup."""
    inside = "".join(f"<m:{part}>{math_run(value)}</m:{part}>" for part, value in parts.items())
    return f"<m:{name}>{inside}</m:{name}>"


def math_run(value):
    return value if value.startswith("<") else f"<m:r><m:t>{value}</m:t></m:r>"


def formula(*parts):
    return f"<m:oMath>{''.join(map(math_run, parts))}</m:oMath>"


def field(code, shown=""):
    marks = [f'<w:r><w:fldChar w:fldCharType="{step}"/></w:r>' for step in ("begin", "separate", "end")]
    return f"{marks[0]}<w:r><w:instrText>{code}</w:instrText></w:r>{marks[1]}{run(shown)}{marks[2]}"


def text_of(name, data):
    [document] = read([MemoryFile(name, data.encode() if isinstance(data, str) else data)])
    return document.text


RAISED, LOWERED = (f'<w:vertAlign w:val="{place}script"/>' for place in ("super", "sub"))
UNDERLINED = '<w:u w:val="single"/>'
HALF = math("f", num="1", den="2")

PARAGRAPHS = [
    (formula(HALF), "1/2"),
    (formula("3", HALF), "3 1/2"),
    (run("3") + formula(HALF), "3 1/2"),
    (formula(math("f", num="a+b", den="2c")), "(a+b)/(2c)"),
    (formula(math("f", num=HALF, den="3")), "(1/2)/3"),
    (formula(math("rad", deg="", e="12")), "√(12)"),
    (formula(math("rad", deg="3", e="x"), "+1"), "√[3](x)+1"),
    (formula(math("sSup", e="x", sup="n+1"), "+", "1", "2"), "x^(n+1)+12"),
    (formula(math("sSubSup", e="a", sub="n", sup="2")), "a_n^2"),
    (formula(math("sSup", e=math("d", e="x+1"), sup="2")), "(x+1)^2"),
    (formula(math("nary", naryPr='<m:chr m:val="∑"/>', sub="i=1", sup="n", e="i")), "∑_(i=1)^n i"),
    (formula(math("acc", accPr='<m:chr m:val="\u20d7"/>', e="a")), r"\vec{a}"),
    (field(r" EQ \f(1,\r(2)) "), "1/√(2)"),
    (field(" PAGE ", "7"), "7"),
    (run("10") + run("2", RAISED) + run("3", RAISED) + run(" m"), "10^23 m"),
    (run("the 1") + run("st", RAISED) + run("[4]", RAISED), "the 1st[4]"),
    (run("H") + run("2", LOWERED) + run("O"), "H<sub>2</sub>O"),
    ('<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>', "≤"),
    (run("p \uf0b3", '<w:rFonts w:ascii="Symbol"/>'), "π ≥"),
    (run("a ") + run("ri", UNDERLINED) + run("ver ", UNDERLINED) + run("bank"), "a <u>river</u> bank"),
    (run("Pay ") + run("100", "<w:strike/>") + run(" 200"), "Pay <s>100</s> 200"),
    (run("It is") + run("   ", UNDERLINED), "It is___"),
    (run("Seen") + run(" note", "<w:vanish/>") + run(" too", '<w:vanish w:val="0"/>'), "Seen too"),
    (run("See ") + field('HYPERLINK "https://a.example/"', "this"), 'See <a href="https://a.example/">this</a>'),
    (run("One ") + f"<w:r><w:txbxContent>{paragraph(run('Box'))}</w:txbxContent></w:r>" + run("line"),
     "One line\nBox"),
]  # fmt: skip


@pytest.mark.parametrize(("runs", "expected"), PARAGRAPHS, ids=[text for _, text in PARAGRAPHS])
def test_a_word_paragraph_keeps_its_meaning(runs, expected):
    assert text_of("a.docx", docx(paragraph(runs))) == expected


def question(runs, picture=b"triangle"):
    body = paragraph(run("If x = "), runs, run(", find the value of 4x + 1."))
    return text_of("a.docx", docx(body, {"word/media/1.png": picture}, image="media/1.png"))


def test_questions_that_differ_only_in_notation_or_pictures_are_no_duplicates():
    picture = '<w:r><w:drawing><a:blip r:embed="image"/></w:drawing></w:r>'
    texts = [
        *(
            question(formula(part))
            for part in (HALF, math("rad", e="12"), "12", math("sSup", e="1", sup="2"))
        ),
        *(question(picture, content) for content in (b"triangle", b"square")),
        *(
            question(f'<w:r><w:drawing><wps:wsp><a:g prst="{name}"/></wps:wsp></w:drawing></w:r>')
            for name in ("ellipse", "rect")
        ),
    ]
    for number, text in enumerate(texts):
        assert not any(esdup.compare(text, other).relation.is_duplicate for other in texts[:number])
    assert esdup.compare(texts[0], r"If x = $\frac{1}{2}$, find the value of 4x + 1.").relation.is_duplicate


def test_named_styles_and_automatic_option_letters():
    styles = """<w:styles><w:style w:styleId="Note"><w:rPr><w:vanish/></w:rPr></w:style>
        <w:style w:styleId="Key"><w:basedOn w:val="Note"/></w:style></w:styles>"""
    numbering = """<w:numbering><w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="1">
        <w:numFmt w:val="upperLetter"/></w:lvl></w:abstractNum>
        <w:num w:numId="5"><w:abstractNumId w:val="0"/></w:num></w:numbering>"""
    item = '<w:pPr><w:numPr><w:ilvl w:val="{}"/><w:numId w:val="5"/></w:numPr></w:pPr>'
    lines = [(0, "Which?"), (1, "otter"), (1, "newt"), (0, "Why?"), (1, "fur")]
    body = "".join(paragraph(item.format(level), run(text)) for level, text in lines)
    body += paragraph(run("the key", '<w:rStyle w:val="Key"/>'))
    data = docx(body, {"word/styles.xml": styles, "word/numbering.xml": numbering})
    assert text_of("a.docx", data) == "Which?\nA. otter\nB. newt\nWhy?\nA. fur"


PAGE = "<html><body><p>市图书馆宣布，下月起每天开放到晚上十点。</p><p>Seats can be booked.</p></body></html>"
TEXT = "市图书馆宣布，下月起每天开放到晚上十点。\nSeats can be booked."


def web_archive():
    message = EmailMessage()
    message.set_content(PAGE, subtype="html", charset="gb18030", cte="quoted-printable")
    return message.as_bytes()


def plain_rtf():
    chinese, english = TEXT.split("\n")
    escaped = "".join(f"\\'{byte:02x}" for byte in chinese.encode("gbk"))
    return rf"{{\rtf1\ansi\ansicpg936{{\fonttbl{{\f0\fcharset134 SimSun;}}}}\f0 {escaped}\par {english}\par}}"


BODY = "".join(paragraph(run(line)) for line in TEXT.split("\n"))
CONTENTS = {
    "page": PAGE,
    "GBK page": PAGE.encode("gbk"),
    "web archive": web_archive(),
    "text": TEXT,
    "rtf": plain_rtf(),
    "rtf in UTF-8": "\ufeff{\\rtf1\\ansi " + TEXT.replace("\n", "\\par ") + "}",
    "web archive with padded lines": web_archive().replace(b"\n", b" \n").replace(b"\n \n", b"\n\n"),
    "docx": docx(BODY),
    "Word XML": f"<w:wordDocument>{BODY}</w:wordDocument>",
}


@pytest.mark.parametrize("kind", CONTENTS)
def test_the_content_decides_under_words_extension_and_inside_a_word_file(kind):
    assert text_of("a.doc", CONTENTS[kind]) == TEXT
    embedded = docx('<w:altChunk r:id="aFChunk"/>', {"word/chunk": CONTENTS[kind]}, aFChunk="/word/chunk")
    assert text_of("a.docx", embedded) == TEXT


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.docx", docx(paragraph('<w:r><a:blip r:embed="image"/></w:r>'), image="1.png"), "no text.*OCR"),
        ("a.docx", docx(paragraph(run("all hidden", "<w:vanish/>"))), "no text"),
        ("a.docx", docx('<w:altChunk r:id="aFChunk"/>', aFChunk="gone.html"), "gone.html is missing"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
        ("a.docx", zipped({"xl/workbook.xml": ""}), "not a document of the kind"),
        ("a.html", "<html><body><script>draw()</script></body></html>", "shows no text"),
        ("a.xml", '<paper text="in an attribute"/>', "no text"),
    ],
    ids=range(7),
)
def test_no_file_with_content_reads_as_empty(name, data, message):
    with pytest.raises(InputError, match=message):
        text_of(name, data)


def test_slides_are_read_in_the_order_of_the_show():
    def slide(text, placeholder="body"):
        shape = f'<p:nvSpPr><p:nvPr><p:ph type="{placeholder}"/></p:nvPr></p:nvSpPr>'
        return f"<p:sp>{shape}<a:p><a:r><a:t>{text}</a:t></a:r></a:p></p:sp>"

    power = '<a:p><a:r><a:t>x</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>2</a:t></a:r></a:p>'
    parts = {
        "ppt/presentation.xml": '<p:all><p:sldId id="1" r:id="b"/><p:sldId id="2" r:id="a"/></p:all>',
        "ppt/_rels/presentation.xml.rels": relationships(a="slides/1.xml", b="slides/2.xml"),
        "ppt/slides/1.xml": f"<p:sld>{slide('Last')}<a:tbl>{power}</a:tbl></p:sld>",
        "ppt/slides/2.xml": f"<p:sld>{slide('First')}{slide('1', 'sldNum')}</p:sld>",
        "ppt/slides/_rels/2.xml.rels": relationships(notesSlide="../notes/1.xml"),
        "ppt/notes/1.xml": slide("Say hello"),
    }
    assert text_of("a.pptx", zipped(parts)) == "First\nSay hello\nLast\nx^2"


def test_slides_keep_the_letters_of_options_and_drawn_shapes():
    def slides(shape):
        option = '<a:p><a:pPr><a:buAutoNum type="alphaUcPeriod"/></a:pPr><a:r><a:t>{}</a:t></a:r></a:p>'
        options = "".join(map(option.format, ["otter", "newt"]))
        parts = {
            "ppt/presentation.xml": '<p:sldId r:id="a"/>',
            "ppt/_rels/presentation.xml.rels": relationships(a="1.xml"),
            "ppt/1.xml": f'<p:sld><p:sp>{options}</p:sp><p:sp><a:prstGeom prst="{shape}"/></p:sp></p:sld>',
        }
        return text_of("a.pptx", zipped(parts))

    assert slides("rect").startswith("A. otter\nB. newt\n<img") and slides("rect") != slides("ellipse")


def test_a_book_follows_its_style_sheet_and_knows_pictures_by_their_content():
    def book(picture):
        parts = {
            "META-INF/container.xml": '<rootfile full-path="all.opf"/>',
            "all.opf": """<package><item id="a" href="a.xhtml"/><itemref idref="a"/>
                <item id="s" href="s.css" media-type="text/css"/></package>""",
            "s.css": ".up { position: relative; top: -0.33em }\n.key { display: none }",
            "a.xhtml": '<p>x<span class="up">2</span><i class="key">4</i> <img src="1.png"/></p>',
            "1.png": picture,
        }
        return text_of("a.epub", zipped(parts))

    assert book("square").startswith("x<sup>2</sup> <img") and book("square") != book("circle")


def archive_with(picture):
    message = EmailMessage()
    message.set_content('<p>Name it. <img src="a.files/1.png"></p>', subtype="html")
    message.add_related(
        picture.encode(), "image", "png", headers=["Content-Location: file:///C:/a.files/1.png"]
    )
    return message.as_bytes()


@pytest.mark.parametrize(
    "saved",
    [
        archive_with,
        '<p>Name it. <svg><path d="{}"/></svg></p>'.format,
        f"<w:wordDocument>{paragraph(run('Name it.'), '<w:binData>{}</w:binData>')}</w:wordDocument>".format,
    ],
    ids=["web archive", "svg", "Word XML"],
)
def test_a_picture_inside_markup_is_known_by_its_content(saved):
    first, second = (text_of("a.doc", saved(picture)) for picture in ("square", "circle"))
    assert not esdup.compare(first, second).relation.is_duplicate


def test_a_page_keeps_notation_that_is_written_as_styles():
    page = """<style>.c1{color:red}.c2{vertical-align:super}</style><p>Is x<span class="c1 c2">2</span> in
        a<span style="vertical-align: sub">n</span> <del>odd</del>?</p>"""
    assert text_of("a.html", page) == "Is x<sup>2</sup> in a<sub>n</sub> <s>odd</s>?"


def test_a_books_chapters_are_read_in_order():
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="book/all.opf"/></container>',
        "book/all.opf": """<package><dc:title>Tides</dc:title><item id="a" href="a%20b.xhtml"/>
            <item id="z" href="z.xhtml"/><itemref idref="z"/><itemref idref="a"/></package>""",
        "book/a b.xhtml": "<html><head><title/></head><body><p>Ebb.</p></body></html>",
        "book/z.xhtml": "<html><body><p>Flood.</p></body></html>",
    }
    [book] = read([MemoryFile("a.epub", zipped(parts))])
    assert (book.title, book.text) == ("Tides", "Flood.\nEbb.")
    parts["META-INF/encryption.xml"] = '<all><CipherReference URI="book/z.xhtml"/></all>'
    with pytest.raises(InputError, match="protected"):
        text_of("a.epub", zipped(parts))


def test_without_libreoffice(monkeypatch):
    monkeypatch.setattr(libreoffice, "program", lambda: None)
    rich = r"{\rtf1 x{\super 2}{\v note} and {\pict\pngblip 00ff} end}"
    assert re.fullmatch(r'x ?\^\(2\) and <img src="\w+"> end', text_of("a.rtf", rich))
    assert text_of("a.rtf", rich) != text_of("a.rtf", rich.replace("00ff", "11ff"))
    assert "Tides" in text_of("a.rtf", r'{\rtf1 {\field{\*\fldinst HYPERLINK "a"}{\fldrslt{\ul Tides}}}}')
    files = {
        "a.doc": b"\xd0\xcf\x11\xe0",
        "a.odt": zipped({"content.xml": ""}),
        "b.rtf": r"{\rtf1 a {\ul river} bank}",
        "a.rtf": r"{\rtf1 {\mmath{\*\moMath x}}}",
    }
    for name, data in files.items():
        with pytest.raises(InputError, match="only with LibreOffice"):
            text_of(name, data)


needs_libreoffice = pytest.mark.skipif(
    not libreoffice.program() and not os.environ.get("CI"), reason="LibreOffice is not installed"
)


@needs_libreoffice
@pytest.mark.parametrize("extension", ["doc", "odt", "rtf"])
def test_a_file_that_libreoffice_saved(extension):
    runs = (
        run("图书馆：x") + run("2", RAISED) + run(" is ") + run("odd", UNDERLINED) + run(" no", "<w:vanish/>")
    )
    # The older format holds a formula as an embedded object, which is read as a picture.
    half = formula(HALF) if extension != "doc" else run("1/2")
    data = docx(paragraph(runs) + paragraph(run("Add "), half, run(".")))
    saved = libreoffice.convert(data, "MS Word 2007 XML", extension)
    assert text_of(f"a.{extension}", saved) == "图书馆：x^2 is <u>odd</u>\nAdd 1/2."


def opendocument(body):
    space = "urn:oasis:names:tc:opendocument:xmlns"
    spaces = " ".join(
        f'xmlns:{prefix}="{space}:{name}:1.0"'
        for prefix, name in {
            "office": "office",
            "text": "text",
            "draw": "drawing",
            "manifest": "manifest",
        }.items()
    )
    kind = "application/vnd.oasis.opendocument.text"
    entries = "".join(
        f'<manifest:file-entry manifest:full-path="{path}" manifest:media-type="{media}"/>'
        for path, media in {"/": kind, "content.xml": "text/xml"}.items()
    )
    content = f"""<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink">
        <office:body><office:text>{body}</office:text></office:body></office:document-content>"""
    manifest = f"<manifest:manifest {spaces}>{entries}</manifest:manifest>"
    return zipped({"mimetype": kind, "content.xml": content, "META-INF/manifest.xml": manifest})


@needs_libreoffice
@pytest.mark.parametrize("extension", ["rtf", "odt"])
def test_libreoffice_follows_no_link(tmp_path, extension):
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def parse_request(self):
            requests.append(self.raw_requestline)
            return False

    (tmp_path / "private.txt").write_text("private words")
    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        picture, private = f"http://127.0.0.1:{server.server_port}/a.png", (tmp_path / "private.txt").as_uri()
        links = [f'INCLUDEPICTURE "{picture}" \\\\d', f'INCLUDETEXT "{private}"']
        fields = "".join(rf"{{\field{{\*\fldinst {link}}}{{\fldrslt }}}}" for link in links)
        body = f"""<text:p>Hello <draw:frame text:anchor-type="as-char"><draw:image xlink:href="{picture}"/>
            </draw:frame></text:p><text:section text:name="a">
            <text:section-source xlink:href="{private}" text:filter-name="Text"/><text:p/></text:section>"""
        files = {"rtf": rf"{{\rtf1 Hello {fields}\par}}", "odt": opendocument(body)}
        try:
            text = text_of(f"a.{extension}", files[extension])
        finally:
            server.shutdown()
    assert text.startswith("Hello") and "private" not in text and not requests
