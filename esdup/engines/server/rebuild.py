"""Replacing one of esdup's indexes by a new one in a single step."""

import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from esdup.engines.server.mapping import index_mapping
from esdup.engines.server.remote import Json, RemoteIndex
from esdup.errors import EngineError, EsdupError, IndexMissingError

_KEPT_SETTINGS = ("index.number_of_shards", "index.number_of_replicas")


def first_name(concrete: str) -> str:
    """The name that an index had before any rebuild."""
    return re.sub(r"-esdup-[0-9a-f]{8}$", "", concrete)


@contextmanager
def replacement(old: RemoteIndex, settings: Mapping[str, Any]) -> Iterator[RemoteIndex]:
    """An empty index that takes over the names of the concrete index `old` if the block succeeds."""
    name = first_name(old.name)
    _remove_leftovers(RemoteIndex(old.connection, name), live=old.name)
    new = RemoteIndex(old.connection, f"{name}-esdup-{secrets.token_hex(4)}")
    mapping = index_mapping(settings)
    # The index's own name, so that a user's copy of it is never taken for a leftover.
    mapping["_meta"]["esdup_rebuild"] = new.name
    # Defaults are left out, because serverless refuses these settings whatever their value.
    present = old.definitions()[old.name]["settings"]
    kept = {key: present[key] for key in _KEPT_SETTINGS if present.get(key, "1") != "1"}
    before = _state(old)
    try:
        new.create({"mappings": mapping} | ({"settings": kept} if kept else {}))
        yield new
        new.refresh()
        definition = old.definitions().get(old.name)
        if definition is None or _state(old) != before:
            raise EngineError(f"{name!r} was changed during the rebuild, so it is kept as it is; run again")
    except BaseException:
        with suppress(EsdupError):
            old.connection.send("DELETE", new.path)
        raise
    _switch(old, new, {name: {}} | definition["aliases"])


def _remove_leftovers(index: RemoteIndex, live: str) -> None:
    paths = "*.aliases,*.mappings._meta.esdup_rebuild"
    for name, found in index.connection.request("GET", f"{index.path}-esdup-*", filter_path=paths).items():
        is_ours = found.get("mappings", {}).get("_meta", {}).get("esdup_rebuild") == name
        if is_ours and first_name(name) == index.name and name != live and not found.get("aliases"):
            with suppress(IndexMissingError):
                index.connection.request("DELETE", RemoteIndex(index.connection, name).path)


def _state(index: RemoteIndex) -> tuple[int, float]:
    """Two numbers that writes change. A write block would be surer, but would outlive a killed rebuild."""
    index.refresh()
    reply = index.search(
        {"size": 0, "track_total_hits": True, "aggregations": {"writes": {"sum": {"field": "_seq_no"}}}}
    )
    return reply["hits"]["total"]["value"], reply["aggregations"]["writes"]["value"]


def _switch(old: RemoteIndex, new: RemoteIndex, aliases: Json) -> None:
    actions = [{"add": {"index": new.name, "alias": alias, **options}} for alias, options in aliases.items()]
    actions.append({"remove_index": {"index": old.name}})
    try:
        old.connection.request("POST", "/_aliases", {"actions": actions})
    except EsdupError:
        # After a lost reply the second try fails, because the first has removed the old index.
        if not new.definitions()[new.name]["aliases"]:
            raise
