"""Assign texts to groups. A text joins a group only as a duplicate of its first, so chains never form."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from esdup.fingerprints.grams import SHORT
from esdup.fingerprints.sketch import Sketches, sketch
from esdup.grouping.neighbours import Neighbours
from esdup.grouping.spool import Spool
from esdup.matching import rules
from esdup.matching.evidence import profiles
from esdup.matching.query import Query
from esdup.matching.verdict import Verdict, judge, may_be_duplicates
from esdup.results import Relation
from esdup.text.normalise import Text, normalise
from esdup.text.words import vocabulary

_JUDGED = 6
"""How many of its closest groups a text is judged against."""

SCANNED = 20_000
"""Under a plain measure, a short text is also compared with each of this many latest short leaders."""

_SAME = Verdict(Relation.EXACT, 1.0)


class Label(NamedTuple):
    """What is remembered of a text, should it lead a group."""

    id: str
    text: str
    tenant: str = ""
    group: str = ""


class Joined(NamedTuple):
    number: int
    """The leader's place among all the texts that were given."""
    leader: Label
    verdict: Verdict


def sketch_labels(labels: Sequence[Label]) -> Sketches:
    return sketch(normalise([label.text for label in labels]), [label.tenant for label in labels])


class Groups:
    """With a measure, that rule and its threshold decide in place of the default verdict."""

    def __init__(self, *, measure: str | None = None, threshold: float | None = None) -> None:
        self._measure, self._cut = measure, rules.cut(measure, threshold)
        self._neighbours = Neighbours()
        self._labels: Spool[tuple[str, ...]] = Spool()
        self._leaders = array("i")
        self._scanned: dict[int, str] = {}

    def assign(
        self,
        labels: Sequence[Label],
        sketches: Sketches,
        may_join: Callable[[Label, Label], bool] = lambda _label, _leader: True,
    ) -> Iterator[Joined | None]:
        """For each text in turn, the group that it joins, or None if it leads one. Read it to the end."""
        first = len(self._leaders)
        neighbours = {
            number: some[:_JUDGED] for number, some in self._neighbours.add(sketches, first).items()
        }
        self._labels.extend(map(tuple, labels))
        judged = range(first, first + len(labels)) if self._measure else neighbours
        earlier = (self._leaders[n] if n < first else n for some in neighbours.values() for n in some)
        known = self._load({*judged, *earlier}, labels, first)
        for number, label in enumerate(labels, first):
            joined = None
            if number in judged:
                text = known[number][1]
                closest = dict.fromkeys(self._leaders[other] for other in neighbours.get(number, ()))
                for other in chain(closest, self._scan(text)):
                    if other not in known:
                        known |= self._load({other}, labels, first)
                    leader, theirs = known[other]
                    is_allowed = leader.tenant == label.tenant and may_join(label, leader)
                    if is_allowed and (verdict := self._verdict(text, theirs)):
                        joined = Joined(other, leader, verdict)
                        break
                if self._measure and not joined and 0 < text.weight <= SHORT:
                    self._scanned[number] = text.letters
                    if len(self._scanned) > SCANNED:
                        del self._scanned[next(iter(self._scanned))]
            self._leaders.append(joined.number if joined else number)
            yield joined

    def _load(self, numbers: set[int], batch: Sequence[Label], first: int) -> dict[int, tuple[Label, Text]]:
        labels = {n: Label(*self._labels[n]) if n < first else batch[n - first] for n in sorted(numbers)}
        texts = normalise([label.text for label in labels.values()])
        return dict(zip(labels, zip(labels.values(), texts, strict=True), strict=True))

    def _scan(self, text: Text) -> Iterator[int]:
        """Sketches miss many short pairs at a low threshold, and a plain rule should miss none."""
        if self._measure and 0 < text.weight <= 2 * SHORT:
            least = self._cut if self._measure in ("lcs", "edit", "hamming") else self._cut / 2
            scorer = Indel.normalized_similarity
            for _, _, number in process.extract(
                text.letters, self._scanned, scorer=scorer, limit=_JUDGED, score_cutoff=max(0, least - 1e-6)
            ):
                yield number

    def _verdict(self, text: Text, leader: Text) -> Verdict | None:
        if text.raw == leader.raw:
            return _SAME
        if self._measure:
            score, _ = rules.MEASURES[self._measure](*profiles([text, leader], vocabulary()))
            relation = Relation.EXACT if text.folded == leader.folded else Relation.NEAR
            return replace(_SAME, relation=relation, score=score) if score >= self._cut else None
        if not may_be_duplicates(text, leader):
            return None
        verdict = judge(Query(text), leader)
        return verdict if verdict.relation.is_duplicate and verdict.score >= self._cut else None
