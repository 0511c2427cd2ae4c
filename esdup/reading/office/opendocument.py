"""The text of an OpenDocument file, as LibreOffice saves it."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from esdup.errors import InputError
from esdup.pages.inline import formula_text
from esdup.pages.layout import parse
from esdup.reading.office.package import Package, beside, joined_lines
from esdup.reading.office.spans import PLAIN, Span, Style, spans_text, without_idle_links

_PARAGRAPHS = ("p", "h")
_UNSEEN = ("tracked-changes", "annotation", "note-citation", "ruby-text", "title", "desc", "hidden-text")
_CHARACTERS = {"tab": "\t", "line-break": "\n", "s": " "}


def read_opendocument(package: Package) -> tuple[str, str]:
    """The title and the text: a line for each paragraph, followed by its text boxes, and then the notes."""
    if next(package.elements("META-INF/manifest.xml", "encryption-data"), None) is not None:
        raise InputError("it is protected by a password")
    reader = _Reader(package)
    elements = package.elements("content.xml", *_PARAGRAPHS, *_UNSEEN)
    body = joined_lines(
        line for found in elements if found.tag in _PARAGRAPHS for line in reader.lines(found)
    )
    notes = (line for paragraph in list(reader.notes) for line in reader.lines(paragraph))
    return package.first_text("meta.xml", "title"), without_idle_links(joined_lines([body, *notes]))


class _Reader:
    def __init__(self, package: Package) -> None:
        self._package = package
        self.notes: list[Element] = []
        self._styles = {
            style.get("name"): properties.attrib
            for part in ("styles.xml", "content.xml")
            for style in package.elements(part, "style")
            for properties in style.findall("text-properties")
        }

    def lines(self, paragraph: Element) -> Iterator[str]:
        boxes: list[Element] = []
        yield spans_text(self._content(paragraph, PLAIN, boxes))
        for box in boxes:
            yield from self.lines(box)

    def _content(self, element: Element, style: Style, boxes: list[Element]) -> Iterator[Span]:
        style = self._styled(style, element)
        yield (element.text or "").replace("\n", " "), style
        for child in element:
            if child.tag in _PARAGRAPHS:
                boxes.append(child)
            elif child.tag in _CHARACTERS:
                yield _CHARACTERS[child.tag], style
            elif child.tag == "note":
                self.notes += child.findall("note-body//p")
            elif child.tag == "frame" and (content := self._formula_or_picture(child)):
                yield content, Style(style.hidden)
            elif child.tag not in _UNSEEN:
                yield from self._content(child, style, boxes)
            yield (child.tail or "").replace("\n", " "), style

    def _styled(self, style: Style, element: Element) -> Style:
        if element.tag == "a" and "://" in (address := element.get("href", "")):
            return style._replace(link=address)
        properties = self._styles.get(element.get("style-name", ""), {})
        if "display" in properties:
            style = style._replace(hidden=properties["display"] == "none")
        if "text-underline-style" in properties:
            style = style._replace(underlined=properties["text-underline-style"] != "none")
        if height := properties.get("text-position"):
            position = "subscript" if height.startswith(("sub", "-")) else "superscript"
            style = style._replace(position="" if height.startswith("0") else position)
        return style

    def _formula_or_picture(self, frame: Element) -> str:
        for embedded in frame.findall("object"):
            part = beside("", f"{embedded.get('href', '')}/content.xml")
            markup = self._package.read(part).decode(errors="replace") if part in self._package else ""
            if "MathML" in markup[:500] and (formula := parse(markup).css_first(r"math, math\:math")):
                return formula_text(formula)
        picture = frame.find("image")
        return "" if picture is None else self._package.picture(picture.get("href", "").removeprefix("./"))
