"""Writers that add similar texts to a server take turns, and others do not wait for each other.

A search cannot see a new document until a refresh, but updating and getting one by id are immediate. So
all writers share one small document in a side index, the queue. A writer merges a ticket into it, with a few
keys of each text that it may add, and the reply shows every ticket that came before. It waits for those that
resemble its own, fetches their documents by id, and only then searches, decides and writes.

A ticket leaves the queue only after a refresh has shown its documents, so a document is always either named
in the queue or visible to a search.

A writer shows that it is alive by changing its ticket's state every second, and others stop waiting for one
that has gone silent. A writer that was only suspended can tell that from its own clock, and decides again.
"""

import math
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache

import orjson

from esdup.engines.base import Entry
from esdup.engines.errors import TurnLostError
from esdup.engines.server import mapping
from esdup.engines.server.connection import Json
from esdup.engines.server.remote import RemoteIndex, json_lines
from esdup.errors import EngineError, EsdupError, IndexMismatchError, IndexMissingError

BEAT_SECONDS, SILENT_SECONDS = 1.0, 6.0
"""A writer shows this often that it is alive. One that is silent for so long is taken to have been killed."""

_LINGER_SECONDS = 0.02
"""A finished ticket is marked as done by the writer's next request, or after this long by one of its own."""

_QUEUE, _DONE, _EVERYTHING = "queue", "done", "*"
_FIELDS, _TOKENS, _SHARED = ("copy_keys", "keys", "grams"), 10, 3
"""A ticket has so many tokens of each field. A text resembles it if it holds so many of them, or all."""

_MOST_LISTED = 100
"""A ticket for more documents lists none, and resembles every other."""

_MOST_TICKETS, _MOST_DOCUMENTS = 60, 400
"""The queue is emptied at either length. Each reply carries all of it, but to empty it takes a refresh."""

_SETTINGS = {"index.hidden": "true", "index.translog.durability": "async"}
"""The queue need not wait for the disk: a crash outlasts every turn, and recovery shows every document."""

_POLL_SECONDS, _LONGEST_POLL_SECONDS, _ATTEMPTS = 0.005, 0.2, 20
_REPLY = "error,items.*.status,items.*.error,items.*.result,items.*.get._source"

Listed = list[tuple[str, list[str]]]
"""A ticket's documents: each id, with some tokens of each of its fields."""


class _Turn:
    def __init__(self, ticket: str, joined_at: float) -> None:
        self.ticket = ticket
        self.has_ended, self.is_marked_done = threading.Event(), threading.Event()
        self._heard_at = joined_at

    def heard(self, sent_at: float) -> None:
        """The queue has taken a sign of life. One that came too late does not bring the turn back."""
        self._heard_at = -math.inf if self.is_lost else sent_at

    @property
    def is_lost(self) -> bool:
        # Not the monotonic clock, which stands still while a machine sleeps.
        return time.time() - self._heard_at > SILENT_SECONDS


