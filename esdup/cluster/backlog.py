"""How far an attached index is behind the user's documents."""

from esdup.cluster.checkpoints import Checkpoint
from esdup.cluster.progress import Progress, ProgressIndex
from esdup.cluster.source import SourceIndex, total_of
from esdup.engines.base import Scope
from esdup.engines.server import ServerEngine
from esdup.engines.server.failures import ServerError
from esdup.errors import IndexMissingError
from esdup.fingerprints.metadata import SOURCE, tag

_FINGERPRINTED = {"exists": {"field": "esdup.group"}}
_ATTACHED = {"exists": {"field": "esdup.stamp"}}


def backlog(engine: ServerEngine) -> int | None:
    """None if the index has no source, or none that this user may read."""
    try:
        sources = ProgressIndex(engine.connection, engine.original_name()).load()
        if "layout" in (engine.settings() or {}):
            return _in_place(engine, sources.pop(engine.name, None))
        counts = [_beside(engine, progress) for progress in sources.values()]
    except ServerError as error:
        if error.status != 403:
            raise
        return None
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _in_place(engine: ServerEngine, progress: Progress | None) -> int:
    """A new or replaced document has no `esdup` object. One that was updated in part keeps an old one."""
    source = SourceIndex(engine.connection, engine.name)
    count = source.remote.count({"bool": {"must_not": [_FINGERPRINTED]}})
    if progress:
        # Until a first pass has ended, any `esdup` object may be of an earlier format or other settings.
        kind = _ATTACHED if progress.checkpoints else _FINGERPRINTED
        searches = [
            shard.count(kind, progress.checkpoints.get(shard.key, Checkpoint()).unread)
            for shard in source.shards()
        ]
        count += sum(map(total_of, source.remote.multi_search(searches)))
    return count


def _beside(engine: ServerEngine, progress: Progress) -> int | None:
    copies = engine.count(Scope((tag(SOURCE, progress.source),)))
    source = SourceIndex(engine.connection, progress.source)
    try:
        checkpoints = {shard: progress.checkpoints.get(shard.key, Checkpoint()) for shard in source.shards()}
        surveys = source.survey(checkpoints).values()
    except IndexMissingError:
        return None
    total, unread = sum(each.total for each in surveys), sum(each.unread for each in surveys)
    refused = sum(each.refused for each in checkpoints.values())
    if not copies and total - unread > refused:
        return None  # the checkpoints are of an earlier index of this name
    # A delete leaves nothing to count, but the copies then outnumber the documents.
    return unread + max(0, copies + refused - total)
