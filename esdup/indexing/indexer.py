"""Turn a stream of documents into entries: fingerprinted and, for a server, grouped."""

from collections.abc import Iterable, Iterator, Sequence

from esdup.documents import Document, batches
from esdup.duplicates.policy import Policy
from esdup.duplicates.stored import Searchable, Stored
from esdup.duplicates.stream import Labelled, Stream
from esdup.engines.base import Entry, Scope
from esdup.indexing.prepared import Prepared, Preparer, merged
from esdup.lazy import lazy
from esdup.settings import Settings

_GROUPED_TOGETHER = 5
"""So many batches are grouped at once. More spreads the fixed cost, and leaves the server idle for longer."""


class Indexer:
    """One run of adding. It remembers the run's groups, which the engine cannot show until the end."""

    def __init__(
        self,
        earlier: Searchable | None,
        settings: Settings,
        *,
        policy: Policy | None = None,
        grouped: bool = True,
    ) -> None:
        """`earlier` has the documents from before the run, whose groups the new ones may join."""
        policy = policy or Policy(tenant_field=settings.tenant_field)
        self._earlier = earlier
        self._preparer = Preparer(settings, policy, grouped)
        self._stream = Stream(policy)
        self.count = 0

    def entries(self, documents: Iterable[Document], processes: int = 0) -> Iterator[list[Entry]]:
        """In batches, in order."""
        is_grouped = self._preparer.is_grouped
        prepared = self._preparer.each(documents, processes, described=is_grouped)
        if is_grouped:
            prepared = map(merged, batches(prepared, lambda _: 1, _GROUPED_TOGETHER))
        return map(self._finished, prepared)

    def entries_of(self, documents: Sequence[Document]) -> list[Entry]:
        """For one batch, which is grouped with those before it."""
        if not documents:
            return []
        return self._finished(self._preparer.one(documents, described=self._preparer.is_grouped))

    @lazy
    def _stored(self) -> Stored | None:
        if self._earlier is None or not self._earlier.count(Scope()):
            return None
        return Stored(self._earlier, self._preparer.settings, self._preparer.policy)

    def _finished(self, batch: Prepared) -> list[Entry]:
        if self._preparer.is_grouped:
            self._stream.remember()
            found = self._stream.sort(batch.labelled, batch.described, self._leaders(batch))
            for row, each in zip(batch.fields, found, strict=True):
                if each and not each.is_conflict:
                    row["group"] = each.original.group
        self.count += len(batch.documents)
        return batch.entries

    def _leaders(self, batch: Prepared) -> list[Labelled]:
        """The index's groups that the batch may join. A text that it replaces no longer defines one."""
        if self._stored is None:
            return []
        texts = {document.id: document.text for document in batch.documents}
        hits = self._stored.candidates(self._stored.as_asked(batch.entries))
        gone = {
            hit.document.id for hit in hits if texts.get(hit.document.id) not in (None, hit.document.text)
        }
        return [Labelled(each.document, each.fields["group"]) for each in self._stored.leaders(hits, gone)]
