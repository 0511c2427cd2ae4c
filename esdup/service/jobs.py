"""What a worker does for each JSON route. See `WorkerJob` for how these are called."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import esdup
from esdup import Document, IndexMissingError, InputError, PlainText
from esdup.output import opening
from esdup.service.failures import RequestError
from esdup.service.tenants import TenantView

Json = dict[str, Any]
TextField = Sequence[str] | None

_OPENING = 200
"""How many characters of each document a listing shows."""


def query(view: TenantView, items: Sequence[Json]) -> list[Json]:
    """Each item is a text with its options. Those with the same options are one batch."""
    batches: defaultdict[str, list[int]] = defaultdict(list)
    options = [{name: item[name] for name in item.keys() - {"text", "id", "title"}} for item in items]
    for number, chosen in enumerate(options):
        batches[repr(sorted(chosen.items()))].append(number)
    answers: dict[int, Json] = {}
    for numbers in batches.values():
        asked = [_asked(view, items[number]) for number in numbers]
        results = query_results(view, asked, **options[numbers[0]])
        for number, result in zip(numbers, results, strict=True):
            label = str(items[number].get("id", "text"))
            answers[number] = view.shown(result.to_json()) | {"query": label}
    return [answers[number] for number in range(len(items))]


def query_results(
    view: TenantView,
    texts: Iterable[Document],
    filter: Mapping[str, Any] | None = None,
    exclude: Iterable[str | int] = (),
    **options: Any,
) -> Iterable["esdup.Result"]:
    excluded = view.stored_ids(map(str, exclude))
    return view.index.query_many(texts, filter=view.filter(filter), exclude=excluded, **options)


def _asked(view: TenantView, item: Json) -> Document:
    """The text to check. If the request gives an id, the document stored under it is not a match."""
    if "id" in item:
        [document] = esdup.validate([{name: item[name] for name in ("text", "id", "title") if name in item}])
        return view.to_store(document)
    return PlainText("text", item["text"], item.get("title", ""))


def add(view: TenantView, records: Sequence[Json], text_field: TextField = None, **options: Any) -> Json:
    documents = _checked(view, records, text_field, options)
    added = view.index.add(documents, **options)
    return {"ids": view.shown([each.id for each in documents], is_id=True), **added.to_json()}


def add_if_new(
    view: TenantView, records: Sequence[Json], text_field: TextField = None, **options: Any
) -> list[Json]:
    outcomes = view.index.add_each_if_new(_checked(view, records, text_field, options), **options)
    if any(each.added for each in outcomes):
        view.index.count()  # any read makes the batch searchable, for the workers that answer queries too
    return [view.shown(each.to_json()) for each in outcomes]


def _checked(
    view: TenantView, records: Sequence[Json], text_field: TextField, options: Json
) -> list[Document]:
    """All of a request's records are checked before any is stored."""
    documents: list[Document] = []
    own = map(view.to_store, esdup.validate(records, text_field=text_field))
    try:
        for document in esdup.validate(own, tenant_field=view.tenant_field, **options):
            documents.append(document)
    except InputError as error:
        raise InputError(f"record {len(documents) + 1}: {error}; nothing was stored") from None
    return documents


def get(view: TenantView, id: str) -> Json:
    document = _existing(view, id)
    return replace(document, id=view.shown(document.id, is_id=True)).to_record()


def delete(view: TenantView, id: str) -> Json:
    return {"deleted": view.index.delete([_existing(view, id).id])}


def _existing(view: TenantView, id: str) -> Document:
    if (document := view.get(id)) is None:
        raise RequestError("not_found", "there is no document with this id")
    return document


def list_documents(view: TenantView, top: int, filter: Mapping[str, Any] | None) -> Json:
    documents = [
        {
            "id": each["id"],
            "title": each.get("title", ""),
            "opening": opening(each["text"], _OPENING),
        }
        for each in islice(view.index.export(filter=view.filter(filter)), top)
    ]
    return {
        "count": view.index.count(filter=view.filter(filter)),
        "documents": view.shown(documents),
    }


def search(view: TenantView, q: str, top: int, filter: Mapping[str, Any] | None) -> Json:
    hits = view.index.search(q, top=top, filter=view.filter(filter))
    return {"query": q, "matches": view.shown([hit.to_json() for hit in hits])}


def compare(view: TenantView, pairs: Sequence[Json]) -> list[Json]:
    return [esdup.compare(**pair).to_json() for pair in pairs]


def fields(view: TenantView, records: Sequence[Json], lean: bool, tenant_field: str | None) -> list[Json]:
    """`lean` and `tenant_field` are the served index's, but a record may have a `lean` of its own."""
    batches: defaultdict[bool, list[Json]] = defaultdict(list)
    for record in records:
        meta = {**record.get("meta", {}), **view.filter()}
        own = {"text": record["text"], "title": record.get("title", ""), "meta": meta}
        batches[record.get("lean", lean)].append(own)
    answers = {
        is_lean: iter(esdup.fields_many(batch, lean=is_lean, tenant_field=tenant_field))
        for is_lean, batch in batches.items()
    }
    return [next(answers[record.get("lean", lean)]) for record in records]


def fold(view: TenantView, hits: Sequence[Json], **options: Any) -> Json:
    return {"hits": esdup.fold_hits(hits, **options)}


def status(view: TenantView, **known: object) -> Json:
    facts: Json = {"documents": 0, "lean": False}
    with suppress(IndexMissingError):
        facts = {
            "documents": view.index.count(filter=view.filter()),
            "lean": view.index.status()["lean"],
        }
    return {
        "index": view.index.name,
        **facts,
        "tenant_field": view.tenant_field,
        "tenant": view.tenant,
        **known,
    }


def health(view: TenantView) -> Json:
    """Run a query, which unlike a count also tests the index's format and loads the worker's tables."""
    with suppress(IndexMissingError):
        tenant = {view.tenant_field: "any"} if view.tenant_field else None
        view.index.query("Is the index answering? 索引是否正常？", filter=tenant)
    return {"status": "ok"}
