"""What a PDF shows and its text layer lacks: exponents, pictures and drawn lines.

Raised letters and drawn lines are slow to find, so that is done only for short texts and questions.
"""

import re
from ctypes import c_double
from itertools import groupby

import pypdfium2  # type: ignore[import-untyped]

from esdup.records.values import picture_tag

_LEAST_RISE, _MOST_RISE = 0.2, 0.7
"""An exponent stands this share of the font's size above the line."""

# The group is the base. PDFium often takes a raised character for a line of its own.
_AFTER_A_BASE = r"(?:(?<=([A-Za-z\d)]).)|(?<=([A-Za-z\d)])\r\n.))"
_ANY_EXPONENT = re.compile(rf"[-+−\w]{_AFTER_A_BASE}", re.A)
_FIGURE_AS_EXPONENT = re.compile(rf"[-+−\d](?:(?<=\d)|(?=\d)){_AFTER_A_BASE}", re.A)
_POINTS_AT_A_DRAWING = re.compile(
    r"[如下右左上]图|[画划]线|下划线|\b(?:figure|diagram|graph|underlined)\b", re.I
)


def with_exponents(layer: pypdfium2.PdfTextPage, text: str, *, with_letters: bool) -> str:
    """The text of a page, with its raised characters in `<sup>` tags."""
    if len(text) != layer.count_chars():  # positions in the text are then not those of the page
        return text
    raised: set[int] = set()
    for found in (_ANY_EXPONENT if with_letters else _FIGURE_AS_EXPONENT).finditer(text):
        place, base = found.start(), max(found.start(1), found.start(2))
        while place < len(text) and place not in raised and _is_above(layer, place, base, text):
            raised.add(place)
            place += 1
    if not raised:
        return text
    parts = []
    for is_raised, places in groupby(range(len(text)), raised.__contains__):
        characters = "".join(text[place] for place in places)
        parts.append(f"<sup>{characters}</sup>" if is_raised else characters)
    return "".join(parts).replace("\r\n<sup>", "<sup>").replace("</sup>\r\n ", "</sup> ")


def picture_tags(page: pypdfium2.PdfPage, text: str) -> str:
    """A tag for each picture, and one for the drawn lines if the text speaks of a figure or underlining."""
    images = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
    tags = [picture_tag(bytes(image.get_data())) for image in images]
    if _POINTS_AT_A_DRAWING.search(text):
        paths = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_PATH])
        if bounds := [[round(edge) for edge in path.get_bounds()] for path in paths]:
            tags.append(picture_tag(repr(bounds).encode()))
    return "".join(tags)


def _is_above(layer: pypdfium2.PdfTextPage, place: int, base: int, text: str) -> bool:
    if text[place].isspace():
        return False
    if (rise := _baseline(layer, place) - _baseline(layer, base)) <= 0:
        return False
    _, bottom, _, top = layer.get_charbox(base, loose=True)
    return bool(_LEAST_RISE * (top - bottom) <= rise <= _MOST_RISE * (top - bottom))


def _baseline(layer: pypdfium2.PdfTextPage, place: int) -> float:
    x, y = c_double(), c_double()
    pypdfium2.raw.FPDFText_GetCharOrigin(layer.raw, place, x, y)
    return y.value
