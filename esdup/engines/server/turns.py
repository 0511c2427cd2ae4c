"""Writers that add similar texts to a server take turns, and others do not wait for each other.

A search cannot see a new document until a refresh, but updating and getting one by id are immediate. So
all writers share one small document in a side index, the queue. A writer merges a ticket into it, with a few
keys of each text that it may add, and the reply shows every ticket that came before. It waits for those that
resemble its own, fetches their documents by id, and only then searches, decides and writes.

Nothing is ever written and then taken back. A ticket leaves the queue only after a refresh has shown its
documents, so a document is always either named in the queue or visible to a search.
"""

import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

import orjson

from esdup.engines.base import Entry
from esdup.engines.server import mapping
from esdup.engines.server.remote import Json, RemoteIndex, json_lines
from esdup.errors import EngineError, EsdupError, IndexMismatchError, IndexMissingError

BEAT_SECONDS, SILENT_SECONDS = 1.0, 6.0
"""A writer shows this often that it is alive. One that is silent for so long is taken to have been killed."""

_QUEUE, _DONE, _EVERYTHING = "queue", "done", "*"
_FIELDS, _TOKENS, _SHARED = ("copy_keys", "keys", "grams"), 10, 3
"""A ticket has so many tokens of each field. A text resembles it if it holds so many of them, or all."""

_MOST_LISTED = 100
"""The queue is emptied at this many documents. A ticket for more lists none, and resembles every other."""

_POLL_SECONDS, _LONGEST_POLL_SECONDS, _ATTEMPTS = 0.005, 0.2, 20
_REPLY = "error,items.*.status,items.*.error,items.*.result,items.*.get._source"

Listed = list[tuple[str, list[str]]]
"""A ticket's documents: each id, with some tokens of each of its fields."""


