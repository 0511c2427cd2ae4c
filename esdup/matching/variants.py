"""Tell an edited copy from a variant: the same frame around another subject."""

import re
from collections import Counter

from rapidfuzz.distance import OSA, LCSseq

from esdup.matching import cues
from esdup.matching.pieces import HAN, Piece, changed_pieces
from esdup.text.normalise import Text
from esdup.text.words import vocabulary

Pair = tuple[Piece, Piece]

TITLE = 150
"""Up to this weight, every word bears on the subject. Past it only names and decisive changes do."""

_NOTICE = 450
"""Up to this weight, one noun in place of another counts as a name."""

_WEIGHT_PER_CHANGE = 1000
"""A longer text needs a changed name or figure for each this much, or it is a corrected copy."""

_EDITS_PER_CHANGE, _EDITS_FOR_FIRST = 4, 2
"""With more other edits than this for each changed name or figure, the text was reworded or damaged."""

_OTHER_FIGURES, _SHARE_OF_FIGURES = 3, 0.4
_LONGEST_NAME, _LONGEST_NEGATION = 5, 3
"""In words."""

_OPERATOR = re.compile(r"[-+*/^#%‰√$€£¥(|!'}]+")
_ENDINGS = re.compile(r"(?:e?s|e?d|ing|ly|e)$")


def figures_differ(query: Text, source: Text) -> bool:
    """Whether so many figures differ that the texts report other facts, whatever else they share."""

    def are_many(ours: set[str], theirs: set[str]) -> bool:
        fewest, weight = min(len(ours), len(theirs)), min(query.weight, source.weight)
        return fewest - len(ours & theirs) >= max(
            _OTHER_FIGURES, _SHARE_OF_FIGURES * fewest, weight / _WEIGHT_PER_CHANGE
        )

    def outside_asides(text: Text) -> set[str]:
        return text.figures.difference(
            *(cues.figures(text.folded[a:b].replace(":", " ")) for a, b in cues.asides(text.folded))
        )

    return are_many(query.figures, source.figures) and are_many(outside_asides(query), outside_asides(source))


def subject_changes(query: Text, source: Text, *, as_wholes: bool = True) -> list[tuple[str, str]]:
    """The changed pieces, as (query's, source's), if they make a variant. Empty for a mere copy.

    Only texts taken `as_wholes` get the stricter rules for titles and notices.
    """
    weight = min(query.weight, source.weight)
    pairs = changed_pieces(query, source)
    by_nouns = as_wholes and weight <= _NOTICE
    if as_wholes and weight <= TITLE:
        found = [pair for pair in pairs if _is_decisive(*pair) or _swaps_key_word(*pair)] or _added_subjects(
            pairs
        )
    elif figures_differ(query, source):
        found = [
            pair for pair in pairs if pair[0].figures != pair[1].figures or _swaps_name(*pair, by_nouns, 1)
        ]
    else:
        times = Counter((ours.folded, theirs.folded) for ours, theirs in pairs)
        fewest = (len(pairs) - _EDITS_FOR_FIRST + _EDITS_PER_CHANGE) / (1 + _EDITS_PER_CHANGE)
        found, spare = [], len(pairs) - max(fewest, weight / _WEIGHT_PER_CHANGE)
        for ours, theirs in pairs:
            if _is_decisive(ours, theirs) or (
                _swaps_key_word(ours, theirs)
                and _swaps_name(ours, theirs, by_nouns, times[ours.folded, theirs.folded])
            ):
                found.append((ours, theirs))
            elif (spare := spare - 1) < 0:
                break
        if spare < 0:
            return []
    return list(dict.fromkeys((ours.shown, theirs.shown) for ours, theirs in found))


def _is_decisive(ours: Piece, theirs: Piece) -> bool:
    """A figure, sign or negation has changed, or a word has become its opposite."""
    if ours.figures and theirs.figures and ours.figures != theirs.figures:
        return True
    if ours.signs != theirs.signs and (
        (ours.signs and theirs.signs) or _OPERATOR.fullmatch(ours.changed + theirs.changed)
    ):
        return True
    if max(len(ours.words), len(theirs.words)) > _LONGEST_NEGATION:
        return False
    opposites = (cues.OPPOSITES[form] for form in ours.forms if form in cues.OPPOSITES)
    return ours.negations != theirs.negations or any(not each.isdisjoint(theirs.forms) for each in opposites)


