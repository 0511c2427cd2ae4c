"""The text layer of a PDF."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

import pypdfium2  # type: ignore[import-untyped]

from esdup import limits
from esdup.errors import InputError
from esdup.pages.inline import keeps_references
from esdup.reading.pdf_marks import picture_tags, with_exponents
from esdup.reading.streams import check_size
from esdup.reading.symbols import PRIVATE_SYMBOLS

_STAMP_CHARACTERS = 40
"""A picture with no more text than this, such as a page number or a scanner's name, is a scanned page."""

_SCANNED_SHARE = 0.8
"""The share of scanned pages that makes a PDF a scan. Lower would refuse illustrated books."""

_GARBLED_SHARE = 0.25
"""The share of unreadable characters that gets a PDF refused. The symbols of a maths paper are fewer."""

_PAPER_PAGES = 20
"""Up to this many pages, a short text or an exam paper is searched for raised letters and drawn lines."""

_SAMPLES = 16
"""How many characters of each page are checked for a character map."""

_NO_CHARACTER = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uefff\ufffd]")
_WORD = re.compile(r"\b[A-Za-z][a-z]+\b")

# PDFium is not thread-safe, even across documents.
_LOCK = threading.Lock()


class _Page(NamedTuple):
    text: str
    marked: str
    """With its exponents in tags."""
    pictures: str
    garbled_share: float
    is_scanned: bool


def read_pdf(data: bytes) -> tuple[str, str]:
    """The title and the text of every page."""
    try:
        with _LOCK, closing(pypdfium2.PdfDocument(data)) as document:
            title = document.get_metadata_value("Title")
            pages = list(_pages(document, is_brief=False))
            if len(pages) <= _PAPER_PAGES and keeps_references("\n".join(page.text for page in pages)):
                pages = list(_pages(document, is_brief=True))
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise InputError("it is protected by a password") from None
        raise InputError("it is not a PDF, or it is damaged") from None
    # PDFium puts U+FFFE where a hyphen split a word over two lines.
    text = "\n".join(page.marked for page in pages).replace("\r\n", "\n").replace("\ufffe", "").strip()
    if not text or sum(page.is_scanned for page in pages) >= _SCANNED_SHARE * len(pages):
        raise InputError("the PDF has no text layer; if it is a scanned one, run OCR on it first")
    garbled = sum(page.garbled_share * len(page.text) for page in pages)
    if garbled > _GARBLED_SHARE * sum(len(page.text) for page in pages):
        raise InputError("the PDF's fonts do not say which characters they show; run OCR on it first")
    # Control codes are what is left of the odd symbol that has no character.
    text = re.sub("[\x00-\x08\x0e-\x1f]", "\ufffd", text)
    if re.search("[\uf020-\uf0ff]", text):
        text = text.translate(PRIVATE_SYMBOLS)
    pictures = "".join(page.pictures for page in pages)
    return "" if title.lower() == "untitled" else title, f"{text}\n{pictures}" if pictures else text


def _pages(document: pypdfium2.PdfDocument, *, is_brief: bool) -> Iterator[_Page]:
    """Laying out a page's text is most of the time, so all that needs the layout is done at once."""
    size = 0
    for page in document:
        with closing(page), closing(page.get_textpage()) as layer:
            text = layer.get_text_range()
            size += len(text)
            check_size(size, limits.DOCUMENT_BYTES, "document size")
            yield _Page(
                text,
                with_exponents(layer, text, with_letters=is_brief),
                picture_tags(page, text if is_brief else ""),
                _garbled_share(layer, text),
                len(text.strip()) <= _STAMP_CHARACTERS and _is_picture(page),
            )


def _garbled_share(layer: pypdfium2.PdfTextPage, text: str) -> float:
    """How much of a page is a font's own codes, which PDFium gives where a character map is lacking."""
    places = range(0, len(text), len(text) // _SAMPLES + 1)
    shown = [place for place in places if not text[place].isspace()]
    unmapped = [place for place in shown if pypdfium2.raw.FPDFText_HasUnicodeMapError(layer.raw, place) == 1]
    # The fonts of older TeX papers have no map either, but their codes are those of ASCII.
    if unmapped and _reads_as_words(text):
        unmapped = []
    return sum(place in unmapped or bool(_NO_CHARACTER.match(text, place)) for place in shown) / max(
        1, len(shown)
    )


def _reads_as_words(text: str) -> bool:
    """Whether most of a text is in words of small letters, with vowels as common as in a language."""
    letters = "".join(_WORD.findall(text))
    vowels = sum(map(letters.count, "aeiou"))
    return 2 * len(letters) > len("".join(text.split())) and vowels > 0.3 * len(letters)


def _is_picture(page: pypdfium2.PdfPage) -> bool:
    """Whether images cover most of the page."""
    bounds = (image.get_bounds() for image in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(area > page.get_width() * page.get_height() / 2)
