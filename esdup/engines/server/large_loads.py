"""Merge an index's segments once after a large load, and not again and again during it.

A load leaves dozens of segments, and a query takes about half as long on one. That merge rewrites the whole
index, so it follows only a load that has doubled it. The server's own merges during such a load are wasted.

All of this only saves time. Serverless refuses it, as may a role, and the load then goes on without it.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from esdup.engines.server.remote import RemoteIndex
from esdup.errors import EsdupError

_LARGE_BYTES = 2**24

_SEGMENT_BYTES = 2**32
"""A server no longer merges a segment of over 5 GB by itself, so its deleted documents would pile up."""

_SETTING, _WHILE_LOADING = "index.merge.policy.segments_per_tier", "41"
"""A server merges when it has so many segments of one size. No user is likely to choose this very value, so
it shows that a load has set it, even one that was killed before it could take it back."""


class Load:
    """One run of writing to an index of esdup's own."""

    def __init__(self, index: RemoteIndex) -> None:
        self._index = index
        self._documents = self._bytes = 0
        self._are_merges_deferred = self._is_complete = False

    def watched(self, batches: Iterable[dict[str, bytes]]) -> Iterator[dict[str, bytes]]:
        """The same batches of sources, counted on their way to the server."""
        for sources in batches:
            before, self._bytes = self._bytes, self._bytes + sum(map(len, sources.values()))
            self._documents += len(sources)
            if before < _LARGE_BYTES <= self._bytes:
                with suppress(EsdupError):
                    self._defer_merges()
            yield sources
        self._is_complete = True

    def end(self) -> None:
        """Also of a load that failed. The merge is asked for first, or the server would start its own."""
        with suppress(EsdupError):  # Elasticsearch 7 cannot merge in the background
            if (
                self._is_complete
                and self._bytes >= _LARGE_BYTES
                and 2 * self._documents >= self._searchable()
            ):
                segments, path = str(1 + 2 * self._bytes // _SEGMENT_BYTES), f"{self._index.path}/_forcemerge"
                self._index.connection.send(
                    "POST", path, max_num_segments=segments, wait_for_completion="false"
                )
        with suppress(EsdupError):
            if self._are_merges_deferred:
                self._set(None)

    def _defer_merges(self) -> None:
        """Only if the load is already most of the index. A value that the user has set stays."""
        reply = self._index.connection.send("GET", f"{self._index.path}/_settings", flat_settings="true")
        values = {each["settings"].get(_SETTING) for each in reply.values()}
        if values == {_WHILE_LOADING}:
            self._are_merges_deferred = True
        elif values == {None} and self._documents >= self._searchable():
            self._set(_WHILE_LOADING)
            self._are_merges_deferred = True

    def _searchable(self) -> int:
        return self._index.count({"match_all": {}})

    def _set(self, value: str | None) -> None:
        self._index.connection.send("PUT", f"{self._index.path}/_settings", {_SETTING: value})
