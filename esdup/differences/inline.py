"""Classify an edit inside a sentence. It is a fact unless it is shown to be something milder."""

import re

from esdup.differences import figures, signs
from esdup.differences.attachments import without_tracking
from esdup.differences.difference import Kind
from esdup.differences.edits import Edit
from esdup.differences.genres import Genre
from esdup.differences.lexicon import Phrase, words_over
from esdup.differences.slips import is_slip
from esdup.differences.tokenising import LINK, Stretch
from esdup.differences.widening import in_whole_figures, in_whole_formulae, in_whole_words
from esdup.differences.wording import is_wording

_LINK = re.compile(LINK)

LONGEST_READ = 60
"""In tokens. A longer edit inside one sentence is not read word by word."""


def classify(edit: Edit, genre: Genre) -> tuple[Kind | None, Edit]:
    """Its kind, or None if only spacing, punctuation or capitals differ, and the edit in whole words."""
    (ours, our_marks), (theirs, their_marks) = map(_without_punctuation, edit)
    our_operators, their_operators = our_marks & signs.OPERATORS, their_marks & signs.OPERATORS
    # Either sign alone could be a dash or a bullet, but one in place of the other is an operator.
    if our_operators and their_operators and our_operators != their_operators and ours == theirs:
        return Kind.FACT, in_whole_formulae(edit)
    if len(ours) == len(theirs) == 1 and _LINK.fullmatch(ours[0]) and _LINK.fullmatch(theirs[0]):
        links = {without_tracking(side.spelling.cased[slice(*side.span)]) for side in edit}
        return Kind.FORM if len(links) == 1 else Kind.FACT, edit
    if "".join(ours) == "".join(theirs) and _in_digits(ours) == _in_digits(theirs):
        return Kind.FACT if ours and signs.capitals_matter(*map(_trimmed, edit)) else None, edit
    if figures.are_one_date(*edit):
        return Kind.FORM, edit

    edit = Edit(*map(_trimmed, edit))
    figure = in_whole_figures(edit)
    if figure.ours and figure.theirs and figures.are_one_figure(*figure):
        return Kind.FORM, figure
    whole = in_whole_words(edit)
    if max(len(ours), len(theirs)) <= LONGEST_READ:
        our_phrase, their_phrase = (
            Phrase(side, [word for word in words_over(side) if word.text not in marks] if side else [])
            for side, marks in zip(whole, (our_marks, their_marks), strict=True)
        )
        if is_slip(edit, our_phrase, their_phrase):
            return Kind.SLIP, whole
        if is_wording(our_phrase, their_phrase, genre):
            return Kind.WORDING, whole
    has_sign = any(not key[-1].isalnum() for key in ours + theirs)
    return Kind.FACT, in_whole_formulae(whole) if has_sign else in_whole_figures(whole)


def _without_punctuation(stretch: Stretch) -> tuple[list[str], set[str]]:
    """The tokens that mean something, and the signs that do not."""
    if stretch.joined.isalnum():
        return stretch.keys, set()
    kept, marks = [], set()
    for key, number in zip(stretch.keys, stretch.numbers, strict=True):
        if _is_mark(stretch, number):
            marks.add(key)
        else:
            kept.append(key)
    return kept, marks - set(kept)


def _is_mark(stretch: Stretch, number: int) -> bool:
    key = stretch.tokens.keys[number]
    return (
        len(key) == 1
        and not key.isalnum()
        and signs.is_punctuation(stretch.spelling, stretch.tokens.starts[number], stretch.tokens.ends[number])
    )


def _trimmed(stretch: Stretch) -> Stretch:
    first, last = stretch.first, stretch.last
    while first < last and _is_mark(stretch, first):
        first += 1
    while first < last and _is_mark(stretch, last - 1):
        last -= 1
    return stretch if last - first == len(stretch.keys) else Stretch(stretch.tokens, first, last)


def _in_digits(keys: list[str]) -> list[str]:
    return [key for key in keys if key[-1].isdigit()]
