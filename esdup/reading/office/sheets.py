"""What a workbook shows beyond its cells' values: raised or underlined characters, and pictures."""

import html
import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from xxhash import xxh3_64_hexdigest

from esdup.reading.office.package import Package
from esdup.reading.office.paragraphs import Paragraphs, figure_tag
from esdup.reading.office.spans import Style, spans_text
from esdup.reading.office.styles import Styles
from esdup.records.values import picture_tag

_WORKBOOK = "xl/workbook.xml"
_HOLDS_STRINGS = re.compile(r"xl/(sharedStrings|worksheets/[^/]+)\.xml")
_FORMATTED_RUN = re.compile(
    r"<(\w+:|)r>\s*<\1rPr>((?:\s*<[^<>]*/>)*+)\s*</\1rPr>\s*<\1t(?: [^<>]*)?>([^<]*+)</\1t>\s*</\1r>"
)
_POSITION = re.compile(r'vertAlign val="(superscript|subscript)"')
_UNDERLINE = re.compile(r'[<:]u(?: val="(?!none)\w+")? ?/>')
_STRIKE = re.compile(r'[<:]strike(?: val="(?:1|true)")? ?/>')
_UNCOMPUTED = re.compile(rb'<c r="[A-Z]{1,3}(\d{1,9})"(?: s="\d+")?><f>[^<]*+</f>(?:<v ?/>|<v></v>)?</c>')
_PICTURE_CELL = re.compile(rb' r="[A-Z]+(\d{1,9})"[^<>]{0,80} vm="(\d+)"')


def with_notation(package: Package) -> bytes | None:
    """The workbook with `x^2` and `<u>word</u>` spelled out in its strings, or None if it has no such text.

    calamine drops formatting.
    """
    names, changed = dict.fromkeys(package.archive.namelist()), {}
    for name in filter(_HOLDS_STRINGS.fullmatch, names):
        if b"rPr>" in (part := package.archive.read(name)):
            changed[name] = _FORMATTED_RUN.sub(_spelled_out, part.decode(errors="replace"))
    if not changed:
        return None
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, changed.get(name) or package.archive.read(name))
    return copy.getvalue()


def _spelled_out(run: re.Match[str]) -> str:
    prefix, properties, text = run.groups()
    position = _POSITION.search(properties)
    style = Style(
        underlined=bool(_UNDERLINE.search(properties)),
        struck=bool(_STRIKE.search(properties)),
        position=position[1] if position else "",
    )
    text = html.escape(spans_text([(html.unescape(text), style)]), quote=False)
    return f'<{prefix}r><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}r>'


def _sheets(package: Package) -> Iterator[tuple[str, str]]:
    """Each sheet's name and part."""
    parts = package.relationships(_WORKBOOK)
    for sheet in package.elements(_WORKBOOK, "sheet"):
        if (part := parts.get(sheet.get("id", ""))) and part.target in package:
            yield sheet.get("name", ""), part.target


def uncomputed_rows(package: Package) -> dict[str, set[int]]:
    """For each sheet, the rows with a formula that was saved without its result, as scripts save them."""
    return {sheet: set(map(int, _UNCOMPUTED.findall(package.read(part)))) for sheet, part in _sheets(package)}


def row_pictures(package: Package) -> dict[tuple[str, int], str]:
    """What is drawn in each row or starts over it, by the sheet's name and the row's number."""
    found: defaultdict[tuple[str, int], str] = defaultdict(str)
    for sheet, part in _sheets(package):
        for row, text in (*_over_cells(package, part), *_in_cells(package, part)):
            found[sheet, row] += text
    return found


def _over_cells(package: Package, sheet: str) -> Iterator[tuple[int, str]]:
    for drawing in package.relationships(sheet).values():
        if drawing.kind == "drawing":
            paragraphs = Paragraphs(package, drawing.target, Styles())
            for anchor in package.elements(drawing.target, "twoCellAnchor", "oneCellAnchor"):
                if re.fullmatch("[0-9]{1,9}", row := anchor.findtext("from/row", "")):
                    yield int(row) + 1, _drawn(anchor, paragraphs)


def _drawn(anchor: Element, paragraphs: Paragraphs) -> str:
    """The pictures and charts, the text of the boxes and formulae, or else a tag for the shapes."""
    pictures = [paragraphs.picture(element) for element in anchor.iter() if element.tag in ("blip", "chart")]
    lines = [line for paragraph in anchor.iter("p") for line in paragraphs.lines(paragraph)]
    return "".join(pictures) + " ".join(filter(None, lines)) or figure_tag(anchor)


def _in_cells(package: Package, sheet: str) -> Iterator[tuple[int, str]]:
    """Excel's "place in cell". Such a picture is known by its number and by all the workbook's media."""
    if "xl/richData/richValueRel.xml" in package:
        media = [
            (each.filename, each.CRC) for each in package.archive.infolist() if "/media/" in each.filename
        ]
        workbook = xxh3_64_hexdigest(repr(media).encode())
        for row, number in _PICTURE_CELL.findall(package.read(sheet)):
            yield int(row), picture_tag(f"{workbook}-{number.decode()}")
