"""Resolve what a reader never sees: tags, entities, backslash escapes and invisible characters."""

import html
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from esdup.pages import article_in_place
from esdup.text.characters import to_codes
from esdup.text.hashing import starts_of

_INLINE = (
    "a abbr b bdi bdo big cite code del em font i ins kbd mark nobr q rb rp rt ruby s samp small span strike"
    " strong sub sup time tt u var wbr math mfrac mi mn mo mroot mrow msqrt mstyle msub msubsup msup mtext"
)
_BLOCK = (
    "address article aside audio blockquote body br button caption center col colgroup dd details div dl dt"
    " embed fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hr html iframe img input"
    " label legend li link main meta nav noscript object ol option p picture pre section select source"
    " summary svg table tbody td textarea tfoot th thead title tr ul video"
)
_TAG_NAMES = frozenset(f"{_INLINE} {_BLOCK}".split())
_INLINE_NAMES = frozenset(_INLINE.split())
_ATTRIBUTES = re.compile(
    r"\s*/?>|\s+(?:[\w:.-]+\s*=|(?:async|checked|controls|hidden|nowrap|selected)\b)", re.A
)

# LaTeX commands that begin like \n, \r or \t.
_COMMANDS = (
    "n(?:e|eq|u|i|ot|otin|abla|eg|mid|ewline|leq|geq|parallel|subseteq)"
    "|r(?:ight[a-z]*|ho|m|angle|floor|ceil|brace|brack|vert)"
    "|t(?:imes|ext[a-z]*|an|anh|heta|riangle[a-z]*|o|op|au|ilde|frac|herefore)"
)
INVISIBLE = (
    "\0\xad\u034f\u061c\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff"
    "\ufff0-\ufff8\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff"
)
"""For a character class: Unicode's Default_Ignorable_Code_Point, less the fillers, which may part words."""

_RAISED = "⁰¹²³⁴-⁹ⁿ"
# Ligatures, numerals and units that stand for several characters.
_COMPOUND = "Ĳĳ℃℉№Ⅰ-ⅿ⑩-⒛㈠-㉃㎀-㏟ﬀ-ﬆ"

_ACCENTS, _JAMO = "\u0300-\u036f\u3099\u309a", "\u1161-\u11c2"
"""Characters that combine with the one before them."""

_OPENINGS = "<&\\]\0"
"""All markup that is written in ASCII begins with one of these."""

# What follows the first character of some markup. No branch reads past the next opening of its own
# kind, so unclosed markup stays linear.
_REST = rf"""
    (?: (?<=<) (?: (?i:script|style)\b[^<>]*+> (?:[^<]++|<(?!/?(?i:script|style)\b))*+ </[A-Za-z]+\s*>
                 | sup>(?=-?[0-9]|[a-z]<). | /?[A-Za-z][^<>]*+>
                 | !-- (?:[^<-]++|-(?!->)|<(?!!--))*+ -->
                 | (?i:!doctype|\?xml)[^<>]*+> )
      | (?<=&) (?:amp;)*\#?[A-Za-z0-9]{{1,31}};
      | (?<=\\) (?: u[dD][89abAB][0-9A-Fa-f]{{2}}\\u[0-9A-Fa-f]{{4}} | u[0-9A-Fa-f]{{4}}
                  | (?!(?:{_COMMANDS})(?![a-z]))[nrt] | ["'/] )
      | (?<=\]) \(https?://[^\s()]*+\)
      | (?<=[{_RAISED}]) [{_RAISED}]*+
      | (?<![<&\\\]]) )
"""
# Starting with one character class lets the regex engine skip plain text, the faster the smaller the class.
_ASCII_MARKUP = rf"[{re.escape(_OPENINGS)}] {_REST}"
_ANY_MARKUP = rf"[{re.escape(_OPENINGS)}{INVISIBLE}{_COMPOUND}{_RAISED}] {_REST}"
_MARKUP_OR_ACCENT = rf"{_ANY_MARKUP} | \w[{_ACCENTS}]{{1,8}} | [\u1100-\u1112][{_JAMO}]{{1,2}}"

_PLAIN, _OPENING, _UNUSUAL = range(3)
"""The classes of character. The highest one that a text holds says which pattern it needs, if any."""

_LOOKED_UP_FROM = 250
"""From this many characters, looking up their classes is quicker than trying the widest pattern."""

_CACHED_LENGTH = 200


def visible(text: str) -> str:
    """The text as a reader sees it. A block tag becomes a line break; `x<3` and `<Acme Corp>` stay."""
    return all_visible([text])[0]


