"""Sum up deduplicated records, and choose those that a reader should check: the least alike."""

from bisect import insort
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from esdup.documents import Document
from esdup.outcomes import Member
from esdup.output.marking import MarkedPair, mark_changes, opening, shortened
from esdup.results import Relation
from esdup.text.markup import visible

RECORDS = 10_000
"""About the most dropped records on a page. With more, a browser takes too long to open it."""

DROPPED = 200
"""The most dropped records shown in one group."""

CHARACTERS = 6000
"""How much of a comparison is shown. The texts are compared whole, and only what differs takes up room."""

POSTERS = 1000
"""The most names counted in a group."""

_OPENINGS, _OPENING, _KEPT_TEXT, _LONGEST_UNCHANGED = 200, 300, 600, 240
_BARS = 16


class ShownRecord(NamedTuple):
    """A member as the page shows it. The document has only the opening of its visible text."""

    document: Document
    poster: str
    relation: Relation
    score: float
    differences: Sequence[tuple[str, str]]
    comparison: MarkedPair | None = None
    """With the kept record. None for that record itself, and for one that reads just the same."""


class ShownGroup(NamedTuple):
    size: int
    kept: ShownRecord
    dropped: list[ShownRecord]
    """Least alike first."""
    posters: Counter[str]


class Conflict(NamedTuple):
    """A record that was kept because another has the same question with another answer."""

    record: ShownRecord
    other: str


class Bar(NamedTuple):
    """The dropped records that score from `floor` up to the next bar, and those at `floor` or above."""

    floor: float
    records: int
    cumulative: int


@dataclass(slots=True)
class _Tally:
    """A group as it is counted. It holds its members' numbers only, since most groups are never shown."""

    size: int
    kept: int | None = None
    dropped: list[tuple[float, int]] = field(default_factory=list)
    """The lowest scores first."""
    posters: Counter[str] | None = None


def hundredths(score: float) -> int:
    """The score in hundredths, rounded down, but not for a float's error: 0.58 * 100 is just short of 58."""
    return int(round(score * 100, 6))


class Summary:
    """The totals of a collection, the scores of its dropped records, and its groups."""

    def __init__(self, members: Sequence[Member], *, min_size: int, by: str | None) -> None:
        self.min_size, self.by = min_size, by
        self.records, self.dropped, self.conflict_count = len(members), 0, 0
        self.conflicts: list[Conflict] = []
        self.openings: list[str] = []
        """A sample of the texts."""
        self._hundredths: Counter[int] = Counter()
        self._tallies: dict[str, _Tally] = {}
        for number, member in enumerate(members):
            self._count(number, member)
        self.group_count = len(self._tallies)
        """How many groups have `min_size` records, shown or not."""
        self.groups = list(self._least_alike(members))

    def documents(self) -> list[Document]:
        shown = [each for group in self.groups for each in (group.kept, *group.dropped)]
        return [each.document for each in shown + [conflict.record for conflict in self.conflicts]]

    def histogram(self) -> Iterator[Bar]:
        """From a score of 1 down to the lowest, in the finest round step that fits."""
        lowest = min(self._hundredths, default=100)
        step = next(step for step in (1, 2, 5, 10) if 100 - lowest < step * _BARS)
        cumulative = 0
        for floor in range(100, lowest - step, -step):
            records = sum(self._hundredths[score] for score in range(floor, floor + step))
            cumulative += records
            yield Bar(floor / 100, records, cumulative)

    def _count(self, number: int, member: Member) -> None:
        if number < _OPENINGS:
            self.openings.append(opening(member.document.text, _OPENING))
        if not member.keep:
            self.dropped += 1
            self._hundredths[hundredths(member.score)] += 1
        if member.conflict is not None:
            self.conflict_count += 1
            if len(self.conflicts) < RECORDS:
                self.conflicts.append(Conflict(self._shown(member), member.conflict))
        if member.size < self.min_size:
            return
        tally = self._tallies.setdefault(member.group, _Tally(member.size))
        if member.keep:
            tally.kept = number
        else:
            insort(tally.dropped, (member.score, number))
            del tally.dropped[DROPPED:]
        if poster := self._poster(member):
            tally.posters = tally.posters or Counter()
            if poster in tally.posters or len(tally.posters) < POSTERS:
                tally.posters[poster] += 1

    def _least_alike(self, members: Sequence[Member]) -> Iterator[ShownGroup]:
        """Among equals, the largest group comes first."""
        room = RECORDS
        for tally in sorted(
            self._tallies.values(), key=lambda t: (t.dropped[0][0] if t.dropped else 1, -t.size)
        ):
            if room <= 0:
                return
            room -= len(tally.dropped) or 1
            kept = members[tally.dropped[0][1] if tally.kept is None else tally.kept]
            original = visible(kept.document.text).strip()
            dropped = [self._shown(members[number], original) for _, number in tally.dropped]
            yield ShownGroup(tally.size, self._shown(kept), dropped, tally.posters or Counter())

    def _shown(self, member: Member, original: str | None = None) -> ShownRecord:
        text, comparison = visible(member.document.text).strip(), None
        if original is not None and text != original:
            comparison = shortened(
                mark_changes(text, original, longest_unchanged=_LONGEST_UNCHANGED), CHARACTERS
            )
        excerpt = text[:_KEPT_TEXT] + "…" * (len(text) > _KEPT_TEXT)
        document = Document(member.id, excerpt, member.document.title[:_OPENING])
        return ShownRecord(
            document, self._poster(member), member.relation, member.score, member.differences, comparison
        )

    def _poster(self, member: Member) -> str:
        poster = member.document.meta.get(self.by) if self.by else None
        return "" if poster is None else str(poster)[:_OPENING]
