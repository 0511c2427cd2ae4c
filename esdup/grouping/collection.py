"""Group the duplicates inside a collection, with no index."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

import numpy as np

from esdup import dates
from esdup.documents import Document, Record, as_document
from esdup.errors import InputError, UsageError
from esdup.fingerprints.metadata import values
from esdup.fingerprints.sketch import Sketches
from esdup.grouping.groups import Groups, Label, sketch_labelled
from esdup.grouping.spool import Spool
from esdup.pipelines import ahead, document_batches
from esdup.results import Member, Relation
from esdup.settings import Settings
from esdup.text.normalise import Text, normalise

_USUAL_DATE_FIELDS = frozenset(
    ["date", "time", "datetime", "timestamp", "created", "created_at", "published", "published_at", "posted", "posted_at", "updated", "updated_at", "日期", "时间", "发布时间", "发布日期", "发帖时间", "创建时间", "更新时间"]
)


class DedupeOptions(TypedDict, total=False):
    """See `dedupe`."""

    keep: Literal["first", "longest", "newest"]
    date_field: str | None
    tenant_field: str | None
    measure: str | None
    threshold: float | None
    on_progress: Callable[[int, int], None]


def dedupe(records: Iterable[Record], **options: Unpack[DedupeOptions]) -> Iterator[Member]:
    """Give each record's place, in order. Every member is a duplicate of the one that its group keeps.

    `keep` chooses that one: the "first", the "longest", or the "newest" by `date_field`. Groups never
    cross values of `tenant_field`. With `measure`, that rule and `threshold` replace the default verdict.
    `on_progress` gets how many records are judged, and their total. Records wait in a temporary file.
    """
    if unknown := options.keys() - DedupeOptions.__optional_keys__:
        raise UsageError(f"dedupe has no option {min(unknown)!r}")
    groups = Groups(measure=options.get("measure"), threshold=options.get("threshold"))
    tenant = Settings(tenant_field=options.get("tenant_field")).tenant
    spool: Spool[tuple[str, str, str, Mapping[str, Any]]] = Spool()
    spool.extend((d.id, d.text, d.title, d.meta) for d in map(as_document, records))
    order = _order(
        (Document(*row) for row in spool), len(spool), options.get("keep", "first"), options.get("date_field")
    )

    def prepared(batch: list[Document]) -> tuple[list[Label], list[Text], Sketches]:
        labels = [Label(document.id, document.text, tenant(document)) for document in batch]
        texts = normalise([label.text for label in labels])
        return labels, texts, sketch_labelled(texts, [label.tenant for label in labels])

    leaders, scores, exact = np.arange(len(spool)), np.ones(len(spool)), np.ones(len(spool), np.bool_)
    done = 0
    for batch in ahead(prepared, document_batches((Document(*spool[n]) for n in order), lambda d: d)):
        for turn, joined in enumerate(groups.assign(*batch), done):
            if joined:
                number = order[turn]
                leaders[number], scores[number] = order[joined.number], joined.verdict.score
                exact[number] = joined.verdict.relation is Relation.EXACT
        done += len(batch[0])
        options.get("on_progress", lambda _done, _total: None)(done, len(spool))
    sizes = np.bincount(leaders)

    def members() -> Iterator[Member]:
        for number, row in enumerate(spool):
            leader = int(leaders[number])
            group = row[0] if leader == number else spool[leader][0]
            relation = Relation.EXACT if exact[number] else Relation.NEAR
            yield Member(
                Document(*row),
                group,
                leader == number,
                int(sizes[leader]),
                relation,
                round(float(scores[number]), 4),
            )

    return members()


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
        if (name == field if field else name.lower().replace(" ", "_") in _USUAL_DATE_FIELDS)
    }
    if len(found) != 1:
        fields = ", ".join(found or document.meta) or "none"
        raise InputError(
            f"record {document.id!r} needs one date to find the newest; name the date field (it has: {fields})"
        )
    [(name, value)] = found.items()
    if (seconds := dates.seconds(value)) is None:
        raise InputError(
            f"record {document.id!r}: {name} {value!r} is not a clear date; write it as 2026-01-31"
        )
    return seconds
