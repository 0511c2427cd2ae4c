"""Bulk writes to esdup's own index that a late request cannot undo.

A request that timed out may still be carried out, after its retry and after later writes. So each write
carries the time as an external version, and the server refuses one that is older than what it holds.
"""

import re
import threading
import time
from collections.abc import Mapping

from esdup.engines.server.connection import Json
from esdup.engines.server.remote import RemoteIndex, json_lines

DELETE = b""
"""In place of a source line, deletes the document."""

REMEMBERED_DELETES = {"index.gc_deletes": "1h"}
"""How long a server keeps the version of a deleted document, at about 150 bytes of heap each.

The default is a minute, but TCP may go on trying to deliver a request for a quarter of an hour.
"""

_ROUNDS = 10


def write_in_order(
    index: RemoteIndex, sources: Mapping[str, bytes], cancel: threading.Event, **params: str
) -> list[Json]:
    """Write each source line under its `_id`, and give the outcomes in order."""
    versions = dict.fromkeys(sources, time.time_ns() // 1000)
    outcomes: dict[str, Json] = {}
    for _ in range(_ROUNDS):
        targets = {name: {"version": at, "version_type": "external_gte"} for name, at in versions.items()}
        lines = [operation(name, sources[name], **target) for name, target in targets.items()]
        outcomes.update(zip(versions, index.bulk(lines, cancel, None, **params), strict=True))
        # This request is not a late one, so a higher version comes from a machine whose clock is ahead.
        versions = {name: held + 1 for name in versions if (held := _held_version(outcomes[name]))}
        if not versions:
            break
    return list(outcomes.values())


def operation(name: str, source: bytes, **options: object) -> bytes:
    return json_lines({"index" if source else "delete": {"_id": name, **options}}) + source


def _held_version(outcome: Json) -> int | None:
    """Only the refusal tells the version of a deleted document."""
    if outcome["status"] != 409:
        return None
    found = re.findall(r"current version \[(\d+)\]", outcome["error"].get("reason", ""))
    return int(found[-1]) if found else None