class Turns:
    """The queue is a flat object: under each ticket's name its documents, and under NAME-state its state."""

    def __init__(self, index: RemoteIndex, queue_index: RemoteIndex) -> None:
        self._index, self.queue_index = index, queue_index
        self._lock, self._shortening = threading.Lock(), threading.Lock()
        self._removed: set[str] = set()
        self._held: dict[int, _Turn] = {}
        """By the thread that has each."""
        self._keepers: dict[_Turn, threading.Thread] = {}
        """For each turn that is not yet wound up, the thread that sees to its ticket."""

    @contextmanager
    def take(
        self, entries: Sequence[Entry], get: Callable[[list[str]], list[Entry]]
    ) -> Iterator[list[Entry]]:
        """See `Engine.exclusive`. Raises TurnLostError at its end if others may not have waited for it."""
        _prepare(self.queue_index)
        is_large = len(entries) > _MOST_LISTED
        turn, queue = self._join(_EVERYTHING if is_large else orjson.dumps(_listed(entries)).decode())
        with self._kept(turn, _done(queue) if _is_long(queue) else []):
            earlier = {name: queue[name] for name in _tickets(queue) if name != turn.ticket}
            alike = {name: [] for name in earlier} if is_large else _alike(entries, earlier)
            self._wait_for(set(alike), queue)
            if is_large and earlier:
                self._index.refresh()
            names = [name for some in alike.values() for name in some]
            yield get(names) if names else []
            if is_large:
                self._index.refresh()
            self.check()

    def check(self) -> None:
        """Raise TurnLostError if this thread is in a turn that others may have stopped waiting for."""
        turn = self._held.get(threading.get_ident())
        if turn and turn.is_lost:
            raise TurnLostError(f"this process keeps losing its turn to add to {self._index.name!r}")

    def wind_up(self) -> None:
        """Wait until the queue knows of every turn that has ended."""
        with self._lock:
            keepers = [keeper for turn, keeper in self._keepers.items() if turn.has_ended.is_set()]
        for keeper in keepers:
            keeper.join()

    def _join(self, listed: str) -> tuple[_Turn, Json]:
        with self._lock:
            ended = [turn for turn in self._keepers if turn.has_ended.is_set()]
        marks = {_state(turn.ticket): _DONE for turn in ended if not turn.is_marked_done.is_set()}
        for _ in range(_ATTEMPTS):
            turn = _Turn(secrets.token_hex(6), time.time())
            outcome = self._merge({**marks, turn.ticket: listed, _state(turn.ticket): 0})
            if outcome["result"] != "noop":
                for each in ended:
                    each.is_marked_done.set()
                return turn, outcome["get"]["_source"]
            # The first reply was lost, and this one may show later tickets too, which wait for this one.
            marks[_state(turn.ticket)] = _DONE
        raise EngineError(f"the replies from {self.queue_index.name!r} keep getting lost")

    def _wait_for(self, tickets: set[str], queue: Json) -> None:
        heard: dict[str, tuple[object, float]] = {}
        started = asked_at = time.monotonic()
        pause = _POLL_SECONDS
        while tickets := tickets.intersection(_tickets(queue)).difference(_done(queue)):
            now = time.monotonic()
            for ticket in sorted(tickets):
                if ticket not in heard or heard[ticket][0] != queue.get(_state(ticket)):
                    heard[ticket] = queue.get(_state(ticket)), now
                elif asked_at - heard[ticket][1] > SILENT_SECONDS:
                    self._index.refresh()  # it may have written some of its documents
                    self._merge({_state(ticket): _DONE})
            if now - started > max(self.queue_index.connection.timeout, 2 * SILENT_SECONDS):
                raise EngineError(
                    f"another process is still adding to {self._index.name!r} after {now - started:.0f} s"
                )
            time.sleep(pause)
            pause, asked_at = min(_LONGEST_POLL_SECONDS, 1.5 * pause), time.monotonic()
            [found] = self.queue_index.get([_QUEUE])
            queue = found["_source"] if found else {}

    @contextmanager
    def _kept(self, turn: _Turn, to_remove: list[str]) -> Iterator[None]:
        # A program waits for it at exit, and so marks its last ticket even if it never closes the index.
        keeper = threading.Thread(target=self._keep, args=(turn, to_remove))
        try:
            with self._lock:
                self._held[threading.get_ident()], self._keepers[turn] = turn, keeper
                keeper.start()
            yield
        finally:
            turn.has_ended.set()
            self._held.pop(threading.get_ident(), None)

    def _keep(self, turn: _Turn, to_remove: list[str]) -> None:
        """Send the turn's signs of life, mark it as done, and shorten the queue, in the background.

        Nothing here is retried: a ticket that stays open only costs the writer of a similar text a wait.
        """
        has_beaten = False
        while not turn.has_ended.wait(BEAT_SECONDS):
            has_beaten = True  # and the beat may land on top of the mark that the next turn has brought
            with suppress(EsdupError):
                sent_at = time.time()
                self._merge({_state(turn.ticket): secrets.token_hex(3)}, _no_retries())
                turn.heard(sent_at)
        try:
            with suppress(EsdupError):
                if has_beaten or not turn.is_marked_done.wait(_LINGER_SECONDS):
                    self._merge({_state(turn.ticket): _DONE}, _no_retries())
                if to_remove and not self._shortening.locked():
                    with self._shortening:
                        self._shorten(to_remove)
        finally:
            with self._lock:
                del self._keepers[turn]

    def _shorten(self, done: list[str]) -> None:
        """If other writers keep getting in between, one of them will do it."""
        if not self._removed.isdisjoint(done):
            return  # they were seen just before the last shortening
        self._index.refresh()
        for _ in range(3):
            [found] = self.queue_index.get([_QUEUE])
            if not found:
                return
            stay = set(_tickets(found["_source"])).difference(done)
            rest = {key: value for key, value in found["_source"].items() if key.partition("-")[0] in stay}
            target = {"_id": _QUEUE, "if_seq_no": found["_seq_no"], "if_primary_term": found["_primary_term"]}
            if "error" not in self.queue_index.bulk([json_lines({"index": target}, rest)])[0]:
                self._removed = set(done)
                return

    def _merge(self, fields: Json, cancel: threading.Event | None = None) -> Json:
        operation = json_lines(
            {"update": {"_id": _QUEUE, "retry_on_conflict": _ATTEMPTS}},
            {"doc": fields, "doc_as_upsert": True, "_source": True},
        )
        for _ in range(_ATTEMPTS):
            [outcome] = self.queue_index.bulk([operation], cancel, filter_path=_REPLY)
            if outcome["status"] != 409:
                break
        if "error" in outcome:
            raise EngineError(f"cannot take a turn in {self.queue_index.name!r}: {outcome['error']}")
        return outcome


