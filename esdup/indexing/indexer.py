"""Turn a stream of documents into entries: fingerprinted, grouped, and if asked, free of duplicates."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import starmap

import numpy as np

from esdup.documents import Document
from esdup.engines.base import Engine, Entry, Lookup, Scope
from esdup.grouping.groups import Arrival, Groups, Label, sketch_labels
from esdup.indexing.batch import Batch, fingerprint
from esdup.outcomes import Outcome
from esdup.pipelines import ahead, document_batches
from esdup.settings import Settings
from esdup.text.hashing import is_new

_TOGETHER, _LEADERS_TOGETHER, _LEADERS_EACH = 25, 75, 6
"""Most documents have no duplicate, so several are looked up at once, and singly only if that overflows."""


class Indexer:
    """One run of adding. It remembers the run's groups, which the engine cannot show until the end."""

    def __init__(
        self,
        earlier: Engine | None,
        settings: Settings,
        on_skip: Callable[[Outcome], None] | None = None,
        *,
        grouped: bool = True,
    ) -> None:
        """`earlier` has the documents from before the run. With `on_skip`, duplicates go there instead."""
        self._earlier, self._settings, self._on_skip = earlier, settings, on_skip
        self._is_grouped = grouped or on_skip is not None
        self._groups = Groups()
        self._has_begun = False
        self._fetched: set[str] = set()
        self._written: dict[str, str] = {}
        self._id_hashes = array("q")

    @property
    def count(self) -> int:
        return len(self._id_hashes)

    @property
    def repeated_ids(self) -> int:
        return self.count - int(is_new(np.sort(self._id_hashes)).sum())

    def entries(self, documents: Iterable[Document], processes: int = 0) -> Iterator[list[Entry]]:
        batches = document_batches(documents, lambda document: document)
        work = partial(fingerprint, settings=self._settings, grouped=self._is_grouped)
        printed = ahead(work, batches, processes)
        if not self._is_grouped:
            return (self._counted(list(map(Entry, some, prints.fields))) for some, prints in printed)
        arrivals = (self._received(Batch(some, self._settings, prints)) for some, prints in printed)
        return starmap(self._finished, self._groups.prejudged(arrivals, processes))

    def finish(self, batch: Batch) -> list[Entry]:
        return self._finished(*self._received(batch))

    def settle(self, engine: Engine) -> int:
        """After the write, give up what another process added meanwhile. Returns how many that is."""
        lost = engine.settle(self._written)
        for name, original in lost.items():
            assert self._on_skip is not None
            self._on_skip(Outcome(name, original))
        return len(lost)

    def _received(self, batch: Batch) -> tuple[Batch, Arrival]:
        if self._earlier and not self._has_begun and not self._earlier.count(Scope()):
            self._earlier = None
        self._has_begun = True
        if self._earlier and not self._on_skip:
            self._recall_leaders(batch, self._earlier)
        assert batch.sketches is not None
        return batch, self._groups.receive(batch.labels, batch.sketches)

    def _finished(self, batch: Batch, arrival: Arrival) -> list[Entry]:
        if self._on_skip:
            return self._counted(self._without_duplicates(batch, arrival, self._on_skip))
        return self._counted(self._grouped(batch, arrival))

    def _counted(self, entries: list[Entry]) -> list[Entry]:
        self._id_hashes.extend(hash(entry.document.id) for entry in entries)
        return entries

    def _grouped(self, batch: Batch, arrival: Arrival) -> list[Entry]:
        outcomes = self._groups.assign(arrival, _is_other_or_unchanged)
        for label, row, joined in zip(arrival.labels, batch.fields, outcomes, strict=True):
            if joined:
                row["group"] = joined.leader.group
                if joined.leader.id != label.id:
                    del row["twins"]
        return list(map(Entry, batch.documents, batch.fields))

    def _without_duplicates(
        self, batch: Batch, arrival: Arrival, on_skip: Callable[[Outcome], None]
    ) -> list[Entry]:
        """A document is skipped only for an original that is still there: not one that this run replaced."""
        stored = (
            batch.duplicates(self._earlier, self._settings) if self._earlier else [None] * len(batch.fields)
        )

        def is_current(label: Label, leader: Label) -> bool:
            return label.id != leader.id and self._written.get(leader.id) == leader.group

        entries = []
        outcomes = self._groups.assign(arrival, is_current)
        for document, row, original, joined in zip(
            batch.documents, batch.fields, stored, outcomes, strict=True
        ):
            if original is not None and original not in self._written:
                on_skip(Outcome(document.id, original))
            elif joined:
                on_skip(Outcome(document.id, joined.leader.id))
            else:
                self._written[document.id] = row["digest"] = row["group"]
                entries.append(Entry(document, row))
        return entries

    def _recall_leaders(self, batch: Batch, engine: Engine) -> None:
        """Make known to this run the index's groups that the batch may join."""
        twins = [row["twins"] for row in batch.fields]
        parts = [twins[start : start + _TOGETHER] for start in range(0, len(twins), _TOGETHER)]
        answers = engine.search([Lookup("twins", "".join(part), _LEADERS_TOGETHER) for part in parts])
        crowded = [
            t
            for part, hits in zip(parts, answers, strict=True)
            if len(hits) == _LEADERS_TOGETHER
            for t in part
        ]
        answers += engine.search([Lookup("twins", tokens, _LEADERS_EACH) for tokens in crowded])
        found = {entry.document.id: entry for hits in answers for entry in hits}
        leaders = [found[name] for name in sorted(found.keys() - self._fetched)]
        self._fetched.update(found)
        labels = [
            Label(e.document.id, e.document.text, self._settings.tenant(e.document), e.fields["group"])
            for e in leaders
        ]
        self._groups.receive(labels, sketch_labels(labels))


def _is_other_or_unchanged(label: Label, leader: Label) -> bool:
    return label.id != leader.id or label.group == leader.group
