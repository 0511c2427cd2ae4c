"""Replacing one of esdup's indexes by a new one in a single step."""

import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from esdup.engines.server.connection import Json
from esdup.engines.server.creation import STAND_IN_PREFIX, create_index
from esdup.engines.server.mapping import RETIRED_FIELDS, index_mapping
from esdup.engines.server.ordering import REMEMBERED_DELETES
from esdup.engines.server.remote import RemoteIndex
from esdup.errors import EngineError, EsdupError, IndexMissingError

_SET_BY_THE_SERVER = re.compile(
    r"index\.(uuid|creation_date|provided_name|verified_\w+|(version|history|resize|shrink|remote_store)\..*"
    r"|routing\.allocation\.initial_recovery\..*|lifecycle\.indexing_complete)"
)
_SET_WHEN_FULL = re.compile(r"index\.(\w+_pipeline|(blocks|lifecycle)\..*)")
"""These would stop the copying, or run on each document a second time."""

_DEFAULTS = {
    "index.number_of_shards": "1",
    "index.number_of_replicas": "1",
    "index.replication.type": "DOCUMENT",
    "index.routing.allocation.include._tier_preference": "data_content",
}
"""Left out, because serverless refuses these settings whatever their value."""


def original_name(concrete: str) -> str:
    """The name that an index was asked for by, before any rebuild."""
    return re.sub(r"-esdup-[0-9a-f]{8}$", "", concrete.removeprefix(STAND_IN_PREFIX))


@contextmanager
def replacement(old: RemoteIndex, settings: Mapping[str, Any]) -> Iterator[RemoteIndex]:
    """An empty index that takes over the names of the concrete index `old` if the block succeeds.

    It has the old one's settings, and whatever the user added to its mapping.
    """
    name, connection = original_name(old.name), old.connection
    _remove_leftovers(RemoteIndex(connection, name), live=old.name)
    wanted = f"{name}-esdup-{secrets.token_hex(4)}"
    present = old.definitions()[old.name]
    mapping = _merged_mapping(present["mappings"], index_mapping(settings))
    # The index's own name, so that a user's copy of it is never taken for a leftover.
    mapping["_meta"]["esdup_rebuild"] = wanted
    kept = {
        key: value
        for key, value in present["settings"].items()
        if not _SET_BY_THE_SERVER.fullmatch(key) and _DEFAULTS.get(key) != value
    }
    late = {key: kept.pop(key) for key in list(kept) if _SET_WHEN_FULL.fullmatch(key)}
    before = _state(old)
    definition = {"settings": REMEMBERED_DELETES | kept, "mappings": mapping}
    new = RemoteIndex(connection, create_index(connection, wanted, definition, needs_name=False))
    try:
        yield new
        new.refresh()
        latest = old.definitions().get(old.name)
        if latest is None or _state(old) != before:
            raise EngineError(f"{name!r} was changed during the rebuild, so it is kept as it is; run again")
        if late:
            connection.request("PUT", f"{new.path}/_settings", late)
    except BaseException:
        with suppress(EsdupError):
            connection.send("DELETE", new.path)
        raise
    _switch(old, new, {name: {}} | latest["aliases"])


def _merged_mapping(present: Json, ours: Json) -> Json:
    added = present["properties"].get("esdup", {}).get("properties", {})
    fields = ours["properties"]["esdup"]["properties"]
    fields |= {name: added[name] for name in added.keys() - fields.keys() - set(RETIRED_FIELDS)}
    return present | ours | {key: present[key] | ours[key] for key in ("_meta", "properties")}


def _remove_leftovers(index: RemoteIndex, live: str) -> None:
    path = f"{index.path}-esdup-*,{STAND_IN_PREFIX}{index.path[1:]}-esdup-*"
    for name, found in index.connection.request("GET", path, expand_wildcards="open,hidden").items():
        is_ours = found["mappings"].get("_meta", {}).get("esdup_rebuild") == name.removeprefix(
            STAND_IN_PREFIX
        )
        if is_ours and original_name(name) == index.name and name != live and not found["aliases"]:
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
        if aliases.keys() - new.definitions()[new.name]["aliases"].keys():
            raise
