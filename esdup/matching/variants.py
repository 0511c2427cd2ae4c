"""Of two texts that are no duplicates, tell whether they are still one text, edited."""

import re
from collections.abc import Sequence
from dataclasses import replace

from esdup.differences.comparison import Comparison
from esdup.differences.difference import Difference, ListedWhenRead
from esdup.fingerprints.grams import SHORT
from esdup.matching.findings import BEST_INEXACT, UNRELATED, Verdict
from esdup.matching.query import Query
from esdup.matching.reuse import WHOLE
from esdup.results import Passage, Relation
from esdup.text.normalise import Text, normalise

_ALIKE, _ALIKE_BY_REPLACEMENTS = 0.7, 0.55
"""From the first LCS ratio two short texts are variants. From the second, so are those that differ by one or
two replacements."""

_TITLE, _LABEL = 150, 36
"""The weight of a long title, and of what one may have more than another whatever their length."""

_ALL, _WITH_ADDITION = 0.95, 0.85
"""If passages cover the first share of one text and under the second of the other, the other includes it."""

_FEW_DIFFERENCES, _FEW_FIGURES = 4, 2
"""A library has many sentences of any pattern, so a title with more of either needs a shared passage."""

_FIGURE = re.compile(r"\d[\d.,]*")


def as_variant(query: Query, comparison: Comparison, reuse: Verdict, *, in_library: bool) -> Verdict | None:
    """`reuse` is what the passages that they share make of the two."""
    if _are_short_variants(query, comparison, needs_passage=in_library and reuse is UNRELATED):
        return whole_text_verdict(
            comparison, Relation.VARIANT, ListedWhenRead(lambda: comparison.differences)
        )
    less, more = sorted((reuse.query_coverage, reuse.source_coverage))
    if less >= WHOLE and not (more >= _ALL and less < _WITH_ADDITION):
        listed = ListedWhenRead(
            comparison.quick_differences if in_library else lambda: comparison.differences
        )
        return replace(
            reuse, relation=Relation.VARIANT, differences=listed, lcs=comparison.lcs_ratio_if_known
        )
    if reuse.relation is Relation.EXCERPT and (
        differences := _other_figures_inside(*comparison.texts, reuse)
    ):
        return replace(reuse, relation=Relation.VARIANT, differences=differences)
    return None


def whole_text_verdict(
    comparison: Comparison, relation: Relation, differences: Sequence[Difference] | None = None
) -> Verdict:
    """The verdict on two texts that are one passage each, scored by their LCS ratio."""
    (text, source), lcs = comparison.texts, comparison.lcs_ratio
    score = 1.0 if relation is Relation.EXACT else min(lcs, BEST_INEXACT)
    passages = [Passage(0, text.weight, 0, source.weight)]
    return Verdict(relation, score, 1.0, 1.0, passages, [] if differences is None else differences, lcs)


def _are_short_variants(query: Query, comparison: Comparison, *, needs_passage: bool) -> bool:
    """Short texts have too few passages to go by, so their LCS decides."""
    text, source = comparison.texts
    shorter, longer = sorted((text.weight, source.weight))
    longest = _TITLE if query.masked or needs_passage else SHORT
    if shorter > longest or longer - shorter > max(_LABEL, (1 - WHOLE) * longer):
        return False
    if (lcs := comparison.lcs_ratio) < _ALIKE_BY_REPLACEMENTS:
        return False
    if lcs >= _ALIKE and not needs_passage:
        return True
    telling = [each for each in comparison.differences if not each.kind.is_harmless]
    if lcs < _ALIKE and not (len(telling) <= 2 and all(ours and theirs for ours, theirs in telling)):
        return False
    figures = sum(len(_FIGURE.findall(ours)) for ours, _ in telling)
    return not needs_passage or (len(telling) <= _FEW_DIFFERENCES and figures <= _FEW_FIGURES)


def _other_figures_inside(text: Text, source: Text, reuse: Verdict) -> list[Difference]:
    """A short query may be a variant of the stretch where it lies, as a question in a paper may be."""
    if text.weight > SHORT or len(reuse.passages) > 1 or text.stream in source.stream:
        return []
    start, end, source_start, source_end = reuse.passages[0][:4]
    stretch = max(0, source_start - start), min(source.weight, source_end + text.weight - end)
    first, last = source.offsets.raw_span(*source.folded_span(*stretch))
    replaced = [
        Difference(
            *each, each.kind, each.query_span, (first + each.source_span[0], first + each.source_span[1])
        )
        for each in Comparison(text, normalise([source.article[first:last]])[0]).differences
        if not each.kind.is_harmless and all(each)
    ]
    return replaced if any(_FIGURE.search(ours + theirs) for ours, theirs in replaced) else []
