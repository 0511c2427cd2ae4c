"""The text layer of a PDF."""

import threading
from contextlib import closing

import pypdfium2  # type: ignore[import-untyped]

from esdup import limits
from esdup.errors import InputError
from esdup.reading.streams import check_size

_STAMP_CHARACTERS = 40
"""A picture with no more text than this, such as a page number or a scanner's name, is a scanned page."""

_SCANNED_SHARE = 0.8
"""The share of scanned pages that makes a PDF a scan. Lower would refuse illustrated books."""

# PDFium is not thread-safe, even across documents.
_LOCK = threading.Lock()


def read_pdf(data: bytes) -> tuple[str, str]:
    """The title and the text of every page."""
    pages, size, scanned = [], 0, 0
    try:
        with _LOCK, closing(pypdfium2.PdfDocument(data)) as document:
            title = document.get_metadata_value("Title")
            for page in document:
                with closing(page):
                    pages.append(page.get_textpage().get_text_range())
                    scanned += len(pages[-1].strip()) <= _STAMP_CHARACTERS and _is_picture(page)
                size += len(pages[-1])
                check_size(size, limits.DOCUMENT_BYTES, "document size")
    except pypdfium2.PdfiumError as error:
        if "password" in str(error):
            raise InputError("it is protected by a password") from None
        raise InputError("it is not a PDF, or it is damaged") from None
    # PDFium puts U+FFFE where a hyphen split a word over two lines.
    text = "\n".join(pages).replace("\r\n", "\n").replace("\ufffe", "").strip()
    if not text or scanned >= _SCANNED_SHARE * len(pages):
        raise InputError("the PDF has no text layer; if it is a scanned one, run OCR on it first")
    return "" if title.lower() == "untitled" else title, text


def _is_picture(page: pypdfium2.PdfPage) -> bool:
    """Whether images cover most of the page."""
    bounds = (image.get_bounds() for image in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(area > page.get_width() * page.get_height() / 2)
