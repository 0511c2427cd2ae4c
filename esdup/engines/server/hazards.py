"""What makes a partial update of a user's documents unsafe."""

from collections.abc import Iterator

from esdup.engines.server.mapping import esdup_mapping, is_native
from esdup.engines.server.remote import Json


def hazards(definition: Json) -> Iterator[str]:
    """The reasons not to update a concrete index, given its mappings and flat settings."""
    mapping, settings = definition.get("mappings", {}), definition.get("settings", {})
    source = mapping.get("_source", {})
    mode = str(source.get("mode") or settings.get("index.mapping.source.mode", "")).lower()
    if "data_stream" in definition:
        yield "it belongs to a data stream, whose documents are not meant to be updated"
    if is_native(mapping):
        yield "it is an index of esdup's own"
    if source.get("enabled") is False or mode == "disabled":
        yield "its `_source` is disabled"
    for key in ("includes", "excludes"):
        if source.get(key):
            yield f"its `_source` has `{key}`, so an update would lose the fields that are left out"
    if (
        mode == "synthetic"
        or (not mode and settings.get("index.mode") in ("logsdb", "time_series"))
        or settings.get("index.derived_source.enabled") == "true"
    ):
        yield "its `_source` is synthetic, so an update would rewrite the other fields"
    for key in ("default_pipeline", "final_pipeline"):
        if (pipeline := settings.get(f"index.{key}", "_none")) != "_none":
            yield f"an update could run its {key} {pipeline!r} again"
    present = mapping.get("properties", {}).get("esdup")
    if present and not _is_ours(present):
        yield "it has a field named `esdup` that is not esdup's"


def _is_ours(field: Json) -> bool:
    ours = esdup_mapping({})["properties"]["esdup"]["properties"]
    theirs = field.get("properties", {})
    return bool(theirs) and all(
        name in ours and all(child.get(key) == ours[name].get(key) for key in ("type", "analyzer"))
        for name, child in theirs.items()
    )
