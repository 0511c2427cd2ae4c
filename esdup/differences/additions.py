"""Classify the whole lines and sentences that one text has and the other lacks at that place."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from esdup.differences import frames, lexicon, patterns
from esdup.differences.difference import Kind
from esdup.differences.figures import is_numeral
from esdup.differences.genres import Genre
from esdup.differences.spelling import Spelling
from esdup.differences.tokenising import ENDS_SENTENCE, HAN, TOKEN, Stretch, weight
from esdup.lazy import lazy

_SHORTEST_MOVED = 24
"""A sentence of less weight may be a value, such as "Yes", which means something else in another place."""

_SHORTEST_RUN_IN = 12
"""The least weight of a caption or a heading that no line break sets off."""

_LONGEST_HEADING, _LONGEST_CAPTION, _LONGEST_FOOTER = 150, 360, 6000
"""The most weight that each can have."""

_EDGE = 40
"""A header or a footer has at most this many characters between it and its end of the text."""

_SHORTEST_LEAD, _LONGEST_LEAD = 150, 450
"""In characters. The lead of a news story is its first tenth, within these limits, and so for its ending."""

_ECHOED = 0.75
"""The share of a heading's words that the other text must have."""

_IN_BRACKETS = re.compile(r".?\(.*\)$")


class AddedSentence(NamedTuple):
    """A line or a sentence that the other text lacks there."""

    stretch: Stretch
    kind: Kind
    is_moved: bool = False
    is_own: bool = False
    """Whether it says something of its own. Two texts that each have such a sentence are no duplicates."""


class Counterpart:
    """The other text, in which an added sentence and its words are looked for."""

    def __init__(self, spelling: Spelling) -> None:
        self._spelling = spelling

    def has(self, keys: list[str]) -> bool:
        """Whether it has these tokens in a row."""
        return all(map(self._spelling.folded.__contains__, keys)) and f" {' '.join(keys)} " in self._keys

    @lazy
    def _keys(self) -> str:
        return f" {' '.join(TOKEN.findall(self._spelling.folded))} "


