"""An index of the user's: reading its documents, and adding the `esdup` object to them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from esdup.documents import Document, OnError, as_document, raise_error
from esdup.engines.base import RETURNED_FIELDS
from esdup.engines.server.connection import Connection
from esdup.engines.server.hazards import hazards
from esdup.engines.server.layouts import SEARCH_ONLY_FIELDS, UserLayout, returned, texts_at
from esdup.engines.server.mapping import esdup_mapping
from esdup.engines.server.pipeline import Pipeline, refused
from esdup.engines.server.remote import Json, RemoteIndex, json_lines
from esdup.engines.server.scroll import scroll
from esdup.errors import EngineError, InputError, UsageError

_OWN_FIELDS = (*RETURNED_FIELDS, *SEARCH_ONLY_FIELDS, "attached")
_VERSION_KEYS = {
    "_index": "_index",
    "_id": "_id",
    "routing": "_routing",
    "if_seq_no": "_seq_no",
    "if_primary_term": "_primary_term",
}


@dataclass(frozen=True, slots=True)
class SourceDocument:
    """A user's document as it was read."""

    document: Document
    fields: Mapping[str, Any]
    """`attached` and `group` of its present `esdup` object, where it has them."""
    version: Mapping[str, Any]
    """Its index, id, routing and sequence number, as an update names them."""
    present: Any = None
    """Whatever it holds under `esdup`, short of the large fields."""


class SourceIndex:
    """Only `prepare` and `update` write to it."""

    def __init__(
        self, connection: Connection, name: str, *, text_fields: Sequence[str], title_field: str | None = None
    ) -> None:
        self._index = RemoteIndex(connection, name)
        self._layout = UserLayout(tuple(text_fields), title_field)
        if not text_fields or any(path.split(".")[0] in ("", "esdup") for path in self._layout.paths):
            raise UsageError("name at least one text field, and none inside `esdup`")

    def count(self) -> int:
        return self._index.count({"match_all": {}})

    def scan(self, on_error: OnError = raise_error) -> Iterator[SourceDocument]:
        """Every document as of the last refresh. A misnamed field is refused before any is read."""
        for path in self._layout.paths:
            self._check_field(path)
        return self._documents(on_error)

    def check_updatable(self) -> None:
        """Refuse an index in which an update would lose or change anything but the `esdup` object."""
        for name, definition in self._index.definitions().items():
            for hazard in hazards(definition):
                raise UsageError(f"cannot attach to {name!r} in place: {hazard}")

    def prepare(self, settings: Mapping[str, Any]) -> None:
        """Map the `esdup` object and record `settings`, in each concrete index that passes the checks."""
        self.check_updatable()
        for name, present in self._index.mappings(fresh=True).items():
            addition = esdup_mapping(settings)
            # A server replaces `_meta` whole.
            addition["_meta"] = present.get("_meta", {}) | addition["_meta"]
            path = RemoteIndex(self._index.connection, name).path
            self._index.connection.request("PUT", f"{path}/_mapping", addition)
        self._index.forget()

    def update(
        self, batches: Iterable[Sequence[tuple[SourceDocument, Mapping[str, Any]]]], on_error: OnError
    ) -> int:
        """Set the `esdup` object of each document, and refresh.

        Returns how many were passed over because they were changed or deleted after they were read.
        """
        passed_over = 0

        def operations() -> Iterator[dict[tuple[Any, ...], bytes]]:
            for batch in batches:
                self._check_prepared()
                group = {}
                for source, fields in batch:
                    if _is_ours(source.present):
                        group[source.document.id, *source.version.values()] = _update_operation(
                            source, fields
                        )
                    else:
                        on_error(InputError(f"document {source.document.id!r} has its own `esdup` field"))
                yield group

        def on_outcome(key: tuple[Any, ...], outcome: Json) -> None:
            nonlocal passed_over
            if outcome["status"] in (404, 409):
                passed_over += 1
            elif "error" in outcome:
                on_error(refused(key[0], outcome))

        def finish() -> None:
            self._index.refresh()
            self._index.forget()
            self._check_prepared()

        Pipeline(
            self._index, lambda some, cancel: self._index.bulk(list(some.values()), cancel), on_outcome
        ).run(operations(), finish)
        return passed_over

    def _documents(self, on_error: OnError) -> Iterator[SourceDocument]:
        unread = [f"esdup.{name}" for name in ("keys", *SEARCH_ONLY_FIELDS)]
        body = {"_source": {"excludes": unread}, "seq_no_primary_term": True}
        for hit in scroll(self._index, body):
            source = hit.get("_source", {})
            try:
                document = _checked(self._layout.document(hit["_id"], source))
            except InputError as error:
                on_error(InputError(f"document {hit['_id']!r} of {hit['_index']!r}: {error}"))
                continue
            version = {name: hit[key] for name, key in _VERSION_KEYS.items() if key in hit}
            present = source.get("esdup")
            yield SourceDocument(document, returned(present, ("attached", "group")), version, present)

    def _check_field(self, path: str) -> None:
        known = {name for found in self._index.mappings().values() for name in _leaves(found)}
        # A mapped field may be absent from `_source`, and one in `_source` may be unmapped.
        query: Json = {"exists": {"field": path}} if path in known else {"match_all": {}}
        searched = False
        with closing(scroll(self._index, {"query": query, "_source": {"includes": [path]}})) as hits:
            for hit in hits:
                if any(True for _ in texts_at(hit.get("_source"), path)):
                    return
                searched = True
        if path not in known:
            listed = ", ".join(sorted(name for name in known if not name.startswith("esdup."))[:30])
            raise UsageError(f"{self._index.name!r} has no text field {path!r}; its fields are: {listed}")
        if searched:
            raise UsageError(f"{self._index.name!r} does not keep the text of {path!r} in `_source`")

    def _check_prepared(self) -> None:
        """The name may have come to stand for a new index, in which the fields would be mapped by guess."""
        for name, found in self._index.mappings().items():
            if "esdup" not in found.get("_meta", {}):
                raise EngineError(f"index {name!r} has no mapping for esdup's fields; run again")


def _checked(document: Document) -> Document:
    """The document within the limits, and free of what JSON cannot hold."""
    record = {"id": document.id, "text": document.text, "title": document.title, "meta": document.meta}
    checked = as_document(record)
    return replace(checked, meta=checked.meta["meta"])


def _is_ours(present: Any) -> bool:
    """Where the mapping is not dynamic, a document may have an `esdup` field that no mapping shows."""
    if isinstance(present, dict):
        return present.keys() >= {"group", "added"} or present.keys() <= set(_OWN_FIELDS)
    return present is None


def _update_operation(source: SourceDocument, fields: Mapping[str, Any]) -> bytes:
    if "if_seq_no" not in source.version:
        raise UsageError("the index keeps no sequence numbers, so an update could overwrite a change")
    # An update merges objects, so a field from an earlier text stays unless it is blanked.
    blanks = {} if source.present is None else dict.fromkeys(_OWN_FIELDS)
    return json_lines({"update": dict(source.version)}, {"doc": {"esdup": {**blanks, **fields}}})


def _leaves(mapping: Json, prefix: str = "") -> Iterator[str]:
    for name, field in mapping.get("properties", {}).items():
        if field.get("type", "object") in ("object", "nested"):
            yield from _leaves(field, f"{prefix}{name}.")
        else:
            yield prefix + name
