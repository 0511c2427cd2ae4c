"""What Word's and PowerPoint's formatting says about a run of text, and the letters of automatic lists."""

from collections import Counter
from collections.abc import Iterable
from string import ascii_uppercase
from xml.etree.ElementTree import Element

from esdup.reading.office.spans import Style

_OFF = ("0", "false", "off", "none")
_LONGEST_STYLE_CHAIN = 20


class Styles:
    def __init__(self, definitions: Iterable[Element] = ()) -> None:
        """`definitions` are the file's `style`, `abstractNum` and `num` elements."""
        self._styles: dict[str | None, Element] = {}
        self._lettered: dict[tuple[str | None, str | None], int] = {}
        self._lists: dict[str | None, str | None] = {}
        self._items: Counter[str | None] = Counter()
        self._slide_items = 0
        for element in definitions:
            if element.tag == "style":
                self._styles[element.get("styleId", "")] = element
            elif element.tag == "num":
                self._lists[element.get("numId")] = _value(element, "abstractNumId")
            else:
                for level in element.findall("lvl"):
                    if _value(level, "numFmt") == "upperLetter":
                        start = _value(level, "start") or "1"
                        first = int(start) - 1 if start.isdecimal() and len(start) < 3 else 0
                        self._lettered[element.get("abstractNumId"), level.get("ilvl")] = first

    def named(self, style: Style, name: str | None) -> Style:
        """A style after a named one of the file, and those that it is based on, are applied."""
        chain: list[Element] = []
        while (element := self._styles.get(name)) is not None and len(chain) < _LONGEST_STYLE_CHAIN:
            chain.append(element)
            name = _value(element, "basedOn")
        for element in reversed(chain):
            style = _formatted(style, element.find("rPr"))
        return style

    def of_paragraph(self, style: Style, paragraph: Element) -> Style:
        # A heading that is underlined throughout marks no word.
        return self.named(style, _value(paragraph, "pPr/pStyle"))._replace(underlined=False)

    def of_run(self, style: Style, run: Element) -> Style:
        if (properties := run.find("rPr")) is None:
            return style
        return _formatted(self.named(style, _value(properties, "rStyle")), properties)

    def label(self, paragraph: Element) -> str:
        """The letter that Word shows before the next item of a list such as a question's options, or ""."""
        if (numbering := paragraph.find("pPr/numPr")) is None:
            return self._slide_label(paragraph.find("pPr/buAutoNum"))
        name, level = _value(numbering, "numId"), _value(numbering, "ilvl") or "0"
        if (first := self._lettered.get((self._lists.get(name), level))) is None:
            if any(
                (self._lists.get(name), str(deeper)) in self._lettered
                for deeper in range(9)
                if str(deeper) > level
            ):
                self._items[name] = 0
            return ""
        self._items[name] += 1
        return f"{ascii_uppercase[(first + self._items[name] - 1) % 26]}. "

    def _slide_label(self, numbering: Element | None) -> str:
        """On a slide, a list ends at the first paragraph that is not lettered."""
        if numbering is None or not numbering.get("type", "").startswith("alphaUc"):
            self._slide_items = 0
            return ""
        self._slide_items += 1
        return f"{ascii_uppercase[(self._slide_items - 1) % 26]}. "


def _value(element: Element, path: str) -> str | None:
    found = element.find(path)
    return None if found is None else found.get("val")


def _formatted(style: Style, properties: Element | None) -> Style:
    if properties is None:
        return style
    for setting in properties:
        value = setting.get("val", "")
        match setting.tag:
            case "vanish":
                style = style._replace(hidden=value not in _OFF)
            case "u" if value or not setting.attrib:
                style = style._replace(underlined=value not in _OFF)
            case "strike" | "dstrike" if value not in _OFF:
                style = style._replace(struck=True)
            case "latin":  # PowerPoint's name for the font
                style = style._replace(symbol_font=setting.get("typeface") == "Symbol")
            case "em" if value not in _OFF:  # the dots under a word, which Chinese uses as an underline
                style = style._replace(underlined=True)
            case "vertAlign":
                style = style._replace(position="" if value == "baseline" else value)
            case "rFonts" if "ascii" in setting.attrib:
                style = style._replace(symbol_font=setting.get("ascii") == "Symbol")
    # PowerPoint says the same in attributes.
    if properties.get("u", "none") != "none":
        style = style._replace(underlined=True)
    if properties.get("strike", "noStrike") != "noStrike":
        style = style._replace(struck=True)
    if (baseline := properties.get("baseline", "0")).strip("0%"):
        style = style._replace(position="subscript" if baseline.startswith("-") else "superscript")
    return style
