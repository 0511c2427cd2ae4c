"""Decide how a query stands to a source. Every command judges through `judge`."""

import math
from dataclasses import replace

import numpy as np

from esdup.fingerprints.grams import SHORT
from esdup.matching.align import Block, align, matched
from esdup.matching.differences import changes
from esdup.matching.findings import BEST_INEXACT, UNRELATED, Verdict
from esdup.matching.query import Query, union
from esdup.matching.reuse import find_reuse
from esdup.matching.runs import Runs
from esdup.matching.strength import IN_LIBRARY, is_strong
from esdup.matching.templates import has_own_text, without_frame
from esdup.matching.variants import TITLE, figures_differ, subject_changes
from esdup.results import Passage, Relation
from esdup.text.distances import lcs_ratio
from esdup.text.normalise import Text

EVIDENCE = 55.0
"""What a passage needs: about 20 Chinese characters or 12 words verbatim, and more if reworded."""

_IF_INSIDE = np.array([20.0, 100, 1000]), np.array([10.0, 48, 255])
"""A text that lies inside the other needs less. These are weights of it, and what is needed at each."""

NEAR_LCS = 0.7
_FRAME_LCS = 0.55
"""Between the two, a short text is a variant if all that differs is one or two replacements."""

WHOLE = 0.75
"""A text of which passages cover this share lies inside the other."""

_REORDERED, _REORDERED_LETTERS = 0.6, 0.8
"""With this share in exact runs, and if short, in letters, a text is a copy in whatever order they come."""

_LABEL = 36
"""What one short text may have more than its copy, whatever their length: a site's or a programme's name."""

_BESIDE_BOILERPLATE = 0.5
"""Of a query with boilerplate, the share of the rest that must lie in exact runs to make a copy."""

_FEW_RUNS, _FEW_CHANGES = 40, 4
"""The most runs that filled-in blanks leave, and the most changes that a variant of a title has."""

_ALL = 0.95


def judge(query: Query, source: Text, *, in_library: bool = False) -> Verdict:
    """Any relation but `topic`. A source that was picked out of a library needs a stronger passage."""
    verdict = _as_wholes(query, source, in_library)
    if verdict.relation in (Relation.EXACT, Relation.NEAR, Relation.VARIANT):
        return verdict
    has_text = query.text.weight and source.weight
    return find_reuse(query, source, in_library=in_library) if has_text else UNRELATED


def _as_wholes(query: Query, source: Text, in_library: bool) -> Verdict:
    text = query.text
    if not (text.weight and source.weight):
        return UNRELATED
    if text.weight == source.weight and (text.folded == source.folded or text.canonical == source.canonical):
        return _whole(text, source, Relation.EXACT, 1.0, [])
    shorter = min(text.weight, source.weight)
    verdict = _as_short_texts(query, source) if shorter <= (TITLE if query.masked else SHORT) else None
    # In a library, any form has others of its kind. It takes a real passage to make one of them a match.
    is_form = verdict and verdict.differences and (shorter > TITLE or len(verdict.differences) > _FEW_CHANGES)
    if verdict and not (in_library and is_form):
        return verdict
    verdict = _by_passages(query, source, in_library)
    if verdict.passages and not verdict.relation.is_duplicate and _are_one_article(query, source, verdict):
        return replace(verdict, relation=Relation.NEAR, differences=[])
    if query.masked and not verdict.relation.is_duplicate:
        # Text that is all boilerplate can still be copied whole, and stock phrases can make a new sentence.
        is_new_sentence = verdict is UNRELATED and query.weight > 0 and text.stream in source.stream
        if is_new_sentence or (query.weight <= _LABEL and _has_the_rest(query, source)):
            plain = _by_passages(Query(text, seeds=query.seeds), source, in_library)
            return plain if is_new_sentence or plain.relation is Relation.NEAR else verdict
    return verdict


def judge_duplicate(ours: Query, theirs: Query) -> Verdict | None:
    """`exact`, `near`, or None for texts that are no duplicates. Each text has its own spans set aside."""
    verdict = judge(ours, theirs.text) if may_be_duplicates(ours.text, theirs.text) else UNRELATED
    return verdict if verdict.relation.is_duplicate else None


def may_be_related(one: Text, other: Text) -> bool:
    """A quick test for texts that share no passage key: they are alike as wholes, or one has the other."""
    return (
        lcs_ratio(one.letters, other.letters) >= 0.5
        or one.stream in other.stream
        or other.stream in one.stream
    )