class Turns:
    """The queue is a flat object: under each ticket's name its documents, and under NAME-state its state."""

    def __init__(self, index: RemoteIndex, side: RemoteIndex) -> None:
        self._index, self._side = index, side

    @contextmanager
    def take(
        self, entries: Sequence[Entry], get: Callable[[list[str]], list[Entry]]
    ) -> Iterator[list[Entry]]:
        """See `Engine.exclusive`."""
        _prepare(self._side)
        is_large = len(entries) > _MOST_LISTED
        ticket, queue = self._join(_EVERYTHING if is_large else orjson.dumps(_listed(entries)).decode())
        try:
            with self._beating(ticket):
                earlier = {name: queue[name] for name in _tickets(queue) if name != ticket}
                alike = {name: [] for name in earlier} if is_large else _alike(entries, earlier)
                self._wait_for(set(alike), queue)
                if is_large and earlier:
                    self._index.refresh()
                names = [name for some in alike.values() for name in some]
                yield get(names) if names else []
                if is_large:
                    self._index.refresh()
        except BaseException:
            # The first failure is the one to tell of, and a ticket that stays open only costs others a wait.
            with suppress(EsdupError):
                self._merge({_state(ticket): _DONE}, _impatient())
            raise
        queue = self._merge({_state(ticket): _DONE})["get"]["_source"]
        if is_large or sum(queue[name].count('",[') for name in _done(queue)) >= _MOST_LISTED:
            self._shorten(_done(queue))

    def _join(self, listed: str) -> tuple[str, Json]:
        for _ in range(_ATTEMPTS):
            ticket = secrets.token_hex(6)
            outcome = self._merge({ticket: listed, _state(ticket): 0})
            if outcome["result"] != "noop":
                return ticket, outcome["get"]["_source"]
            # The first reply was lost, and this one may show later tickets too, which wait for this one.
            self._merge({_state(ticket): _DONE})
        raise EngineError(f"the replies from {self._side.name!r} keep getting lost")

    def _wait_for(self, tickets: set[str], queue: Json) -> None:
        heard: dict[str, tuple[object, float]] = {}
        started, pause = time.monotonic(), _POLL_SECONDS
        while tickets := tickets.intersection(_tickets(queue)).difference(_done(queue)):
            now = time.monotonic()
            for ticket in sorted(tickets):
                if ticket not in heard or heard[ticket][0] != queue.get(_state(ticket)):
                    heard[ticket] = queue.get(_state(ticket)), now
                elif now - heard[ticket][1] > SILENT_SECONDS:
                    self._index.refresh()  # it may have written some of its documents
                    self._merge({_state(ticket): _DONE})
            if now - started > max(self._side.connection.timeout, 2 * SILENT_SECONDS):
                raise EngineError(
                    f"another process is still adding to {self._index.name!r} after {now - started:.0f} s"
                )
            time.sleep(pause)
            pause = min(_LONGEST_POLL_SECONDS, 1.5 * pause)
            [found] = self._side.get([_QUEUE])
            queue = found["_source"] if found else {}

    @contextmanager
    def _beating(self, ticket: str) -> Iterator[None]:
        def beat() -> None:
            while not stop.wait(BEAT_SECONDS):
                with suppress(EsdupError):
                    self._merge({_state(ticket): secrets.token_hex(3)}, stop)

        stop, thread = threading.Event(), threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
        thread.join()

    def _shorten(self, done: list[str]) -> None:
        """If other writers keep getting in between, one of them will do it."""
        self._index.refresh()
        for _ in range(3):
            [found] = self._side.get([_QUEUE])
            if not found:
                return
            stay = set(_tickets(found["_source"])).difference(done)
            rest = {key: value for key, value in found["_source"].items() if key.partition("-")[0] in stay}
            target = {"_id": _QUEUE, "if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}
            if "error" not in self._side.bulk([json_lines({"index": target}, rest)])[0]:
                return

    def _merge(self, fields: Json, cancel: threading.Event | None = None) -> Json:
        operation = json_lines(
            {"update": {"_id": _QUEUE, "retry_on_conflict": _ATTEMPTS}},
            {"doc": fields, "doc_as_upsert": True, "_source": True},
        )
        for _ in range(_ATTEMPTS):
            [outcome] = self._side.bulk([operation], cancel, filter_path=_REPLY)
            if outcome["status"] != 409:
                break
        if "error" in outcome:
            raise EngineError(f"cannot take a turn in {self._side.name!r}: {outcome['error']}")
        return outcome


def _prepare(side: RemoteIndex) -> None:
    try:
        mappings = side.mappings()
    except IndexMissingError:
        side.create({"settings": {"index.hidden": "true"}, "mappings": mapping.load("claims")})
        mappings = side.mappings()
    if not all("esdup_claims" in found.get("_meta", {}) for found in mappings.values()):
        raise IndexMismatchError(f"esdup needs the name {side.name!r}, but did not create that index")


def _impatient() -> threading.Event:
    """A request under this is not retried."""
    (cancelled := threading.Event()).set()
    return cancelled


def _state(ticket: str) -> str:
    return f"{ticket}-state"


def _tickets(queue: Json) -> list[str]:
    return [key for key in queue if "-" not in key]


def _done(queue: Json) -> list[str]:
    return [ticket for ticket in _tickets(queue) if queue.get(_state(ticket)) == _DONE]


def _listed(entries: Sequence[Entry]) -> Listed:
    """The lowest tokens are a MinHash sketch. Of the keys of whole copies, the first is the exact one."""
    return [
        (
            entry.document.id,
            [
                " ".join(sorted(set(tokens))[:_TOKENS] if field in ("keys", "grams") else tokens[:1])
                for field in _FIELDS
                if (tokens := entry.tokens(field).split())
            ],
        )
        for entry in entries
    ]


def _alike(entries: Sequence[Entry], tickets: dict[str, str]) -> dict[str, list[str]]:
    """The tickets to wait for, each with the ids to fetch afterwards."""
    ours = {token for entry in entries for field in _FIELDS for token in entry.tokens(field).split()}

    def is_held(tokens: list[str]) -> bool:
        return len(ours.intersection(tokens)) >= min(_SHARED, len(tokens))

    alike: dict[str, list[str]] = {}
    for ticket, listed in tickets.items():
        if listed == _EVERYTHING:
            alike[ticket] = []
        elif names := [
            name for name, fields in orjson.loads(listed) if any(is_held(f.split()) for f in fields)
        ]:
            alike[ticket] = names
    return alike
