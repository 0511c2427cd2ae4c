"""Saved web pages: the article of one, the page inside a web archive, and tables saved as a spreadsheet."""

import posixpath
import re
from collections.abc import Iterator
from itertools import chain
from xml.etree.ElementTree import Element

from selectolax.lexbor import LexborNode
from xxhash import xxh3_64_hexdigest

from esdup.errors import InputError
from esdup.pages.article import find_article, whole_text
from esdup.pages.inline import has_words
from esdup.pages.layout import parse
from esdup.reading.decoding import decode_markup
from esdup.reading.grids import Cells, read_grid
from esdup.reading.markup import xml_elements
from esdup.reading.options import ReadOptions
from esdup.reading.rows import PlacedRow

_PICTURE_ADDRESS = re.compile(r'(?<= src=")[^"]++')
_TRAILING_SPACE = re.compile(rb"(?<![ \t])[ \t]++(?=\r?\n)")


def read_page(markup: str) -> tuple[str, str]:
    """The title and the article."""
    article = find_article(markup)
    text = article.text
    if markup.strip() and not has_words(text):
        raise InputError("the page shows no text; if a script fills it in, save it from a browser")
    return article.title, text


def archived_page(data: bytes, encoding: str | None) -> str:
    """The HTML of an .mht file. Every archive names its pictures alike, so digests replace the names."""
    import email

    page, digests = None, {}
    # Python leaves a part undecoded if a space follows the name of its transfer encoding.
    for part in email.message_from_bytes(_TRAILING_SPACE.sub(b"", data)).walk():
        if not isinstance(content := part.get_payload(decode=True), bytes):
            continue
        if part.get_content_maintype() == "image":
            digests[posixpath.basename(str(part["Content-Location"]))] = xxh3_64_hexdigest(content)
        elif part.get_content_type() == "text/html" and page is None:
            declaration = f'<meta charset="{part.get_content_charset()}">'.encode(errors="replace")
            is_declared = b"charset" in content or b"\0" in content
            page = decode_markup(content if is_declared else declaration + content, encoding)
    if page is None:
        raise InputError("the web archive holds no page")
    return _PICTURE_ADDRESS.sub(lambda found: digests.get(posixpath.basename(found[0]), found[0]), page)


def tables_in(markup: str) -> list[list[Cells]]:
    """The rows of each table in a page, or in Excel 2003's XML."""
    if re.search(r"<(\w+:)?Workbook\b", markup[:2000]):
        tables = xml_elements([markup.lstrip()], {"Table"})
        return [[_xml_cells(list(row.iter("Cell"))) for row in table.iter("Row")] for table in tables]
    rows = (table.css("tr") for table in parse(markup).css("table:not(:has(table))"))
    return [[_html_cells(row) for row in table] for table in rows if table]


def read_tables(tables: list[list[Cells]], options: ReadOptions) -> Iterator[PlacedRow]:
    for number, table in enumerate(tables, 1):
        place = f"table {number}, " if len(tables) > 1 else ""
        try:
            yield from read_grid(
                ((f"{place}row {row}", cells) for row, cells in enumerate(table, 1)), options
            )
        except InputError as error:
            yield place.removesuffix(", "), error


def _html_cells(row: LexborNode) -> Cells:
    cells = []
    for cell in row.css("td, th"):
        has_markup = next(cell.iter(), None) is not None
        text = whole_text(cell.inner_html or "") if has_markup else " ".join(cell.text().split())
        cells += [text, *[""] * (_number(cell.attrs.get("colspan")) - 1)]
    return cells


def _xml_cells(elements: list[Element]) -> Cells:
    cells: Cells = []
    for cell in elements:
        cells += [""] * (_number(cell.get("Index")) - 1 - len(cells))
        cells.append("".join(chain.from_iterable(data.itertext() for data in cell.findall("Data"))))
    return cells


def _number(attribute: str | None) -> int:
    return min(int(attribute), 256) if attribute and attribute.isdecimal() and len(attribute) < 9 else 1
