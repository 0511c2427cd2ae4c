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
"""Two short texts are variants from the first LCS ratio on. From the second, they are if they differ only by
one or two replacements."""

_TITLE = 150
"""The weight of a long title. It takes the place of SHORT where a high LCS ratio is weaker evidence."""

_LABEL = 36
"""Of two short variants, the longer may have this much more weight, or else a quarter of its own."""

_ALL, _WITH_ADDITION = 0.95, 0.85
"""If passages cover the first share of one text and under the second of the other, the other includes it."""

_FEW_DIFFERENCES, _FEW_FIGURES = 4, 2
"""A library has many sentences of any pattern, so a title with more of either needs a shared passage."""

_FIGURE = re.compile(r"\d[\d.,]*")


def as_variant(query: Query, comparison: Comparison, reuse: Verdict, *, in_library: bool) -> Verdict | None:
    """The three ways to be a variant, in turn. `reuse` is the verdict of their shared passages alone."""
    differences: Sequence[Difference] = ListedWhenRead(lambda: comparison.differences)
    if _are_short_and_alike(query, comparison, may_be_chance=in_library and reuse is UNRELATED):
        return whole_text_verdict(comparison, Relation.VARIANT, differences)
    if _cover_each_other(reuse):
        if in_library:
            differences = ListedWhenRead(comparison.quick_differences)
        return replace(reuse, relation=Relation.VARIANT, differences=differences)
    if differences := _differences_of_excerpt(*comparison.texts, reuse):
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


def _are_short_and_alike(query: Query, comparison: Comparison, *, may_be_chance: bool) -> bool:
    """Short texts have too few passages to go by, so their LCS ratio decides.

    Their likeness `may_be_chance` if the source was picked out of a library, and they share no passage.
    """
    shorter, longer = sorted(text.weight for text in comparison.texts)
    if shorter > (_TITLE if query.masked or may_be_chance else SHORT):
        return False
    if longer - shorter > max(_LABEL, (1 - WHOLE) * longer) or comparison.lcs_ratio < _ALIKE_BY_REPLACEMENTS:
        return False
    if comparison.lcs_ratio >= _ALIKE and not may_be_chance:
        return True
    changes = [each for each in comparison.differences if not each.kind.is_harmless]
    figures = sum(len(_FIGURE.findall(ours)) for ours, _ in changes)
    if may_be_chance and (len(changes) > _FEW_DIFFERENCES or figures > _FEW_FIGURES):
        return False
    are_few_replacements = len(changes) <= 2 and all(ours and theirs for ours, theirs in changes)
    return comparison.lcs_ratio >= _ALIKE or are_few_replacements


def _cover_each_other(reuse: Verdict) -> bool:
    less, more = sorted((reuse.query_coverage, reuse.source_coverage))
    return less >= WHOLE and not (more >= _ALL and less < _WITH_ADDITION)


def _differences_of_excerpt(text: Text, source: Text, reuse: Verdict) -> list[Difference]:
    """What a short excerpt replaces in its passage of the source, if that includes a figure.

    So a question is a variant of a paper that has it with different numbers.
    """
    is_short_excerpt = reuse.relation is Relation.EXCERPT and text.weight <= SHORT
    if not is_short_excerpt or len(reuse.passages) > 1 or text.stream in source.stream:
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
