"""Classify the edits between two texts: frames first, then whole sentences, then the words that are left."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from esdup.differences import frames, inline, lexicon, sentences, wording
from esdup.differences.difference import Kind
from esdup.differences.edits import Edit
from esdup.differences.genres import Genre
from esdup.differences.moves import harmless_moves
from esdup.differences.spelling import Spelling
from esdup.differences.tokens import ENDS_SENTENCE, TOKEN, Stretch, weight
from esdup.lazy import lazy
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


class Finding(NamedTuple):
    """An edit with its kind, and what it takes of an article's allowance."""

    kind: Kind
    edit: Edit
    changed_words: int = 0
    added_weight: int = 0
    """Of a sentence that the other text has nowhere."""
    is_sentence: bool = False
    is_own: bool = False
    """Whether it adds a sentence that says something of its own, or a name."""


@dataclass(frozen=True)
class Side:
    """One of the two texts, and the spans of its spelling that are set aside."""

    spelling: Spelling
    common: Sequence[Span]
    ignored: Sequence[Span]

    @lazy
    def as_counterpart(self) -> sentences.Counterpart:
        return sentences.Counterpart(self.spelling)


def classified(edits: Sequence[Edit], ours: Side, theirs: Side, genre: Genre) -> Iterator[Finding]:
    """In order, and one at a time, so that a caller can stop at the first fact."""
    # Strokes that were moved, and not just added or dropped, divide the text in another way.
    of_strokes = {each for each in edits if len({re.sub("[/|]", "", side.joined) for side in each}) == 1}
    are_moved = all(any(re.search("[/|]", each[side].joined) for each in of_strokes) for side in (0, 1))
    moves = harmless_moves(edits)
    for edit in edits:
        if edit in moves:
            yield Finding(Kind.FORM, edit)
            continue
        if are_moved and edit in of_strokes and edit.ours.joined != edit.theirs.joined:
            yield Finding(Kind.FACT, edit.widened(2, 2))
            continue
        if edit.ours.keys == edit.theirs.keys:  # only capitals differ
            yield from _within_sentence(edit, genre)
            continue
        content = Edit(*map(_without_set_aside, edit, (ours, theirs), [genre] * 2))
        content = frames.without_frames(content, genre)
        yield from _frames_around(edit, content)
        if content.ours or content.theirs:
            yield from _classified_content(content, ours, theirs, genre)


def reconsidered(findings: Sequence[Finding]) -> list[Finding]:
    """What only all the findings together show: own text on both sides, and words swapped or renamed."""
    adding = {bool(each.edit.ours) for each in findings if each.is_own}
    replaced = Counter(_replacement(each) for each in findings if each.changed_words and all(each.edit))

    traded = {each.edit for pair in pairwise(findings) if _have_traded_places(*pair) for each in pair}

    def kind(finding: Finding) -> Kind:
        if finding.is_own and len(adding) == 2:
            return Kind.OWN_TEXT if finding.added_weight else Kind.FACT
        pair = _replacement(finding)
        is_renamed = finding.kind is Kind.WORDING and replaced[pair] > 1 and not wording.are_synonyms(*pair)
        return Kind.FACT if is_renamed or finding.edit in traded else finding.kind

    return [each._replace(kind=kind(each)) for each in findings]


def _have_traded_places(first: Finding, second: Finding) -> bool:
    """Whether a word moved past another in one sentence, which may make the doer the one done to."""
    if not (first.kind is second.kind is Kind.WORDING) or first.is_sentence or second.is_sentence:
        return False
    between = first.edit.ours.spelling.folded[first.edit.ours.span[1] : second.edit.ours.span[0]]
    left, right = (
        {word.text for side in each.edit if side for word in lexicon.words_over(side)}
        for each in (first, second)
    )
    return not ENDS_SENTENCE.search(between) and any(len(word) > 1 for word in (left & right) - STOP_WORDS)


def _replacement(finding: Finding) -> tuple[str, str]:
    return finding.edit.ours.joined, finding.edit.theirs.joined


def _without_set_aside(stretch: Stretch, side: Side, genre: Genre) -> Stretch:
    """Many records share a prompt or a question too, so only a footer under an article is excused."""
    spans, folded = list(side.ignored), side.spelling.folded
    for start, end in side.common if genre is not Genre.SHORT else ():
        words = folded[start:]
        is_footer = not TOKEN.search(folded, end + 2) and 2 * start >= end - start
        # Where only a small part of it differs, it is a clause of a form with something filled in.
        is_whole = 2 * (stretch.span[1] - max(start, stretch.span[0])) >= end - start
        if (
            is_footer
            and is_whole
            and weight(words) >= _SHORTEST_FOOTER
            and not sentences.asks_something(words)
        ):
            spans.append((start - 2, len(folded)))
    return frames.without_spans(stretch, spans)


def _frames_around(edit: Edit, content: Edit) -> Iterator[Finding]:
    before, after = zip(*map(_around, edit, content), strict=True)
    if not (content.ours or content.theirs):
        yield Finding(Kind.FRAME, edit)
    else:
        yield from (Finding(Kind.FRAME, Edit(*sides)) for sides in (before, after) if any(sides))


