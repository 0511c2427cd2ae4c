"""Keeping fingerprints in step with a source, in passes that each read only what was written since the last.

The checkpoints are saved after a pass. One that is killed is made again, and lists its documents again,
but reads only those whose fingerprints are not stored yet.
"""

import logging
import math
import threading
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain

from xxhash import xxh3_64_intdigest

from esdup.cluster.attachment import Attached, AttachOptions
from esdup.cluster.checkpoints import Checkpoint
from esdup.cluster.merging import merge_groups
from esdup.cluster.progress import Progress
from esdup.cluster.source import SourceShard, Survey
from esdup.cluster.targets import SourceDocument, Target
from esdup.engines.server.connection import Json
from esdup.engines.server.failures import ServerError
from esdup.errors import EngineError, IndexMissingError, InputError, UsageError

INTERVAL = 1.0
"""Seconds between passes. A server shows new writes once a second by default."""

_PAUSE_AFTER_FAILURE = 5.0
_LASTING_STATUSES = (400, 401, 403)
_UNKNOWN_NUMBER = -1

_log = logging.getLogger("esdup")


class Follower:
    def __init__(self, target: Target, processes: int, options: AttachOptions) -> None:
        self._target, self._source, self._processes, self._options = target, target.source, processes, options
        self._slice, self._is_dry = options.get("slice"), options.get("dry_run", False)
        self._progress_index = target.progress_index
        self._progress = Progress(self._source.name, target.layout, target.duplicates, target.basis)
        self._refused: dict[SourceShard, set[int]] = defaultdict(set)
        """The sequence numbers of the documents that cannot be fingerprinted."""
        self._errors: dict[str, InputError] = {}
        self._shards: list[SourceShard] = []
        self._elsewhere = 0
        """How many of the documents that a pass has listed belong to other slices."""

    def run(self) -> Attached:
        self._resume()
        if self._options.get("follow"):
            return self._follow()
        done = self._pass()
        if self._slice and not self._is_dry:
            checkpoints = dict.fromkeys(self._shards, Checkpoint())
            pages = self._listed(self._source.survey(checkpoints), checkpoints)
            merge_groups(self._target, pages, self._read, self._processes, self._report)
        elif not self._is_dry:
            # This takes what changed meanwhile, and moves the checkpoints past our own writes.
            done += self._pass()
        if self._errors and not self._options.get("on_error"):
            first = next(iter(self._errors.values()))
            raise InputError(f"{done.fingerprinted} stored, {len(self._errors)} refused; the first: {first}")
        return done

    def _resume(self) -> None:
        if self._is_dry:
            return
        saved = self._target.saved
        if saved is None or saved.basis != self._progress.basis:
            self._progress_index.save(self._progress, refresh=True)
        elif not self._slice:
            # Each run tells of every refused document, so that none passes for complete.
            self._progress.checkpoints = {
                key: each for key, each in saved.checkpoints.items() if not each.refused
            }

    def _follow(self) -> Attached:
        stop, total = self._options.get("stop") or threading.Event(), None
        while True:
            pause = self._options.get("interval", INTERVAL)
            try:
                done = self._pass()
            except (EngineError, IndexMissingError) as error:
                if isinstance(error, ServerError) and error.status in _LASTING_STATUSES:
                    raise
                _log.warning("%s; trying again", error)
                pause = _PAUSE_AFTER_FAILURE
            else:
                total = total + done if total else done
                self._options.get("on_pass", lambda _: None)(done)
            if stop.wait(pause):
                return total or Attached()

    def _pass(self) -> Attached:
        shards = self._shards = self._source.shards()
        saved = self._progress.checkpoints
        self._target.prepare(shards)
        checkpoints = {shard: saved.get(shard.key, Checkpoint()) for shard in shards}
        surveys = self._source.survey(checkpoints)
        errors, self._elsewhere = len(self._errors), 0
        changes = (
            change
            for shard, page in self._listed(surveys, checkpoints)
            for change in self._read(shard, self._outdated(shard, page), only_needed=True)
        )

        def refuse_stored(error: InputError) -> None:
            """The server does not say in which shard, so the next run lists all that had changes."""
            for shard in (shard for shard, survey in surveys.items() if survey.unread):
                self._refused[shard].add(_UNKNOWN_NUMBER)
            self._report(error)

        if self._is_dry:
            done = Attached(sum(1 for _ in changes))
        elif first := next(changes, None):
            # A slice meets the others' documents when it has written its own.
            earlier = self._target.earlier() if not self._slice and self._target.has_groups() else None
            batches = self._target.fingerprinted(chain([first], changes), self._processes, earlier)
            done = self._target.write(batches, refuse_stored)
        else:
            done = Attached()
        others = self._elsewhere + done.fingerprinted + done.passed_over + len(self._errors) - errors
        done.unchanged = max(0, sum(survey.total for survey in surveys.values()) - others)
        if not self._slice:
            done.deleted = self._target.remove_deleted(surveys, checkpoints, self._refused)
            self._save(checkpoints)
        return done

    def _save(self, checkpoints: Mapping[SourceShard, Checkpoint]) -> None:
        latest = {s.key: replace(each, refused=len(self._refused[s])) for s, each in checkpoints.items()}
        if latest != self._progress.checkpoints and not self._is_dry:
            progress = replace(self._progress, checkpoints=latest)
            self._progress_index.save(progress, refresh=not self._options.get("follow"))
            self._progress = progress

    def _listed(
        self, surveys: Mapping[SourceShard, Survey], checkpoints: dict[SourceShard, Checkpoint]
    ) -> Iterator[tuple[SourceShard, list[Json]]]:
        """Pages of this slice's unread documents. A shard's checkpoint moves on after its last page."""
        listed, total = 0, sum(survey.unread for survey in surveys.values())
        for shard, survey in surveys.items():
            numbers, term = array("q"), 0
            for page in self._source.unread(
                shard, checkpoints[shard], survey.highest_unread, **self._target.listed
            ):
                numbers.extend(hit["_seq_no"] for hit in page)
                term = max(term, *(hit["_primary_term"] for hit in page))
                ours = [hit for hit in page if self._is_in_slice(hit)]
                self._elsewhere += len(page) - len(ours)
                yield shard, ours
                listed += len(page)
                self._options.get("on_progress", lambda *_: None)(listed, total)
            checkpoints[shard] = checkpoints[shard].advanced(numbers, term)

    def _is_in_slice(self, hit: Json) -> bool:
        if not self._slice:
            return True
        return xxh3_64_intdigest(hit["_id"].encode(errors="replace")) % self._slice[1] == self._slice[0] - 1

    def _outdated(self, shard: SourceShard, page: list[Json]) -> list[Json]:
        try:
            return self._target.outdated(shard, page)
        except InputError as error:
            self._refused[shard].add(page[0]["_seq_no"])
            self._report(error)
            return []

    def _read(
        self, shard: SourceShard, listed: list[Json], *, only_needed: bool = False
    ) -> Iterator[SourceDocument]:
        for hit, raw in self._source.read(listed, raw=self._target.is_written_back):
            try:
                change = SourceDocument(shard, hit, self._target.document(hit), raw)
                if only_needed and not self._target.needs(change):
                    continue
            except InputError as error:
                self._refused[shard].add(hit["_seq_no"])
                self._report(InputError(f"document {hit['_id']!r} of {hit['_index']!r}: {error}"))
            else:
                yield change

    def _report(self, error: InputError) -> None:
        if self._errors.setdefault(str(error), error) is error:
            if on_error := self._options.get("on_error"):
                on_error(error)
            elif self._options.get("follow"):
                _log.warning("refused: %s", error)


def check_options(options: AttachOptions) -> None:
    if (share := options.get("slice")) and not 1 <= share[0] <= share[1]:
        raise UsageError("a slice is one of several shares, counted from 1, such as 2/8")
    if options.get("follow") and (share or options.get("dry_run")):
        raise UsageError("following takes every change, so it goes with neither a slice nor a dry run")
    if not 0 < options.get("interval", INTERVAL) < math.inf:
        raise UsageError("the interval must be a positive number of seconds")