def may_be_duplicates(one: Text, other: Text) -> bool:
    """A quick test. Of duplicates, it fails only a page that is mostly header and footer."""
    shorter, longer = sorted((one.weight, other.weight))
    return longer - shorter <= max(_LABEL, longer // 2) and _may_be_one_text(one, other)


def _may_be_one_text(one: Text, other: Text) -> bool:
    shorter, longer = sorted((one.weight, other.weight))
    if longer <= SHORT and lcs_ratio(one.letters, other.letters) < NEAR_LCS:
        in_any_order = ("".join(sorted(text.letters)) for text in (one, other))
        if lcs_ratio(*in_any_order) < _REORDERED_LETTERS:
            return False
    return shorter <= TITLE or one.letters == other.letters or not figures_differ(one, other)


def _are_one_article(query: Query, source: Text, verdict: Verdict) -> bool:
    """Whether the texts are duplicates once each is rid of its own site's header and footer."""
    starts, ends, source_starts, source_ends = zip(*verdict.passages, strict=True)
    ours = without_frame(query.text, min(starts), max(ends))
    theirs = without_frame(source, min(source_starts), max(source_ends))
    if ours is None or theirs is None or (ours is query.text and theirs is source):
        return False
    return may_be_duplicates(ours, theirs) and judge(Query(ours), theirs).relation.is_duplicate


def _has_the_rest(query: Query, source: Text) -> bool:
    """Whether the source has what little the query says beside its boilerplate."""
    rest = (query.text.stream[start:end] for start, end in zip(*query.free, strict=True))
    return all(part in source.stream for part in rest) and may_be_duplicates(query.text, source)


def _as_variant_inside(text: Text, source: Text, passages: list[Passage]) -> list[tuple[str, str]]:
    """What makes a short query a variant of the stretch where it lies, as a question in a paper may be."""
    if text.weight > SHORT or len(passages) > 1 or text.stream in source.stream:
        return []
    start, end, source_start, source_end = passages[0]
    span = max(0, source_start - start), min(source.weight, source_end + text.weight - end)
    return subject_changes(text, source.part(*span), as_wholes=False)


def _whole(
    text: Text, source: Text, relation: Relation, lcs: float, differences: list[tuple[str, str]]
) -> Verdict:
    score = lcs if relation is Relation.EXACT else min(lcs, BEST_INEXACT)
    return Verdict(relation, score, 1.0, 1.0, [Passage(0, text.weight, 0, source.weight)], differences, lcs)


def _as_short_texts(query: Query, source: Text) -> Verdict | None:
    """Short texts have too few runs to align, so their LCS decides whether they are one text."""
    text = query.text
    shorter, longer = sorted((text.weight, source.weight))
    if longer - shorter > max(_LABEL, (1 - WHOLE) * longer):
        return None
    lcs = lcs_ratio(text.letters, source.letters)
    if lcs < _FRAME_LCS or (lcs < NEAR_LCS and not _is_frame(text, source)):
        return None
    if differences := subject_changes(text, source):
        return _whole(text, source, Relation.VARIANT, lcs, differences)
    if lcs < NEAR_LCS:
        return None
    if shorter > SHORT // 3 and has_own_text(text, source, query.seeds.runs(source.stream)):
        return None
    return _whole(text, source, Relation.NEAR, lcs, [])


def _is_frame(text: Text, source: Text) -> bool:
    found = changes(text.folded, source.folded)
    changed = sum(end - start for change in found for start, end in change)
    is_replaced = all(start < end for change in found for start, end in change)
    return len(found) <= 2 and is_replaced and 2 * changed <= len(text.folded) + len(source.folded)


def _by_passages(query: Query, source: Text, in_library: bool) -> Verdict:
    text, runs = query.text, query.seeds.runs(source.stream)
    source_weight = source.weight
    if query.masked and len(runs.length):
        before, runs = matched(runs, 1), runs.within(*query.free)
        source_weight -= min(before - matched(runs, 1), text.weight - query.weight)
    if_inside = float(np.interp(min(query.weight, source_weight), *_IF_INSIDE))
    blocks = align(runs, min(if_inside, EVIDENCE))
    if not blocks:
        return UNRELATED

    passages = [Passage(*block[:4]) for block in blocks]
    ours = query.share([passage[:2] for passage in passages])
    theirs = min(1.0, sum(b - a for a, b in union([p[2:] for p in passages])) / max(1, source_weight))
    runs = _runs_of(blocks)
    our_runs, their_runs = matched(runs, 0) / query.weight, min(1, matched(runs, 1) / max(1, source_weight))
    relation = (
        Relation.EXCERPT if ours >= WHOLE else Relation.INCLUDES if theirs >= WHOLE else Relation.OVERLAP
    )
    score, lcs, differences = (ours + our_runs) / 2, None, []
    if min(ours, theirs) >= WHOLE:
        relation, is_alike = Relation.OVERLAP, min(our_runs, their_runs) >= _REORDERED
        # Shared boilerplate raises the LCS, so what is left beside it must then agree well too.
        if not is_alike and (query.weight >= _ALL * text.weight or our_runs >= _BESIDE_BOILERPLATE):
            lcs = lcs_ratio(text.letters, source.letters)
            is_alike = lcs >= NEAR_LCS
        if is_alike:
            score = (ours + our_runs + theirs + their_runs) / 4
            if _may_be_template(text, source, runs) and (differences := subject_changes(text, source)):
                relation = Relation.VARIANT
            elif query.masked or not has_own_text(text, source, runs):
                relation = Relation.NEAR if _may_be_one_text(text, source) else relation
            elif max(ours, theirs) >= _ALL > min(ours, theirs):
                relation = Relation.EXCERPT if ours > theirs else Relation.INCLUDES

    needed = min(
        IN_LIBRARY if in_library else EVIDENCE, if_inside if max(ours, theirs) >= WHOLE else math.inf
    )
    strong = (is_strong(b, text, source, needed) if in_library else b.evidence >= needed for b in blocks)
    if relation is not Relation.NEAR and not any(strong):
        return UNRELATED
    if relation is Relation.EXCERPT and (differences := _as_variant_inside(text, source, passages)):
        relation = Relation.VARIANT
    return Verdict(relation, min(score, BEST_INEXACT), ours, theirs, passages, differences, lcs)


def _runs_of(blocks: list[Block]) -> Runs:
    return blocks[0].runs if len(blocks) == 1 else Runs(*np.concatenate([b.runs for b in blocks], axis=1))


def _may_be_template(text: Text, source: Text, runs: Runs) -> bool:
    """Spares the word-by-word comparison where the edits are far too many for filled-in blanks."""
    return len(runs.length) <= _FEW_RUNS or figures_differ(text, source)
