"""The paragraphs of Word and PowerPoint, which share their markup for text, formulae and pictures.

python-docx and python-pptx leave out tracked insertions, text boxes, content controls and formulae, and the
converters to Markdown flatten exponents or formulae.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

from esdup.reading.office.formulae import field_formula, formula_text
from esdup.reading.office.package import Package
from esdup.reading.office.spans import PLAIN, Style, StyledText, spans_text
from esdup.reading.office.styles import Styles
from esdup.reading.symbols import PRIVATE_SYMBOLS, SYMBOL_FONT
from esdup.records.values import picture_tag

_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Tracked removals, the second copy of each text box, pronunciation guides, and settings.
_UNSEEN = {"del", "moveFrom", "Fallback", "rt", "pPr", "rPr", "sdtPr", "endParaRPr"}
_PICTURE_IDS = {"blip": ("embed", "link"), "imagedata": ("id", "href"), "chart": ("id",)}
_GEOMETRY = ("x", "y", "cx", "cy", "prst", "rot", "flipH", "flipV", "path", "from", "to", "points")
_GROUPS = {"wgp", "wpc", "group"}
_SHAPES = {"wsp", "line", "polyline", "curve", "arc", "oval", "rect", "roundrect"}
_LONGEST_LABEL = 3
_FIELD = re.compile(r'\s*(?:EQ\b(?P<formula>.*)|HYPERLINK\s+"?(?P<link>\w+://[^"\s]+))', re.DOTALL | re.I)


@dataclass
class _Paragraph:
    spans: list[StyledText] = field(default_factory=list)
    boxes: list[Element] = field(default_factory=list)
    """The paragraphs of the text boxes and diagrams that are anchored in it."""
    fields: list[list[str]] = field(default_factory=list)
    """The code of each field that is open."""
    link: str = ""


class Paragraphs:
    """Reads the paragraphs of one part of a package."""

    def __init__(self, package: Package | None, part: str, styles: Styles) -> None:
        self._package, self._styles = package, styles
        self.relationships = package.relationships(part) if package else {}

    def lines(self, element: Element) -> Iterator[str]:
        """A paragraph, and then its text boxes, so that none of them breaks into a sentence."""
        paragraph = _Paragraph([(self._styles.label(element), PLAIN)])
        style = self._styles.of_paragraph(PLAIN, element)
        for child in element:
            self._add(child, style, paragraph)
        yield spans_text(paragraph.spans)
        for box in paragraph.boxes:
            yield from self.lines(box)

    def picture(self, element: Element) -> str:
        """The tag for a picture, a chart, or an embedded object such as a MathType formula."""
        names = (element.get(attribute, "") for attribute in _PICTURE_IDS[element.tag])
        found = next(filter(None, map(self.relationships.get, names)), None)
        if found and self._package:
            return self._package.picture(found.target)
        return picture_tag(element.get("src", "missing"))

    def diagram(self, element: Element) -> Iterator[Element]:
        """The paragraphs of a SmartArt diagram."""
        found = self.relationships.get(element.get("dm", ""))
        return self._package.elements(found.target, "p") if found and self._package else iter(())

    def _add(self, element: Element, style: Style, paragraph: _Paragraph) -> None:
        tag, text = element.tag, ""
        if tag in _UNSEEN:
            return
        if tag == "t":
            text = element.text or ""
            text = (text.translate(SYMBOL_FONT) if style.symbol_font else text).translate(PRIVATE_SYMBOLS)
            style = style._replace(link=paragraph.link) if paragraph.link else style
        elif tag in _CHARACTERS:
            text = _CHARACTERS[tag]
        elif tag == "sym":
            text = _symbol(element.get("font", ""), element.get("char", ""))
        elif tag in ("oMath", "oMathPara"):
            text, style = formula_text(element), Style(style.hidden)
            text = _apart(text, paragraph.spans)
        elif tag in _PICTURE_IDS:
            text, style = self.picture(element), Style(style.hidden)
        elif tag in ("p", "relIds"):
            paragraph.boxes += [] if style.hidden else [element] if tag == "p" else self.diagram(element)
        elif tag in ("fldChar", "instrText"):
            self._add_to_field(element, style, paragraph)
        else:
            self._add_children(element, style, paragraph)
        if text:
            paragraph.spans.append((text, style))

    def _add_children(self, element: Element, style: Style, paragraph: _Paragraph) -> None:
        if element.tag == "r":
            style = self._styles.of_run(style, element)
        elif element.tag == "hyperlink" and (link := self.relationships.get(element.get("id", ""))):
            style = style._replace(link=link.target)
        elif element.tag == "fldSimple" and (code := _FIELD.match(element.get("instr", ""))):
            if code["formula"]:
                paragraph.spans.append((_apart(field_formula(code["formula"]), paragraph.spans), style))
                return
            style = style._replace(link=code["link"] or "")
        elif element.tag in ("drawing", "pict") and _is_figure(element):
            paragraph.spans.append((figure_tag(element), Style(style.hidden)))
        for child in element:
            self._add(child, style, paragraph)

    def _add_to_field(self, element: Element, style: Style, paragraph: _Paragraph) -> None:
        """A field is its code and then what Word last showed for it. Of a formula there is only the code."""
        step = element.get("fldCharType", "code")
        if step == "begin":
            paragraph.fields.append([])
        elif step == "code" and paragraph.fields:
            text = element.text or ""
            paragraph.fields[-1].append(f"^({text})" if style.position == "superscript" else text)
        elif paragraph.fields:
            code = _FIELD.match("".join(paragraph.fields[-1]))
            paragraph.link = (code["link"] or "") if code and step == "separate" else ""
            if step == "end":
                paragraph.fields.pop()
                if code and code["formula"]:
                    text = _apart(field_formula(code["formula"]), paragraph.spans)
                    paragraph.spans.append((text, Style(style.hidden)))


def _apart(formula: str, before: list[StyledText]) -> str:
    """A typed 3 and then the formula 1/2 is not 31/2."""
    return " " * (bool(before) and before[-1][0][-1:].isdigit() and formula[:1].isdigit()) + formula


def _symbol(font: str, code: str) -> str:
    """A character of the Symbol font. One of another font, such as Wingdings, is known only by its place."""
    place = int(code, 16) if re.fullmatch("[0-9A-Fa-f]{1,4}", code) else 0
    if font.lower() == "symbol" and (place & 0xFF) in SYMBOL_FONT and place >> 8 in (0, 0xF0):
        return SYMBOL_FONT[place & 0xFF]
    return chr(place) if 0xFF < place < 0xD800 else picture_tag(f"{font}-{place & 0xFF:02X}")


def _is_figure(drawing: Element) -> bool:
    """Whether a drawing is a shape with no text, or a group whose texts are only the labels of points."""
    tags = {element.tag for element in drawing.iter()}
    longest = max((len((text.text or "").strip()) for text in drawing.iter("t")), default=0)
    return longest <= _LONGEST_LABEL if tags & _GROUPS else bool(tags & _SHAPES) and not longest


def figure_tag(*drawings: Element) -> str:
    """The tag for a figure that is drawn from shapes, by a digest of their geometry."""
    elements = (element for drawing in drawings for element in drawing.iter())
    shapes = [(shape.tag, *map(shape.get, _GEOMETRY)) for shape in elements if any(map(shape.get, _GEOMETRY))]
    return picture_tag(repr(shapes).encode())
