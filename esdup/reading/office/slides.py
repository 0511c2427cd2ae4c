"""The text of a PowerPoint presentation."""

from collections.abc import Iterator

from esdup.reading.office.package import Package, joined_lines
from esdup.reading.office.paragraphs import Paragraphs, figure_tag
from esdup.reading.office.styles import Styles

_PRESENTATION = "ppt/presentation.xml"
_PAGE_FURNITURE = ("sldNum", "dt", "ftr", "hdr")


def read_slides(package: Package) -> tuple[str, str]:
    """The title, and the text of each slide in the order of the show, followed by its speaker's notes."""
    slides = package.relationships(_PRESENTATION)
    # The list of sections names the slides a second time, by other ids.
    order = (slides.get(entry.get("id", "")) for entry in package.elements(_PRESENTATION, "sldId"))
    text = joined_lines(line for slide in order if slide for line in _lines(package, slide.target) if line)
    return package.first_text("docProps/core.xml", "title"), text


def _lines(package: Package, part: str, *, with_notes: bool = True) -> Iterator[str]:
    paragraphs = Paragraphs(package, part, Styles())
    shapes = []
    for element in package.elements(part, "sp", "cxnSp", "p", "blip", "chart", "relIds", "bg", "Fallback"):
        placeholder = element.find("nvSpPr/nvPr/ph")
        if element.tag in ("blip", "chart"):
            yield paragraphs.picture(element)
        elif (
            element.tag in ("sp", "cxnSp") and placeholder is None and not "".join(element.itertext()).strip()
        ):
            shapes.append(element)
        elif element.tag in ("sp", "p", "relIds") and (
            placeholder is None or placeholder.get("type") not in _PAGE_FURNITURE
        ):
            for paragraph in paragraphs.diagram(element) if element.tag == "relIds" else element.iter("p"):
                yield from paragraphs.lines(paragraph)
    if shapes:
        yield figure_tag(*shapes)
    for found in paragraphs.relationships.values():
        if with_notes and found.kind == "notesSlide":
            yield from _lines(package, found.target, with_notes=False)
