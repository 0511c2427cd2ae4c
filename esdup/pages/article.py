"""Choose the lines of a page that are its article.

Furniture goes first, by its tag or its name. Then the article is narrowed to the smallest element that holds
nearly all of the prose that is left. A lost paragraph hides a copy and a stray menu does not, so each step
holds back where the page gives it little to go on.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from esdup.pages.inline import keeps_references
from esdup.pages.layout import BlockElement, Line, lay_out, lines_text, parse
from esdup.pages.tags import name_set
from esdup.records.questions import options_in

_NAMES = {
    kind: name_set(names)
    for kind, names in tomllib.loads(Path(__file__).with_name("furniture.toml").read_text("utf-8")).items()
}
_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+")
_SAVED_BY_WORD = re.compile(r"""<meta name=["']?ProgId["']? content=["']?Word""", re.IGNORECASE)
_TEXT_TAGS = name_set("p h1 h2 h3 pre")
_SUBHEADINGS = name_set("h2 h3 h4 h5 h6")
_OPENING_LINES = 3

# Sizes are in bytes of UTF-8.
_LABEL_SIZE = 40
_LABEL_FACTOR = 0.1
"""A line's first bytes count this little as prose, since labels and menus are made of short lines."""

_PARAGRAPH_SIZE = 100
"""This much prose is a paragraph: it is kept among links, and it shows that a page is not blank."""

_ARTICLE_SIZE = 600
"""With less prose than this, a page is not narrowed and keeps its comments, which may be all that it has."""

_ARTICLE_SHARE = 0.85
"""The share of the prose that the article's element holds. Lower keeps less junk and loses more article."""

_MISNAMED_SHARE = {"furniture": 0.4, "comments": 0.6}
"""Elements of one name that hold this share of the prose are the content, whatever they are called."""

_MENU_SHARE = 0.7
"""A line or a block with more than this share of its text in links is a menu."""

_SITE_LINES = 10
"""This many lines of links or furniture around an article show that the page is part of a site."""


class Article(NamedTuple):
    title: str
    lines: list[Line]

    @property
    def keeps_references(self) -> bool:
        return keeps_references(lines_text(self.lines))

    @property
    def text(self) -> str:
        return lines_text(self.lines, with_references=self.keeps_references)


def find_article(source: str) -> Article:
    """A page's title, and its headline and article. All of its text, if nothing stands out as those."""
    tree = parse(source)
    heading = tree.css_first("title:not(svg *)") or tree.css_first("h1")
    lines, blocks = lay_out(tree)
    # Word writes no furniture, and its notes and later sections stand outside the main element.
    chosen = lines if _SAVED_BY_WORD.search(source, 0, 5000) else _choose(lines, blocks)
    if not any(line.size > _LABEL_SIZE or line.tag == "p" for line in chosen if line.tag != "h1"):
        # Some pages hide their article until a script has run.
        revealed = _choose(*lay_out(tree, with_hidden=True))
        if sum(map(_prose, revealed)) >= _PARAGRAPH_SIZE or not lines:
            chosen = revealed
        elif not any(line.size for line in chosen if line.tag != "h1"):
            chosen = lines
    return Article(heading.text() if heading else "", chosen)


def whole_text(source: str) -> str:
    """All the text of a page or a fragment, for HTML that is known to hold no furniture."""
    return Article("", lay_out(parse(source))[0]).text


def _choose(lines: list[Line], blocks: list[BlockElement]) -> list[Line]:
    prose = [_prose(line) for line in lines]
    kinds = [_kind(block) for block in blocks]
    kept = [True] * len(lines)
    for kind, share in _MISNAMED_SHARE.items():
        named = [block for block, its_kind in zip(blocks, kinds, strict=True) if its_kind == kind]
        remaining = _without(named, share, lines, prose, kept)
        if kind == "furniture" or _total(prose, remaining)(0, len(lines)) >= _ARTICLE_SIZE:
            kept = remaining
    start, end = _narrowed(blocks, _total(prose, kept), len(lines))
    size, linked = _total((line.size for line in lines), kept), _total((line.linked for line in lines), kept)
    menus = [
        block
        for block in blocks
        if block.end - block.start > 1
        and linked(block.start, block.end) > _MENU_SHARE * size(block.start, block.end)
    ]
    in_menu = _covered(menus, len(lines))
    # On a page with little else, such as a list of headlines, the links of the main element are the content.
    is_bare = _total(prose, kept)(0, len(lines)) < _ARTICLE_SIZE
    in_main = _covered(
        [block for block in blocks if is_bare and block.tag in ("main", "article")], len(lines)
    )
    start, end = _widened(lines, kept, start, end)
    headline = max((number for number in range(start) if lines[number].tag == "h1"), default=start)

    def is_article(number: int) -> bool:
        line = lines[number]
        if line.tag == "h1":
            return True
        may_be_link = line.tag in _TEXT_TAGS and number >= start
        is_menu = in_menu[number] or (line.linked > _MENU_SHARE * line.size and not may_be_link)
        is_text = line.tag in ("p", "pre") and not line.linked
        return kept[number] and (
            not is_menu or in_main[number] or is_text or prose[number] >= _PARAGRAPH_SIZE
        )

    chosen = set(filter(is_article, range(headline, end)))

    def heads_nothing(number: int) -> bool:
        """Whether a line is the heading of something that has gone, such as "Related articles"."""
        is_subheading = lines[number].tag in _SUBHEADINGS and number > start + _OPENING_LINES
        return is_subheading and not is_bare and chosen.isdisjoint((number + 1, number + 2))

    return [lines[number] for number in sorted(chosen) if not heads_nothing(number)]


