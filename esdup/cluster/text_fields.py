"""Which fields of a user's documents hold the text."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from esdup.engines.server.connection import Json
from esdup.engines.server.layouts import UserLayout, field_paths, texts_at
from esdup.engines.server.remote import RemoteIndex
from esdup.engines.server.scroll import scroll
from esdup.errors import UsageError


def chosen_layout(
    text_fields: str | Sequence[str] | None,
    title_field: str | None,
    recorded: Mapping[str, Any] | None = None,
) -> Json:
    """The fields that the user names, or else those recorded earlier, or else `text` and `title`."""
    default, recorded = UserLayout(), recorded or {}
    paths = field_paths(
        recorded.get("text_fields", default.text_fields) if text_fields is None else text_fields
    )
    if title_field is None:
        title_field = recorded.get("title_field", default.title_field)
    layout = UserLayout(paths, title_field if title_field and title_field not in paths else None)
    if not paths or any(path.split(".")[0] in ("", "esdup") for path in layout.paths):
        raise UsageError("name at least one text field, and none inside `esdup`")
    # An index that the user mapped for esdup to write to stays so, while its text stays where it was.
    writable = {"writable": True} if recorded.get("writable") and recorded["text_fields"] == paths else {}
    return {"text_fields": paths, "title_field": layout.title_field, **writable}


def check_field(index: RemoteIndex, path: str) -> None:
    """Refuse a misspelt field, which would otherwise read as empty in every document."""
    known = {name for found in index.mappings().values() for name in mapped_fields(found)}
    # A mapped field may be absent from `_source`, and one in `_source` may be unmapped.
    query: Json = {"exists": {"field": path}} if path in known else {"match_all": {}}
    has_documents = False
    with closing(scroll(index, {"query": query, "_source": {"includes": [path]}})) as hits:
        for hit in hits:
            if any(True for _ in texts_at(hit.get("_source"), path)):
                return
            has_documents = True
    others = sorted(name for name in known if not name.startswith("esdup."))
    if path not in known and (others or has_documents):
        raise UsageError(
            f"{index.name!r} has no text field {path!r}; its fields are: {', '.join(others[:30])}"
        )
    if has_documents:
        raise UsageError(f"{index.name!r} does not keep the text of {path!r} in `_source`")


def mapped_fields(mapping: Json, prefix: str = "") -> dict[str, str]:
    """The type of each field that is not an object, by its dotted path."""
    types: dict[str, str] = {}
    for name, field in mapping.get("properties", {}).items():
        kind = field.get("type", "object")
        types |= (
            mapped_fields(field, f"{prefix}{name}.")
            if kind in ("object", "nested")
            else {prefix + name: kind}
        )
    return types
