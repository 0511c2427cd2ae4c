"""The mappings, read from the JSON files that are their single source."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson

_PACKAGE = Path(__file__).parents[2]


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