@dataclass(frozen=True)
class Addition:
    """Sentences of one text, in a place where the other has none or, with `is_replaced`, has its own."""

    stretch: Stretch
    other: Counterpart
    genre: Genre
    is_replaced: bool = False

    def has_frame(self) -> bool:
        return any(each.kind is Kind.FRAME for each in self.sentences())

    def sentences(self) -> Iterator[AddedSentence]:
        """Each line or sentence in turn."""
        tokens = self.stretch.tokens
        is_footer = len(tokens.spelling.folded) - self.stretch.span[1] <= _EDGE
        breaks = self.stretch.sentence_breaks() if self.stretch else []
        for line in _split(self.stretch, [number for number in breaks if "\n" in tokens.gaps[number]]):
            sentences = _split(line, breaks)
            is_frame = self._is_notice(line, sentences[0], sentences[-1]) or self._is_caption(line)
            for part in [line] if is_frame else sentences:
                rest = Stretch(tokens, part.first, self.stretch.last)
                if is_footer and self._starts_footer(part, rest):
                    yield AddedSentence(rest, Kind.FRAME)
                    return
                yield AddedSentence(part, Kind.FRAME) if is_frame else self._classified(part)

    def is_run_in_caption(self) -> bool:
        """Whether it is a caption or a heading that lacks its line break, as in scraped Chinese news."""
        added = self.stretch
        if weight(added.joined) < _SHORTEST_RUN_IN or not HAN.search(added.joined):
            return False
        opens_a_sentence = added.tokens.starts_sentence(added.first) and not added.gap_after.strip()
        # Words such as 他否认 before a sentence are no heading: they turn it round.
        if opens_a_sentence and self._is_heading(added):
            return not any(map(lexicon.is_binding, lexicon.words_over(added)))
        return not self.is_replaced and self._is_caption(added)

    def is_in_headline(self) -> bool:
        """Whether it lies in one of the first lines of a Chinese story, which is short and is no sentence."""
        folded, (start, end) = self.stretch.spelling.folded, self.stretch.span
        line_start, line_end = folded.rfind("\n", 0, start) + 1, folded.find("\n", end, 2 * _SHORTEST_LEAD)
        line = folded[line_start:line_end]
        is_short = line_end > 0 and weight(line) <= _LONGEST_HEADING
        return is_short and not re.search(r"\.(?!\d)", line) and HAN.search(line) is not None

    def is_in_lead_or_ending(self) -> bool:
        """Whether it lies at either end of a news story, where each site writes its own sentences."""
        length = len(self.stretch.spelling.folded)
        edge = min(max(_SHORTEST_LEAD, length // 10), _LONGEST_LEAD, length // 4)
        return self.genre is Genre.NEWS and self._is_within(edge)

    def _classified(self, sentence: Stretch) -> AddedSentence:
        if weight(sentence.joined) >= _SHORTEST_MOVED and self.other.has(sentence.keys):
            return AddedSentence(sentence, Kind.WORDING, is_moved=True)
        content = frames.without_spans(sentence, frames.frame_spans(sentence, self.genre))
        if not content or self._is_heading(content):
            return AddedSentence(sentence, Kind.FRAME)
        words = content.folded + content.gap_after
        if self.genre <= Genre.LEGAL or patterns.has("corrections", words):
            return AddedSentence(sentence, Kind.FACT, is_own=True)
        if self.is_in_lead_or_ending():
            is_sentence = re.search("[.?]", content.gap_after) is not None
            return AddedSentence(sentence, Kind.WORDING, is_own=self.is_replaced and is_sentence)
        if self._states_a_fact(content) or (self._is_within(_EDGE) and asks_something(words)):
            return AddedSentence(sentence, Kind.FACT, is_own=True)
        return AddedSentence(sentence, Kind.WORDING, is_own=True)

    def _is_within(self, characters: int) -> bool:
        """Whether the addition lies that near to either end of its text."""
        start, end = self.stretch.span
        return min(start, len(self.stretch.spelling.folded) - end) <= characters

    def _starts_footer(self, sentence: Stretch, rest: Stretch) -> bool:
        """Whether the rest of the addition, from this sentence on, is a notice or a list of other stories."""
        if weight(rest.joined) > _LONGEST_FOOTER:
            return False
        opening = patterns.pattern("notice_openings", sentence.folded).match(sentence.folded)
        return opening is not None or self._is_notice(rest, sentence)

    def _is_notice(self, lines: Stretch, *ends: Stretch) -> bool:
        """Whether these lines, at either end of the text, speak of the site.

        A message may lie beside a notice, so each of the sentences in `ends` must speak of it too.
        """
        # A clause of a law or a contract may well speak of liability or privacy.
        if self.genre is Genre.LEGAL or not self._is_within(_EDGE):
            return False
        ends_do = all(patterns.has(patterns.SITE_NOTICES, end.folded) for end in ends)
        return ends_do and frames.is_notice(lines.folded)

    def _is_caption(self, line: Stretch) -> bool:
        """Whether it speaks of a picture or, in news, stands in brackets."""
        start, end = line.span
        with_neighbours = line.spelling.folded[max(0, start - 1) : end + 1].strip()
        if self.genre is Genre.NEWS and _IN_BRACKETS.match(with_neighbours):
            return not patterns.has("corrections", line.folded)
        # Prose speaks of pictures too, so a caption that ends as a sentence does must be short.
        longest = _LONGEST_HEADING // 2 if "." in line.gap_after else _LONGEST_CAPTION
        is_short = weight(line.joined) <= longest
        return self.genre >= Genre.ARTICLE and is_short and patterns.has("captions", line.folded)

    def _is_heading(self, line: Stretch) -> bool:
        """A heading is no sentence, and says again what the article says."""
        ending = line.gap_after
        if self.genre is Genre.SHORT or weight(line.joined) > _LONGEST_HEADING or re.search("[.;,]", ending):
            return False
        is_last = not TOKEN.search(line.spelling.folded, line.span[1])
        is_question = asks_something(line.folded + ending)
        # Any one of these is true of some headings. Two together mark a question or a task about the text.
        if self.is_replaced + is_last + is_question > 1:
            return False
        words = [word for word in lexicon.words_over(line) if word.text.isalnum()]
        new = [word for word in words if self._is_new(word, line)]
        if any(word.text[-1].isdigit() for word in new):
            return False
        if self.genre is Genre.NEWS and not self.is_replaced:  # sites add subheadings in their own words
            return not patterns.has("corrections", line.folded)
        if any(map(lexicon.is_binding, new)):
            return False
        return len(words) > 1 and len(new) <= (1 - _ECHOED) * len(words)

    def _states_a_fact(self, sentence: Stretch) -> bool:
        """Whether it has a new figure or, outside news, denies, obliges or has a new name or term."""
        for word in lexicon.words_over(sentence):
            if word.text[-1].isdigit() and self._is_new(word, sentence):
                return True
            if self.genre is Genre.NEWS:
                continue
            is_character = bool(word.tag) and len(word.text) == 1 and not is_numeral(word.text)
            is_known = lexicon.is_ordinary(word, sentence.tokens) or lexicon.is_decisive(word)
            is_term = word.text.isalnum() and not (is_character or is_known)
            if lexicon.is_binding(word) or (is_term and self._is_new(word, sentence)):
                return True
        return False

    def _is_new(self, word: lexicon.Word, stretch: Stretch) -> bool:
        return not self.other.has(stretch.tokens.keys[word.first : word.last])


def whole_sentences(stretch: Stretch) -> Stretch:
    """The part of the stretch from its first to its last sentence break, which may be empty."""
    tokens, breaks = stretch.tokens, stretch.sentence_breaks()
    return Stretch(tokens, breaks[0], breaks[-1]) if breaks else Stretch(tokens, stretch.last, stretch.last)


def sentences_around(folded: str, start: int, end: int) -> tuple[int, int]:
    """The span of the sentences that hold this span, with the mark that ends them."""
    earliest = max(0, start - _LONGEST_CAPTION)
    before = [found.end() for found in ENDS_SENTENCE.finditer(folded, earliest, start)]
    after = ENDS_SENTENCE.search(folded, end)
    return before[-1] if before else earliest, after.end() if after else len(folded)


def asks_something(folded: str) -> bool:
    return patterns.has("requests", folded)


def _split(stretch: Stretch, breaks: Sequence[int]) -> list[Stretch]:
    """Cut it at those of these ascending token numbers that lie inside it."""
    inside = breaks[bisect_right(breaks, stretch.first) : bisect_left(breaks, stretch.last)]
    edges = [stretch.first, *inside, stretch.last]
    return [Stretch(stretch.tokens, *each) for each in pairwise(edges)] if stretch else []
