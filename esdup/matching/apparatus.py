"""Find the parts of a paper that honest papers share: reference lists, contents pages and declarations.

A heading alone sets nothing aside, or it would hide whatever was put under it. Each entry or sentence must
look like one of its kind. Spans here are of the folded text.
"""

import re
from collections.abc import Iterator
from itertools import chain

from esdup.matching.query import union
from esdup.results import Reason, SetAside, Span
from esdup.text.normalise import Text
from esdup.text.wordlists import wordlists

_REFERENCES_HEADING = re.compile(
    r"(?:references?(?: list)?|bibliography|works cited|literature cited"
    r"|(?:主要)?参 *考 *(?:文 *献|资料|书目))[\]】*: ]*"
)
_BEFORE_HEADING = re.compile(r"[#*\[【\d.,一二三四五六七八九十 ]*")
_ENTRY = re.compile(r"[^\n]+?(?=\n|\[\d{1,3}\] ?[^\W\d]|$)")
_ENTRY_OPENING = re.compile(r" *(?:\[\d{1,3}\]|[^\W\d][\w'-]+, [^\W\d]\.)")

_LONGEST_ENTRY = 400
"""The weight of a long entry. A heavier line is a paragraph, and so much without a citation ends a list."""

_FEWEST_ENTRIES = 3
"""Of a list with no heading. One fewer will do under a heading."""

_CONTENTS_HEADING = re.compile(r"[#* ]*(?:(?:table of )?contents|目 *录)[*: ]*")
_LEADER_AND_PAGE = re.compile(r"(?:\. ?\. ?\.|…|···|---) *(?:\d{1,4}|[ivx]{1,5}) *$")
_PAGE = re.compile(r"\D(?:\d{1,4}| [ivx]{1,5}) *$")
_LONGEST_TITLE = 120

_SENTENCE = re.compile(r"(?:[^.!?\n]|\.(?=[a-z\d])|\n(?! *\n))+[.!?]*")
_LONGEST_DECLARATION, _LONGEST_SENTENCE = 1500, 500

_AROUND_HINT = 120
"""A declaration's opening reaches at most this many characters to either side of its hint."""

_HINTS = {
    Reason.REFERENCES: ("reference", "bibliography", " cited", "参考", "参 考", "[2]", "., "),
    Reason.CONTENTS: ("contents", "目录", "目 ", "....", ". . .", "………", "···"),
    Reason.DECLARATION: ("声明", "承诺", "论文", "declar", "certify", "confirm that", "affirm that", "author",
                         "fulfil", "statement of", "neither given"),
}  # fmt: skip
"""Every part of a kind holds one of these, which are found far faster than the patterns."""


def apparatus(text: Text) -> list[SetAside]:
    """In positions of the stream."""
    finders = {Reason.REFERENCES: _references, Reason.CONTENTS: _contents, Reason.DECLARATION: _declarations}
    return [
        SetAside(int(text.weights[start]), int(text.weights[end]), reason)
        for reason, find in finders.items()
        if any(map(text.folded.__contains__, _HINTS[reason]))
        for start, end in find(text)
    ]


def _references(text: Text) -> Iterator[Span]:
    """A list opens with its heading or with what opens an entry, and lasts while citations keep coming."""
    lined, citation = text.lined, wordlists.pattern("citations")
    start, end, count, needed = 0, 0, 0, 0
    for entry in _ENTRY.finditer(lined):
        if needed and _weight(text, end, entry.end()) > _LONGEST_ENTRY:
            if count >= needed:
                yield start, end
            needed = 0
        if not needed:
            if (heading := _heading_start(entry)) is not None:
                start, end, count, needed = heading, entry.end(), 0, _FEWEST_ENTRIES - 1
            elif _ENTRY_OPENING.match(entry[0]) and _weight(text, *entry.span()) <= _LONGEST_ENTRY:
                start, end, count, needed = entry.start(), entry.start(), 0, _FEWEST_ENTRIES
        if needed and citation.search(entry[0]):
            end = entry.end()
            count += needed < _FEWEST_ENTRIES or bool(_ENTRY_OPENING.match(entry[0]))
    if 0 < needed <= count:
        yield start, end


def _heading_start(entry: re.Match[str]) -> int | None:
    """A heading is a line of its own, or in text without line breaks, stands right before `[1]`."""
    found = _REFERENCES_HEADING.search(entry[0], max(0, len(entry[0]) - 30))
    if found is None or found.end() < len(entry[0]):
        return None
    if _BEFORE_HEADING.fullmatch(entry[0], 0, found.start()):
        return entry.start()
    return entry.start() + found.start() if entry.string.startswith("[1]", entry.end()) else None


def _contents(text: Text) -> Iterator[Span]:
    """Titles with dots up to a page number. Under the heading, a page or a section number will do."""
    start, end, count, has_heading = 0, 0, 0, False
    for line in re.finditer(r"[^\n]*[^\s]", text.lined):
        words, is_short = line[0].strip(), _weight(text, *line.span()) <= _LONGEST_TITLE
        is_numbered = (
            has_heading and is_short and (_PAGE.search(words) or wordlists.pattern("headings").match(words))
        )
        if is_numbered or (is_short and _LEADER_AND_PAGE.search(words[-30:])):
            start = start if count or has_heading else line.start()
            end, count = line.end(), count + 1
            continue
        if count >= _FEWEST_ENTRIES:
            yield start, end
        start, count, has_heading = line.start(), 0, bool(_CONTENTS_HEADING.fullmatch(words))
    if count >= _FEWEST_ENTRIES:
        yield start, end


def _declarations(text: Text) -> Iterator[Span]:
    """From the sentence with a declaration's opening, for as long as the sentences keep to its terms."""
    hints = (found.span() for hint in _HINTS[Reason.DECLARATION] for found in re.finditer(hint, text.folded))
    around = union([(max(0, first - _AROUND_HINT), last + _AROUND_HINT) for first, last in hints])
    pattern, end = wordlists.pattern("declarations"), 0
    for opening in chain.from_iterable(pattern.finditer(text.folded, *span) for span in around):
        if opening.start() < end:
            continue
        before = text.lined[max(0, opening.start() - 40) : opening.start()]
        start, end = opening.start() - len(re.split(r"[.!?\n]", before)[-1]), opening.end()
        for number, sentence in enumerate(
            _SENTENCE.finditer(text.lined, end, end + 2 * _LONGEST_DECLARATION)
        ):
            is_on = sentence.start() == opening.end() and not number
            if not (is_on or wordlists.pattern("declaration_terms").search(sentence[0])):
                break
            if (
                _weight(text, *sentence.span()) > _LONGEST_SENTENCE
                or _weight(text, start, sentence.end()) > _LONGEST_DECLARATION
            ):
                break
            end = sentence.end()
        yield start, end


def _weight(text: Text, start: int, end: int) -> int:
    return int(text.weights[end] - text.weights[start])
