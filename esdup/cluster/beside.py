"""Attaching beside: an index of esdup's holds a copy of each of the user's documents, which are only read.

Each copy records the shard and the sequence number that it was read at.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

import orjson

from esdup.cluster.attachment import Attached, AttachOptions
from esdup.cluster.checkpoints import Checkpoint
from esdup.cluster.comparing import SEQ_NO, ShardComparison, of_shard
from esdup.cluster.source import PAGE_DOCUMENTS, SourceShard, Survey, highest, highest_of, total_of
from esdup.cluster.targets import Fingerprinted, SourceDocument, Target
from esdup.documents import OnError, batches
from esdup.engines.base import Entry, EntryFields, Scope
from esdup.engines.server import ServerEngine
from esdup.engines.server.connection import Json
from esdup.engines.server.layouts import NATIVE, origin_of, unique_name
from esdup.engines.server.remote import RemoteIndex
from esdup.engines.server.scroll import scroll
from esdup.errors import InputError, UsageError
from esdup.fingerprints.fields import digest
from esdup.fingerprints.metadata import SOURCE, stamped, tag
from esdup.settings import Settings


class Beside(Target):
    is_written_back = False

    def __init__(
        self, engine: ServerEngine, source: str, settings: Callable[[bool], Settings], options: AttachOptions
    ) -> None:
        super().__init__(engine, source, options)
        self._copies, self._read_settings = RemoteIndex(engine.connection, engine.name), settings
        self.source.shards()
        self._choose_fields(self.saved.layout if self.saved else None)
        self._exists = not self._is_dry or engine.settings() is not None
        self.settings = settings(not self._is_dry) if self._exists else Settings()
        definitions = self._copies.definitions() if self._exists else {}
        if self.settings.layout or definitions.keys() & self.source.definitions.keys():
            raise UsageError(
                f"{engine.name!r} cannot hold the copies: it is an index of your own, or is itself behind "
                f"{source!r}. Name another with --index"
            )
        identity = [each["settings"]["index.uuid"] for each in definitions.values()]
        # A rebuild keeps the copies, but groups them by the default rules.
        self._made_with = orjson.dumps([source, self.layout, self.duplicates and [self.duplicates, identity]])
        self.basis = digest(self._made_with, orjson.dumps(identity))
        self.listed = {}
        self._tags: dict[SourceShard, str] = {}
        self._current_tags: set[str] = set()
        self._has_swept = False
        self._compared: dict[SourceShard, tuple[int, int, int]] = {}
        self._retried: dict[SourceShard, set[int]] = {}
        self._would_replace: set[str] = set()

    def prepare(self, shards: Sequence[SourceShard]) -> None:
        if self._exists:
            self.settings = self._read_settings(False)
        tags = {shard: digest(self._made_with, shard.key.encode()) for shard in shards}
        self._has_swept &= tags == self._tags
        self._tags, self._current_tags = tags, set(tags.values())

    def outdated(self, shard: SourceShard, page: list[Json]) -> list[Json]:
        copies = self._copies_of(shard, page)
        return [hit for hit in page if hit["_seq_no"] not in copies]

    def groups_of(self, shard: SourceShard, page: list[Json]) -> list[str | None]:
        groups = {
            number: hit["fields"]["esdup.group"][0] for number, hit in self._copies_of(shard, page).items()
        }
        return [groups.get(hit["_seq_no"]) for hit in page]

    def needs(self, change: SourceDocument) -> bool:
        if self._is_dry:
            name = unique_name(change.document.id, origin_of(change.hit), self.source.name)
            self._would_replace.add(NATIVE.stored_id(name))
        return True

    def is_current(self, entry: Entry) -> bool:
        fields = entry.fields
        return (
            fields.get("source") != self.source.name
            or fields.get("origin", {}).get("shard") in self._current_tags
        )

    def write(self, fingerprinted: Iterable[Fingerprinted], on_error: OnError) -> Attached:
        done = Attached()

        def copies() -> Iterator[list[Entry]]:
            for batch in fingerprinted:
                done.fingerprinted += len(batch)
                yield [self._copy(change, fields) for change, fields in batch]

        def refuse(error: InputError) -> None:
            done.fingerprinted -= 1
            on_error(error)

        self.engine.write(copies(), refuse)
        return done

    def rename_groups(self, names: Mapping[str, str], on_error: OnError) -> None:
        def renamed(hit: Json) -> Entry:
            fields = hit["_source"]["esdup"]
            return Entry(NATIVE.entry(hit).document, fields | {"group": names[fields["group"]]})

        members = scroll(self._copies, {"query": {"terms": {"esdup.group": list(names)}}})
        self.engine.write(batches(map(renamed, members), lambda _: 1, PAGE_DOCUMENTS), on_error)

    def has_groups(self) -> bool:
        return self.engine.count(Scope()) > 0

    def remove_deleted(
        self,
        surveys: Mapping[SourceShard, Survey],
        checkpoints: dict[SourceShard, Checkpoint],
        refused: Mapping[SourceShard, set[int]],
    ) -> int:
        if not self._exists:
            return 0
        gone = [] if self._has_swept else self._of_other_shards()
        counts = {"size": 0, "track_total_hits": True, "aggregations": highest(SEQ_NO)}
        searches: list[tuple[Json, Json]] = [
            ({}, {"query": of_shard(self._tags[shard]), **counts}) for shard in surveys
        ]
        compared = {}
        for (shard, survey), reply in zip(surveys.items(), self._copies.multi_search(searches), strict=True):
            compared[shard] = state = survey.total, total_of(reply), checkpoints[shard].seq_no
            is_suspect = survey.total != total_of(reply) or refused[shard] or self._is_dry
            if not is_suspect:
                self._retried.pop(shard, None)
            elif self._compared.get(shard) != state:
                comparison = ShardComparison(self.source, shard, self._copies, self._tags[shard])
                last = max(highest_of(reply), checkpoints[shard].seq_no)
                thorough = bool(refused[shard]) or self._is_dry or shard not in self._compared
                stale, missing = comparison.differences(last, checkpoints[shard].seq_no, thorough=thorough)
                gone += stale
                checkpoints[shard] = self._with_missing(shard, checkpoints[shard], missing, refused[shard])
        gone = [name for name in gone if name not in self._would_replace]
        deleted = len(gone) if self._is_dry or not gone else self.engine.delete_stored(gone)
        self._has_swept, self._compared = True, compared
        return deleted

    def _with_missing(
        self, shard: SourceShard, checkpoint: Checkpoint, missing: set[int], refused: set[int]
    ) -> Checkpoint:
        """Read once more the documents that have no copy. Those that still have none were refused."""
        refused &= missing
        refused |= missing & self._retried.get(shard, set())
        self._retried[shard] = missing - refused
        return checkpoint.rewound(min(missing - refused)) if missing - refused else checkpoint

    def _of_other_shards(self) -> list[str]:
        """The copies from indexes that are gone or have left the alias, or that had other text fields."""
        own = {"terms": {"esdup.tags": [tag(SOURCE, self.source.name)]}}
        current = {"terms": {"esdup.origin.shard": list(self._current_tags)}}
        query = {"bool": {"filter": [own], "must_not": [current]}}
        return [hit["_id"] for hit in scroll(self._copies, {"query": query, "_source": False})]

    def _copy(self, change: SourceDocument, fields: Mapping[str, Any]) -> Entry:
        place = {"id": change.document.id, "shard": self._tags[change.shard], "seq_no": change.hit["_seq_no"]}
        marked = stamped(fields, fields["added"], self.source.name)
        return Entry(change.document, cast(EntryFields, marked | {"origin": origin_of(change.hit) | place}))

    def _copies_of(self, shard: SourceShard, page: list[Json]) -> dict[int, Json]:
        if not (self._exists and page):
            return {}
        comparison = ShardComparison(self.source, shard, self._copies, self._tags[shard])
        return comparison.copies({"terms": {SEQ_NO: [hit["_seq_no"] for hit in page]}})
