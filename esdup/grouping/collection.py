"""Group the duplicates inside a collection, with no index."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import NDArray

from esdup import dates
from esdup.documents import Document, Record, as_document
from esdup.errors import InputError, UsageError
from esdup.fingerprints.metadata import values
from esdup.grouping.groups import Groups, Label, sketch_labels
from esdup.grouping.spool import Spool
from esdup.matching.evidence import rounded
from esdup.outcomes import Member
from esdup.pipelines import ahead, document_batches
from esdup.results import Relation
from esdup.settings import Settings
from esdup.text.hashing import Places, is_new
from esdup.text.normalise import normalise

_USUAL_DATE_FIELD = re.compile(
    r"date|time|datetime|timestamp|(?:created|published|posted|updated)(?:[_ ]at)?"
    r"|(?:发布|发帖|创建|更新)?(?:时间|日期)",
    re.I,
)

Row = tuple[str, str, str, Mapping[str, Any]]
"""A document's fields, which pickle faster than the document does."""


class Members(Sequence[Member]):
    """Each record's place, in input order. The records wait in a temporary file and are read on demand."""

    def __init__(
        self,
        rows: Spool[Row],
        id_hashes: Places,
        leaders: Places,
        scores: NDArray[np.float64],
        exact: NDArray[np.bool_],
    ) -> None:
        self._rows, self._leaders, self._scores, self._exact = rows, leaders, scores, exact
        kept = (leaders == np.arange(len(leaders))).nonzero()[0]
        kept = kept[id_hashes[kept].argsort(kind="stable")]
        self._namesakes = set(kept[~is_new(id_hashes[kept])].tolist())
        self._sizes = np.bincount(leaders, minlength=len(leaders))
        self.dropped = len(leaders) - int(np.count_nonzero(self._sizes))

    def groups(self, min_size: int = 2) -> list[Places]:
        """The members' numbers for each group of at least this size, the largest group first."""
        sizes = self._sizes[self._leaders]
        numbers = (sizes >= min_size).nonzero()[0]
        numbers = numbers[np.lexsort((self._leaders[numbers], -sizes[numbers]))]
        return np.split(numbers, is_new(self._leaders[numbers]).nonzero()[0])[1:]

    def kept_for(self, number: int) -> int:
        """The number of the member that this one's group keeps."""
        return int(self._leaders[number])

    def __len__(self) -> int:
        return len(self._leaders)

    def __getitem__(self, place: Any) -> Any:
        number = range(len(self))[place]
        if isinstance(number, range):
            return [self[each] for each in number]
        row, leader = self._rows[number], self._leaders.item(number)
        group = row[0] if leader == number else self._rows[leader][0]
        return Member(
            document=Document(*row),
            group=f"{group}#{leader + 1}" if leader in self._namesakes else group,
            keep=leader == number,
            size=self._sizes.item(leader),
            relation=Relation.EXACT if self._exact[number] else Relation.NEAR,
            score=rounded(self._scores.item(number)),
        )


class DedupeOptions(TypedDict, total=False):
    """See `dedupe`."""

    keep: Literal["first", "longest", "newest"]
    date_field: str | None
    tenant_field: str | None
    measure: str | None
    threshold: float | None
    processes: int
    on_progress: Callable[[int, int], None]


def dedupe(records: Iterable[Record], **options: Unpack[DedupeOptions]) -> Members:
    """Give each record's place, in order. Every member is a duplicate of the one that its group keeps.

    `keep` chooses that one: the "first", the "longest", or the "newest" by `date_field`. Groups never
    cross values of `tenant_field`. With `measure`, that rule and `threshold` replace the default verdict.
    `on_progress` gets how many records are judged, and their total. `processes` is as for `Index`.
    """
    if unknown := options.keys() - DedupeOptions.__optional_keys__:
        raise UsageError(f"dedupe has no option {min(unknown)!r}")
    groups = Groups(measure=options.get("measure"), threshold=options.get("threshold"))
    tenant = Settings(tenant_field=options.get("tenant_field")).tenant
    spool: Spool[Row] = Spool()
    spool.extend((d.id, d.text, d.title, d.meta) for d in map(as_document, records))
    order = _order(
        (Document(*row) for row in spool), len(spool), options.get("keep", "first"), options.get("date_field")
    )

    documents = document_batches((Document(*spool[number]) for number in order), lambda document: document)
    batches = ([Label(each.id, each.text, tenant(each)) for each in batch] for batch in documents)
    leaders, scores, exact = np.arange(len(spool)), np.ones(len(spool)), np.ones(len(spool), np.bool_)
    done, id_hashes = 0, np.zeros(len(spool), np.intp)
    processes = options.get("processes", 0)
    arrivals = ((some, groups.receive(some, made)) for some, made in ahead(sketch_labels, batches, processes))
    for labels, arrival in groups.prejudged(arrivals, processes):
        for turn, joined in enumerate(groups.assign(arrival), done):
            if joined:
                number = order[turn]
                leaders[number], scores[number] = order[joined.number], joined.verdict.score
                exact[number] = joined.verdict.relation is Relation.EXACT
        id_hashes[order[done : done + len(labels)]] = [hash(label.id) for label in labels]
        done += len(labels)
        options.get("on_progress", lambda _done, _total: None)(done, len(spool))
    return Members(spool, id_hashes, leaders, scores, exact)


def in_order_of_id(documents: Iterable[Document]) -> Iterator[Document]:
    spool: Spool[Document] = Spool()
    ids = []
    for document in documents:
        spool.extend([document])
        ids.append(document.id)
    return map(spool.__getitem__, sorted(range(len(ids)), key=ids.__getitem__))


def _order(documents: Iterable[Document], count: int, keep: str, date_field: str | None) -> Sequence[int]:
    """The records' numbers, from the most to the least worth keeping."""
    if keep == "first":
        return range(count)
    if keep == "longest":
        batches = document_batches(documents, lambda document: document)
        merits = (text.weight for batch in batches for text in normalise([d.text for d in batch]))
    elif keep == "newest":
        merits = (_date(document, date_field) for document in documents)
    else:
        raise UsageError(f'keep must be "first", "longest" or "newest", not {keep!r}')
    return array("q", (-np.fromiter(merits, np.int64, count)).argsort(kind="stable").tobytes())


def _date(document: Document, field: str | None) -> int:
    found = {
        name: value
        for name, value in values(document.meta)
        if (name == field if field else _USUAL_DATE_FIELD.fullmatch(name))
    }
    if len(found) != 1:
        fields = ", ".join(found or document.meta) or "none"
        raise InputError(f"record {document.id!r} needs one date; name the date field (it has: {fields})")
    [(name, value)] = found.items()
    if (seconds := dates.seconds(value)) is None:
        raise InputError(
            f"record {document.id!r}: {name} {value!r} is not a clear date; write it as 2026-01-31"
        )
    return seconds
