"""Find the passages that a query takes in other words, in what exact runs leave unexplained."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from esdup.lazy import lazy
from esdup.matching.align import CHANCE
from esdup.matching.chains import Chain, chains
from esdup.matching.findings import BEST_INEXACT, Verdict
from esdup.matching.query import Query, total, union
from esdup.matching.reuse import CONDENSED, WHOLE, relation_by
from esdup.matching.runs import Seeds
from esdup.matching.sentences import Sentences
from esdup.matching.strength import other_figures
from esdup.results import Passage, Relation, RewordedPassage, Span
from esdup.text.distances import lcs_length, lcs_ratio
from esdup.text.normalise import Text

_SHORTEST = 40
"""A stretch that weighs less is an edit between two passages, and is not looked into."""

_LEAST_EVIDENCE, _TO_CARRY_ON = 15.0, 20.0
"""What a chain needs to be a rival, and to carry on a reworded passage. Alone, it must pass
`_has_support`."""

_BAND, _LEAST_IN_STEP = 64, 15.0
"""Even a loose rewrite keeps short exact runs, at about the same distance from each other in both texts. So
the runs whose shifts lie in two neighbouring bands must have this much evidence. The loosest rewrites of five
sentences that were tried have half as much again."""

_MARGIN = 500
"""How far beyond its spans a source is looked for."""

_NEAR, _NEAR_IN_LIBRARY = 300, 100
"""Passages this close in both texts are shown as one. In an index, what lies between counts as reused."""

_LONG_VERBATIM = 300
"""A verbatim passage of this weight stays one of its own beside a reworded one."""

# The support for a chain is a sum. Its coefficients are those of a logistic regression, fitted on passages
# that were translated twice or had words swapped, against news on recurring subjects.
_PER_LOG_EVIDENCE = 2.9
_PER_LOG_LINKS, _MOST_LINKS = 1.2, 5
"""A few links show a common order. Many faint ones show no more."""
_PER_LCS = 8.3
"""A rewrite keeps much of the order within its sentences too."""
_PER_LINKED = 3.3
"""For the share of the two passages that lies in links. A rewrite goes sentence by sentence."""
_IF_WHOLE_SOURCE = 2.3
_PER_FIGURE, _MOST_FIGURES = -2.3, 3
"""Another day's report has other figures."""
_PER_SET_PHRASES, _SET_PHRASE = -3.2, 20
"""For the share in runs of that weight. Formulaic texts share long phrases and differ in what lies
between."""
_PER_RIVAL, _PAST_RIVALS = -12.0, 100
"""For the evidence that another source has for the same sentences, over this one's: a routine report
resembles many. Past that much evidence of its own it counts less and less, so that many rewrites do not
excuse each other."""

_SUPPORT, _SUPPORT_IN_LIBRARY = 20.0, 21.5
"""Lower finds looser rewrites, and reports more follow-up stories. Among thousands of documents there always
are some."""

_SAME_WORDING = 0.7
"""Sources whose passages have this share in common and the same figures are versions of one text, and no
rivals."""


class PossibleSource(NamedTuple):
    """A text that may have been rewritten at or near these spans of the query, and the verdict on it so
    far."""

    text: Text
    spans: Sequence[Span]
    verdict: Verdict

    @property
    def near(self) -> list[Span]:
        return union([(max(0, start - _MARGIN), end + _MARGIN) for start, end in self.spans])


class _Proposal(NamedTuple):
    chain: Chain
    source: PossibleSource
    passage: RewordedPassage


