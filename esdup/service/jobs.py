"""What a worker does for each JSON route. See `Job` for how these are called."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import esdup
from esdup.documents import Document, TextField, as_documents, checked_id, checked_text
from esdup.duplicates.policy import Policy
from esdup.errors import IndexMissingError, InputError
from esdup.searching.finder import PlainText
from esdup.service.failures import RequestError
from esdup.service.library import Library
from esdup.text.markup import visible

Json = dict[str, Any]

_OPENING = 200
"""How many characters of each document a listing shows."""


def query(library: Library, items: Sequence[Json]) -> list[Json]:
    """Each item is a text with its options. Those with the same options are one batch."""
    batches: defaultdict[str, list[int]] = defaultdict(list)
    options = [{name: item[name] for name in item.keys() - {"text", "id", "title"}} for item in items]
    for number, chosen in enumerate(options):
        batches[repr(sorted(chosen.items()))].append(number)
    answers: dict[int, Json] = {}
    for numbers in batches.values():
        asked = [_asked(library, items[number]) for number in numbers]
        results = query_results(library, asked, **options[numbers[0]])
        for number, result in zip(numbers, results, strict=True):
            label = checked_id(items[number].get("id", "text"))
            answers[number] = library.shown(result.to_json()) | {"query": label}
    return [answers[number] for number in range(len(items))]


def query_results(
    library: Library,
    texts: Iterable[Document],
    filter: Mapping[str, Any] | None = None,
    exclude: Iterable[str | int] = (),
    **options: Any,
) -> Iterable["esdup.Result"]:
    excluded = library.stored_ids(map(checked_id, exclude))
    return library.index.query_many(texts, filter=library.filter(filter), exclude=excluded, **options)


def _asked(library: Library, item: Json) -> Document:
    """An id says that the text may be in the index already, and is then not its own match."""
    if "id" in item:
        return library.to_store({name: item[name] for name in ("text", "id", "title") if name in item})
    return PlainText("text", checked_text(item["text"]), checked_text(item.get("title", "")))


def add(library: Library, records: Sequence[Json], text_field: TextField = None, **options: Any) -> Json:
    documents = _checked(library, records, text_field, options)
    added = library.index.add(documents, **options)
    return {"ids": library.shown([each.id for each in documents], is_id=True), **added.to_json()}


def add_if_new(
    library: Library, records: Sequence[Json], text_field: TextField = None, **options: Any
) -> list[Json]:
    outcomes = library.index.add_each_if_new(_checked(library, records, text_field, options), **options)
    if any(each.added for each in outcomes):
        library.index.count()  # any read makes the batch searchable, for the workers that answer queries too
    return [library.shown(each.to_json()) for each in outcomes]


def _checked(
    library: Library, records: Sequence[Json], text_field: TextField, options: Json
) -> list[Document]:
    """All of a request's records are checked before any is stored."""
    documents: list[Document] = []
    policy = Policy.of(options, library.tenant_field)
    try:
        for document in map(library.to_store, as_documents(records, text_field)):
            policy.check(document)
            documents.append(document)
    except InputError as error:
        raise InputError(f"record {len(documents) + 1}: {error}; nothing was stored") from None
    return documents


def get(library: Library, id: str) -> Json:
    document = _existing(library, id)
    return replace(document, id=library.shown(document.id, is_id=True)).to_record()


def delete(library: Library, id: str) -> Json:
    return {"deleted": library.index.delete([_existing(library, id).id])}


def _existing(library: Library, id: str) -> Document:
    if (document := library.get(id)) is None:
        raise RequestError("not_found", "there is no document with this id")
    return document


def list_documents(library: Library, top: int, filter: Mapping[str, Any] | None) -> Json:
    documents = [
        {
            "id": each["id"],
            "title": each.get("title", ""),
            "opening": visible(each["text"]).strip()[:_OPENING],
        }
        for each in islice(library.index.export(filter=library.filter(filter)), top)
    ]
    return {
        "count": library.index.count(filter=library.filter(filter)),
        "documents": library.shown(documents),
    }


def search(library: Library, q: str, top: int, filter: Mapping[str, Any] | None) -> Json:
    hits = library.index.search(q, top=top, filter=library.filter(filter))
    return {"query": q, "matches": library.shown([hit.to_json() for hit in hits])}


def compare(library: Library, pairs: Sequence[Json]) -> list[Json]:
    return [esdup.compare(**pair).to_json() for pair in pairs]


def fields(library: Library, records: Sequence[Json], **settings: Any) -> list[Json]:
    """`settings` are the served index's, which a record may overrule."""
    own: list[Json] = [each | {"meta": {**each.get("meta", {}), **library.filter()}} for each in records]
    return [esdup.fields(**settings | record) for record in own]


def fold(library: Library, hits: Sequence[Json], **options: Any) -> Json:
    return {"hits": esdup.fold_hits(hits, **options)}


def status(library: Library, **known: object) -> Json:
    facts: Json = {"documents": 0, "lean": False}
    with suppress(IndexMissingError):
        facts = {
            "documents": library.index.count(filter=library.filter()),
            "lean": library.index.status()["lean"],
        }
    return {
        "index": library.index.name,
        **facts,
        "tenant_field": library.tenant_field,
        "tenant": library.tenant,
        **known,
    }


def health(library: Library) -> Json:
    """A query proves more than a count would: the format, the keys and the worker's tables."""
    with suppress(IndexMissingError):
        tenant = {library.tenant_field: "any"} if library.tenant_field else None
        library.index.query("Is the index answering? 索引是否正常？", filter=tenant)
    return {"status": "ok"}
