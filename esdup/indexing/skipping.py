"""A run of `add` that leaves out duplicates."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from esdup.documents import Document, OnError, batches
from esdup.engines.base import Engine
from esdup.indexing.admitting import Admitter
from esdup.indexing.prepared import Prepared, Preparer, merged
from esdup.outcomes import Outcome
from esdup.spool import Spool

_TOGETHER = 8
"""So many batches are admitted at once while nothing has to be looked up. Each admission ends in a commit."""


class Skipper:
    """A skip is final only when the run ends.

    If a later record replaces the original, as when a file was renamed and a new one took its name, the
    skipped record is tried again.
    """

    def __init__(self, engine: Engine, preparer: Preparer, on_error: OnError) -> None:
        self._preparer, self._admitter = preparer, Admitter(engine, preparer, on_error, remembers=True)
        self._skips: Spool[tuple[Document, Outcome]] = Spool()
        self._skip_at: dict[int, int] = {}
        """For the position in the input of each record that stands as skipped, its place in `_skips`."""
        self._skipped_for: dict[str, list[int]] = defaultdict(list)
        self._latest_skip: dict[str, int] = {}
        """The position of each skipped record whose id has not come again."""
        self.conflicts: list[Outcome] = []

    def add(self, documents: Iterable[Document], processes: int) -> None:
        prepared, done = self._preparer.each(documents, processes, described=True), 0
        for some in batches(prepared, lambda _: 1 if self._admitter.remembers else _TOGETHER, _TOGETHER):
            batch = merged(some)
            orphans = self._admit(batch, range(done, done + len(batch.documents)))
            done += len(batch.documents)
            while orphans:
                again = [self._skips[self._skip_at.pop(position)][0] for position in orphans]
                orphans = self._admit(self._preparer.one(again), orphans)

    @property
    def positions(self) -> list[int]:
        """Of the skipped records, in order."""
        return sorted(self._skip_at)

    def skipped(self) -> Iterator[Outcome]:
        return (self._skips[self._skip_at[position]][1] for position in self.positions)

    def _admit(self, batch: Prepared, positions: Sequence[int]) -> list[int]:
        """Gives the positions of the skipped records whose originals are now gone."""
        outcomes, replaced = self._admitter.admit(batch)
        for position, document, outcome in zip(positions, batch.documents, outcomes, strict=True):
            self._latest_skip.pop(document.id, None)
            if outcome.duplicate_of is not None:
                self._skip_at[position], self._latest_skip[document.id] = len(self._skips), position
                self._skips.append((document, outcome))
                self._skipped_for[outcome.duplicate_of].append(position)
            elif outcome.conflict is not None:
                self.conflicts.append(outcome)
        orphans = (position for name in replaced for position in self._skipped_for.pop(name, ()))
        return sorted(
            position
            for position in orphans
            if self._latest_skip.get(self._skips[self._skip_at[position]][0].id) == position
        )
