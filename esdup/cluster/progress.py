"""The checkpoints of each attached source, in a small hidden index. Losing it costs only a longer run."""

import logging
from contextlib import suppress
from dataclasses import asdict, dataclass, field

from esdup.cluster.checkpoints import Checkpoint
from esdup.engines.server.connection import Connection, Json
from esdup.engines.server.failures import ServerError
from esdup.engines.server.layouts import NATIVE
from esdup.engines.server.remote import RemoteIndex, hits_of, json_lines
from esdup.errors import IndexMissingError, UsageError

_DEFINITION = {
    "settings": {"index.hidden": "true"},
    "mappings": {"_meta": {"esdup_progress": 1}, "dynamic": "false"},
}
_MOST_SOURCES = 1_000

_log = logging.getLogger("esdup")


@dataclass
class Progress:
    source: str
    layout: Json
    duplicates: Json
    """The `DuplicateOptions`."""
    basis: str
    """A digest of all that the fingerprints depend on. With another, the checkpoints say nothing."""
    checkpoints: dict[str, Checkpoint] = field(default_factory=dict)
    """By the key of each shard."""
    hazard: str | None = None
    """What a run found that makes writing in place unsafe, so that a restart does not go on writing."""


class ProgressIndex:
    """Of the sources of the index `name`."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._index = RemoteIndex(connection, f"{name}-esdup-progress")
        self.name, self._is_kept = self._index.name, True

    def load(self) -> dict[str, Progress]:
        """By the name of each source."""
        reply = self._index.search({"size": _MOST_SOURCES}, ignore_unavailable="true")
        stored = [hit["_source"] for hit in hits_of(reply) if "checkpoints" in hit["_source"]]
        for each in stored:
            each["checkpoints"] = {key: Checkpoint(**value) for key, value in each["checkpoints"].items()}
        return {each["source"]: Progress(**each) for each in stored}

    def save(self, progress: Progress, *, refresh: bool) -> None:
        if not self._is_kept:
            return
        try:
            self._prepare()
            target = {"index": {"_id": NATIVE.stored_id(progress.source)}}
            self._index.bulk([json_lines(target, asdict(progress))], refresh=str(refresh).lower())
        except (ServerError, UsageError) as error:
            if isinstance(error, ServerError) and error.status != 403:
                raise
            self._is_kept = False
            _log.warning("progress is not saved, so the next run will list every document: %s", error)

    def _prepare(self) -> None:
        """A write to a missing index would make one from the user's templates."""
        with suppress(IndexMissingError):
            mappings = self._index.mappings(fresh=True).values()
            if not all("esdup_progress" in found.get("_meta", {}) for found in mappings):
                raise UsageError(f"esdup needs the name {self._index.name!r}, but did not create that index")
            return
        self._index.create(_DEFINITION)
