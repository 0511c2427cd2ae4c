"""What makes it unsafe to read a user's documents and write them back."""

import re
from collections.abc import Iterator

from esdup.cluster.text_fields import mapped_fields
from esdup.engines.server.connection import Connection, Json
from esdup.engines.server.mapping import RETIRED_FIELDS, esdup_mapping, is_native
from esdup.engines.server.remote import RemoteIndex
from esdup.errors import UsageError

_VECTORS = {"dense_vector", "sparse_vector", "rank_vectors", "knn_vector"}
_VECTORS_LEFT_OUT = ("index.mapping.exclude_source_vectors", "index.knn.derived_source.enabled")
"""Newer servers turn these on by default."""


def check_writable(connection: Connection, definitions: dict[str, Json]) -> None:
    """Refuse concrete indexes in which a write would lose or change anything but the `esdup` object."""
    for name, definition in definitions.items():
        if _VECTORS & set(mapped_fields(definition["mappings"]).values()):
            path = f"{RemoteIndex(connection, name).path}/_settings/{','.join(_VECTORS_LEFT_OUT)}"
            reply = connection.request("GET", path, flat_settings="true", include_defaults="true")
            defaults = reply.get(name, {}).get("defaults", {})
            definition = definition | {"settings": defaults | definition["settings"]}
        for hazard in hazards(definition):
            raise UsageError(refusal(name, hazard))


def refusal(name: str, hazard: str) -> str:
    return f"cannot attach to {name!r} in place: {hazard}. Attach to an index beside it, with --index"


def hazards(definition: Json) -> Iterator[str]:
    """The reasons not to write to a concrete index, given its mappings and flat settings."""
    mapping, settings = definition.get("mappings", {}), definition.get("settings", {})
    source, types = mapping.get("_source", {}), set(mapped_fields(mapping).values())
    source_mode = str(source.get("mode") or settings.get("index.mapping.source.mode", "")).lower()
    mode = settings.get("index.mode", "standard").lower()
    if "data_stream" in definition:
        yield "it belongs to a data stream, whose documents are not meant to be updated"
    if is_native(mapping):
        yield "it is an index of esdup's own"
    if source.get("enabled") is False or source_mode == "disabled":
        yield "its `_source` is disabled"
    for key in ("includes", "excludes"):
        if source.get(key):
            yield f"its `_source` has `{key}`, so a write would lose the fields that are left out"
    if (
        source_mode not in ("", "stored", "disabled")
        or settings.get("index.derived_source.enabled") == "true"
    ):
        yield "its `_source` is synthetic, so a write would respell the other fields"
    if mode not in ("standard", "lookup") and (mode, source_mode) != ("logsdb", "stored"):
        yield f"its mode is {mode!r}, which is not known to keep `_source` as it was written"
    if types & _VECTORS and "true" in map(settings.get, _VECTORS_LEFT_OUT):
        yield "its vectors are kept out of `_source`, so a write would lose or round them"
    if types & {"semantic_text", "semantic"}:
        yield "a write would run the inference of its semantic fields again"
    for key in ("default_pipeline", "final_pipeline"):
        if (pipeline := settings.get(f"index.{key}", "_none")) != "_none":
            yield f"a write could run its {key} {pipeline!r} again"
    if re.fullmatch(r"-1|0\w*|\ds|\d{1,4}ms|\d+(micros|nanos)", settings.get("index.gc_deletes", "")):
        yield "its `gc_deletes` is under 10 s, so a write could bring back a document that was just deleted"
    present = mapping.get("properties", {}).get("esdup")
    if present and not _is_ours(present):
        yield "it has a field named `esdup` that is not esdup's"


def _is_ours(field: Json) -> bool:
    ours = esdup_mapping({})["properties"]["esdup"]["properties"]
    ours |= dict.fromkeys(RETIRED_FIELDS, ours["keys"])
    theirs = field.get("properties", {})
    return bool(theirs) and all(
        name in ours and all(child.get(key) == ours[name].get(key) for key in ("type", "analyzer"))
        for name, child in theirs.items()
    )