def _prose(line: Line) -> float:
    unlinked = line.size - line.linked
    return _LABEL_FACTOR * unlinked + max(0, unlinked - _LABEL_SIZE) if unlinked >= line.linked else 0


def _kind(block: BlockElement) -> str:
    """Whether an element's tag, role, class or id call it "furniture" or "comments"; otherwise ""."""
    attributes = block.node.attributes
    if block.tag in _NAMES["tags"] or attributes.get("role") in _NAMES["roles"]:
        return "furniture"
    if block.tag in _NAMES["tags_outside_articles"] and not block.is_in_article:
        return "furniture"
    names = f"{attributes.get('id') or ''} {attributes.get('class') or ''}".split()
    words = ([word.lower() for word in _WORD.findall(name)] for name in names)
    telling = {word for name in words if _NAMES["states"].isdisjoint(name) for word in name}
    return "furniture" if telling & _NAMES["words"] else "comments" if telling & _NAMES["comments"] else ""


def _without(
    blocks: list[BlockElement], share: float, lines: list[Line], prose: list[float], kept: list[bool]
) -> list[bool]:
    """Which lines stay when these blocks go, but for those that hold `share` of the prose."""
    total, size = _total(prose, kept), _total((line.size - line.linked for line in lines), kept)
    # Counted by name, because a forum's content is many small posts of one class.
    names = [f"{block.tag} {block.node.attrs.get('class') or block.node.id or ''}" for block in blocks]
    held: defaultdict[str, float] = defaultdict(float)
    sizes: defaultdict[str, float] = defaultdict(float)
    for block, name in zip(blocks, names, strict=True):
        held[name] += total(block.start, block.end)
        sizes[name] += size(block.start, block.end)
    least_prose, least_size = share * total(0, len(kept)), min(size(0, len(kept)), 2 * _PARAGRAPH_SIZE)
    content = {name for name in held if held[name] >= least_prose and sizes[name] >= least_size}
    dropped = [block for block, name in zip(blocks, names, strict=True) if name not in content]
    return [stays and not goes for stays, goes in zip(kept, _covered(dropped, len(kept)), strict=True)]


def _narrowed(blocks: list[BlockElement], prose: Callable[[int, int], float], count: int) -> tuple[int, int]:
    """The lines of the smallest block that holds nearly all of the prose."""
    if (whole := prose(0, count)) >= _ARTICLE_SIZE:
        for block in blocks:
            if block.end - block.start > 1 and prose(block.start, block.end) >= _ARTICLE_SHARE * whole:
                return block.start, block.end
    return 0, count


def _widened(lines: list[Line], kept: list[bool], start: int, end: int) -> tuple[int, int]:
    """Take back the lines beside an article, up to the next link or furniture, where they may be its own.

    That is so on a page with no sign of a site around the article, above an article that lacks a headline,
    and where questions follow a passage.
    """
    edges = [number for number, line in enumerate(lines) if line.linked or not kept[number]]
    before, after = [edge for edge in edges if edge < start], [edge for edge in edges if edge >= end]
    first, last = before[-1] + 1 if before else 0, after[0] if after else len(lines)
    if len(before) + len(after) < _SITE_LINES:
        return first, last
    has_headline = any(line.tag == "h1" for line in lines[:end])
    return start if has_headline else first, last if options_in(lines_text(lines[end:last])) else end


def _total(values: Iterable[float], kept: list[bool]) -> Callable[[int, int], float]:
    """A function that sums the values of the kept lines in a range."""
    sums = [0.0, *accumulate(value * stays for value, stays in zip(values, kept, strict=True))]
    return lambda start, end: sums[end] - sums[start]


def _covered(blocks: list[BlockElement], count: int) -> list[bool]:
    """For each line, whether it is in any of the blocks."""
    steps = [0] * (count + 1)
    for block in blocks:
        steps[block.start] += 1
        steps[block.end] -= 1
    return [depth > 0 for depth in accumulate(steps[:count])]
