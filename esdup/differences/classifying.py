"""Classify the edits between two texts: frames first, then whole sentences, then the words that are left."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from esdup.differences import additions, frames, inline, lexicon
from esdup.differences.additions import Addition, Counterpart
from esdup.differences.difference import Kind
from esdup.differences.edits import Edit
from esdup.differences.genres import Genre
from esdup.differences.moves import harmless_moves, regrouping_strokes
from esdup.differences.spelling import Spelling
from esdup.differences.tokenising import ENDS_SENTENCE, TOKEN, Stretch, weight
from esdup.results import Span
from esdup.text.stopwords import STOP_WORDS

_LONGEST_TITLE = 150
"""The first lines, up to this weight, are a title or a message above a signature, with no allowance."""

_SHORTEST_FOOTER = 40
"""Common text that weighs less than this may be a field of a form, such as a date or a name."""

_LONGEST_LABEL = 4
"""In tokens. Where such a line stands in another's place, it is a label or a value, and no sentence."""

_LONGEST_REWORDING = 8
"""In words. Where each side has more of its own, it says something of its own."""


class ClassifiedEdit(NamedTuple):
    """An edit, or a part of one, with its kind and what it takes of an article's allowance."""

    kind: Kind
    edit: Edit
    changed_words: int = 0
    added_weight: int = 0
    """The weight of a sentence that the other text has nowhere."""
    is_sentence: bool = False
    is_own: bool = False
    """Whether it adds a name, or a sentence that says something of its own."""


class Side(NamedTuple):
    """One of the two texts, and the spans of its spelling that are set aside."""

    spelling: Spelling
    common: Sequence[Span]
    ignored: Sequence[Span]


class Classifier:
    """Classifies the edits between two texts one at a time, so that a caller can stop at the first fact."""

    def __init__(self, edits: Sequence[Edit], ours: Side, theirs: Side, genre: Genre) -> None:
        self._sides, self._genre = (ours, theirs), genre
        self._counterparts = Counterpart(theirs.spelling), Counterpart(ours.spelling)
        self._classified = {edit: [ClassifiedEdit(Kind.FORM, edit)] for edit in harmless_moves(edits)}
        for edit in regrouping_strokes(edits):
            self._classified[edit] = [ClassifiedEdit(Kind.FACT, edit.widened(2, 2))]

    def parts_of(self, edit: Edit) -> Iterator[ClassifiedEdit]:
        """The parts of one of the edits, in order. It has none if it only changes spacing or punctuation."""
        if edit in self._classified:
            yield from self._classified[edit]
            return
        parts = []
        for part in self._parts_of(edit):
            parts.append(part)
            yield part
        self._classified[edit] = parts

    def _parts_of(self, edit: Edit) -> Iterator[ClassifiedEdit]:
        content = frames.without_frames(Edit(*map(self._without_set_aside, edit, self._sides)), self._genre)
        if not any(content):
            yield ClassifiedEdit(Kind.FRAME, edit)
            return
        if content != edit:
            yield from (ClassifiedEdit(Kind.FRAME, each) for each in _around(edit, content) if any(each))
        yield from self._sentence_by_sentence(content)

    def _without_set_aside(self, stretch: Stretch, side: Side) -> Stretch:
        """The stretch less ignored text, and less a common footer under an article.

        Other common text is not excused, since many records share a prompt or a question too.
        """
        spans, folded = list(side.ignored), side.spelling.folded
        for start, end in side.common if self._genre is not Genre.SHORT else ():
            words = folded[start:]
            is_footer = not TOKEN.search(folded, end + 2) and 2 * start >= end - start
            # Where only a small part of it differs, it is a clause of a form with something filled in.
            is_whole = 2 * (stretch.span[1] - max(start, stretch.span[0])) >= end - start
            if (
                is_footer
                and is_whole
                and weight(words) >= _SHORTEST_FOOTER
                and not additions.asks_something(words)
            ):
                spans.append((start - 2, len(folded)))
        return frames.without_spans(stretch, spans)

    def _sentence_by_sentence(self, edit: Edit) -> Iterator[ClassifiedEdit]:
        """The whole sentences in an edit, and the parts of sentences before and after them."""
        middle = Edit(*map(additions.whole_sentences, edit))
        is_label = all(edit) and max(len(side.keys) for side in edit) <= _LONGEST_LABEL
        if is_label or not any(middle):
            yield from self._part_of_sentence(edit)
            return
        added = [
            Addition(side, other, self._genre, is_replaced=all(middle))
            for side, other in zip(middle, self._counterparts, strict=True)
        ]
        # A short text has no sentences to spare, so all but a frame is read word by word.
        is_long = max(len(side.keys) for side in edit) > inline.LONGEST_READ
        if self._genre is Genre.SHORT and not is_long and not any(each.has_frame() for each in added):
            yield from self._part_of_sentence(edit)
            return
        before, after = _around(edit, middle)
        yield from self._part_of_sentence(frames.without_frames(before, self._genre))
        for sentence in added[0].sentences():
            yield from self._sentence(sentence, Edit(sentence.stretch, middle.theirs.emptied()))
        for sentence in added[1].sentences():
            yield from self._sentence(sentence, Edit(middle.ours.emptied(), sentence.stretch))
        yield from self._part_of_sentence(frames.without_frames(after, self._genre))

    def _sentence(self, sentence: additions.AddedSentence, edit: Edit) -> Iterator[ClassifiedEdit]:
        if sentence.kind is Kind.FRAME or sentence.is_moved:
            yield ClassifiedEdit(sentence.kind, edit, changed_words=sentence.is_moved, is_sentence=True)
        elif any(map(str.isalnum, sentence.stretch.keys)):
            size = weight(sentence.stretch.joined)
            yield ClassifiedEdit(
                sentence.kind, edit, added_weight=size, is_sentence=True, is_own=sentence.is_own
            )
        else:
            yield from self._word_by_word(edit)

    def _part_of_sentence(self, edit: Edit) -> Iterator[ClassifiedEdit]:
        """News may have its own headline, captions, lead and ending, though no break sets them off."""
        if self._genre is not Genre.NEWS or edit.has_two_figures or not any(edit):
            yield from self._word_by_word(edit)
            return
        added = [
            Addition(side, other, self._genre, is_replaced=all(edit))
            for side, other in zip(edit, self._counterparts, strict=True)
            if side
        ]
        # Each site writes its own headline, but one word in another's place may be a fact there too.
        is_headline = any(
            len(each.stretch.keys) > _LONGEST_REWORDING and each.is_in_headline() for each in added
        )
        if is_headline or all(each.is_run_in_caption() for each in added):
            yield ClassifiedEdit(Kind.FRAME, edit)
        elif added[0].is_in_lead_or_ending() and _adds_clauses(edit):
            yield ClassifiedEdit(Kind.WORDING, edit, added_weight=max(weight(side.joined) for side in edit))
        else:
            yield from self._word_by_word(edit)

    def _word_by_word(self, edit: Edit) -> Iterator[ClassifiedEdit]:
        if not any(edit):
            return
        kind, edit = inline.classify(edit, self._genre)
        if kind is None:
            return
        if kind is not Kind.WORDING:
            yield ClassifiedEdit(kind, edit)
            return
        phrases = [lexicon.Phrase(side, lexicon.words_over(side) if side else []) for side in edit]
        counts = [len(phrase.words) for phrase in phrases]
        if min(counts) > _LONGEST_REWORDING:
            kind = Kind.OWN_TEXT
        elif self._genre in (Genre.LEGAL, Genre.ARTICLE) and any(map(_is_in_title_or_question, edit)):
            kind = Kind.FACT
        adds_name = not all(edit) and any(phrase.unusual_words for phrase in phrases)
        yield ClassifiedEdit(kind, edit, changed_words=max(counts), is_own=adds_name)


