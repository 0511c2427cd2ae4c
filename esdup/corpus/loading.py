"""Index a corpus from a cluster: each worker reads its shards, fingerprints them and writes to the server."""

import os
import pickle
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any

from esdup.corpus.runners import OnProgress, open_job
from esdup.corpus.shards import Inputs, Shard
from esdup.documents import OnError, raise_error
from esdup.errors import IndexMissingError, InputError, UsageError
from esdup.index import Index
from esdup.outcomes import Added
from esdup.reading import ReadOptions
from esdup.reading.paths import StrPath


@dataclass(frozen=True)
class Indexed:
    """What `index_corpus` did."""

    new: int
    changed: int
    unchanged: int
    refused: int
    skipped: list[str]
    """The files in no supported format."""


def index_corpus(
    paths: StrPath | Iterable[StrPath],
    index: Index,
    *,
    cluster: Any,
    work: StrPath | None = None,
    reading: ReadOptions | None = None,
    on_error: OnError = raise_error,
    on_progress: OnProgress = lambda _stage, _done, _total: None,
    **adding: Any,
) -> Indexed:
    """`Index.add` of each shard, on a Dask cluster. An interrupted job resumes at its unfinished shards.

    The index must be on a server. `work` is a folder that all workers share, by default the current one.
    """
    if adding.pop("skip_duplicates", False):
        raise UsageError("to skip duplicates on a cluster, run `dedupe --cluster` and index its output")
    files, reading = Inputs.of(paths), reading or ReadOptions()
    if files.has_pipe:
        raise UsageError("a cluster's workers cannot read a pipe; save it to a file")
    opener = pickle.dumps(index)
    identity = files.stamps(), index.name, reading, adding
    with open_job(identity, os.fspath(work or "."), cluster, 0, on_progress) as job:
        if _is_empty(index):  # it may have been deleted since an interrupted run wrote to it
            job.start_over()
        task = partial(_add_shard, opener, files.shards, reading, adding)
        done = job.run("index", task, len(files.shards))
        shards = [shard for shard, _ in done]
        return Indexed(
            sum(added.new for _, added in done),
            sum(added.changed for _, added in done),
            sum(added.unchanged for _, added in done),
            files.report(shards, on_error),
            files.skipped(shards),
        )


def _is_empty(index: Index) -> bool:
    try:
        return not index.count()
    except IndexMissingError:
        return True


def _add_shard(
    opener: bytes, paths: Sequence[str], reading: ReadOptions, adding: Mapping[str, Any], number: int
) -> tuple[Shard, Added]:
    shard = Shard()
    documents = (document for document, _ in shard.rows(paths[number], reading))
    if not (first := list(islice(documents, 1))):  # an empty index would answer every query with "no match"
        return shard, Added(0, [])
    with pickle.loads(opener) as index:
        added = index.add(chain(first, documents), on_error=shard.refuse, **adding)
        if shard.tenant_fields and not index.status()["tenant_field"]:
            name = min(shard.tenant_fields)
            shard.refuse(
                InputError(f"the records have tenants, but the index none; reindex --tenant-field {name}")
            )
    return shard, added
