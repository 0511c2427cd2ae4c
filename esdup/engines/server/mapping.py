"""The mappings, read from the JSON files that are their single source."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson

from esdup.errors import IndexMismatchError

_PACKAGE = Path(__file__).parents[2]

RETIRED_FIELDS = ("wholes", "twins")
"""Fields of the `esdup` object that format 2 had. A user's index keeps their mapping for good."""


def load(name: str) -> dict[str, Any]:
    """One file of `mappings/`, which a wheel has inside the package and a checkout beside it."""
    folder = _PACKAGE / "mappings"
    if not folder.is_dir():
        folder = _PACKAGE.parent / "mappings"
    mapping: dict[str, Any] = orjson.loads((folder / f"{name}.json").read_bytes())
    return mapping


def index_mapping(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The whole mapping of an index that esdup owns."""
    return {"_meta": {"esdup": dict(settings)}, **load("index")}


def esdup_mapping(settings: Mapping[str, Any]) -> dict[str, Any]:
    """What an index of the user's own needs. It can be put on a live index."""
    whole = index_mapping(settings)
    del whole["properties"]["esdup"]["properties"]["origin"]
    return {"_meta": whole["_meta"], "properties": {"esdup": whole["properties"]["esdup"]}}


def is_native(mapping: Mapping[str, Any]) -> bool:
    """Whether a server's mapping came from `index_mapping`, so that the documents are esdup's own."""
    settings = mapping.get("_meta", {}).get("esdup")
    return (
        isinstance(settings, dict)
        and not settings.get("layout")
        and mapping.get("dynamic") == "false"
        and mapping.get("properties", {}).get("meta", {}).get("enabled") is False
    )


def agreed_settings(name: str, mappings: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """The settings that the concrete indexes behind a name record.

    Behind an alias of the user's, an index may have none yet: it came by a rollover since the last attach.
    """
    recorded = {index: found.get("_meta", {}).get("esdup") for index, found in mappings.items()}
    present = [each for each in recorded.values() if isinstance(each, dict)]
    for index, settings in recorded.items():
        if not isinstance(settings, dict) and not (present and "layout" in present[0]):
            raise IndexMismatchError(f"index {index!r} was neither made by esdup nor attached to it")
    if any(_as_read(other) != _as_read(present[0]) for other in present):
        remedy = "; run `esdup attach --in-place`" if "layout" in present[0] else ""
        raise IndexMismatchError(f"the indexes behind {name!r} differ in their settings{remedy}")
    return present[0]


def _as_read(settings: dict[str, Any]) -> dict[str, Any]:
    """Whether esdup may write to an index makes no difference to how it is read."""
    return settings | {"layout": settings.get("layout", {}) | {"writable": None}}
