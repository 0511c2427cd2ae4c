"""The engine interface, on an index of an Elasticsearch or OpenSearch cluster."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from itertools import starmap
from typing import Any, Self

from esdup.documents import OnError, batches
from esdup.engines.base import MAX_HITS, Entry, Lookup, Scope
from esdup.engines.server import queries, rebuild
from esdup.engines.server.connection import Connection, Json
from esdup.engines.server.large_loads import Load
from esdup.engines.server.layouts import NATIVE, Layout, UserLayout
from esdup.engines.server.mapping import agreed_settings, index_mapping, is_native
from esdup.engines.server.ordering import DELETE, REMEMBERED_DELETES, operation, write_in_order
from esdup.engines.server.pipeline import Pipeline, refused
from esdup.engines.server.remote import MAPPING_SECONDS, RemoteIndex, hits_of, json_lines
from esdup.engines.server.scroll import scroll
from esdup.engines.server.turns import Turns
from esdup.errors import EngineError, EsdupError, IndexMismatchError, IndexMissingError, UsageError

IDS_PER_REQUEST = 2_000


class ServerEngine:
    """See `Engine`. Closing it closes `connection` too."""

    def __init__(self, connection: Connection, name: str) -> None:
        self._index = RemoteIndex(connection, name)
        self.name = name
        self.connection, self.location = connection, connection.location
        self._turns: Turns | None = None
        self._has_unrefreshed = False
        self._refreshing, self._making_turns = threading.RLock(), threading.Lock()
        self._copies_checked = -math.inf, False
        self._agreed: tuple[dict[str, Json], Json] | None = None

    def settings(self) -> dict[str, Any] | None:
        try:
            return self._settings()
        except IndexMissingError:
            return None

    def forget(self) -> None:
        """Read the settings afresh next time."""
        self._index.forget()

    def mappings(self) -> dict[str, Json]:
        """Of each concrete index behind the name, if there is any."""
        try:
            return self._index.mappings()
        except IndexMissingError:
            return {}

    def original_name(self) -> str:
        """What the side indexes are named after. For an index of esdup's, no alias or rebuild changes it."""
        mappings = self.mappings()
        if len(mappings) == 1 and all(map(is_native, mappings.values())):
            return rebuild.original_name(*mappings)
        return self.name

    def create(self, settings: Mapping[str, Any]) -> None:
        self._index.create({"settings": REMEMBERED_DELETES, "mappings": index_mapping(settings)})
        if self._turns:
            self._turns.queue_index.forget()

    def write(self, batches: Iterable[Sequence[Entry]], on_error: OnError) -> None:
        self._index.forget()
        concrete = self._own_index("add to")
        settings, load = self._settings(), Load(self._index)

        def check_unchanged() -> None:
            # A server makes up an index for a write to a missing one, and cannot be told not to.
            problem = f"{self._index.name!r} was deleted or rebuilt while it was being written to"
            try:
                if self._settings() != settings or concrete not in self._index.mappings():
                    raise EngineError(f"{problem}; run again")
            except IndexMismatchError:
                raise EngineError(f"{problem}; delete the bare index now under that name") from None

        def operations() -> Iterator[dict[str, bytes]]:
            for batch in batches:
                check_unchanged()
                yield self._sources(batch)

        def on_outcome(name: str, outcome: Json) -> None:
            if "error" in outcome:
                on_error(refused(name, outcome))

        def finish() -> None:
            self._refresh()
            self._index.forget()
            check_unchanged()
            load.end()

        groups = load.watched(operations()) if self._layout() is NATIVE else operations()
        Pipeline(self._index, self._sender(concrete), on_outcome).run(groups, finish)

    def exclusive(self, entries: Sequence[Entry] = ()) -> AbstractContextManager[Sequence[Entry]]:
        return self._current_turns().take(entries, self.get) if entries else nullcontext(())

    def admit_all(self, entries: Sequence[Entry], on_error: OnError) -> None:
        sources = self._sources(entries)
        self._check_turn()
        try:
            outcomes = self._sender(self._own_index("add to"))(sources, threading.Event())
        finally:
            self._has_unrefreshed = True
        for name, outcome in zip(sources, outcomes, strict=True):
            if "error" in outcome:
                on_error(refused(name, outcome))

    def refresh(self) -> None:
        with self._refreshing:  # another thread's refresh may be under way, and must end first
            if self._has_unrefreshed:
                self._refresh()

    def search(self, lookups: Sequence[Lookup]) -> list[list[Entry]]:
        layout = self._layout()
        bodies = [queries.lookup_body(lookup, layout) for lookup in lookups]
        return [list(map(layout.entry, hits)) for hits in self._index.search_many(bodies)]

    def get(self, ids: Sequence[str]) -> list[Entry]:
        layout = self._layout()
        found: dict[str, Entry] = {}
        for names in batches(dict.fromkeys(ids), lambda _: 1, IDS_PER_REQUEST):
            some = list(map(layout.stored_id, names))
            hits: list[Json | None]
            if layout is NATIVE and len(self._index.mappings()) == 1:
                hits = self._index.get(some)
                hits += self._copies([name for name, hit in zip(names, hits, strict=True) if not hit], layout)
            else:
                hits = self._index.get(some) if self._is_addressed_by_id() else []
                # Only a search finds a document without knowing its index and its routing.
                if rest := set(some) - {hit["_id"] for hit in hits if hit}:
                    hits += self._hits({"ids": {"values": list(rest)}}, layout)
            found |= {entry.document.id: entry for entry in map(layout.entry, filter(None, hits))}
        return [found[name] for name in dict.fromkeys(ids) if name in found]

    def scan(self, scope: Scope) -> Iterator[Entry]:
        layout = self._layout()
        self.refresh()
        yield from map(layout.entry, self._scroll(queries.scope_query(scope, layout), layout))

    def count(self, scope: Scope) -> int:
        layout = self._layout()
        self.refresh()
        return self._index.count(queries.scope_query(scope, layout))

    def delete(self, ids: Iterable[str]) -> int:
        layout = self._layout()
        self._check_turn()

        def stored_ids() -> Iterator[str]:
            for some in batches(ids, lambda _: 1, IDS_PER_REQUEST):
                copies = (hit["_id"] for hit in self._copies(some, layout))
                yield from dict.fromkeys([*map(layout.stored_id, some), *copies])

        return self.delete_stored(stored_ids())

    def delete_stored(self, stored_ids: Iterable[str]) -> int:
        """As `delete`, by the `_id` that each document has on the server."""
        concrete, deleted = self._own_index("delete from"), 0

        def on_outcome(name: str, outcome: Json) -> None:
            nonlocal deleted
            if "error" in outcome:
                raise EngineError(str(refused(name, outcome)))
            deleted += outcome["status"] == 200

        operations = (
            dict.fromkeys(some, DELETE) for some in batches(stored_ids, lambda _: 1, IDS_PER_REQUEST)
        )
        Pipeline(self._index, self._sender(concrete), on_outcome).run(operations, self._refresh)
        return deleted

    @contextmanager
    def rebuild(self, settings: Mapping[str, Any]) -> Iterator[Self]:
        self._index.forget()
        old = RemoteIndex(self._index.connection, self._own_index("rebuild"))
        self.refresh()
        try:
            with rebuild.replacement(old, settings) as new:
                yield type(self)(new.connection, new.name)
        finally:
            self._index.forget()

    def describe(self) -> dict[str, Any]:
        connection = self._index.connection
        facts: Json = {"engine": "server", "location": connection.location}
        # Serverless has no such request, and elsewhere it needs a privilege that nothing else does.
        with suppress(EsdupError, KeyError):
            stats = connection.send("GET", f"{self._index.path}/_stats/store", filter_path="_all.primaries")
            facts["bytes"] = stats["_all"]["primaries"]["store"]["size_in_bytes"]
        return facts

    def close(self) -> None:
        try:
            if self._turns:
                self._turns.wind_up()
            with suppress(IndexMissingError):
                self.refresh()
        finally:
            self._index.connection.close()

    def _settings(self) -> dict[str, Any]:
        mappings = self._index.mappings()
        if not mappings:
            raise IndexMissingError(f"there is no index {self._index.name!r} on the server")
        cached = self._agreed
        if cached is None or cached[0] is not mappings:
            cached = self._agreed = mappings, agreed_settings(self._index.name, mappings)
        return cached[1]

    def _layout(self) -> Layout:
        layout = self._settings().get("layout")
        if layout:
            return UserLayout(**layout)
        return NATIVE if all(map(is_native, self._index.mappings().values())) else UserLayout()

    def _own_index(self, action: str) -> str:
        """The one concrete index behind the name. It must be esdup's, or mapped for it to write to."""
        name, layout = self._index.name, self._layout()
        if isinstance(layout, UserLayout) and (action == "rebuild" or not layout.writable):
            raise UsageError(
                f"cannot {action} {name!r}: its documents are your own, and esdup only adds its fields to "
                "them. Change them with your own client, then run `esdup attach --in-place`"
            )
        concrete, *others = self._index.mappings()
        if others:
            raise UsageError(f"cannot {action} {name!r}: it is an alias of several indexes; name one of them")
        return concrete

    def _is_addressed_by_id(self) -> bool:
        mapping, *others = self._index.mappings().values()
        return not others and not mapping.get("_routing", {}).get("required")

    def _sources(self, entries: Sequence[Entry]) -> dict[str, bytes]:
        layout = self._layout()
        return {layout.stored_id_of(entry): json_lines(layout.source(entry)) for entry in entries}

    def _sender(self, concrete: str) -> Callable[[dict[str, bytes], threading.Event], list[Json]]:
        params = {} if concrete == self._index.name else {"require_alias": "true"}
        is_own = self._layout() is NATIVE

        def send(sources: dict[str, bytes], cancel: threading.Event) -> list[Json]:
            if is_own:
                return write_in_order(self._index, sources, cancel, **params)
            # The versions of a user's documents are the user's.
            return self._index.bulk(list(starmap(operation, sources.items())), cancel, None, **params)

        return send

    def _copies(self, ids: Sequence[str], layout: Layout) -> list[Json]:
        """What `attach` has stored for these ids. Most indexes have no such copy, and are seldom asked."""
        if not ids or layout is not NATIVE:
            return []
        checked_at, has_copies = self._copies_checked
        if time.monotonic() - checked_at > MAPPING_SECONDS:
            has_copies = self._index.count({"exists": {"field": "esdup.origin.seq_no"}}) > 0
            self._copies_checked = time.monotonic(), has_copies
        return self._hits(queries.copies_query(ids), layout) if has_copies else []

    def _hits(self, query: Json, layout: Layout) -> list[Json]:
        return hits_of(
            self._index.search({"query": query, "size": MAX_HITS, "_source": layout.source_filter})
        )

    def _scroll(self, query: Json, layout: Layout) -> Iterator[Json]:
        return scroll(self._index, {"query": query, "_source": layout.source_filter})

    def _current_turns(self) -> Turns:
        # Named after the index and not its alias, so that all who write to it share one queue.
        name = f"{rebuild.original_name(self._own_index('add to'))}-esdup-claims"
        with self._making_turns:
            if self._turns is None or self._turns.queue_index.name != name:
                self._turns = Turns(self._index, RemoteIndex(self.connection, name))
            return self._turns

    def _check_turn(self) -> None:
        if self._turns:
            self._turns.check()

    def _refresh(self) -> None:
        with self._refreshing:
            self._has_unrefreshed, self._copies_checked = False, (-math.inf, False)
            try:
                self._index.refresh()
            except BaseException:
                self._has_unrefreshed = True
                raise