def reconsidered(classified: Sequence[ClassifiedEdit]) -> list[ClassifiedEdit]:
    """What only all the edits together show: own text on both sides, and words swapped or renamed."""
    if len(classified) < 2:
        return list(classified)
    both_have_own = len({bool(each.edit.ours) for each in classified if each.is_own}) == 2
    replaced = Counter(_replacement(each) for each in classified if each.changed_words and all(each.edit))
    traded = {each.edit for pair in pairwise(classified) if _have_traded_places(*pair) for each in pair}

    def again(each: ClassifiedEdit) -> ClassifiedEdit:
        if each.is_own and both_have_own:
            return each._replace(kind=Kind.OWN_TEXT if each.added_weight else Kind.FACT)
        if each.kind is not Kind.WORDING:
            return each
        is_renamed = replaced[_replacement(each)] > 1
        return each._replace(kind=Kind.FACT) if is_renamed or each.edit in traded else each

    return list(map(again, classified))


def _have_traded_places(first: ClassifiedEdit, second: ClassifiedEdit) -> bool:
    """Whether a word moved past another in one sentence, which may make the doer the one done to."""
    if not (first.kind is second.kind is Kind.WORDING) or first.is_sentence or second.is_sentence:
        return False
    if ENDS_SENTENCE.search(
        first.edit.ours.spelling.folded, first.edit.ours.span[1], second.edit.ours.span[0]
    ):
        return False
    left, right = (
        {word.text for side in each.edit if side for word in lexicon.words_over(side)}
        for each in (first, second)
    )
    return any(len(word) > 1 for word in (left & right) - STOP_WORDS)


def _replacement(classified: ClassifiedEdit) -> tuple[str, str]:
    return classified.edit.ours.joined, classified.edit.theirs.joined


def _around(whole: Edit, part: Edit) -> tuple[Edit, Edit]:
    """What an edit has before a part of it, and what it has after."""
    sides = list(zip(whole, part, strict=True))
    return (
        Edit(*(Stretch(outer.tokens, outer.first, inner.first) for outer, inner in sides)),
        Edit(*(Stretch(outer.tokens, inner.last, outer.last) for outer, inner in sides)),
    )


def _adds_clauses(edit: Edit) -> bool:
    """Whether one side has several clauses where the other has nothing, or an ordinary word or two."""
    shorter, longer = sorted(edit, key=lambda side: len(side.keys))
    if len(longer.keys) <= 2 * _LONGEST_REWORDING or "," not in longer.folded:
        return False
    words = lexicon.words_over(shorter) if shorter else []
    return len(words) <= 2 and all(lexicon.is_ordinary(word, shorter.tokens) for word in words)


def _is_in_title_or_question(stretch: Stretch) -> bool:
    """The first line names an article's subject, and a question at either end is what a record is for."""
    folded, (start, end) = stretch.spelling.folded, stretch.span
    line_end = folded.find("\n", end, end + _LONGEST_TITLE)
    if line_end >= 0 and weight(folded[:line_end]) <= _LONGEST_TITLE:
        return True
    first, last = additions.sentences_around(folded, start, end)
    is_at_an_end = not TOKEN.search(folded, last) or not TOKEN.search(folded, 0, first)
    return is_at_an_end and additions.asks_something(folded[first:last])