def all_visible(texts: Sequence[str]) -> list[str]:
    """As `visible` for each, but faster."""
    return [parts[0] if len(parts) == 1 else "".join(_resolved(parts)) for parts in _split(texts)]


class Offsets:
    """Translates positions between a text and its `visible` form."""

    def __init__(self, text: str, *, is_plain: bool = False) -> None:
        parts = [text] if is_plain else _split([text])[0]
        self._raw = [0, *accumulate(map(len, parts))]
        self._visible = [0, *accumulate(map(len, _resolved(parts)))]

    def raw_span(self, start: int, end: int) -> tuple[int, int]:
        """The shortest span of the text that holds this non-empty span of its visible form."""
        first, last = bisect_right(self._visible, start) - 1, bisect_left(self._visible, end) - 1
        return (
            self._raw[first] + (start - self._visible[first] if self._is_kept(first) else 0),
            self._raw[last + 1] - (self._visible[last + 1] - end if self._is_kept(last) else 0),
        )

    def visible_position(self, position: int) -> int:
        part = min(bisect_right(self._raw, position), len(self._raw) - 1) - 1
        return min(self._visible[part] + position - self._raw[part], self._visible[part + 1])

    def _is_kept(self, part: int) -> bool:
        return self._raw[part + 1] - self._raw[part] == self._visible[part + 1] - self._visible[part]


def _split(texts: Sequence[str]) -> list[list[str]]:
    """Each text's parts: plain text at the even places, and what may need resolving at the odd ones."""
    articles = list(map(article_in_place, texts))
    joined = "\n".join([*articles, ""])
    if len(joined) < _LOOKED_UP_FROM:
        return [_split_one(article, _UNUSUAL) for article in articles]
    starts = starts_of([len(article) + 1 for article in articles])
    highest = np.maximum.reduceat(_classes().take(to_codes(joined), mode="clip"), starts[:-1])
    return list(map(_split_one, articles, highest.tolist()))


def _split_one(text: str, highest_class: int) -> list[str]:
    if highest_class == _PLAIN:
        return [text]
    if highest_class == _OPENING or text.isascii():
        return _splitter(_ASCII_MARKUP).split(text)
    return _splitter(_ANY_MARKUP if unicodedata.is_normalized("NFC", text) else _MARKUP_OR_ACCENT).split(text)


@cache
def _splitter(pattern: str) -> re.Pattern[str]:
    return re.compile(f"({pattern})", re.X)


@cache
def _classes() -> NDArray[np.uint8]:
    """The class of each code point. The last entry stands for all from U+10000 on."""
    table = np.full(0x10001, _PLAIN, np.uint8)
    for first, last in re.findall("(.)(?:-(.))?", f"{INVISIBLE}{_COMPOUND}{_RAISED}{_ACCENTS}{_JAMO}"):
        table[ord(first) : ord(last or first) + 1] = _UNUSUAL
    table[to_codes(_OPENINGS)], table[-1] = _OPENING, _UNUSUAL
    return table


def _resolved(parts: list[str]) -> list[str]:
    marks = parts[1::2]
    is_small = max(map(len, marks), default=0) <= _CACHED_LENGTH
    parts[1::2] = map(_resolve if is_small else _resolve.__wrapped__, marks)
    return parts


@lru_cache(maxsize=4096)
def _resolve(mark: str) -> str:
    if exponent := re.fullmatch(f"<sup>(.)|([{_RAISED}]+)", mark):
        return "^" + unicodedata.normalize("NFKC", exponent[1] or exponent[2])
    if mark[0] == "<":
        return _resolve_tag(mark)
    if mark[0] == "]":
        return "]"
    if mark[0] == "&":
        mark = html.unescape(re.sub("^&(?:amp;)+(?=.)", "&", mark))
    elif mark[0] == "\\":
        unescaped = mark.replace("\\/", "/").encode().decode("unicode_escape")
        mark = unescaped.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    form: Literal["NFKC", "NFC"] = "NFKC" if re.match(f"[{_COMPOUND}]", mark) else "NFC"
    return re.sub(f"[{INVISIBLE}]", "", unicodedata.normalize(form, mark))


def _resolve_tag(mark: str) -> str:
    opening = re.match(r"<(/?)([\w:-]+)", mark, re.A)
    if opening is None or opening[2].lower() in ("script", "style"):
        return ""
    name, rest = opening[2].lower(), mark[opening.end() :]
    is_known = name in _TAG_NAMES or opening[1] or '="' in rest or re.fullmatch("[a-z]{1,3}:[a-z]+", name)
    if is_known and _ATTRIBUTES.match(rest):
        return "" if name in _INLINE_NAMES else "\n"
    return f"<{visible(mark[1:])}"
