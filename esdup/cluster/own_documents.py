"""For users who write their own documents to their own index: esdup's mapping and fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Unpack
from uuid import uuid4

from esdup.cluster.text_fields import chosen_layout
from esdup.documents import Document, checked_document
from esdup.duplicates.policy import DuplicateOptions, Policy
from esdup.engines.server.layouts import UserLayout
from esdup.engines.server.mapping import esdup_mapping
from esdup.indexing.indexer import Indexer
from esdup.indexing.prepared import Preparer
from esdup.pipelines import document_batches
from esdup.settings import Settings

_ACTION_KEYS = frozenset(
    ["if_primary_term", "if_seq_no", "pipeline", "retry_on_conflict", "routing", "version", "version_type"]
)


def mapping(
    *,
    text_field: str | Sequence[str] = "text",
    title_field: str | None = "title",
    lean: bool = False,
    tenant_field: str | None = None,
) -> dict[str, Any]:
    """The `_meta` and `properties` to add to an index, after which `Index` can use it."""
    layout = chosen_layout(text_field, title_field or "")
    layout |= {"writable": True} if len(layout["text_fields"]) == 1 else {}
    return esdup_mapping(Settings(lean=lean, tenant_field=tenant_field, layout=layout).to_json())


def fields(
    text: str,
    *,
    title: str = "",
    meta: Mapping[str, Any] | None = None,
    lean: bool = False,
    tenant_field: str | None = None,
) -> dict[str, Any]:
    """The `esdup` object for one document. `meta` is what filters may ask for.

    Knowing no other document, it gives a `group` that only exact copies share.
    """
    [made] = fields_many([{"text": text, "title": title, "meta": meta}], lean=lean, tenant_field=tenant_field)
    return made


def fields_many(
    records: Iterable[Mapping[str, Any]], *, lean: bool = False, tenant_field: str | None = None
) -> list[dict[str, Any]]:
    """As `fields` for each record, but faster. A record has `text`, and may have `title` and `meta`."""
    preparer = Preparer(
        Settings(lean=lean, tenant_field=tenant_field), Policy(tenant_field=tenant_field), True
    )
    documents = (
        checked_document(uuid4().hex, record["text"], record.get("title"), record.get("meta") or {})
        for record in records
    )
    batches = document_batches(documents, lambda document: document)
    return [dict(row) for batch in batches for row in preparer.one(batch).fields]


def with_fields(
    actions: Iterable[Mapping[str, Any]],
    *,
    text_field: str | Sequence[str] = "text",
    title_field: str | None = "title",
    lean: bool = False,
    tenant_field: str | None = None,
    **options: Unpack[DuplicateOptions],
) -> Iterator[dict[str, Any]]:
    """Copies of `helpers.bulk` actions, in order, with `esdup` added to each document that they index.

    Duplicates among the actions share a `group`, and `options` say what counts as one. Deletes and updates
    pass through unchanged.
    """
    layout = UserLayout(**chosen_layout(text_field, title_field or ""))
    policy = Policy.of(options, tenant_field)
    indexer = Indexer(None, Settings(lean=lean, tenant_field=tenant_field), policy=policy)

    def read(action: Mapping[str, Any]) -> tuple[Mapping[str, Any], Document | None]:
        if action.get("_op_type", "index") not in ("index", "create"):
            return action, None
        source = action.get("_source") or {
            k: v for k, v in action.items() if k[0] != "_" and k not in _ACTION_KEYS
        }
        found = layout.document("", source)
        document = checked_document(action.get("_id", uuid4().hex), found.text, found.title, found.meta)
        policy.check(document)
        return action, document

    for batch in document_batches(map(read, actions), lambda pair: pair[1] or Document("", "")):
        documents = [document for _, document in batch if document]
        entries = iter(indexer.entries_of(documents))
        for action, document in batch:
            added = {"esdup": next(entries).fields} if document else {}
            yield (
                {**action, "_source": {**action["_source"], **added}}
                if "_source" in action and added
                else {**action, **added}
            )
