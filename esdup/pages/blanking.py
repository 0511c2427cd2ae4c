"""Blank out all of a page's source but its article, leaving every character of that where it is.

The parser does not say where a node stood in the source. So each run of text gets a numbered mark before the
page is parsed, and the marks that come out in the article name the runs to keep.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from esdup.errors import InputError
from esdup.pages.article import find_article
from esdup.pages.layout import RUN_MARK
from esdup.pages.tags import TAG, name_set

_REFERENCE_TAGS = name_set("img a")
_KEPT_TAGS = _REFERENCE_TAGS | name_set("u s sup sub")
_DECLARATION = re.compile(r"[\s\ufeff]*<[!?][^<>]*>")
_FORMULA_SCRIPT = re.compile(r"<script[^<>]*math/tex[^<>]*>(.*)</script", re.DOTALL | re.IGNORECASE)
_MATH = re.compile(r"<math\b(?:[^<]++|<(?!/?math\b))*+</math>", re.IGNORECASE)
_EMPTY_COMMENT = "<!---->"

_Run = tuple[int, int, str]
"""A stretch of the source: its start, its end, and the name of its tag, or "" for text."""


@lru_cache(maxsize=64)
def blank_all_but_article(source: str) -> str:
    """A page with no text, or one past the limits on markup, stays as it is."""
    runs = list(_runs(source))
    try:
        article = find_article(_marked(source, runs))
    except InputError:
        return source
    # For each run that is kept, what parts it from the next one.
    separators: dict[int, str] = {}
    preformatted = set()
    for line in article.lines:
        marks_and_texts = RUN_MARK.split("".join(line.pieces) + "\n")[1:]
        for number, text in zip(map(int, marks_and_texts[::2]), marks_and_texts[1::2], strict=True):
            after = text[len(text.rstrip()) :]
            separators[number] = "\n" if "\n" in after else after[:1]
            if line.tag == "pre":
                preformatted.add(number)
    dropped_tags = frozenset() if article.keeps_references else _REFERENCE_TAGS
    pieces, position, separator = [], 0, ""
    for number, (start, end, tag) in enumerate(runs):
        if number in separators and tag not in dropped_tags:
            text = source[start:end]
            pieces += [
                _blank(start - position, separator),
                text if number in preformatted else _one_line(text),
            ]
            position, separator = end, ""
        separator = max(separator, separators.get(number, ""), key=lambda space: (space == "\n", len(space)))
    return "".join([*pieces, _blank(len(source) - position, "")]) if pieces else source


def _runs(source: str) -> Iterator[_Run]:
    """The texts between tags, and the tags that an article keeps."""
    position = 0
    for tag in [*TAG.finditer(source), None]:
        if tag and tag.start() < position:
            continue
        end = tag.start() if tag else len(source)
        while declaration := _DECLARATION.match(source, position, end):
            position = declaration.end()
        if source[position:end].strip():
            yield position, end, ""
        if tag is None:
            return
        position = tag.end()
        if (tag[3] or "").lower() == "math" and not tag[2] and (formula := _MATH.match(source, tag.start())):
            position = formula.end()
            yield *formula.span(), ""
        elif tag[1]:
            if formula := _FORMULA_SCRIPT.match(source, tag.start(), position):
                yield *formula.span(1), ""
            position = source.find(">", position) + 1 or len(source)
        # Further on, an angle bracket inside an attribute would be taken for the tag's end.
        elif (name := (tag[3] or "").lower()) in _KEPT_TAGS and not re.search("[<>]", tag[0][1:-1]):
            yield tag.start(), position, name


def _marked(source: str, runs: list[_Run]) -> str:
    source = source.replace("\ufdd0", "\ufffd")
    pieces, position = [], 0
    for number, (start, _, _) in enumerate(runs):
        pieces += [source[position:start], f"\ufdd0{number}\ufdd1"]
        position = start
    return "".join([*pieces, source[position:]])


def _one_line(text: str) -> str:
    return text.replace("\n", " ").replace("\r", " ")


def _blank(length: int, separator: str) -> str:
    """That many characters, which show as the separator alone."""
    room = length - len(separator)
    if room < len(_EMPTY_COMMENT):
        return (separator + "\0" * room)[:length]
    return f"{separator}<!--{' ' * (room - len(_EMPTY_COMMENT))}-->"
