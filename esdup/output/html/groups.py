"""Sum up a stream of deduplicated records in bounded memory."""

import heapq
from bisect import insort
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from esdup.documents import Document
from esdup.outcomes import Member
from esdup.output.html.comparisons import Comparison, comparison_of
from esdup.results import Relation
from esdup.text.markup import visible

GROUPS = 200
"""The most groups on a page."""

DROPPED = 10
"""The most dropped records shown in a group: the least similar, which are the ones worth checking."""

CHARACTERS = 4000
"""How much of each record is shown and compared."""

POSTERS = 1000
"""The most names counted in a group."""

_OPENINGS, _OPENING = 200, 300
_BARS = 16


class Entry(NamedTuple):
    """A member cut down to what the page shows. The document has visible text and no metadata."""

    document: Document
    is_cut: bool
    poster: str
    relation: Relation
    score: float


class Bar(NamedTuple):
    """The dropped records that score from `floor` up to the next bar, and those at `floor` or above."""

    floor: float
    records: int
    cumulative: int


@dataclass(slots=True)
class Group:
    size: int
    kept: Entry | None = None
    """None until the kept record has come by, which may be after its copies."""
    dropped: list[Entry] = field(default_factory=list)
    """Least similar first."""
    posters: Counter[str] = field(default_factory=Counter)

    def add(self, member: Member, poster: str) -> None:
        if poster and (poster in self.posters or len(self.posters) < POSTERS):
            self.posters[poster] += 1
        if member.keep:
            self.kept = _entry(member, poster)
        elif len(self.dropped) < DROPPED or member.score < self.dropped[-1].score:
            insort(self.dropped, _entry(member, poster), key=lambda entry: entry.score)
            del self.dropped[DROPPED:]

    def comparison(self, entry: Entry) -> Comparison:
        """A dropped record against the kept one."""
        return comparison_of(entry.document.text, (self.kept or entry).document.text)


class Survey:
    """The totals of a collection, the scores of its dropped records, and its largest groups."""

    def __init__(self, members: Iterable[Member], *, min_size: int, by: str | None) -> None:
        self.min_size, self.by = min_size, by
        self.records = self.dropped = 0
        self.group_count = 0
        """How many groups have `min_size` records, shown or not."""
        self.openings: list[str] = []
        """A sample of the texts."""
        self._hundredths: Counter[int] = Counter()
        self._groups: dict[str, Group] = {}
        self._smallest_first: list[tuple[int, int, str]] = []
        for member in members:
            self._add(member)

    @property
    def groups(self) -> list[Group]:
        """Largest first, and in the input's order among equals."""
        return [self._groups[name] for _, _, name in sorted(self._smallest_first, reverse=True)]

    def histogram(self) -> Iterator[Bar]:
        """From a score of 1 down to the lowest, in the finest round step that fits."""
        lowest = min(self._hundredths, default=100)
        step = next(step for step in (1, 2, 5, 10) if 100 - lowest < step * _BARS)
        cumulative = 0
        for floor in range(100, lowest - step, -step):
            records = sum(self._hundredths[score] for score in range(floor, floor + step))
            cumulative += records
            yield Bar(floor / 100, records, cumulative)

    def _add(self, member: Member) -> None:
        self.records += 1
        if self.records <= _OPENINGS:
            self.openings.append(visible(member.document.text).lstrip()[:_OPENING])
        if not member.keep:
            self.dropped += 1
            # Rounded first, because 0.58 * 100 falls just short of 58.
            self._hundredths[int(round(member.score * 100, 6))] += 1
        if member.size < self.min_size:
            return
        self.group_count += member.keep
        if group := self._groups.get(member.group) or self._admit(member):
            poster = member.document.meta.get(self.by) if self.by else None
            group.add(member, "" if poster is None else str(poster)[:_OPENING])

    def _admit(self, member: Member) -> Group | None:
        """Start the member's group if it is among the largest so far.

        The bar only rises, so a group that was once refused or pushed out never comes back in part.
        """
        if len(self._groups) == GROUPS:
            if member.size <= self._smallest_first[0][0]:
                return None
            del self._groups[heapq.heappop(self._smallest_first)[2]]
        heapq.heappush(self._smallest_first, (member.size, -self.records, member.group))
        return self._groups.setdefault(member.group, Group(member.size))


def _entry(member: Member, poster: str) -> Entry:
    text = visible(member.document.text).strip()
    document = Document(member.id, text[:CHARACTERS], member.document.title[:_OPENING])
    return Entry(document, len(text) > CHARACTERS, poster, member.relation, member.score)
