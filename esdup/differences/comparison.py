"""The one list of differences between two texts, and whether it leaves them duplicates."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from esdup.differences import frames, patterns
from esdup.differences.attachments import attachment_differences, has_attachments
from esdup.differences.classifying import ClassifiedEdit, Classifier, Side, reconsidered
from esdup.differences.difference import Difference, Kind
from esdup.differences.edits import Edit, edits
from esdup.differences.genres import SHORTEST_NEWS, Genre, genre
from esdup.differences.options import Parts, paired_parts
from esdup.differences.spelling import Spelling, spellings
from esdup.differences.tokenising import TOKEN
from esdup.differences.widening import all_in_whole_words
from esdup.lazy import lazy
from esdup.results import Span
from esdup.text.distances import lcs_length
from esdup.text.normalise import Text

_FREE_WORDS, _WEIGHT_PER_WORD, _MOST_WORDS = 2, 150, 80
"""An article may have _FREE_WORDS changed, and one more for every _WEIGHT_PER_WORD that the texts share."""

_ADDED_SHARE, _MOST_ADDED = 0.2, 1800
"""The sentences that only one of two articles has may weigh _ADDED_SHARE of what the texts share."""

_MOST_EDITS, _FEWEST_EDITS, _SEARCHED = 2000, 200, 10**9
"""Classifying an edit searches both texts, so longer texts have fewer edits listed: as many as keep the
characters searched under _SEARCHED. The rest are one difference, and a fact."""

_CLASSIFIED_QUICKLY = 12
"""The most edits that `quick_differences` classifies."""

_FOOTER_LINES, _LONGEST_SIGNATURE = 3, 2000
"""How far from the end a notice or a signature is looked for, in lines and in characters."""

_GRAVITY = {kind: place for place, kind in enumerate(Kind)}

SpanPair = tuple[Sequence[Span], Sequence[Span]]
"""Spans of our stream and of theirs."""


class _Alignment(NamedTuple):
    starts: tuple[int, int]
    """Where each text starts after its leading labels."""
    parts: Parts
    edits: list[Edit]
    first_unlisted: Edit | None


class Comparison:
    """Two texts. They are aligned and classified only as far as a question needs.

    `common` is what many records share, and `ignored` what the user asked to disregard. Neither is evidence
    of a copy. Ignored text is always excused, and common text only as a footer under an article.
    """

    def __init__(
        self, ours: Text, theirs: Text, *, common: SpanPair = ((), ()), ignored: SpanPair = ((), ())
    ) -> None:
        self.texts, self.common, self.ignored = (ours, theirs), common, ignored

    @lazy
    def lcs_length(self) -> int:
        """Of the letters and digits of the two texts."""
        ours, theirs = (text.letters for text in self.texts)
        return len(ours) if ours == theirs else lcs_length(ours, theirs)

    @property
    def lcs_ratio(self) -> float:
        return 2 * self.lcs_length / (len(self.texts[0].letters) + len(self.texts[1].letters))

    @lazy
    def is_duplicate(self) -> bool:
        """Whether every difference is harmless, or is wording within an article's allowance."""
        if self._alignment.first_unlisted or (any(self.ignored) and not self._shared):
            return False
        # The answer is usually no, and an edit that replaces a figure is the likeliest to show it.
        likeliest_first = sorted(self._alignment.edits, key=lambda edit: not edit.has_two_figures)
        return (
            self._are_allowed(part for edit in likeliest_first for part in self._classifier.parts_of(edit))
            and self._are_allowed(self._classified)
            and all(each.kind.is_harmless for each in self._attachments)
        )

    @lazy
    def differences(self) -> list[Difference]:
        """In the order of our text, with those of pictures, links and underlining last."""
        return self._listed((each.kind, each.edit) for each in self._classified)

    def quick_differences(self) -> list[Difference]:
        """The same, but where the edits are many, not classified. That would be most of a query's time."""
        if len(self._alignment.edits) <= _CLASSIFIED_QUICKLY:
            return self.differences
        return self._listed((Kind.UNCLASSIFIED, edit) for edit in all_in_whole_words(self._alignment.edits))

    def _are_allowed(self, classified: Iterable[ClassifiedEdit]) -> bool:
        """It stops at the first edit that is not."""
        words = added = 0
        for each in classified:
            if each.kind.is_harmless:
                continue
            if each.kind is not Kind.WORDING or self._genre is Genre.SHORT:
                return False
            words, added = words + each.changed_words, added + each.added_weight
            if words > min(_MOST_WORDS, _FREE_WORDS + self._shared // _WEIGHT_PER_WORD):
                return False
            if added > min(_MOST_ADDED, _ADDED_SHARE * self._shared):
                return False
        return True

    @lazy
    def _spellings(self) -> tuple[Spelling, Spelling]:
        return spellings(*self.texts)

    @lazy
    def _sides(self) -> tuple[Side, Side]:
        ours, theirs = map(_side, self._spellings, self.common, self.ignored)
        return ours, theirs

    @lazy
    def _alignment(self) -> _Alignment:
        ours, theirs = self._spellings
        starts = frames.content_start(ours), frames.content_start(theirs)
        parts = paired_parts(ours, (starts[0], len(ours.folded)), theirs, (starts[1], len(theirs.folded)))
        found = (edit for one, other in parts.spans for edit in edits(ours, one, theirs, other))
        most = min(_MOST_EDITS, max(_FEWEST_EDITS, _SEARCHED // (len(ours.folded) + len(theirs.folded) + 1)))
        return _Alignment(starts, parts, list(islice(found, most)), next(found, None))

    @lazy
    def _shared(self) -> int:
        """About the weight of what the texts have in common, less all that is no evidence of a copy."""
        ours, theirs = self._sides[0], self._spellings[1]
        folded = ours.spelling.folded
        unshared = [edit.ours.span for edit in self._alignment.edits]
        unshared += [*ours.common, *ours.ignored, *_signature_and_notices(folded, theirs.folded)]
        shared, place = [], 0
        for start, end in [*sorted(unshared), (len(folded), len(folded))]:
            shared.append(folded[place:start])
            place = max(place, end)
        return len("".join(shared).encode().translate(None, b" \n,.;:?!\"'"))

    @lazy
    def _genre(self) -> Genre:
        # Testing the weight first spares titles the work of `_shared`.
        if self._alignment.parts.has_options or self.texts[0].weight < SHORTEST_NEWS // 2:
            return Genre.SHORT
        return genre(*self._spellings, self._shared)

    @lazy
    def _classifier(self) -> Classifier:
        return Classifier(self._alignment.edits, *self._sides, self._genre)

    @lazy
    def _classified(self) -> list[ClassifiedEdit]:
        return reconsidered(
            [part for edit in self._alignment.edits for part in self._classifier.parts_of(edit)]
        )

    @lazy
    def _attachments(self) -> list[Difference]:
        ours, theirs = (text.article for text in self.texts)
        if not (has_attachments(ours) or has_attachments(theirs)):
            return []
        return list(attachment_differences(ours, theirs, is_article=self._genre is not Genre.SHORT))

    def _listed(self, classified: Iterable[tuple[Kind, Edit]]) -> list[Difference]:
        """The edits, with the differences that are no edits, in the offsets of the user's strings."""
        ours, theirs = self._spellings
        starts, parts, _, first_unlisted = self._alignment
        found = [(kind, edit.ours.span, edit.theirs.span) for kind, edit in classified]
        found += [(Kind.FORM, *spans) for spans in parts.reordered]
        if TOKEN.findall(ours.folded, 0, starts[0]) != TOKEN.findall(theirs.folded, 0, starts[1]):
            found.append((Kind.FRAME, (0, starts[0]), (0, starts[1])))
        # Several edits in one formula are one difference, of the gravest kind among them.
        kinds: dict[tuple[Span, Span], Kind] = {}
        for kind, our_span, their_span in found:
            spans = ours.raw_span(*our_span), theirs.raw_span(*their_span)
            if spans not in kinds or _GRAVITY[kind] > _GRAVITY[kinds[spans]]:
                kinds[spans] = kind
        listed = [
            Difference(ours.quoted(our_span), theirs.quoted(their_span), kind, our_span, their_span)
            for (our_span, their_span), kind in sorted(kinds.items())
        ]
        if first_unlisted:
            rest = (
                side.spelling.raw_span(side.span[0], len(side.spelling.folded)) for side in first_unlisted
            )
            listed.append(Difference("…", "…", Kind.FACT, *rest))
        return listed + self._attachments


def _side(spelling: Spelling, common: Sequence[Span], ignored: Sequence[Span]) -> Side:
    in_spelling = spelling.span_of_stream
    return Side(spelling, [in_spelling(*span) for span in common], [in_spelling(*span) for span in ignored])


def _signature_and_notices(ours: str, theirs: str) -> list[Span]:
    """Where our folded text has a signature, and the notices in its last lines that theirs has too."""
    if "\n" not in ours:
        return []
    sign_off = patterns.pattern("sign_offs", ours).search(ours, max(0, len(ours) - _LONGEST_SIGNATURE))
    spans = [(sign_off.start(), len(ours))] if sign_off else []
    for line in ours.rstrip().rsplit("\n", _FOOTER_LINES)[1:]:
        if line[-30:] in theirs and frames.is_notice(line):
            start = ours.rfind(line)
            spans.append((start, start + len(line)))
    return spans
