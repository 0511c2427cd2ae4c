"""Word processors' files, slides and e-books. Their content says which each is, whatever its extension."""

import re

from esdup import limits
from esdup.errors import InputError
from esdup.pages.inline import has_words
from esdup.reading.decoding import decode, decode_markup
from esdup.reading.office import libreoffice, rtf
from esdup.reading.office.package import Package
from esdup.reading.office.slides import read_slides
from esdup.reading.office.word import read_flat_word, read_word
from esdup.reading.streams import Unpacking, check_size

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_RTF = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf")
_WEB_ARCHIVE = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*){0,20}?MIME-Version:", re.IGNORECASE)
_FLAT_WORD = re.compile(r"<(?:w:wordDocument|pkg:package)\b")


def read_office(
    data: bytes, encoding: str | None, unpacking: Unpacking, *, may_be_text: bool
) -> tuple[str, str]:
    """The title and the text. A file that gives no words is refused, so that it never reads as "no match"."""
    title, text = _read(data, encoding, unpacking, 0, may_be_text)
    if not has_words(text):
        raise InputError("it holds no text; if its pages are pictures, run OCR on it first")
    return title, text


def _read(
    data: bytes, encoding: str | None, unpacking: Unpacking, depth: int, may_be_text: bool = True
) -> tuple[str, str]:
    """`depth` counts the documents that this one is embedded in."""
    if depth > limits.ARCHIVE_DEPTH:
        raise InputError(f"it is past the limit of {limits.ARCHIVE_DEPTH} documents inside one another")
    if data.startswith(_COMPOUND_FILE):
        if _ENCRYPTED in data:
            raise InputError("it is protected by a password")
        return _read_converted(data, "MS Word 97", unpacking)
    if _RTF.match(data):
        data = rtf.with_escapes(data[data.index(b"{") :])
        if rtf.has_only_plain_text(data) or not libreoffice.program():
            return "", rtf.read_rtf(data)
        return _read_converted(data, "Rich Text Format", unpacking, has_formulae=rtf.has_formulae(data))
    if data.startswith(b"PK\3\4"):
        return _read_package(data, encoding, unpacking, depth)
    if data.startswith(b"%PDF-"):
        from esdup.reading.pdf import read_pdf

        return read_pdf(data)
    return _read_markup(data, encoding, is_embedded=depth > 0, may_be_text=may_be_text)


def _read_converted(
    data: bytes, import_filter: str, unpacking: Unpacking, *, has_formulae: bool = False
) -> tuple[str, str]:
    package = Package(libreoffice.convert(data, import_filter, "docx"), unpacking)
    # Where only Writer is installed, LibreOffice drops formulae without a word.
    if has_formulae and not package.has_element("word/document.xml", "oMath"):
        raise InputError("its formulae can be read only with LibreOffice Math; install that too")
    return read_word(package, lambda embedded: "")


def _read_opendocument(data: bytes, package: Package) -> tuple[str, str]:
    manifest = "META-INF/manifest.xml"
    if package.has_element(manifest, "encryption-data"):
        raise InputError("it is protected by a password")
    kinds = (entry.get("media-type", "") for entry in package.elements(manifest, "file-entry"))
    has_formulae = any(kind.endswith(".formula") for kind in kinds)
    return _read_converted(data, "writer8", package.unpacking, has_formulae=has_formulae)


def _read_package(data: bytes, encoding: str | None, unpacking: Unpacking, depth: int) -> tuple[str, str]:
    package = Package(data, unpacking)
    if "META-INF/container.xml" in package:
        from esdup.reading.office.epub import read_epub

        return read_epub(package)
    if "content.xml" in package:
        return _read_opendocument(data, package)
    if "ppt/presentation.xml" in package:
        return read_slides(package)
    return read_word(package, lambda embedded: _read(embedded, encoding, unpacking, depth + 1)[1])


def _read_markup(
    data: bytes, encoding: str | None, *, is_embedded: bool, may_be_text: bool
) -> tuple[str, str]:
    """Many sites' "export to Word" gives a page, a web archive or plain text under Word's extension."""
    from esdup.pages.article import whole_text
    from esdup.reading.web import archived_page, read_page

    check_size(len(data), limits.MARKUP_BYTES, "file size")
    is_archive = _WEB_ARCHIVE.match(data[:5000].removeprefix(b"\xef\xbb\xbf").lstrip())
    markup = (
        archived_page(data.lstrip(b"\xef\xbb\xbf \r\n"), encoding)
        if is_archive
        else decode_markup(data, encoding)
    )
    if _FLAT_WORD.search(markup, 0, 2000):
        return "", read_flat_word(markup)
    if not is_archive and not markup.lstrip().startswith("<"):
        if not may_be_text:
            raise InputError("it is not a .docx file, nor in another format for documents")
        return "", decode(data, encoding)
    return ("", whole_text(markup)) if is_embedded else read_page(markup)