def _around(whole: Stretch, part: Stretch) -> tuple[Stretch, Stretch]:
    return Stretch(whole.tokens, whole.first, part.first), Stretch(whole.tokens, part.last, whole.last)


def _classified_content(edit: Edit, ours: Side, theirs: Side, genre: Genre) -> Iterator[Finding]:
    others = theirs.as_counterpart, ours.as_counterpart
    middle = Edit(*map(sentences.whole_sentences, edit))
    added = [
        list(sentences.Addition(side, other, genre, is_replaced=all(middle)).classified())
        for side, other in zip(middle, others, strict=True)
    ]
    # A short text has no sentences to spare, so all but a frame is read word by word.
    has_frame = any(each.kind is Kind.FRAME for some in added for each in some)
    is_label = all(edit) and max(len(side.keys) for side in edit) <= _LONGEST_LABEL
    if is_label or not (any(middle) and (genre is not Genre.SHORT or has_frame)):
        yield from _part_of_sentence(edit, others, genre)
        return
    before, after = (Edit(*sides) for sides in zip(*map(_around, edit, middle), strict=True))
    yield from _part_of_sentence(frames.without_frames(before, genre), others, genre)
    for number, some in enumerate(added):
        place = middle[1 - number]
        nothing = Stretch(place.tokens, place.first, place.first)
        for each in some:
            one_sided = Edit(nothing, each.stretch) if number else Edit(each.stretch, nothing)
            if each.kind is Kind.FRAME or each.is_moved:
                yield Finding(each.kind, one_sided, changed_words=each.is_moved, is_sentence=True)
            elif any(map(str.isalnum, each.stretch.keys)):
                size = weight(each.stretch.joined)
                yield Finding(each.kind, one_sided, added_weight=size, is_sentence=True, is_own=each.is_own)
            else:
                yield from _within_sentence(one_sided, genre)
    yield from _part_of_sentence(frames.without_frames(after, genre), others, genre)


def _part_of_sentence(edit: Edit, others: Sequence[sentences.Counterpart], genre: Genre) -> Iterator[Finding]:
    additions = [
        sentences.Addition(side, other, genre, all(edit))
        for side, other in zip(edit, others, strict=True)
        if side
    ]
    # Each site writes its own headline, but one word in another's place may be a fact there too.
    is_rewritten = any(
        each.is_in_headline() and len(each.stretch.keys) > _LONGEST_REWORDING for each in additions
    )
    if edit.has_two_figures:
        yield from _within_sentence(edit, genre)
    elif is_rewritten or (additions and all(each.is_run_in_caption() for each in additions)):
        yield Finding(Kind.FRAME, edit)
    elif additions and additions[0].is_in_lead_or_ending() and _adds_clauses(edit):
        yield Finding(Kind.WORDING, edit, added_weight=max(weight(side.joined) for side in edit))
    else:
        yield from _within_sentence(edit, genre)


def _adds_clauses(edit: Edit) -> bool:
    """Whether one side has several clauses where the other has nothing, or an ordinary word or two."""
    shorter, longer = sorted(edit, key=lambda side: len(side.keys))
    if len(longer.keys) <= 2 * _LONGEST_REWORDING or "," not in longer.folded:
        return False
    words = lexicon.words_over(shorter) if shorter else []
    return len(words) <= 2 and all(lexicon.is_ordinary(word, shorter.tokens) for word in words)


def _within_sentence(edit: Edit, genre: Genre) -> Iterator[Finding]:
    if not any(edit):
        return
    kind, edit = inline.classify(edit, genre)
    if kind is not Kind.WORDING:
        yield from [Finding(kind, edit)] if kind else ()
        return
    phrases = [lexicon.Phrase(side, lexicon.words_over(side) if side else []) for side in edit]
    counts = [len(phrase.words) for phrase in phrases]
    if min(counts) > _LONGEST_REWORDING:
        kind = Kind.OWN_TEXT
    elif genre in (Genre.RULES, Genre.ARTICLE) and any(map(_is_in_title_or_question, edit)):
        kind = Kind.FACT
    adds_name = not all(edit) and any(phrase.telling_words for phrase in phrases)
    yield Finding(kind, edit, changed_words=max(counts), is_own=adds_name)


def _is_in_title_or_question(stretch: Stretch) -> bool:
    """The first line names an article's subject, and a question at either end is what a record is for."""
    folded, (start, end) = stretch.spelling.folded, stretch.span
    line_end = folded.find("\n", end, end + _LONGEST_TITLE)
    if line_end >= 0 and weight(folded[:line_end]) <= _LONGEST_TITLE:
        return True
    first, last = sentences.around(folded, start, end)
    is_at_an_end = not TOKEN.search(folded, last) or not TOKEN.search(folded, 0, first)
    return is_at_an_end and sentences.asks_something(folded[first:last])
