"""The title and the article of a saved web page.

Whatever is not plainly furniture stays, since a lost paragraph hides a copy and a stray menu does not.
"""

import operator
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from esdup.reading.markup import BLOCKS, check_markup, name_set

_UNSEEN = name_set("script style template svg canvas iframe select button title rt rp annotation")
_FURNITURE_TAGS = name_set("nav footer menu dialog noscript")
_FURNITURE_OUTSIDE_ARTICLES = name_set("header aside")
_FURNITURE_ROLES = name_set("navigation banner contentinfo complementary search menu menubar dialog")
_FURNITURE_WORDS = name_set(
    "nav navbar navigation menu menus footer foot sidebar breadcrumb breadcrumbs crumb crumbs toolbar topbar "
    "share sharing social related recommend cookie cookies advert advertisement ads login copyright "
    "pagination pager dropdown modal popup subscribe newsletter"
)
# A class such as "has-sidebar" or "tag-social" describes the article rather than naming furniture.
_STATE_WORDS = name_set("has no with is show hide enable disable tag category")
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")

_ARTICLE_SHARE = 0.4
_ARTICLE_CHARACTERS = 200
"""Elements of one name that hold that share of the page's prose, and this much of it, are the article."""

_MENU_LINKS = 3
_MENU_LINK_SHARE = 0.8
"""A block with that many links, which make up this share of its text, is a menu."""


class _Tally(NamedTuple):
    """Running totals at one point of a page. Text is counted as `prose` or, inside a link, as `linked`."""

    pieces: int
    prose: int
    linked: int
    links: int
    headlines: int


class _Furniture(NamedTuple):
    """A run of a page's pieces, with the tag and class of its element and its amount of prose."""

    start: int
    end: int
    name: str
    prose: int


def read_page(source: str) -> tuple[str, str]:
    """The title, and the text with a line for each block."""
    tree = _parse(source)
    heading = tree.css_first("title:not(svg *)") or tree.css_first("h1")
    pieces, furniture, prose = _flatten(tree)
    # Counted by name, because a forum's article is many small posts of one class.
    held: Counter[str] = Counter()
    for part in furniture:
        held[part.name] += part.prose
    article = min(prose, max(_ARTICLE_SHARE * prose, _ARTICLE_CHARACTERS))
    kept, position = [], 0
    for part in sorted(furniture, key=lambda part: (part.start, -part.end)):
        if part.start >= position and held[part.name] < article:
            kept += pieces[position : part.start]
            position = part.end
    return heading.text() if heading else "", _lines(kept + pieces[position:])


def fragment_text(source: str) -> str:
    """All the text of a piece of HTML."""
    return _lines(_flatten(_parse(source))[0])


def _parse(source: str) -> LexborHTMLParser:
    check_markup(source)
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
    prose = linked = links = headlines = 0
    inside: Counter[str] = Counter()
    opened = [_Tally(0, 0, 0, 0, 0)]
    for node, tag, entering in _walk(tree.body) if tree.body else ():
        if tag == "-text":
            text = node.text_content or ""
            pieces.append(text if inside["pre"] else text.replace("\n", " "))
            size = len(text.strip())
            prose, linked = (prose, linked + size) if inside["a"] else (prose + size, linked)
            headlines += bool(size and inside["h1"])
        elif tag == "a" and "href" in node.attrs:
            inside[tag] += 1 if entering else -1
            links += entering
        elif tag in BLOCKS:
            inside[tag] += 1 if entering else -1
            pieces.append("\n")
            now = _Tally(len(pieces), prose, linked, links, headlines)
            if entering:
                opened.append(now)
                continue
            start = opened.pop()
            content = _Tally._make(map(operator.sub, now, start))
            if _is_furniture(node, tag, content, in_article=inside["article"] > 0):
                name = f"{tag} {node.attrs.get('class') or node.id or ''}"
                furniture.append(_Furniture(start.pieces, now.pieces, name, content.prose))
    return pieces, furniture, prose


def _is_furniture(node: LexborNode, tag: str, content: _Tally, *, in_article: bool) -> bool:
    size = content.prose + content.linked
    if content.headlines or not size:
        return False
    is_menu = content.links >= _MENU_LINKS and content.linked > _MENU_LINK_SHARE * size
    if tag in _FURNITURE_TAGS or (not in_article and (is_menu or tag in _FURNITURE_OUTSIDE_ARTICLES)):
        return True
    attributes = node.attributes
    names = f"{attributes.get('id') or ''} {attributes.get('class') or ''}".split()
    return attributes.get("role") in _FURNITURE_ROLES or any(map(_names_furniture, names))


def _names_furniture(name: str) -> bool:
    words = [word.lower() for word in _WORD.findall(name)]
    return not _FURNITURE_WORDS.isdisjoint(words) and _STATE_WORDS.isdisjoint(words)


def _lines(pieces: list[str]) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in "".join(pieces).split("\n"))))