def _prepare(queue_index: RemoteIndex) -> None:
    try:
        mappings = queue_index.mappings()
    except IndexMissingError:
        queue_index.create({"settings": _SETTINGS, "mappings": mapping.load("claims")})
        mappings = queue_index.mappings()
    if not all("esdup_claims" in found.get("_meta", {}) for found in mappings.values()):
        raise IndexMismatchError(f"esdup needs the name {queue_index.name!r}, but did not create that index")


def _no_retries() -> threading.Event:
    (cancelled := threading.Event()).set()
    return cancelled


def _state(ticket: str) -> str:
    return f"{ticket}-state"


def _tickets(queue: Json) -> list[str]:
    return [key for key in queue if "-" not in key]


def _done(queue: Json) -> list[str]:
    return [ticket for ticket in _tickets(queue) if queue.get(_state(ticket)) == _DONE]


def _is_long(queue: Json) -> bool:
    """Whether the tickets that are done list many documents. Each id in a ticket is followed by `",[`."""
    done = [queue[ticket] for ticket in _done(queue)]
    documents = sum(listed.count('",[') for listed in done)
    return _EVERYTHING in done or len(done) >= _MOST_TICKETS or documents >= _MOST_DOCUMENTS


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
    each_entry = [{token for field in _FIELDS for token in entry.tokens(field).split()} for entry in entries]
    together = set().union(*each_entry)

    def is_held(tokens: set[str]) -> bool:
        needed = min(_SHARED, len(tokens))
        return len(together & tokens) >= needed and any(len(ours & tokens) >= needed for ours in each_entry)

    alike: dict[str, list[str]] = {}
    for ticket, listed in tickets.items():
        if listed == _EVERYTHING:
            alike[ticket] = []
        elif names := [name for name, tokens in _samples(listed) if is_held(tokens)]:
            alike[ticket] = names
    return alike


@lru_cache(2 * _MOST_TICKETS)
def _samples(listed: str) -> list[tuple[str, set[str]]]:
    """A ticket's ids, each with the tokens of one field. Every turn meets the same tickets again."""
    return [(name, set(tokens.split())) for name, fields in orjson.loads(listed) for tokens in fields]
