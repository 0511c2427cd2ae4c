"""How a document lies in `_source`: in esdup's own shape, or in the user's."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, cast
from urllib.parse import quote

from esdup.documents import Document
from esdup.engines.base import RETURNED_FIELDS, Entry, EntryFields
from esdup.engines.server.connection import Json

SEARCH_ONLY_FIELDS = ("copy_keys", "tags", "dates", "grams", "title_grams", "words")

_RETURNED = (*RETURNED_FIELDS, "origin", "attached")

_ID_BYTES = 512
_DIGEST_PREFIX = "esdup-sha256-"


def returned(fields: Any) -> EntryFields:
    """What a found entry shows of an `esdup` object."""
    present = fields if isinstance(fields, dict) else {}
    return cast(EntryFields, {name: present[name] for name in _RETURNED if present.get(name) is not None})


def unique_name(name: str, origin: Mapping[str, Any], source: str | None = None) -> str:
    """Tells apart the documents that have one id, in several of a user's indexes or with several routings.

    It is the id itself for a document without routing in the concrete index `source`.
    """
    if not origin or (origin["index"] == source and "routing" not in origin):
        return name
    routing = f"#{quote(origin['routing'], safe='')}" if "routing" in origin else ""
    return f"{origin['index']}{routing}/{name}"


def origin_of(hit: Json) -> Json:
    """Where a user's document lies."""
    return {"index": hit["_index"]} | ({"routing": hit["_routing"]} if "_routing" in hit else {})


class NativeLayout:
    """Documents that esdup wrote."""

    # Any filtering of `_source` costs the server more than sending it whole.
    source_filter = True

    def stored_id(self, name: str) -> str:
        """The `_id`: the id itself, unless a server would refuse it or it could pass for a digest."""
        encoded = name.encode(errors="surrogatepass")
        if 0 < len(encoded) <= _ID_BYTES and not name.startswith(_DIGEST_PREFIX):
            return name
        return _DIGEST_PREFIX + hashlib.sha256(encoded).hexdigest()

    def stored_id_of(self, entry: Entry) -> str:
        fields = entry.fields
        return self.stored_id(unique_name(entry.document.id, fields.get("origin", {}), fields.get("source")))

    def source(self, entry: Entry) -> Json:
        document = entry.document
        return {
            "id": document.id,
            "title": document.title,
            "text": document.text,
            "meta": dict(document.meta),
            "esdup": dict(entry.fields),
        }

    def entry(self, hit: Json) -> Entry:
        source = hit["_source"]
        document = Document(source["id"], source["text"], source.get("title", ""), source.get("meta", {}))
        return Entry(document, returned(source.get("esdup")))


NATIVE = NativeLayout()


@dataclass(frozen=True, slots=True)
class UserLayout:
    """Documents of the user's, whose text lies in the fields that these dotted paths name."""

    text_fields: Sequence[str] = ("text",)
    title_field: str | None = "title"
    writable: bool = False
    """Whether the user made the index for esdup to write to as well."""
    source_filter: ClassVar[Json] = {"excludes": [f"esdup.{name}" for name in SEARCH_ONLY_FIELDS]}

    @property
    def paths(self) -> list[str]:
        return [*self.text_fields, *filter(None, [self.title_field])]

    def stored_id(self, name: str) -> str:
        return name

    def stored_id_of(self, entry: Entry) -> str:
        return entry.document.id

    def source(self, entry: Entry) -> Json:
        document = entry.document
        title = {self.title_field: document.title} if self.title_field and document.title else {}
        return {**document.meta, **title, self.text_fields[0]: document.text, "esdup": dict(entry.fields)}

    def document(self, name: str, source: Mapping[str, Any]) -> Document:
        """The text is the text fields between blank lines, and the metadata is all that is left."""
        text = "\n\n".join(text for path in self.text_fields for text in texts_at(source, path) if text)
        title = " ".join(texts_at(source, self.title_field)) if self.title_field else ""
        return Document(name, text, title, _without(source, ["esdup", *self.paths]))

    def entry(self, hit: Json) -> Entry:
        source = hit.get("_source", {})
        return Entry(
            self.document(hit["_id"], source), returned(source.get("esdup")) | {"origin": origin_of(hit)}
        )


Layout = NativeLayout | UserLayout


def field_paths(field: str | Sequence[str]) -> list[str]:
    """One dotted path, or several, as a list."""
    return [field] if isinstance(field, str) else list(field)


def texts_at(value: Any, path: str) -> Iterator[str]:
    """The strings and numbers at a dotted path, through lists and through keys that hold dots."""
    if isinstance(value, list | tuple):
        for item in value:
            yield from texts_at(item, path)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            if path == key or path.startswith(f"{key}."):
                yield from texts_at(item, path[len(key) + 1 :])
    elif not path and isinstance(value, str | int | float) and not isinstance(value, bool):
        yield str(value)


def _without(value: Any, paths: Sequence[str]) -> Any:
    if paths and isinstance(value, list):
        return [_without(item, paths) for item in value]
    if paths and isinstance(value, Mapping):
        return {
            key: _without(item, [path[len(key) + 1 :] for path in paths if path.startswith(f"{key}.")])
            for key, item in value.items()
            if key not in paths
        }
    return value
