"""The one list of differences between two texts, and whether it leaves them duplicates."""

from collections.abc import Iterator, Sequence
from itertools import islice

from esdup.differences import findings, frames, lists
from esdup.differences.attachments import attachment_differences
from esdup.differences.difference import Difference, Kind
from esdup.differences.edits import edits
from esdup.differences.findings import Finding, Side
from esdup.differences.genres import Genre, genre
from esdup.differences.options import paired_parts
from esdup.differences.spelling import Spelling
from esdup.differences.tokens import TOKEN, weight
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

_FOOTER_LINES, _LONGEST_SIGNATURE = 3, 2000
"""How far from the end a notice or a signature is looked for, in lines and in characters."""

SpanPair = tuple[Sequence[Span], Sequence[Span]]
"""Spans of our stream and of theirs."""


class Comparison:
    """Two texts, aligned once. Their differences are classified only as far as a question needs.

    `common` is what many records share, and `ignored` what the user asked to disregard. Neither is evidence
    of a copy. Ignored text is always excused, and common text only as a footer under an article.
    """

    def __init__(
        self, ours: Text, theirs: Text, *, common: SpanPair = ((), ()), ignored: SpanPair = ((), ())
    ) -> None:
        self._texts = ours, theirs
        self._ours, self._theirs = map(_side, self._texts, common, ignored)
        one, other = self._spellings = self._ours.spelling, self._theirs.spelling
        self._starts = frames.content_start(one), frames.content_start(other)
        self._parts = paired_parts(
            one, (self._starts[0], len(one.folded)), other, (self._starts[1], len(other.folded))
        )
        found = (edit for spans in self._parts.spans for edit in edits(one, spans[0], other, spans[1]))
        most = min(_MOST_EDITS, max(_FEWEST_EDITS, _SEARCHED // (len(one.folded) + len(other.folded) + 1)))
        self._edits = list(islice(found, most))
        self._first_unlisted = next(found, None)
        self._genre = Genre.SHORT if self._parts.has_options else genre(one, other, self._shared)
        self._found: list[Finding] = []
        self._finding = findings.classified(self._edits, self._ours, self._theirs, self._genre)

    @lazy
    def is_duplicate(self) -> bool:
        """Whether every difference is harmless, or is wording within an article's allowance."""
        if self._first_unlisted:
            return False
        has_allowance = self._genre is not Genre.SHORT
        words = min(_MOST_WORDS, _FREE_WORDS + self._shared // _WEIGHT_PER_WORD) if has_allowance else 0
        added = min(_MOST_ADDED, _ADDED_SHARE * self._shared) if has_allowance else 0
        for found in self._findings():
            words, added = words - found.changed_words, added - found.added_weight
            if not (found.kind.is_harmless or (found.kind is Kind.WORDING and min(words, added) >= 0)):
                return False
        kinds = {found.kind for found in findings.reconsidered(self._found)}
        kinds.update(each.kind for each in self._attachments)
        return not kinds & {Kind.FACT, Kind.OWN_TEXT} and (not self._found or self._shared > 0)

    @lazy
    def differences(self) -> list[Difference]:
        """In the order of our text, with those of pictures, links and underlining last."""
        return self._listed(findings.reconsidered(list(self._findings())))

    def quick_differences(self) -> list[Difference]:
        """The same, but where the edits are many, not classified. That would be most of a query's time."""
        if len(self._edits) <= _CLASSIFIED_QUICKLY:
            return self.differences
        return self._listed([Finding(Kind.UNCLASSIFIED, edit) for edit in all_in_whole_words(self._edits)])

    def _listed(self, all_found: list[Finding]) -> list[Difference]:
        listed = [
            self._difference(found.kind, found.edit.ours.span, found.edit.theirs.span) for found in all_found
        ]
        listed += [self._difference(Kind.FORM, *spans) for spans in self._parts.reordered]
        if self._first_unlisted:
            rest = ((side.span[0], len(side.spelling.folded)) for side in self._first_unlisted)
            spans = [each.raw_span(*span) for each, span in zip(self._spellings, rest, strict=True)]
            listed.append(Difference("…", "…", Kind.FACT, *spans))
        labels = [
            TOKEN.findall(each.folded, 0, end)
            for each, end in zip(self._spellings, self._starts, strict=True)
        ]
        if labels[0] != labels[1]:
            listed.append(self._difference(Kind.FRAME, (0, self._starts[0]), (0, self._starts[1])))
        # Several edits in one formula are one difference, of the gravest kind among them.
        kinds = list(Kind)
        listed.sort(key=lambda each: (each.query_span, each.source_span, kinds.index(each.kind)))
        return [*{(each.query_span, each.source_span): each for each in listed}.values(), *self._attachments]

    @lazy
    def _shared(self) -> int:
        """About the weight of what the texts have in common, less all that is no evidence of a copy."""
        folded, theirs = self._ours.spelling.folded, self._theirs.spelling.folded
        unshared = [edit.ours.span for edit in self._edits] + [*self._ours.common, *self._ours.ignored]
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
        ours, theirs = self._texts
        is_article = self._genre is not Genre.SHORT
        return list(attachment_differences(ours.raw, theirs.raw, is_article=is_article))

    def _findings(self) -> Iterator[Finding]:
        yield from self._found[:]
        for found in self._finding:
            self._found.append(found)
            yield found

    def _difference(self, kind: Kind, our_span: Span, their_span: Span) -> Difference:
        ours, theirs = self._spellings
        our_span, their_span = ours.raw_span(*our_span), theirs.raw_span(*their_span)
        return Difference(ours.quoted(our_span), theirs.quoted(their_span), kind, our_span, their_span)


def _side(text: Text, common: Sequence[Span], ignored: Sequence[Span]) -> Side:
    spelling = Spelling(text)
    return Side(
        spelling, *([spelling.span_of_stream(*span) for span in spans] for spans in (common, ignored))
    )
