"""Tell a sign or a capital that carries meaning from one that is only a way of writing."""

import re

from esdup.differences import lists
from esdup.differences.spelling import Spelling
from esdup.differences.tokenising import HAN, LINK, Stretch

OPERATORS = frozenset("-*/|<>~&")
"""In prose they are dashes, bullets and dividers, and between operands they are not."""

_BRACKETS = frozenset("()[]{}")
_DECORATION = frozenset("#_\\■□▲►▶◆◇●○")
_LETTER = "[a-zα-ω]"
_ENDS_IN_OPERAND = re.compile(rf"(?:[\d)\]}}%°]|(?<![a-z']){_LETTER})( *)$")
_STARTS_WITH_OPERAND = re.compile(rf"( *)(?:[\d√]|\.\d|[(\[{{|](?=[ -]*[\d√a-z][^a-z])|{_LETTER}(?![a-z]))")
_FORMULA_INSIDE = re.compile(r"[\da-zα-ω)∞] *[-+*/,^=<>÷≤≥] *[-+]?(?:[\d√(∞]|[a-zα-ω](?![a-z]))|^ *- *\w+ *$")
_REACH = 80
_DOUBLED_LETTERS = re.compile(r"(?:([a-z])\1)+")


def is_punctuation(spelling: Spelling, start: int, end: int) -> bool:
    """Whether the token there is a sign that this text could lose and still say the same."""
    folded, sign = spelling.folded, spelling.folded[start:end]
    if sign in _BRACKETS:
        return not _brackets_a_formula(folded, start)
    if sign == "!":
        return spelling.shown[start] != "!"  # a factorial is never full-width
    before, after = folded[max(0, start - 6) : start], folded[end : end + 6]
    if sign in _DECORATION:
        return not (sign == "#" and re.search("[a-z]$", before) and not after[:1].isalnum())
    if sign not in OPERATORS:
        return False
    left, right = _ENDS_IN_OPERAND.search(before), _STARTS_WITH_OPERAND.match(after)
    if left and right:
        return False
    if sign in "<>" and (left or right):
        return False
    if sign in "-|~":  # as in -5, A- and |x|, but not in COVID-19 or X-ray
        is_prefix = right and not right[1] and not re.search("[a-z-]$", before)
        is_suffix = left and not left[1] and not re.match(r"[\w-]", after) and sign != "~"
        return not (is_prefix or is_suffix)
    return True


def capitals_matter(ours: Stretch, theirs: Stretch) -> bool:
    """Whether the same letters in another case are another symbol, as CO and Co are, or mW and MW."""
    one, other = ("".join(map(side.tokens.cased, side.numbers)) for side in (ours, theirs))
    if one == other or ours.spelling.is_in_capitals or theirs.spelling.is_in_capitals:
        return False
    if re.fullmatch(LINK, ours.joined):
        return True
    # A longer word is a symbol only if both spellings mix their cases, as CoCl and COCl do.
    if len(one) > 2 and not _DOUBLED_LETTERS.fullmatch(ours.joined):
        return all(not (word.islower() or word.isupper()) for word in (one, other)) and one[1:] != other[1:]
    if ours.joined in lists.words("caseless") and not ({one, other} & {"NO", "US", "WE", "IT"}):
        # "A" and "I" are words only where another word follows.
        return len(one) == 1 and not re.match(
            " [a-z]{2}", ours.spelling.folded[ours.span[1] : ours.span[1] + 3]
        )
    # Where the long words near it have changed case as well, the whole text has.
    nearby = (
        re.findall("[A-Za-z]{3,}", side.spelling.cased[max(0, side.span[0] - 20) : side.span[1] + 20])
        for side in (ours, theirs)
    )
    our_words, their_words = map(set, nearby)
    recased = {word.lower() for word in our_words - their_words} & set(map(str.lower, their_words))
    return not any(not _DOUBLED_LETTERS.fullmatch(word) and len(word) > 3 for word in recased)


def _brackets_a_formula(folded: str, place: int) -> bool:
    """Whether the bracket there and its partner hold a formula or a function's argument, and no prose."""
    step = 1 if folded[place] in "([{" else -1
    depth = 0
    for other in range(place, min(len(folded), max(-1, place + step * _REACH)), step):
        depth += (folded[other] in "([{") - (folded[other] in ")]}")
        if not depth:
            opening, closing = sorted((place, other))
            inside = folded[opening + 1 : closing]
            before, after = folded[max(0, opening - 3) : opening], folded[closing + 1 : closing + 4]
            is_operand = re.search(r"[a-z]$|[√^/*÷] *$", before) or re.match(" *[/*^÷]", after)
            is_call = is_operand and not HAN.search(inside)
            return bool(inside.strip() and is_call) or (
                not re.search(r"[\u3400-\u9fff]|[a-z]{4}", inside)
                and _FORMULA_INSIDE.search(inside) is not None
            )
    return False
