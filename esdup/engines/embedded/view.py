"""What a reader sees: the last commit, with the journal's entries laid over it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter

from esdup.engines.base import KEY_FIELDS, Entry, Lookup, Scope
from esdup.engines.embedded.commit import Commit, damage_in
from esdup.engines.embedded.journal import JournalContents
from esdup.engines.embedded.manifest import JOURNAL, Manifest
from esdup.engines.embedded.pending import Pending, as_found


@dataclass(frozen=True)
class View:
    manifest: Manifest
    commit: Commit
    journal: JournalContents

    @property
    def pending(self) -> Pending:
        if self.journal.damaged:
            lines = [f"line {line.number} of {JOURNAL}" for line in self.journal.damaged]
            raise damage_in(self.manifest.generation.parent, lines)
        return self.journal.pending

    def require_intact(self) -> None:
        _ = self.commit.postings, self.pending

    def search(self, lookup: Lookup) -> list[Entry]:
        segments, pending, scope = self.commit.segments, self.pending, self._committed(lookup.scope)
        if lookup.field in KEY_FIELDS:
            numbers, counts = self.commit.postings.holders(lookup.field, lookup.tokens, lookup.least)
            hits = segments.first_of(numbers, counts, scope, lookup.size) if len(numbers) else []
        else:
            hits = segments.ranked(lookup, scope)
        if pending and (recent := pending.search(lookup, segments)):
            hits += recent
            hits.sort(key=itemgetter(0), reverse=True)
            # The two sides' BM25 scores rest on different statistics, so neither may crowd the other out.
            if lookup.field in KEY_FIELDS:
                del hits[lookup.size :]
        return [entry for _, entry in hits]

    def get(self, ids: Sequence[str]) -> list[Entry]:
        waiting = {name: self.pending.get(name) for name in ids}
        others = [name for name, entry in waiting.items() if entry is None]
        return [*map(as_found, filter(None, waiting.values())), *self.commit.segments.get(others)]

    def scan(self, scope: Scope) -> Iterator[Entry]:
        waiting = map(as_found, self.pending.entries(scope))
        return chain(self.commit.segments.scan(self._committed(scope)), waiting)

    def count(self, scope: Scope) -> int:
        return self.commit.segments.count(self._committed(scope)) + self.pending.count(scope)

    def _committed(self, scope: Scope) -> Scope:
        """The scope, less the committed documents that the journal replaces."""
        replaced = self.pending.replacing(self.commit.segments)
        return replace(scope, exclude=(*scope.exclude, *replaced)) if replaced else scope
