"""The one list of differences between two texts, and whether it leaves them duplicates."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from esdup.differences import findings, frames, lists
from esdup.differences.attachments import attachment_differences
from esdup.differences.difference import Difference, Kind
from esdup.differences.edits import Edit, edits
from esdup.differences.findings import Finding, Side
from esdup.differences.genres import Genre, genre
from esdup.differences.options import Parts, paired_parts
from esdup.differences.spelling import Spelling, formulae_in_common
from esdup.differences.tokens import TOKEN
from esdup.differences.widening import all_in_whole_words
from esdup.lazy import lazy
from esdup.results import Span
from esdup.text.normalise import Text

_FREE_WORDS, _WEIGHT_PER_WORD, _MOST_WORDS = 2, 150, 80
"""An article may have this many words changed, one more for each this much of it, and at most this."""

_ADDED_SHARE, _MOST_ADDED = 0.2, 1800
"""The sentences that only one of two articles has may weigh this share of the rest, and at most this."""

_MOST_EDITS, _FEWEST_EDITS, _SEARCHED = 2000, 200, 10**9
"""Classifying an edit searches both texts, so only as many are classified as keep the characters searched
within a limit. The rest are one difference, and a fact."""

_CLASSIFIED_QUICKLY = 12
"""The most edits that `quick_differences` classifies."""

_FOOTER_LINES, _LONGEST_SIGNATURE = 3, 2000
"""How far from the end a notice or a signature is looked for, in lines and in characters."""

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
        self.texts, self._common, self._ignored = (ours, theirs), common, ignored
        self._found: list[Finding] = []

    @lazy
    def is_duplicate(self) -> bool:
        """Whether every difference is harmless, or is wording within an article's allowance."""
        if self._alignment.first_unlisted:
            return False
        has_allowance = self._genre is not Genre.SHORT
        words = min(_MOST_WORDS, _FREE_WORDS + self._shared // _WEIGHT_PER_WORD) if has_allowance else 0
        added = min(_MOST_ADDED, _ADDED_SHARE * self._shared) if has_allowance else 0
        for found in self._findings():
            words, added = words - found.changed_words, added - found.added_weight
            if not (found.kind.is_harmless or (found.kind is Kind.WORDING and min(words, added) >= 0)):
                return False
        kinds = {found.kind for found in self._all_findings}
        kinds.update(each.kind for each in self._attachments)
        return not kinds & {Kind.FACT, Kind.OWN_TEXT} and (not any(self._ignored) or self._shared > 0)

    @lazy
    def differences(self) -> list[Difference]:
        """In the order of our text, with those of pictures, links and underlining last."""
        return self._listed(self._all_findings)

    def quick_differences(self) -> list[Difference]:
        """The same, but where the edits are many, not classified. That would be most of a query's time."""
        if len(self._alignment.edits) <= _CLASSIFIED_QUICKLY:
            return self.differences
        return self._listed(
            [Finding(Kind.UNCLASSIFIED, edit) for edit in all_in_whole_words(self._alignment.edits)]
        )

    def _listed(self, all_found: list[Finding]) -> list[Difference]:
        listed = [
            self._difference(found.kind, found.edit.ours.span, found.edit.theirs.span) for found in all_found
        ]
        listed += [self._difference(Kind.FORM, *spans) for spans in self._alignment.parts.reordered]
        if self._alignment.first_unlisted:
            rest = ((side.span[0], len(side.spelling.folded)) for side in self._alignment.first_unlisted)
            spans = [each.raw_span(*span) for each, span in zip(self._spellings, rest, strict=True)]
            listed.append(Difference("…", "…", Kind.FACT, *spans))
        labels = [
            TOKEN.findall(each.folded, 0, end)
            for each, end in zip(self._spellings, self._alignment.starts, strict=True)
        ]
        if labels[0] != labels[1]:
            listed.append(
                self._difference(Kind.FRAME, (0, self._alignment.starts[0]), (0, self._alignment.starts[1]))
            )
        # Several edits in one formula are one difference, of the gravest kind among them.
        kinds = list(Kind)
        listed.sort(key=lambda each: (each.query_span, each.source_span, kinds.index(each.kind)))
        return [*{(each.query_span, each.source_span): each for each in listed}.values(), *self._attachments]

    @lazy
    def _sides(self) -> tuple[Side, Side]:
        left_alone = formulae_in_common(*self.texts)
        spellings = (Spelling(text, left_alone) for text in self.texts)
        ours, theirs = map(_side, spellings, self._common, self._ignored)
        return ours, theirs

    @lazy
    def _spellings(self) -> tuple[Spelling, Spelling]:
        return self._sides[0].spelling, self._sides[1].spelling

    @lazy
    def _alignment(self) -> _Alignment:
        ours, theirs = self._spellings
        starts = frames.content_start(ours), frames.content_start(theirs)
        parts = paired_parts(ours, (starts[0], len(ours.folded)), theirs, (starts[1], len(theirs.folded)))
        found = (edit for one, other in parts.spans for edit in edits(ours, one, theirs, other))
        most = min(_MOST_EDITS, max(_FEWEST_EDITS, _SEARCHED // (len(ours.folded) + len(theirs.folded) + 1)))
        return _Alignment(starts, parts, list(islice(found, most)), next(found, None))

    @lazy
    def _genre(self) -> Genre:
        return Genre.SHORT if self._alignment.parts.has_options else genre(*self._spellings, self._shared)

    @lazy
    def _finding(self) -> Iterator[Finding]:
        return findings.classified(self._alignment.edits, *self._sides, self._genre)

    @lazy
    def _shared(self) -> int:
        """About the weight of what the texts have in common, less all that is no evidence of a copy."""
        folded, theirs = (each.folded for each in self._spellings)
        unshared = [edit.ours.span for edit in self._alignment.edits] + [
            *self._sides[0].common,
            *self._sides[0].ignored,
        ]
        if "\n" in folded:
            if sign_off := lists.pattern("sign_offs").search(
                folded, max(0, len(folded) - _LONGEST_SIGNATURE)
            ):
                unshared.append((sign_off.start(), len(folded)))
            for line in folded.rstrip().rsplit("\n", _FOOTER_LINES)[1:]:
                if line[-30:] in theirs and frames.is_notice(line):
                    unshared.append((start := folded.rfind(line), start + len(line)))
        size, place = 0, 0
        for start, end in [*sorted(unshared), (len(folded), len(folded))]:
            size += len(folded[place:start].encode().translate(None, b" \n,.;:?!\"'"))
            place = max(place, end)
        return size

    @lazy
    def _attachments(self) -> list[Difference]:
        ours, theirs = self.texts
        is_article = self._genre is not Genre.SHORT
        return list(attachment_differences(ours.article, theirs.article, is_article=is_article))

    @lazy
    def _all_findings(self) -> list[Finding]:
        return findings.reconsidered(list(self._findings()))

    def _findings(self) -> Iterator[Finding]:
        yield from self._found[:]
        for found in self._finding:
            self._found.append(found)
            yield found

    def _difference(self, kind: Kind, our_span: Span, their_span: Span) -> Difference:
        ours, theirs = self._spellings
        our_span, their_span = ours.raw_span(*our_span), theirs.raw_span(*their_span)
        return Difference(ours.quoted(our_span), theirs.quoted(their_span), kind, our_span, their_span)


def _side(spelling: Spelling, common: Sequence[Span], ignored: Sequence[Span]) -> Side:
    return Side(
        spelling, *([spelling.span_of_stream(*span) for span in spans] for spans in (common, ignored))
    )
