"""Group the duplicates inside a collection, with no index."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Unpack

import numpy as np

from esdup.documents import Document, TextField, as_documents
from esdup.duplicates.batches import Evidence
from esdup.duplicates.describing import RECORD, Described, describe, positions_of
from esdup.duplicates.grouping import Grouping
from esdup.duplicates.policy import DuplicateOptions, Keep, Policy
from esdup.duplicates.sketches import SKETCH, Table
from esdup.outcomes import Member
from esdup.pipelines import ahead, can_fork, document_batches
from esdup.reading.frames import Records, records_in
from esdup.results import Relation
from esdup.spool import DocumentSpool, Spool
from esdup.text.hashing import Places, is_new


class DedupeOptions(DuplicateOptions, total=False):
    """See `dedupe`."""

    keep: Keep
    text_field: TextField
    tenant_field: str | None
    processes: int
    on_progress: Callable[[int, int], None]


def dedupe(records: Records, **options: Unpack[DedupeOptions]) -> "Members":
    """Give each record's place, in order. Every member is a duplicate of the one that its group keeps.

    `keep` chooses that one: the "first", the "longest", or the "newest" by `date_field`. Groups never
    cross values of `tenant_field`. `DuplicateOptions` say what counts as a duplicate. `on_progress` gets how
    many pairs are judged, and their total. `processes` is as for `Index`.
    """
    rest: dict[str, Any] = dict(options)
    documents = as_documents(records_in(records), rest.pop("text_field", None))
    processes, on_progress = rest.pop("processes", 0), rest.pop("on_progress", lambda _done, _total: None)
    keep, tenant_field = rest.pop("keep", "first"), rest.pop("tenant_field", None)
    policy, spool = Policy.of(rest, tenant_field, keep), DocumentSpool()
    if first := list(islice(documents, 1)):
        policy = policy.as_spelled_in(first[0])

    described = _spool_and_describe(chain(first, documents), spool, policy, processes)
    grouping = Grouping(
        lambda number: spool[positions_of(number, policy)],
        policy,
        processes=processes,
        on_progress=on_progress,
    )
    grouping.run(described)
    return Members(spool, spool.ids, grouping.choices, grouping.evidence, policy)


def _spool_and_describe(
    documents: Iterable[Document], spool: DocumentSpool, policy: Policy, processes: int
) -> Described:
    def batches() -> Iterator[tuple[Iterable[Document], Places]]:
        for batch in document_batches(documents, lambda document: document):
            first, numbers = len(spool), spool.add(batch)
            # The first batch is described in this process, so a small job needs no file.
            yield spool.shared_from(first) if first and can_fork(processes) else batch, numbers

    parts = [Described(np.zeros(0, RECORD), np.zeros(0, SKETCH))]
    done = ahead(lambda batch: describe(list(batch[0]), batch[1], policy), batches(), processes)
    parts += (part for _, part in done)
    return Described(*map(np.concatenate, zip(*parts, strict=True)))


class Members(Sequence[Member]):
    """Each record's place, in input order. The records wait in a temporary file and are read on demand."""

    def __init__(
        self,
        documents: Sequence[Document] | DocumentSpool,
        ids: Iterable[str],
        choices: Table,
        evidence: Callable[[int], Evidence],
        policy: Policy,
    ) -> None:
        """`documents` and `ids` are in input order. `evidence` takes a row of `choices`."""
        self._documents, self._ids, self._evidence = documents, ids, evidence
        ours, theirs = (positions_of(choices[name], policy) for name in ("number", "original"))
        self._choice_rows = np.full(len(documents), -1)
        self._choice_rows[ours] = np.arange(len(choices))
        self._originals, is_dropped = theirs, ~choices["is_conflict"]
        self._kept_for = np.arange(len(documents))
        self._kept_for[ours[is_dropped]] = theirs[is_dropped]
        self._sizes = np.bincount(self._kept_for, minlength=len(documents))
        kept, id_hashes = self._sizes.nonzero()[0], np.fromiter(map(hash, ids), np.int64, len(documents))
        kept = kept[id_hashes[kept].argsort(kind="stable")]
        self._repeated_ids = set(kept[~is_new(id_hashes[kept])].tolist())
        """The numbers of the kept members whose id an earlier group has."""
        self.dropped = int(is_dropped.sum())
        self.conflicts: list[int] = np.sort(ours[~is_dropped]).tolist()
        """The numbers of the members that are kept only because they have another answer key."""
        self.ruled_out: dict[int, str] = {}
        """By number, the members that a test set or `paragraphs` drops, each with the id that it matched."""

    def groups(self, min_size: int = 2) -> list[Places]:
        """The members' numbers for each group of at least this size, the largest group first."""
        sizes = self._sizes[self._kept_for]
        numbers = (sizes >= min_size).nonzero()[0]
        numbers = numbers[np.lexsort((self._kept_for[numbers], -sizes[numbers]))]
        return np.split(numbers, is_new(self._kept_for[numbers]).nonzero()[0])[1:]

    def kept_for(self, number: int) -> int:
        """The number of the member that this one's group keeps."""
        return int(self._kept_for[number])

    def json_rows(self) -> Iterator[dict[str, Any]]:
        """Each member's `to_json`. This is quicker than iterating, since it need not read every text."""
        plain = Member(Document("", ""), "", True, 1, Relation.EXACT, 1.0).to_json()
        is_plain = self._choice_rows < 0
        is_plain[[*self._repeated_ids, *self.ruled_out]] = False
        for number, id in enumerate(self._ids):
            if is_plain.item(number):
                yield plain | {"id": id, "group": id}
            else:
                yield self._member(number, Document(id, "")).to_json()

    def __len__(self) -> int:
        return len(self._kept_for)

    def __iter__(self) -> Iterator[Member]:
        return map(self._member, range(len(self)), self._documents)

    def __getitem__(self, place: Any) -> Any:
        number = range(len(self))[place]
        if isinstance(number, range):
            return [self[each] for each in number]
        return self._member(number, self._documents[number])

    def _member(self, number: int, document: Document) -> Member:
        if number in self.ruled_out:
            return Member(
                document, self.ruled_out[number], False, self._sizes.item(number), Relation.EXACT, 1.0
            )
        row, size = self._choice_rows.item(number), self._sizes.item(self._kept_for.item(number))
        if row < 0:
            return Member(document, self._group(number, document), True, size, Relation.EXACT, 1.0)
        original = self._originals.item(row)
        group = self._group(original, self._documents[original])
        if self._kept_for.item(number) == number:
            return Member(
                document, self._group(number, document), True, size, Relation.EXACT, 1.0, conflict=group
            )
        return Member(document, group, False, size, *self._evidence(row))

    def _group(self, number: int, kept: Document) -> str:
        return f"{kept.id}#{number + 1}" if number in self._repeated_ids else kept.id


def in_order_of_id(documents: Iterable[Document]) -> Iterator[Document]:
    spool: Spool[Document] = Spool()
    ids = []
    for document in documents:
        spool.append(document)
        ids.append(document.id)
    return map(spool.__getitem__, sorted(range(len(ids)), key=ids.__getitem__))
