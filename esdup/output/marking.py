"""Mark the words in which two versions of a text differ, so that they can be shown side by side."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein

from esdup.results import Passage, Span
from esdup.text.characters import HAN_RANGE, fold, to_text
from esdup.text.markup import visible

_CONTEXT = 80
"""Characters shown on either side of a passage, and of a gap in one."""

_LONGEST_UNCHANGED = 1200
"""Of an unchanged stretch with more characters than this, only the two ends are shown."""

_PART = 2000
"""About how many characters of a long passage are set beside their source at a time."""

_ANCHOR = 20
"""A passage is cut only where this many characters of the copy occur exactly once nearby in the source."""

_BLANK_LINES = re.compile(r"\n\s*\n")
_SYLLABLE = f"{HAN_RANGE}\u3040-\u30ff\uac00-\ud7af"
_TOKEN = re.compile(
    rf"""( [{_SYLLABLE}] | -?\d+(?:[.,:]\d+)* | [^\W\d_{_SYLLABLE}]+(?:'t\b)?
         | [^\s\w.,:;!?'"()\[\]《》【】「」『』…·-] )""",
    re.X,
)
"""In folded text: a Chinese character, a number, a word, or a symbol that is more than punctuation."""

_REST_OF_WORD = re.compile("[A-Za-z0-9]{0,20}")


class Fragment(NamedTuple):
    """A stretch of text that is shown in one style. A "gap" stands for text that is left out."""

    kind: Literal["same", "changed", "context", "gap"]
    text: str


_GAP = Fragment("gap", "…")


@dataclass(frozen=True, slots=True)
class MarkedPair:
    """Two versions of a text, each cut into fragments."""

    copy: list[Fragment]
    original: list[Fragment]
    is_cut: bool = False
    """Whether there are further changes than these fragments show."""

    @property
    def has_changes(self) -> bool:
        return any(fragment.kind == "changed" for fragment in (*self.copy, *self.original))


def mark_changes(copy: str, original: str, *, longest_unchanged: int = _LONGEST_UNCHANGED) -> MarkedPair:
    """Mark the changed words in two visible texts."""
    copy, original = tidy(copy), tidy(original)
    in_copy, in_original = _changed_spans(copy, original)
    return MarkedPair(
        list(_fragments(copy, in_copy, longest_unchanged)),
        list(_fragments(original, in_original, longest_unchanged)),
    )


def shortened(comparison: MarkedPair, characters: int) -> MarkedPair:
    """The same comparison, cut off after this many characters on each side."""
    sides = []
    for fragments in (comparison.copy, comparison.original):
        room, kept = characters, []
        for fragment in fragments:
            if len(fragment.text) > room:
                kept += [fragment._replace(text=fragment.text[:room]), _GAP]
                break
            kept.append(fragment)
            room -= len(fragment.text)
        sides.append(kept)
    return MarkedPair(sides[0], sides[1], is_cut=sides != [comparison.copy, comparison.original])


def parts(passage: Passage, copy: str, original: str) -> Iterator[Passage]:
    """Cut a long passage into parts, at places where the two visible texts agree.

    A reader who clicks in a long passage is then shown the same part of the source, and not its beginning.
    """
    start, end, source_start, source_end = passage
    for near in range(start + _PART, end - _PART // 2, _PART):
        cut = copy.find("\n", near, near + _PART // 4) + 1 or _word_edge(copy, near)
        anchor = copy[cut : cut + _ANCHOR]
        expected = source_start + (cut - start) * (source_end - source_start) // (end - start)
        window = max(expected - _PART, source_start), min(expected + _PART, source_end)
        if original.count(anchor, *window) == 1:
            source_cut = original.find(anchor, *window)
            yield Passage(start, cut, source_start, source_cut)
            start, source_start = cut, source_cut
    yield Passage(start, end, source_start, source_end)


def context(text: str, start: int, end: int) -> tuple[list[Fragment], list[Fragment]]:
    """What comes just before and just after a span of a visible text."""
    first, last = _word_edge(text, start - _CONTEXT), _word_edge(text, end + _CONTEXT)
    before = Fragment("context", _BLANK_LINES.sub("\n", text[first:start]).lstrip())
    after = Fragment("context", _BLANK_LINES.sub("\n", text[end:last]).rstrip())
    return [_GAP, before] if first else [before], [after, _GAP] if last < len(text) else [after]


def opening(text: str, characters: int) -> str:
    """The first characters that a reader sees of a document's text, without its markup."""
    return visible(text).strip()[:characters]


def tidy(text: str) -> str:
    """Reduce the runs of blank lines that removed markup leaves behind to one."""
    return _BLANK_LINES.sub("\n\n", text)


def _changed_spans(copy: str, original: str) -> tuple[list[Span], list[Span]]:
    """The runs of tokens in each text that the other lacks. Folding keeps every position."""
    (ours, our_edges), (theirs, their_edges) = _tokens(copy), _tokens(original)
    # With a hint, the time grows with the number of changes and not with the square of the length.
    steps = Levenshtein.opcodes(ours, theirs, score_hint=64).as_list()
    in_copy: list[Span] = []
    in_original: list[Span] = []
    for is_equal, group in groupby(steps, key=lambda step: step[0] == "equal"):
        if is_equal:
            continue
        run = list(group)
        (_, first, _, source_first, _), (_, _, last, _, source_last) = run[0], run[-1]
        # Spacing alone is no change: `data base` is `database`.
        if "".join(ours[first:last]) != "".join(theirs[source_first:source_last]):
            if first < last:
                in_copy.append((our_edges[2 * first], our_edges[2 * last - 1]))
            if source_first < source_last:
                in_original.append((their_edges[2 * source_first], their_edges[2 * source_last - 1]))
    return in_copy, in_original


def _tokens(text: str) -> tuple[list[str], list[int]]:
    """The folded tokens, and the start and then the end of each."""
    pieces = _TOKEN.split(to_text(fold(text)[0]))
    return pieces[1::2], list(accumulate(map(len, pieces)))


def _word_edge(text: str, position: int) -> int:
    """A place at or just after `position` where the text can be cut without splitting a word."""
    rest = _REST_OF_WORD.match(text, position)
    return rest.end() if rest and position > 0 else 0


def _fragments(text: str, changes: list[Span], longest_unchanged: int) -> Iterator[Fragment]:
    position = 0
    for start, end in [*changes, (len(text), len(text))]:
        if start - position > longest_unchanged:
            yield Fragment("same", text[position : _word_edge(text, position + _CONTEXT)])
            yield _GAP
            position = _word_edge(text, start - _CONTEXT)
        if position < start:
            yield Fragment("same", text[position:start])
        if start < end:
            yield Fragment("changed", text[start:end])
        position = end