def _swaps_key_word(ours: Piece, theirs: Piece) -> bool:
    if not (ours.changed and theirs.changed) or (ours.figures and _is_same_number(ours, theirs)):
        return False
    is_other = _missing(ours.content, theirs.content) and _missing(theirs.content, ours.content)
    return is_other and not (_is_slip(ours, theirs) or _is_slip(theirs, ours))


def _is_same_number(ours: Piece, theirs: Piece) -> bool:
    return ours.figures == theirs.figures and all(map(cues.is_only_figures, (ours.changed, theirs.changed)))


def _swaps_name(ours: Piece, theirs: Piece, by_nouns: bool, times: int) -> bool:
    """One name stands for another. A word that is replaced alike wherever it occurs acts as a name."""
    return max(len(ours.words), len(theirs.words)) <= _LONGEST_NAME and (
        times > 1
        or (ours.is_name and theirs.is_name)
        or (ours.is_symbol and theirs.is_symbol)
        or (by_nouns and ours.is_noun and theirs.is_noun)
    )


def _added_subjects(pairs: list[Pair]) -> list[Pair]:
    """What a title gains that narrows or turns it, or what each of two titles has that the other lacks."""

    def added(piece: Piece, other: Piece) -> bool:
        is_new = piece.changed.replace(" ", "") not in other.text.folded.replace(" ", "")
        return is_new and bool(piece.content) and not other.content and not other.figures

    def narrows(piece: Piece) -> bool:
        is_numbered = piece.figures not in ([], ["1"]) or re.search(r"[第\d]", piece.changed)
        is_named = piece.core[0] > 0 and len(piece.words) <= 2 and piece.is_name and not piece.is_label
        return bool(
            is_numbered or is_named or piece.is_half_of_noun or cues.TURNS_A_STORY.search(piece.changed)
        )

    lost, gained = [pair for pair in pairs if added(*pair)], [pair for pair in pairs if added(*pair[::-1])]
    if all(ours.is_label for ours, _ in lost) or all(theirs.is_label for _, theirs in gained):
        return [pair for pair in lost + gained if any(map(narrows, pair))]
    return lost + gained


def _missing(words: list[str], others: list[str]) -> bool:
    """Whether any of the words has no counterpart: itself, inflected, abbreviated or misspelt."""

    def alike(word: str, other: str) -> bool:
        shorter, longer = sorted((len(word), len(other)))
        is_abbreviated = LCSseq.similarity(word, other) == shorter > 1
        if HAN.match(word):
            return is_abbreviated or word == other
        if not (word.isalpha() and other.isalpha()) or shorter < 3:
            return word == other
        is_close = (longer >= 6 and OSA.distance(word, other) == 1) or (
            is_abbreviated and 2 * shorter <= longer and word[-1] == other[-1]
        )
        is_inflected = _ENDINGS.sub("", word) == _ENDINGS.sub("", other)
        return is_inflected or (word[0] == other[0] and (is_close or sorted(word) == sorted(other)))

    return any(not any(alike(word, other) for other in others) for word in words)


def _is_slip(right: Piece, wrong: Piece) -> bool:
    """One wrong character has turned a common Chinese word into no word at all."""
    if not (len(right.changed) == len(wrong.changed) == 1 < len(right.folded) and HAN.match(right.folded)):
        return False
    has_word = vocabulary().segmenter.has_word
    # A new noun of two characters is as likely a word that jieba lacks.
    is_common = len(right.folded) > 2 or all(tag[0] != "n" for _, tag in right.words)
    return is_common and has_word(right.folded) and not has_word(wrong.folded) and not _is_listed_name(right)


def _is_listed_name(piece: Piece) -> bool:
    return any(tag in ("nr", "nrt", "ns") for _, tag in piece.words)