class Unexplained:
    """The stretches of a query that are neither set aside nor in any of these passages."""

    def __init__(self, query: Query, explained: Sequence[Span], *, in_library: bool = False) -> None:
        self.query, self._in_library = query, in_library
        starts, ends = query.outside(explained)
        is_long = ends - starts >= _SHORTEST
        self.starts, self.ends = starts[is_long], ends[is_long]
        self.weight = int((self.ends - self.starts).sum())
        self._seeds: dict[Span, Seeds] = {}

    @lazy
    def _sentences(self) -> Sentences:
        return Sentences(self.query.text, only=(self.starts, self.ends))

    def with_rewrites(self, sources: Sequence[PossibleSource]) -> list[Verdict]:
        """The verdict on each source, with the reworded passages that it explains added."""
        if not (self.weight and sources):
            return [source.verdict for source in sources]
        proposals = cache(lambda number: list(self._proposals(sources[number])))

        @cache
        def by_sentence() -> dict[int, list[_Proposal]]:
            """Those of every source, even one that is no likely source itself."""
            found = defaultdict(list)
            for proposal in itertools.chain.from_iterable(map(proposals, range(len(sources)))):
                for link in proposal.chain.links:
                    found[link.first].append(proposal)
            return found

        def rivals(proposal: _Proposal) -> Iterator[_Proposal]:
            sentences = range(proposal.chain.links[0].first, proposal.chain.links[-1].last)
            distinct = {id(other): other for at in sentences for other in by_sentence()[at]}
            yield from (other for other in distinct.values() if other.source is not proposal.source)

        def is_rewrite(proposal: _Proposal) -> bool:
            known = (passage for passage in proposal.source.verdict.passages if passage.reworded)
            if proposal.chain.evidence >= _TO_CARRY_ON and any(
                _are_neighbours(proposal.passage, each) for each in known
            ):
                return True
            needed = _SUPPORT_IN_LIBRARY if self._in_library else _SUPPORT
            return _has_support(proposal, rivals(proposal), self.query.text, needed)

        return [
            self._extended(source.verdict, source.text, list(filter(is_rewrite, proposals(number))))
            if self._is_likely(source)
            else source.verdict
            for number, source in enumerate(sources)
        ]

    def _is_likely(self, source: PossibleSource) -> bool:
        """A quick test, which spares most of a library's candidates the pairing of their sentences."""
        if not self._in_library or any(passage.reworded for passage in source.verdict.passages):
            return True
        return any(self._has_runs_in_step(start, end, source.text.stream) for start, end in source.near)

    def _has_runs_in_step(self, start: int, end: int, source: bytes) -> bool:
        if (start, end) not in self._seeds:
            self._seeds[start, end] = Seeds(self.query.text.stream[start:end])
        seeds = self._seeds[start, end]
        if seeds.misses_short_runs(source):
            return True
        runs = seeds.runs(source).within(self.starts - start, self.ends - start)
        if not len(runs.length):
            return False
        shifts = runs.source - runs.query
        in_bands = np.bincount((shifts - shifts.min()) // _BAND, runs.length - CHANCE)
        return bool(np.convolve(in_bands, (1, 1)).max() >= _LEAST_IN_STEP)

    def _proposals(self, source: PossibleSource) -> Iterator[_Proposal]:
        ours = self._sentences
        starts = ours.edges.take(ours.wanted)
        wanted = np.concatenate([ours.wanted[slice(*starts.searchsorted(span))] for span in source.near])
        if not (len(wanted) and source.text.weight):
            return
        theirs = Sentences(source.text)
        for chain in chains(ours, wanted, theirs, _LEAST_EVIDENCE):
            first, last = chain.links[0], chain.links[-1]
            span = ours.edges[[first.first, last.last]].tolist()
            source_span = theirs.edges[[first.source_first, last.source_last]].tolist()
            yield _Proposal(chain, source, RewordedPassage(*span, *source_span))

    def _extended(self, verdict: Verdict, source: Text, rewrites: Sequence[_Proposal]) -> Verdict:
        if not rewrites or verdict.relation.is_duplicate:
            return verdict
        unjoined = sorted([*verdict.passages, *(each.passage for each in rewrites)])
        passages = _joined(unjoined, _NEAR_IN_LIBRARY if self._in_library else _NEAR)
        before = self.query.share([each[:2] for each in verdict.passages])
        after = self.query.share([each[:2] for each in (passages if self._in_library else unjoined)])
        ours = min(1.0, verdict.query_coverage + after - before)
        known = [passage[2:] for passage in verdict.passages]
        added = total(union([*known, *(each.passage[2:] for each in rewrites)])) - total(union(known))
        # Sentences that a chain passes over in the source are absent from the query.
        added = min(
            added,
            round(CONDENSED * sum(each.passage.query_end - each.passage.query_start for each in rewrites)),
        )
        theirs = min(1.0, verdict.source_coverage + added / source.weight)
        cosines = [link.cosine for each in rewrites for link in each.chain.links]
        gain = (after - before) * (1 + min(1.0, sum(cosines) / len(cosines))) / 2
        return replace(
            verdict,
            relation=verdict.relation if verdict.relation is Relation.VARIANT else relation_by(ours, theirs),
            score=min(verdict.score + gain, BEST_INEXACT),
            query_coverage=ours,
            source_coverage=theirs,
            passages=passages,
        )


def _has_support(proposal: _Proposal, others: Iterable[_Proposal], text: Text, needed: float) -> bool:
    """Whether a chain shows a rewrite. The dearer terms are worked out only if they could decide."""
    chain, (source, _, _), (start, end, source_start, source_end) = proposal
    linked = 2 * sum(link.weight for link in chain.links) / (end - start + source_end - source_start)
    support = (
        _PER_LOG_EVIDENCE * math.log(chain.evidence)
        + _PER_LOG_LINKS * math.log(min(len(chain.links), _MOST_LINKS))
        + _PER_LINKED * linked
        + _IF_WHOLE_SOURCE * (source_end - source_start >= WHOLE * source.weight)
    )
    if support + _PER_LCS < needed:
        return False
    support += _PER_LCS * lcs_ratio(
        text.folded_between(start, end), source.folded_between(source_start, source_end)
    )
    if support < needed:
        return False
    support += _PER_FIGURE * min(
        _MOST_FIGURES, other_figures(text, (start, end), source, (source_start, source_end))
    )
    lengths = Seeds(text.stream[start:end]).runs(source.stream[source_start:source_end]).length
    support += _PER_SET_PHRASES * min(1.0, int(lengths[lengths >= _SET_PHRASE].sum()) / (end - start))
    return support >= needed and not any(
        support + _rivalry(chain, other.chain) < needed and not _are_versions(proposal, other)
        for other in others
    )


def _rivalry(chain: Chain, other: Chain) -> float:
    first, last = chain.links[0].first, chain.links[-1].last
    evidence = sum(link.evidence for link in other.links if link.first < last and link.last > first)
    return _PER_RIVAL * min(1.0, evidence / chain.evidence) * min(1.0, _PAST_RIVALS / chain.evidence)


def _are_versions(one: _Proposal, other: _Proposal) -> bool:
    sides = [(each.source.text, each.passage[2:]) for each in (one, other)]
    wordings = [text.folded_between(*span) for text, span in sides]
    is_alike = lcs_length(*wordings) >= _SAME_WORDING * min(map(len, wordings))
    return is_alike and not other_figures(*sides[0], *sides[1])


def _are_neighbours(one: Passage, other: Passage, near: int = _NEAR) -> bool:
    apart = max(one.query_start - other.query_end, other.query_start - one.query_end)
    return max(apart, one.source_start - other.source_end, other.source_start - one.source_end) <= near


def _joined(passages: Sequence[Passage], near: int) -> list[Passage]:
    """Of passages in query order. Neighbours become one if either is reworded, and none overlaps the next."""
    joined = list(passages[:1])
    for passage in passages[1:]:
        pair = before, _ = joined[-1], passage
        is_apart = any(
            not each.reworded and each.query_end - each.query_start >= _LONG_VERBATIM for each in pair
        )
        if passage.query_end <= before.query_end:
            continue
        if (before.reworded or passage.reworded) and not is_apart and _are_neighbours(before, passage, near):
            source_span = min(each.source_start for each in pair), max(each.source_end for each in pair)
            joined[-1] = RewordedPassage(before.query_start, passage.query_end, *source_span)
        elif before.reworded and before.query_start < passage.query_start:
            joined[-1:] = before._replace(query_end=min(before.query_end, passage.query_start)), passage
        else:
            joined.append(passage._replace(query_start=max(passage.query_start, before.query_end)))
    return joined
