"""Reading a user's index, alias or data stream, one shard at a time. Nothing here writes."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from esdup.cluster.checkpoints import Checkpoint
from esdup.cluster.splicing import raw_sources
from esdup.engines.server.connection import Connection, Json
from esdup.engines.server.remote import RemoteIndex, hits_of
from esdup.errors import EngineError, UsageError

PAGE_DOCUMENTS = 500

_DEFINITION_SECONDS = 30.0
"""How long a changed setting or mapping may go unnoticed. A new index is noticed at once."""

_IDENTITY = ("index.uuid", "index.history.uuid")
"""When either changes, as by a restore, sequence numbers start afresh."""


@dataclass(frozen=True)
class SourceShard:
    index: str
    number: int
    key: str
    """The same for as long as its sequence numbers go on."""
    searched_as: str
    """The concrete index, or else the alias, if that may hide some of its documents."""

    def search(self, *filters: Json, **body: object) -> tuple[Json, Json]:
        """The header and the body of a search of this shard alone."""
        own = [{"term": {"_index": {"value": self.index}}}] if self.searched_as != self.index else []
        query = {"bool": {"filter": [*own, *filters]}} if own or filters else {"match_all": {}}
        return {"index": self.searched_as, "preference": f"_shards:{self.number}"}, {"query": query, **body}

    def count(self, *filters: Json, **body: object) -> tuple[Json, Json]:
        """A server answers this from its cache for as long as the shard does not change."""
        return self.search(*filters, size=0, track_total_hits=True, **body)


class Survey(NamedTuple):
    """A shard's documents at one moment."""

    total: int
    unread: int
    highest_unread: int


def total_of(reply: Json) -> int:
    return int(reply["hits"]["total"]["value"])


def highest(field: str) -> Json:
    """The aggregations that `highest_of` reads."""
    return {"highest": {"max": {"field": field}}}


def highest_of(reply: Json) -> int:
    return int(reply["aggregations"]["highest"]["value"]) if total_of(reply) else -1


class SourceIndex:
    def __init__(self, connection: Connection, name: str) -> None:
        self.name = name
        self.remote = RemoteIndex(connection, name)
        self.definitions: dict[str, Json] = {}
        """Of each concrete index, as of the last call of `shards`."""
        self._shards: list[SourceShard] = []
        self._identities: Json = {}
        self._read_at = 0.0

    def shards(self) -> list[SourceShard]:
        """The shards behind the name now, the oldest index first."""
        is_recent = self._shards and time.monotonic() - self._read_at < _DEFINITION_SECONDS
        if not is_recent or self._read_identities() != self._identities:
            self.definitions, self._read_at = self.remote.definitions(), time.monotonic()
            settings = {name: found["settings"] for name, found in self.definitions.items()}
            by_age = sorted(settings, key=lambda name: (settings[name].get("index.creation_date", ""), name))
            self._shards = [shard for name in by_age for shard in self._shards_of(name)]
            self._identities = {
                name: {"settings": {key: found[key] for key in _IDENTITY if key in found}}
                for name, found in settings.items()
            }
        return self._shards

    def check_same(self, indexes: Iterable[str]) -> None:
        """An index that was deleted and loaded afresh has the same ids, versions and sequence numbers."""
        present = self._read_identities()
        for name in indexes:
            if present.get(name) != self._identities[name]:
                raise EngineError(
                    f"{name!r} was replaced or taken away while it was being attached; run again"
                )

    def survey(self, checkpoints: Mapping[SourceShard, Checkpoint]) -> dict[SourceShard, Survey]:
        searches = [
            search
            for shard, checkpoint in checkpoints.items()
            for search in (shard.count(), shard.count(checkpoint.unread, aggregations=highest("_seq_no")))
        ]
        replies = self.remote.multi_search(searches)
        return {
            shard: Survey(total_of(whole), total_of(unread), highest_of(unread))
            for shard, whole, unread in zip(checkpoints, replies[::2], replies[1::2], strict=True)
        }

    def unread(
        self, shard: SourceShard, checkpoint: Checkpoint, up_to: int, **body: object
    ) -> Iterator[list[Json]]:
        """Pages of hits without `_source`, in the order in which the documents were written."""
        after, span = -1, 4 * PAGE_DOCUMENTS
        while after < up_to:
            # Sorting costs as much as there is to sort, so each search is kept to a span of numbers.
            last = min(up_to, max(after, checkpoint.seq_no) + span)
            within = {"range": {"_seq_no": {"gt": after, "lte": last}}}
            page = self.hits(shard, checkpoint.unread, within, size=PAGE_DOCUMENTS, sort=["_seq_no"], **body)
            if len(page) == PAGE_DOCUMENTS:
                after, span = page[-1]["_seq_no"], 4 * (page[-1]["_seq_no"] - page[0]["_seq_no"])
            else:
                after, span = last, 2 * span
            yield from filter(None, [page])

    def read(self, listed: Sequence[Json], *, raw: bool) -> list[tuple[Json, str]]:
        """Those of the listed documents that still exist, as they are now. If `raw`, each with its JSON."""
        if not listed:
            return []
        documents, reply = self.remote.get_at(list(map(address, listed)))
        found = [hit for hit in documents if "_source" in hit]
        return list(zip(found, raw_sources(reply) if raw else [""] * len(found), strict=True))

    def hits(self, shard: SourceShard, *filters: Json, **body: object) -> list[Json]:
        options = {"_source": False, "seq_no_primary_term": True, "track_total_hits": False}
        return hits_of(self.remote.multi_search([shard.search(*filters, **options, **body)])[0])

    def _read_identities(self) -> Json:
        path = f"{self.remote.path}/_settings/{','.join(_IDENTITY)}"
        return self.remote.connection.request("GET", path, flat_settings="true")

    def _shards_of(self, name: str) -> list[SourceShard]:
        definition = self.definitions[name]
        settings = definition["settings"]
        if settings.get("index.disable_sequence_numbers") == "true":
            raise UsageError(
                f"cannot attach to {name!r}: it keeps no sequence numbers to tell its changes by"
            )
        count = settings.get("index.number_of_shards")
        if count is None:  # serverless hides the setting
            count = RemoteIndex(self.remote.connection, name).search({"size": 0})["_shards"]["total"]
        alias = definition.get("aliases", {}).get(self.name)
        is_whole = self.name in (name, definition.get("data_stream")) or (
            alias is not None and not alias.keys() & {"filter", "search_routing"}
        )
        identity = ":".join(settings.get(key, "") for key in _IDENTITY)
        return [
            SourceShard(name, number, f"{name}:{identity}:{number}", name if is_whole else self.name)
            for number in range(int(count))
        ]


def address(hit: Mapping[str, object]) -> Json:
    """A document as a multi-get or a bulk request names it."""
    routing = {"routing": hit["_routing"]} if "_routing" in hit else {}
    return {"_index": hit["_index"], "_id": hit["_id"], **routing}
