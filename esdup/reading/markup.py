"""XML as a stream of elements or of text, within the limits on markup."""

from collections.abc import Callable, Container, Iterable, Iterator
from typing import TypeVar
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from esdup import limits
from esdup.errors import InputError
from esdup.pages.tags import check_depth

Item = TypeVar("Item")
Chunks = Iterable[bytes] | Iterable[str]


def xml_elements(chunks: Chunks, names: Container[str]) -> Iterator[Element]:
    """The outermost elements with these names, one at a time, so that memory does not grow with the file.

    Names lose their namespace prefix. An element with both `id` and `r:id` has the prefixed one as `id`.
    """
    found: list[Element] = []
    builder, depth, count = TreeBuilder(), 0, 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth, count
        name = name.rpartition(":")[2]
        if depth or name in names:
            depth, count = depth + 1, count + 1
            if count > limits.MARKUP_TAGS:
                raise InputError(f"it is past the limit of {limits.MARKUP_TAGS:,} tags")
            if attributes:
                prefixed = {key.rpartition(":")[2]: value for key, value in attributes.items() if ":" in key}
                attributes.update(prefixed)
            builder.start(name, attributes)

    def end(name: str) -> None:
        nonlocal builder, depth, count
        if depth:
            depth -= 1
            element = builder.end(name.rpartition(":")[2])
            if not depth:
                found.append(element)
                builder, count = TreeBuilder(), 0

    return _parse(chunks, found, start, end, lambda text: builder.data(text) if depth else None)


def xml_text(chunks: Chunks) -> str:
    """All the text, with a line for each element's."""
    found: list[str] = []

    def new_line(*tag: object) -> None:
        found.append("\n")

    lines = "".join(_parse(chunks, found, new_line, new_line, found.append)).split("\n")
    return "\n".join(filter(None, map(str.strip, lines)))


def _parse(
    chunks: Chunks,
    found: list[Item],
    on_start: Callable[[str, dict[str, str]], None],
    on_end: Callable[[str], None],
    on_text: Callable[[str], object],
) -> Iterator[Item]:
    """Run the handlers over the XML, and give what they put in `found` as it comes."""
    depth = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        check_depth(depth)
        on_start(name, attributes)

    def end(name: str) -> None:
        nonlocal depth
        depth -= 1
        on_end(name)

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = on_text
    # With a default handler, declared entities are not expanded, so they cannot multiply.
    parser.DefaultHandler = lambda text: on_text(text) if text.startswith("&") else None
    # This lets through entities such as &nbsp;, which are often used without being declared.
    parser.UseForeignDTD(True)
    try:
        for chunk in chunks:
            parser.Parse(chunk)
            yield from found
            found.clear()
        parser.Parse(b"", True)
    except InputError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(f"it is not valid XML ({error})") from None
    yield from found
