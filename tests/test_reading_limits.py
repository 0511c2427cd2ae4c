"""Input past a limit is refused by name, within a cap on memory and time."""

import gzip
import io
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

from esdup import limits
from esdup.reading import read

MEGABYTE = 2**20
CAPPED_READ = """
import resource, sys
from esdup.reading import read
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
print(sum(len(document.text) for document in read(sys.argv[1:], on_error=print)))
"""


def capped_read(path, content):
    """The messages, then the number of characters read."""
    pytest.importorskip("resource")
    path.write_bytes(content)
    return subprocess.check_output([sys.executable, "-c", CAPPED_READ, path], text=True, timeout=60)


def gzip_bomb():
    return gzip.compress(b"a" * MEGABYTE) * 4096


def office(body):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", body)
    return data.getvalue()


def workbook(cells):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for cell in cells:
            sheet.write_string(*cell)
    return data.getvalue()


PAST_LIMITS = {
    "big.txt": (lambda: b"a" * (limits.DOCUMENT_BYTES + 1), "document size limit"),
    "big.jsonl": (
        lambda: b'{"text": "%s"}' % (b"a" * 33 * MEGABYTE),
        "line 1: the text is past the document",
    ),
    "line.csv": (lambda: b"a" * (limits.LINE_CHARACTERS + 1), "line length limit"),
    # Whether the line or the whole is too long first depends on how far Python reads ahead.
    "bomb.jsonl.gz": (gzip_bomb, "limit of"),
    "bomb.pdf.gz": (gzip_bomb, "decompressed size limit"),
    "bomb.docx": (lambda: office(b" " * 40 * MEGABYTE), "decompressed size limit"),
    "bomb.xlsx": (lambda: office(b" " * 40 * MEGABYTE), "decompressed size limit"),
    "shared.xlsx": (
        lambda: workbook((row, 0, text) for text in ["长" * 32000] for row in range(6000)),
        "decompressed size",
    ),
    "sparse.xlsx": (lambda: workbook([(0, 0, "text"), (1048575, 16383, "a")]), "limit of 30,000,000 cells"),
    "deep.html": (lambda: b"<div>" * 500_000, "nesting limit"),
    "misnested.html": (lambda: b"<span><div></span>" * 200_000, "nesting limit"),
    "tags.html": (lambda: b"<p>a" * 5_000_000, "limit of 2,000,000 tags"),
    "deep.xml": (lambda: b"<a>" * 500_000, "nesting limit"),
    "deep.docx": (lambda: office(b"<a>" * 500_000), "nesting limit"),
    "deep.jsonl": (lambda: b'{"a":' * 500_000, "nested too deeply"),
    "deep.json": (lambda: b"[" * 500_000, "nested too deeply"),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_refused_by_name(tmp_path, name):
    content, message = PAST_LIMITS[name]
    assert message in capped_read(tmp_path / name, content())


@pytest.mark.parametrize("root", [b"<a>%s</a>", b"<rss><item><title>%s</title></item></rss>"])
def test_xml_entities_do_not_multiply(tmp_path, root):
    content = b'<!DOCTYPE a [\n<!ENTITY e "%s">\n]>' % (b"a" * MEGABYTE) + root % (b"&e;" * 5000)
    assert int(capped_read(tmp_path / "a.xml", content)) <= 15_000


def test_a_20_mb_book_is_read(tmp_path):
    book = "市图书馆宣布，下月起每天开放到晚上十点。\n" * 350_000
    assert int(capped_read(tmp_path / "book.txt", book.encode())) == len(book)


def test_streamed_files_have_no_size_limit(tmp_path, monkeypatch):
    for limit in ("FILE_BYTES", "UNPACKED_BYTES", "DOCUMENT_BYTES"):
        monkeypatch.setattr(limits, limit, 1000)
    path = tmp_path / "a.jsonl.gz"
    path.write_bytes(gzip.compress(b"".join(b'{"text": "%d"}\n' % number for number in range(2000))))
    assert sum(1 for _ in read([path])) == 2000
