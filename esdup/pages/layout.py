"""A page as a reader sees it: lines of text, and the elements that hold them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from esdup.pages.inline import EXPONENT_OR_INDEX, formula_text, link_tag
from esdup.pages.styles import HIDING, class_styles, notation_in
from esdup.pages.tags import BLOCKS, check_markup, name_set
from esdup.records.values import picture_tag

RUN_MARK = re.compile("\ufdd0(\\d{1,9})\ufdd1")
"""Numbers a run of the source for `blanking`, and takes no room. Unicode reserves these two for such use."""

_UNSEEN = name_set("script style template canvas iframe select button title rt rp video audio")
_CHILDREN_OF_EXPONENT = 5


class Reference(str):
    """The tag of a picture or a link, which only some texts keep."""

    __slots__ = ()


@dataclass(slots=True)
class Line:
    """The text between two block boundaries. Sizes are in bytes of UTF-8, which weigh scripts about alike."""

    pieces: list[str] = field(default_factory=list)
    size: int = 0
    linked: int = 0
    """How much of the size is inside links."""
    tag: str = ""
    """The innermost block that it stands in, or "h1" anywhere inside one."""


@dataclass(slots=True)
class BlockElement:
    """A block element, which holds the lines from `start` up to `end`."""

    node: LexborNode
    tag: str
    is_in_article: bool
    start: int
    end: int = 0


def parse(source: str) -> LexborHTMLParser:
    check_markup(source)
    return LexborHTMLParser(source)


def lay_out(tree: LexborHTMLParser, *, with_hidden: bool = False) -> tuple[list[Line], list[BlockElement]]:
    """The lines in reading order, and the blocks that hold any, each after those that it contains."""
    lines: list[Line] = []
    blocks: list[BlockElement] = []
    opened: list[BlockElement] = []
    inside: Counter[str] = Counter()
    line = Line()
    classes = class_styles(sheet.text() for sheet in tree.css("style"))
    for node, tag, entering in _walk(tree.body, with_hidden) if tree.body else ():
        if tag in ("-text", "math", "script"):
            text = node.text_content or "" if tag == "-text" else formula_text(node)
            line.pieces.append(text if inside["pre"] else text.replace("\n", " "))
            size = len((RUN_MARK.sub("", text) if "\ufdd0" in text else text).strip().encode())
            line.size += size
            line.linked += size if inside["a"] else 0
        elif tag == "svg":
            if not inside["a"] and not _is_hidden(node) and node.attrs.get("aria-hidden") != "true":
                line.pieces.append(Reference(picture_tag((node.html or "").encode(errors="replace"))))
        elif tag in BLOCKS and tag != "br":
            if line.size or any(piece.startswith("<img") for piece in line.pieces):
                line.tag = "h1" if inside["h1"] else opened[-1].tag if opened else ""
                lines.append(line)
            line = Line()
            inside[tag] += 1 if entering else -1
            if entering:
                opened.append(BlockElement(node, tag, inside["article"] + inside["main"] > 0, len(lines)))
            elif opened and (block := opened.pop()).start < len(lines):
                block.end = len(lines)
                blocks.append(block)
        elif tag == "a" and (address := node.attrs.get("href")) is not None:
            inside[tag] += 1 if entering else -1
            if "://" in address:
                line.pieces.append(Reference(link_tag(address) if entering else "</a>"))
        elif not inside["a"] or tag in ("br", "img"):
            line.pieces.append(_inline_markup(node, tag, entering, classes))
    return lines, blocks


def lines_text(lines: Iterable[Line], *, with_references: bool = False) -> str:
    """A row of text for each line, and for each break inside one."""
    joined = (
        "".join(piece for piece in line.pieces if with_references or not isinstance(piece, Reference))
        for line in lines
    )
    rows = (" ".join(row.split()) for line in joined for row in line.split("\n"))
    return "\n".join(filter(None, rows))


def _inline_markup(node: LexborNode, tag: str, entering: bool, classes: dict[str, str]) -> str:
    """What stands in the text for an element's start or end: only markup that carries meaning."""
    if tag == "br":
        return "\n"
    if tag == "img":
        address = node.attrs.get("data-src") or node.attrs.get("src")
        return Reference(picture_tag(address)) if entering and address else ""
    if tag == "span":
        names = (node.attrs.get("class") or "").split() if classes else ()
        tag = notation_in(
            ";".join([node.attrs.get("style") or "", *(classes.get(name, "") for name in names)])
        )
    if tag in ("sup", "sub"):
        children = list(islice(node.iter(), _CHILDREN_OF_EXPONENT))
        text = RUN_MARK.sub("", "".join(each.text(deep=False) for each in (node, *children))).strip()
        is_kept = bool(EXPONENT_OR_INDEX.fullmatch(text)) and all(child.tag != "a" for child in children)
    else:
        tag = "s" if tag in ("del", "strike") else tag
        is_kept = tag in ("u", "s")
    return "" if not is_kept else f"<{tag}>" if entering else f"</{tag}>"


def _walk(root: LexborNode, with_hidden: bool) -> Iterator[tuple[LexborNode, str, bool]]:
    """Each visible node with its tag: on the way in (True), and elements again on the way out.

    Text, formulae and drawings come once.
    """
    parents, node = [root], root.first_child
    while parents:
        if node is None:
            node = parents.pop()
            yield node, node.tag or "", False
        elif (tag := node.tag or "-") in ("-text", "math", "svg") or (tag == "script" and _is_formula(node)):
            yield node, tag, True
        elif tag not in _UNSEEN and not tag.startswith("-") and (with_hidden or not _is_hidden(node)):
            yield node, tag, True
            parents.append(node)
            node = node.first_child
            continue
        node = node.next


def _is_formula(script: LexborNode) -> bool:
    return (script.attrs.get("type") or "").startswith("math/tex")


def _is_hidden(node: LexborNode) -> bool:
    attributes = node.attrs
    return "hidden" in attributes or HIDING.search(attributes.get("style") or "") is not None
