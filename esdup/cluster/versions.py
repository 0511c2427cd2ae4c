"""Noticing a writer that gives one version to different contents, as `external_gte` allows.

A write in place is safe because the server refuses it after any write with a higher version. It cannot order
two writes of one version, and comparing sequence numbers instead would raise the version, after which that
writer's own writes would be refused. So the only safe course is to leave such an index alone.
"""

import time
from collections import OrderedDict
from typing import NamedTuple

from esdup.cluster.source import SourceShard
from esdup.engines.server.connection import Json

_REMEMBERED = 100_000

_RECENT_SECONDS = 10.0
"""The shortest `gc_deletes` that esdup accepts. After that, a deleted id may start at version 1 again."""


class _Reading(NamedTuple):
    version: int
    contents: int
    at: float


class VersionWatch:
    """Remembers the version and the contents of the documents that were read last."""

    def __init__(self) -> None:
        self._readings: OrderedDict[int, _Reading] = OrderedDict()

    def is_reused(self, shard: SourceShard, hit: Json, contents: str) -> bool:
        """Whether this document was read before with the same version and with other `contents`."""
        # A new primary may have dropped the last writes of the one that failed, so its term is in the key.
        key = hash((shard.key, hit["_primary_term"], hit["_id"]))
        before, now = self._readings.pop(key, None), _Reading(hit["_version"], hash(contents), time.time())
        self._readings[key] = now
        if len(self._readings) > _REMEMBERED:
            self._readings.popitem(last=False)
        if before is None or before.version != now.version or before.contents == now.contents:
            return False
        is_external = now.version > hit["_seq_no"] + 1  # more versions than the shard has had writes
        return is_external or now.at - before.at < _RECENT_SECONDS
