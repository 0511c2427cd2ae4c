"""What a workbook shows beyond its cells' values: raised or underlined characters, and pictures."""

import html
import io
import re
import zipfile
from collections import defaultdict

from esdup.reading.office.package import Package
from esdup.reading.office.spans import Style, spans_text

_WORKBOOK, _STRINGS = "xl/workbook.xml", "xl/sharedStrings.xml"
_MARKED_RUN = re.compile(r"<r><rPr>((?:<[^<>]*/>)*+)</rPr><t(?: [^<>]*)?>([^<]*+)</t></r>")
_POSITION = re.compile(r'<vertAlign val="(superscript|subscript)"')
_UNDERLINE = re.compile(r'<u(?: val="(?!none)\w+")? ?/>')


def with_notation(data: bytes, package: Package) -> bytes:
    """The workbook with `x^2` and `<u>word</u>` spelled out in its strings: calamine drops formatting."""
    strings = package.read(_STRINGS).decode(errors="replace") if _STRINGS in package else ""
    if not (_POSITION.search(strings) or _UNDERLINE.search(strings)):
        return data
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(copy, "w") as new:
        for name in dict.fromkeys(old.namelist()):
            new.writestr(name, _MARKED_RUN.sub(_spelled_out, strings) if name == _STRINGS else old.read(name))
    return copy.getvalue()


def _spelled_out(run: re.Match[str]) -> str:
    position = _POSITION.search(run[1])
    style = Style(underlined=bool(_UNDERLINE.search(run[1])), position=position[1] if position else "")
    text = spans_text([(html.unescape(run[2]), style)])
    return f'<r><t xml:space="preserve">{html.escape(text, quote=False)}</t></r>'


def row_pictures(package: Package) -> dict[tuple[str, int], str]:
    """The tags of the pictures whose top edge is in each row, by the sheet's name and the row's number."""
    found: defaultdict[tuple[str, int], str] = defaultdict(str)
    parts = package.relationships(_WORKBOOK)
    for sheet in package.elements(_WORKBOOK, "sheet"):
        part = parts.get(sheet.get("id", ""))
        for drawing in package.relationships(part.target).values() if part else ():
            if drawing.kind != "drawing":
                continue
            images = package.relationships(drawing.target)
            for anchor in package.elements(drawing.target, "twoCellAnchor", "oneCellAnchor"):
                row = anchor.findtext("from/row", "")
                for picture in anchor.iter("blip"):
                    if (image := images.get(picture.get("embed", ""))) and re.fullmatch("[0-9]{1,9}", row):
                        found[sheet.get("name", ""), int(row) + 1] += package.picture(image.target)
    return found
