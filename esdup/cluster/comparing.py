"""Finding where a shard and its copies differ, without listing either whole.

A delete leaves no document to search for. So both sides are counted in ranges of sequence numbers, and only
the ranges whose counts differ are cut finer and at last listed.
"""

from collections.abc import Iterator, Sequence

from esdup.cluster.source import SourceIndex, SourceShard
from esdup.documents import batches
from esdup.engines.base import MAX_HITS
from esdup.engines.server.connection import Json
from esdup.engines.server.remote import RemoteIndex, hits_of

SEQ_NO = "esdup.origin.seq_no"

_PARTS = 32
_RANGES_AT_ONCE = 100
"""This many ranges of at most `_PARTS` documents each stay within what one search may return."""

Range = tuple[int, int]
"""From the first number up to, and not including, the second."""


def of_shard(tag: str) -> Json:
    return {"term": {"esdup.origin.shard": {"value": tag}}}


class ShardComparison:
    def __init__(self, source: SourceIndex, shard: SourceShard, copies: RemoteIndex, tag: str) -> None:
        self._source, self._shard, self._copies, self._tag = source, shard, copies, tag

    def copies(self, condition: Json) -> dict[int, Json]:
        """The hit of each copy that meets the condition, with its group, by its sequence number."""
        body = {
            "query": {"bool": {"filter": [of_shard(self._tag), condition]}},
            "size": MAX_HITS,
            "_source": False,
            "docvalue_fields": [{"field": SEQ_NO}, {"field": "esdup.group"}],
        }
        return {hit["fields"][SEQ_NO][0]: hit for hit in hits_of(self._copies.search(body))}

    def differences(self, last: int, read_up_to: int, *, thorough: bool) -> tuple[list[str], set[int]]:
        """The `_id`s of the copies that must go, and the numbers of documents that should have a copy.

        One of each kind in the same range would cancel out, unless the comparison is `thorough`.
        """
        stale: list[str] = []
        missing: set[int] = set()
        for ranges in batches(self._differing([(0, last + 1)], thorough), lambda _: 1, _RANGES_AT_ONCE):
            hits = self._source.hits(self._shard, _within("_seq_no", ranges), size=MAX_HITS)
            present, copies = {hit["_seq_no"] for hit in hits}, self.copies(_within(SEQ_NO, ranges))
            missing |= {number for number in present - copies.keys() if number <= read_up_to}
            stale += self._stale([copies[number]["_id"] for number in copies.keys() - present], read_up_to)
        return stale, missing

    def _differing(self, ranges: Sequence[Range], thorough: bool) -> Iterator[Range]:
        """The small ranges inside these in which the two sides differ."""
        parts = [part for each in ranges for part in _cut(each)]
        if not parts:
            return
        theirs = self._shard.search(_within("_seq_no", ranges), **_counting("_seq_no", parts, thorough))
        query = {"bool": {"filter": [of_shard(self._tag), _within(SEQ_NO, ranges)]}}
        replies = (
            self._source.remote.multi_search([theirs])[0],
            self._copies.search({"query": query, **_counting(SEQ_NO, parts, thorough)}),
        )
        large = []
        for part, *sides in zip(
            parts, *(r["aggregations"]["parts"]["buckets"] for r in replies), strict=True
        ):
            if len({(side["doc_count"], side.get("sum", {}).get("value")) for side in sides}) > 1:
                if max(side["doc_count"] for side in sides) <= _PARTS or part[1] - part[0] == 1:
                    yield part
                else:
                    large.append(part)
        for some in batches(large, lambda _: 1, _RANGES_AT_ONCE):
            yield from self._differing(some, thorough)

    def _stale(self, stored_ids: list[str], read_up_to: int) -> list[str]:
        """A copy stays if its document was only changed, and is yet to be read again."""
        origins = {
            hit["_id"]: hit["_source"]["esdup"]["origin"] for hit in self._copies.get(stored_ids) if hit
        }
        if not origins:
            return []
        ids = {"ids": {"values": [origin["id"] for origin in origins.values()]}}
        hits = self._source.hits(self._shard, ids, size=MAX_HITS)
        numbers = {(hit["_id"], hit.get("_routing")): hit["_seq_no"] for hit in hits}
        return [
            name
            for name, origin in origins.items()
            if (number := numbers.get((origin["id"], origin.get("routing")))) is None
            or origin["seq_no"] < number <= read_up_to
        ]


def _cut(whole: Range) -> list[Range]:
    first, end = whole
    step = max(1, -((first - end) // _PARTS))
    return [(start, min(start + step, end)) for start in range(first, end, step)]


def _within(field: str, ranges: Sequence[Range]) -> Json:
    return {"bool": {"should": [{"range": {field: {"gte": first, "lt": end}}} for first, end in ranges]}}


def _counting(field: str, parts: Sequence[Range], with_sums: bool) -> Json:
    counts: Json = {"range": {"field": field, "ranges": [{"from": first, "to": end} for first, end in parts]}}
    sums = {"aggregations": {"sum": {"sum": {"field": field}}}} if with_sums else {}
    return {"size": 0, "track_total_hits": False, "aggregations": {"parts": counts | sums}}
