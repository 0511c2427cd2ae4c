"""For users who write their own documents to their own index: esdup's mapping and fields."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from uuid import uuid4

from esdup.cluster.text_fields import chosen_layout
from esdup.documents import Document, as_document
from esdup.engines.server.layouts import UserLayout
from esdup.engines.server.mapping import esdup_mapping
from esdup.indexing.batch import Batch
from esdup.indexing.indexer import Indexer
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
    document = as_document({**(meta or {}), "id": uuid4().hex, "text": text, "title": title})
    return Batch([document], Settings(lean=lean, tenant_field=tenant_field)).fields[0]


def with_fields(
    actions: Iterable[Mapping[str, Any]],
    *,
    text_field: str | Sequence[str] = "text",
    title_field: str | None = "title",
    lean: bool = False,
    tenant_field: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Copies of `helpers.bulk` actions, in order, with `esdup` added to each document that they index.

    Duplicates among the actions share a `group`. Deletes and updates pass through unchanged.
    """
    layout, settings = (
        UserLayout(**chosen_layout(text_field, title_field or "")),
        Settings(lean=lean, tenant_field=tenant_field),
    )
    indexer = Indexer(None, settings)

    def read(action: Mapping[str, Any]) -> tuple[Mapping[str, Any], Document | None]:
        if action.get("_op_type", "index") not in ("index", "create"):
            return action, None
        source = action.get("_source") or {
            k: v for k, v in action.items() if k[0] != "_" and k not in _ACTION_KEYS
        }
        found = layout.document("", source)
        return action, as_document(
            {**found.meta, "id": action.get("_id", uuid4().hex), "text": found.text, "title": found.title}
        )

    for batch in document_batches(map(read, actions), lambda pair: pair[1] or Document("", "")):
        documents = [document for _, document in batch if document]
        entries = iter(indexer.finish(Batch(documents, settings)) if documents else ())
        for action, document in batch:
            added = {"esdup": next(entries).fields} if document else {}
            yield (
                {**action, "_source": {**action["_source"], **added}}
                if "_source" in action and added
                else {**action, **added}
            )
