"""Assign texts to groups. A text joins a group only as a duplicate of its first, so chains never form."""

from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from esdup.documents import Item
from esdup.fingerprints.grams import SHORT
from esdup.fingerprints.sketch import Sketches, sketch
from esdup.grouping.neighbours import Neighbours
from esdup.grouping.spool import Spool
from esdup.matching import rules
from esdup.matching.evidence import profiles
from esdup.matching.findings import Verdict
from esdup.matching.query import Query
from esdup.matching.verdict import judge, may_be_duplicates
from esdup.pipelines import ahead, can_fork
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


class Arrival(NamedTuple):
    """Texts numbered from `first`, and for some of those numbers the closest earlier ones."""

    first: int
    labels: Sequence[Label]
    neighbours: dict[int, list[int]]
    verdicts: dict[tuple[int, int], Verdict | None]
    """For pairs of numbers that were judged beforehand."""


class Groups:
    """With a measure, that rule and its threshold decide in place of the default verdict."""

    def __init__(self, *, measure: str | None = None, threshold: float | None = None) -> None:
        self._measure, self._cut = measure, rules.cut(measure, threshold)
        self._neighbours = Neighbours()
        self._labels: Spool[tuple[str, ...]] = Spool()
        self._leaders = array("i")
        self._scanned: dict[int, str] = {}

    def receive(self, labels: Sequence[Label], sketches: Sketches) -> Arrival:
        """Each text leads a group of its own until it is assigned to another."""
        first = len(self._leaders)
        self._labels.extend(map(tuple, labels))
        self._leaders.extend(range(first, first + len(labels)))
        neighbours = self._neighbours.add(sketches, first)
        return Arrival(first, labels, {number: some[:_JUDGED] for number, some in neighbours.items()}, {})

    def prejudged(
        self, arrivals: Iterable[tuple[Item, Arrival]], processes: int
    ) -> Iterator[tuple[Item, Arrival]]:
        """Assigning goes in order, but workers can judge beforehand the pairs that it is likely to need."""
        if not can_fork(processes):
            yield from arrivals
            return
        waiting: deque[tuple[Item, Arrival]] = deque()

        def guesses() -> Iterator[tuple[dict[int, list[int]], dict[int, str]]]:
            for item, arrival in arrivals:
                waiting.append((item, arrival))
                closest = {number: self._closest(arrival, number) for number in arrival.neighbours}
                numbers = {*closest, *chain.from_iterable(closest.values())}
                yield closest, {number: self._label(number, arrival).text for number in numbers}

        for _, verdicts in ahead(self._judge_all, guesses(), processes):
            item, arrival = waiting.popleft()
            yield item, arrival._replace(verdicts=verdicts)

    def assign(
        self, arrival: Arrival, may_join: Callable[[Label, Label], bool] = lambda _label, _leader: True
    ) -> Iterator[Joined | None]:
        """For each text in turn, the group that it joins, or None if it leads one. Read it to the end."""
        first, labels, neighbours, verdicts = arrival
        judged = range(first, first + len(labels)) if self._measure else neighbours
        label_of = cache(partial(self._label, arrival=arrival))
        texts: dict[int, Text] = {}

        def text_of(number: int) -> Text:
            if number not in texts:  # the first that is needed brings the likely others with it
                likely = () if texts or (verdicts and not self._measure) else judged
                wanted = {number, *likely, *(n for each in likely for n in self._closest(arrival, each))}
                texts.update(zip(wanted, normalise([label_of(each).text for each in wanted]), strict=True))
            return texts[number]

        def verdict_on(number: int, other: int) -> Verdict | None:
            if label_of(number).text == label_of(other).text:
                return _SAME
            if (number, other) in verdicts:
                return verdicts[number, other]
            return self._verdict(text_of(number), text_of(other))

        for number, label in enumerate(labels, first):
            joined = None
            if number in judged:
                scanned = self._scan(text_of(number)) if self._measure else ()
                for other in chain(self._closest(arrival, number), scanned):
                    leader = label_of(other)
                    is_allowed = leader.tenant == label.tenant and may_join(label, leader)
                    if is_allowed and (verdict := verdict_on(number, other)):
                        joined, self._leaders[number] = Joined(other, leader, verdict), other
                        break
                if self._measure and not joined and 0 < text_of(number).weight <= SHORT:
                    self._scanned[number] = text_of(number).letters
                    if len(self._scanned) > SCANNED:
                        del self._scanned[next(iter(self._scanned))]
            yield joined

    def _label(self, number: int, arrival: Arrival) -> Label:
        return (
            arrival.labels[number - arrival.first]
            if number >= arrival.first
            else Label(*self._labels[number])
        )

    def _closest(self, arrival: Arrival, number: int) -> list[int]:
        """The leaders of a text's neighbours, as far as they are known."""
        return list(dict.fromkeys(map(self._leaders.__getitem__, arrival.neighbours.get(number, ()))))

    def _judge_all(
        self, work: tuple[dict[int, list[int]], dict[int, str]]
    ) -> dict[tuple[int, int], Verdict | None]:
        closest, raw = work
        texts, verdicts = dict(zip(raw, normalise(list(raw.values())), strict=True)), {}
        for number, others in closest.items():
            for other in others:
                if raw[number] == raw[other]:
                    break
                verdicts[number, other] = verdict = self._verdict(texts[number], texts[other])
                if verdict:
                    break
        return verdicts

    def _scan(self, text: Text) -> Iterator[int]:
        """Sketches miss many short pairs at a low threshold, and a plain rule should miss none."""
        if 0 < text.weight <= 2 * SHORT:
            least = self._cut if self._measure in ("lcs", "edit", "hamming") else self._cut / 2
            scorer = Indel.normalized_similarity
            for _, _, number in process.extract(
                text.letters, self._scanned, scorer=scorer, limit=_JUDGED, score_cutoff=max(0, least - 1e-6)
            ):
                yield number

    def _verdict(self, text: Text, leader: Text) -> Verdict | None:
        if self._measure:
            score, _ = rules.MEASURES[self._measure](*profiles([text, leader], vocabulary()))
            relation = Relation.EXACT if text.folded == leader.folded else Relation.NEAR
            return replace(_SAME, relation=relation, score=score) if score >= self._cut else None
        if not may_be_duplicates(text, leader):
            return None
        verdict = judge(Query(text), leader)
        return verdict if verdict.relation.is_duplicate and verdict.score >= self._cut else None
