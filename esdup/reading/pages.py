"""The title and the article of a saved web page.

Whatever is not plainly furniture stays, since a lost paragraph hides a copy and a stray menu does not.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from esdup.reading.markup import BLOCKS, check_nesting, name_set

_UNSEEN = name_set("script style noscript template svg canvas iframe select button title rt rp annotation")
_FURNITURE_TAGS = name_set("nav footer aside menu dialog")
_FURNITURE_ROLES = name_set("navigation banner contentinfo complementary search menu menubar dialog")
_FURNITURE_WORDS = name_set(
    "nav navbar navigation menu menus footer foot sidebar breadcrumb breadcrumbs crumb crumbs toolbar topbar "
    "share sharing social related recommend cookie cookies advert advertisement ads login copyright "
    "pagination pager dropdown modal popup subscribe newsletter"
)
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")

_ARTICLE_SHARE = 0.4
"""An element with this share of the page's prose is never furniture, whatever it is called."""

_MENU_LINKS = 3
_MENU_LINK_SHARE = 0.8
"""A block with that many links, which make up this share of its text, is a menu."""


class _Tally(NamedTuple):
    """Running totals at one point of a page."""

    pieces: int
    prose: int
    linked: int
    links: int


@dataclass(slots=True)
class _Furniture:
    start: int
    end: int
    prose: int


def read_page(source: str) -> tuple[str, str]:
    """The title, and the text with a line for each block."""
    tree = _parse(source)
    heading = tree.css_first("head > title") or tree.css_first("h1")
    pieces, furniture, prose = _flatten(tree)
    kept, position = [], 0
    for part in sorted(furniture, key=lambda part: (part.start, -part.end)):
        if part.start >= position and part.prose < _ARTICLE_SHARE * prose:
            kept += [*pieces[position : part.start], "\n"]
            position = part.end
    return heading.text() if heading else "", _lines(kept + pieces[position:])


def fragment_text(source: str) -> str:
    """All the text of a piece of HTML."""
    return _lines(_flatten(_parse(source))[0])


def _parse(source: str) -> LexborHTMLParser:
    check_nesting(source)
    return LexborHTMLParser(source)


def _walk(root: LexborNode) -> Iterator[tuple[LexborNode, str, bool]]:
    """Each visible node with its tag: on the way in (True), and elements again on the way out."""
    parents, node = [root], root.first_child
    while parents:
        if node is None:
            node = parents.pop()
            yield node, node.tag or "", False
        elif (tag := node.tag or "-") == "-text":
            yield node, tag, True
        elif tag not in _UNSEEN and not tag.startswith("-"):
            yield node, tag, True
            parents.append(node)
            node = node.first_child
            continue
        node = node.next


def _flatten(tree: LexborHTMLParser) -> tuple[list[str], list[_Furniture], int]:
    """The page's pieces of text, the runs of them that look like furniture, and its size outside links."""
    pieces: list[str] = []
    furniture: list[_Furniture] = []
    prose = linked = links = in_link = in_pre = 0
    opened = [_Tally(0, 0, 0, 0)]
    for node, tag, entering in _walk(tree.body) if tree.body else ():
        if tag == "-text":
            text = node.text_content or ""
            pieces.append(text if in_pre else text.replace("\n", " "))
            size = len(text.strip())
            prose, linked = (prose, linked + size) if in_link else (prose + size, linked)
        elif tag == "a":
            if "href" in node.attrs:
                in_link += 1 if entering else -1
                links += entering
        elif tag in BLOCKS:
            in_pre += (tag == "pre") * (1 if entering else -1)
            pieces.append("\n")
            if entering:
                opened.append(_Tally(len(pieces), prose, linked, links))
                continue
            start = opened.pop()
            own_prose, own_linked = prose - start.prose, linked - start.linked
            is_menu = links - start.links >= _MENU_LINKS and own_linked > _MENU_LINK_SHARE * (
                own_prose + own_linked
            )
            if own_prose + own_linked and (is_menu or _is_named_furniture(node, tag)):
                furniture.append(_Furniture(start.pieces, len(pieces), own_prose))
    return pieces, furniture, prose


def _is_named_furniture(node: LexborNode, tag: str) -> bool:
    attributes = node.attributes
    if tag in _FURNITURE_TAGS or attributes.get("role") in _FURNITURE_ROLES:
        return True
    words = _WORD.findall(f"{attributes.get('id') or ''} {attributes.get('class') or ''}")
    return not _FURNITURE_WORDS.isdisjoint(map(str.lower, words))


def _lines(pieces: list[str]) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\n"))))
