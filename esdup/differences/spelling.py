"""A text in one plain spelling of its formulae, with its capitals kept and the way back to its offsets."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Container
from functools import lru_cache
from itertools import accumulate, pairwise
from operator import add

import numpy as np

from esdup.differences import latex
from esdup.lazy import lazy
from esdup.results import Span
from esdup.text import markup
from esdup.text.characters import to_codes, to_text
from esdup.text.normalise import Text, normalise

_RAISED, _LOWERED = "⁰¹²³⁴-⁾ⁿⁱˣ", "₀-₎ₐ-ₜᵢ"
_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}+\}){0,200}+\}){0,400}+\}"
# A pattern that starts with one character class lets the regex engine skip plain text quickly.
_MAY_HAVE_NOTATION = re.compile(
    rf"[$\\＄＼{_RAISED}{_LOWERED}¼-¾⅐-⅞①-⑳√^/_<]"
    r"(?:(?<![√^/_<])|(?<!<)[({]|(?<=<)(?i:su[bp]|/?m[a-z]{1,6})\b)"
)
_NOTATION = re.compile(
    rf"""
    (?=[$\\_^<√/{_RAISED}{_LOWERED}¼-¾⅐-⅞①-⑳]) (?:
      \$\$ (?P<display>[^$]{{1,2000}}+) \$\$
    | (?<!\\) \$ (?P<inline>(?:[^$\\]|\\.){{1,2000}}+) \$ (?!\d)
    | \\\( (?P<round>(?:[^\\]|\\[^()]){{1,2000}}+) \\\)
    | \\\[ (?P<square>(?:[^\\]|\\[^\[\]]){{1,2000}}+) \\\]
    | (?P<bare> \\(?P<command>[A-Za-z]{{2,}}) (?:\[\w\])? (?:{_GROUP})*+ | [_^]{_GROUP} )
    | <(?i:sup)> (?P<sup>[^<\[]{{1,40}}) </(?i:sup)> | (?P<raised>[{_RAISED}]++)
    | <(?i:sub)> (?P<sub>[^<]{{1,40}}) </(?i:sub)> | (?P<lowered>[{_LOWERED}]++)
    | (?P<fraction>[¼-¾⅐-⅞]) | (?P<circled>[①-⑳])
    | (?P<operator>[√^/]) \( (?P<operand>-?(?:\d+(?:\.\d+)?|\w)) \)
    | <(?P<mathml>/?m(?:frac|sqrt|root|su[bp]|subsup|row|n|over|under))\b[^<>]*+> )
    """,
    re.X | re.S,
)
_PROSE_BETWEEN_PRICES = re.compile(
    r"\d(?:[^\\^_{=]*?(?:[A-Za-z]{3}|[\u3400-\u9fff])[^\\^_{=]*$|[^\\]*?(?: [A-Za-z]{2,}){3})"
)
_BREAK_BEFORE_SMALL_LETTER = re.compile(r"\n(?=[a-z](?![.)]))")
_STARTS_IN_MID_SENTENCE = re.compile(r"[^\s(（](?![.)．、:：])")

_NARROWEST_PAGE, _WIDEST_PAGE, _FULL_LINE = 30, 100, 0.7
"""Text is hard-wrapped if its longest line has this many characters. A line of this share of that is full."""

_DOLLARS, _LONG = re.compile(r"\$\$[^$]++\$\$|\$[^$]++\$"), 1000
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_ASCII_CAPITAL_OR_BREAK, _OTHER_CAPITALS = (
    re.compile("[A-Z\n]"),
    re.compile("[Ａ-ＺÀ-ÞΑ-ΩА-Я][Ａ-ＺÀ-ÞΑ-ΩА-Я]*"),
)
_CONTROLS_AS_SPACES = dict.fromkeys([*range(10), *range(11, 32), 127], " ")

EITHER_SCRIPT = (("著", "着"), ("覆", "复"), ("瞭", "了"), ("藉", "借"))
"""Traditional forms in some words and simplified ones in others, so keys cannot fold them one by one."""


def has_notation(raw: str) -> bool:
    """A quick test that every text with a formula passes."""
    return _MAY_HAVE_NOTATION.search(raw) is not None


def spellings(ours: Text, theirs: Text) -> tuple["Spelling", "Spelling"]:
    """Of two texts that are to be compared."""
    if left_alone := _formulae_in_common(ours, theirs):
        return Spelling(ours, left_alone), Spelling(theirs, left_alone)
    return _spelling_of_query(ours), Spelling(theirs)


@lru_cache(maxsize=1)
def _spelling_of_query(text: Text) -> "Spelling":
    """A query is compared with each of its candidates in turn."""
    return Spelling(text)


def _formulae_in_common(ours: Text, theirs: Text) -> set[str]:
    """Those that two long texts have equally often. Respelling them would be slow, and show nothing."""
    if min(ours.weight, theirs.weight) < _LONG or "$" not in ours.article:
        return set()
    one, other = (Counter(_DOLLARS.findall(text.article)) for text in (ours, theirs))
    return {formula for formula, count in one.items() if other[formula] == count}


def with_capitals(text: Text) -> str:
    """The folded text with its capitals and line breaks put back, character for character."""
    if text.shown.isascii():
        return text.shown if text.shown.isprintable() else text.shown.translate(_CONTROLS_AS_SPACES)
    folded = text.folded
    if _ASCII_CAPITAL_OR_BREAK.search(text.shown):
        shown = to_codes(text.shown)
        is_kept = (shown == ord("\n")) | (shown - ord("A") < 26)
        folded = to_text(np.where(is_kept, shown, to_codes(folded)))
    for traditional, simplified in EITHER_SCRIPT:
        folded = folded.replace(traditional, simplified)
    parts: list[str] = []
    place = 0
    for found in _OTHER_CAPITALS.finditer(text.shown):
        start, end = found.span()
        capitals = folded[start:end].upper()
        if len(capitals) == end - start:
            parts += folded[place:start], capitals
            place = end
    return "".join([*parts, folded[place:]])


def _unwrapped(cased: str, shown: str) -> str:
    """With a space for each line break that only wraps a sentence."""
    lines = shown.split("\n")
    longest = max(map(len, lines))
    if len(lines) > 2 and _NARROWEST_PAGE <= longest <= _WIDEST_PAGE:
        breaks = [
            " " if len(line) >= _FULL_LINE * longest and _STARTS_IN_MID_SENTENCE.match(following) else "\n"
            for line, following in pairwise(lines)
        ]
        cased = "".join(map(add, cased.split("\n"), [*breaks, ""]))
    return _BREAK_BEFORE_SMALL_LETTER.sub(" ", cased)


class Spelling:
    """`folded`, `cased` and `shown` have the same length, and positions here are positions in them."""

    def __init__(self, text: Text, left_alone: Container[str] = ()) -> None:
        self.original, self._left_alone = text, left_alone
        self._raw_edges, self._edges = [0, len(text.article)], [0, len(text.article)]
        if has_notation(text.article):
            text = self._respelled(text)
        self._text, self.shown, self.cased = text, text.shown, with_capitals(text)
        if "\n" in text.shown:
            self.cased = _unwrapped(self.cased, text.shown)
        lower = self.cased.lower()
        self.folded = lower if len(lower) == len(self.cased) else text.folded
        self.has_capitals = self.cased != self.folded
        self._is_plain = self.shown is self.original.raw
        """Whether it has no markup and no notation, so that its positions are those of the user's string."""

    @lazy
    def is_in_capitals(self) -> bool:
        """Whether it has several words and no small letter, so that its capitals mean nothing."""
        return self.original.shown.isupper() and len(re.findall("[a-z]{4,}", self.folded)) > 2

    def span_of_stream(self, start: int, end: int) -> Span:
        """Where a span of the original's stream lies here."""
        span = self.original.folded_span(start, end)
        if self._text is self.original or span[0] >= span[1]:
            return span
        places = []
        for place in self.original.offsets.raw_span(*span):
            part = min(bisect_right(self._raw_edges, place), len(self._edges) - 1) - 1
            place = min(self._edges[part] + place - self._raw_edges[part], self._edges[part + 1])
            places.append(self._text.offsets.visible_position(place))
        return places[0], places[1]

    def raw_span(self, start: int, end: int) -> Span:
        """The span of the user's string that holds this one. It takes in all of a formula that it touches."""
        if self._is_plain:
            return start, end
        if not self.shown:
            return 0, 0
        if start < end:
            start, end = self._text.offsets.raw_span(start, end)
        else:
            start = end = self._text.offsets.raw_span(start - 1, start)[1] if start else 0
        if self._text is self.original:
            return start, end
        # The parts at odd places are formulae.
        first = min(bisect_right(self._edges, start), len(self._edges) - 1) - 1
        last = max(first, bisect_left(self._edges, end) - 1)
        raw, edges = self._raw_edges, self._edges
        if start == end and start == edges[first]:
            return raw[first], raw[first]
        return (
            raw[first] + (0 if first % 2 else start - edges[first]),
            raw[last + 1] - (0 if last % 2 else edges[last + 1] - end),
        )

    def quoted(self, raw_span: Span) -> str:
        """A span of the user's string as a reader sees it, on one line."""
        words = self.original.article[raw_span[0] : raw_span[1]]
        if words.isalnum():
            return words
        return " ".join((words if self._is_plain else markup.visible(words)).split())

    def _respelled(self, text: Text) -> Text:
        parts: list[str] = []
        raw_edges, place = [0], 0
        raw = (
            text.article.translate(_NARROW) if "＄" in text.article or "＼" in text.article else text.article
        )
        while found := _NOTATION.search(raw, place):
            if found[0] in self._left_alone:
                place = found.end()
                continue
            if (plain := _plainly(found)) is None:
                place = found.start() + 1
                continue
            parts += text.article[raw_edges[-1] : found.start()], plain
            raw_edges += found.span()
            place = found.end()
        if not parts:
            return text
        parts.append(text.article[raw_edges[-1] :])
        self._raw_edges, self._edges = [*raw_edges, len(text.article)], [0, *accumulate(map(len, parts))]
        return normalise(["".join(parts)])[0]


def _plainly(found: re.Match[str]) -> str | None:
    """The plain spelling of one piece of notation, or None if it only looked like one."""
    if formula := found["display"] or found["inline"] or found["round"] or found["square"]:
        formula = markup.visible(formula) if re.search(r"</|&#?\w+;|[\u200b-\u200f]", formula) else formula
        return None if _PROSE_BETWEEN_PRICES.match(formula) else _as_text(latex.spelled(formula))
    if found["bare"]:
        is_latex = not found["command"] or latex.is_known(found["command"])
        return _as_text(latex.spelled(found["bare"])) if is_latex else None
    if exponent := found["sup"] or found["raised"]:
        return latex.raised(unicodedata.normalize("NFKC", exponent))
    if index := found["sub"] or found["lowered"]:
        return latex.lowered(unicodedata.normalize("NFKC", index))
    if found["fraction"]:
        return f" {unicodedata.normalize('NFKC', found['fraction'])} "
    if found["circled"]:
        return f"({unicodedata.normalize('NFKC', found['circled'])})"
    if found["operator"]:
        return f"{found['operator']}{found['operand']} "
    tag = found["mathml"]
    return " " if tag.endswith("mn") else "⟩" if tag[0] == "/" else f"⟨{tag}⟩⟨"


def _as_text(formula: str) -> str:
    """Keep `a<b` and a command such as `\\tilde` from being read as a tag or an escape afterwards."""
    return f" {formula.replace('<', '< ').replace(chr(92), '∖')} "
