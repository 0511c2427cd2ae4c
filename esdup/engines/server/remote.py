"""The requests that esdup makes of one index or alias, each whole or failed, and retried where it helps."""

import math
import re
import threading
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import Any
from urllib.parse import quote

import orjson

from esdup.documents import batches
from esdup.engines.server.connection import Connection, Json
from esdup.engines.server.creation import create_index
from esdup.engines.server.failures import ServerError, TransientError, refusal, whole
from esdup.errors import EngineError, UsageError

REQUEST_BYTES = 4 * 2**20
"""Larger requests index no faster, and fill a small server's memory sooner."""

MAPPING_SECONDS = 2.0
"""How long another client's change of an index may go unnoticed."""

_NAME = re.compile(r'(?![_+-]|\.\.?$)[^\\/*?"<>|,#:\s\x00-\x1f\ud800-\udfff]+')
_BULK_REPLY = "items.*.status,items.*.error"


def json_lines(*values: Any) -> bytes:
    return b"".join([orjson.dumps(value, option=orjson.OPT_APPEND_NEWLINE) for value in values])


def hits_of(reply: Json) -> list[Json]:
    hits: list[Json] = whole(reply).get("hits", {}).get("hits", [])
    return hits


def _check_got(document: Json) -> None:
    if "error" in document:
        raise refusal(document.get("status", 0), document["error"])


class RemoteIndex:
    def __init__(self, connection: Connection, name: str) -> None:
        if not isinstance(name, str) or not _NAME.fullmatch(name) or len(name.encode()) > 255:
            raise UsageError(
                f"{name!r} cannot name one index: it must not start with _, - or +, "
                'nor hold a space or any of \\ / * ? " < > | , # :'
            )
        self.connection = connection
        self.name = name
        self.path = "/" + quote(name, safe="")
        self.request_bytes = REQUEST_BYTES
        self._mappings: tuple[float, dict[str, Json]] = (-math.inf, {})

    def mappings(self, *, fresh: bool = False) -> dict[str, Json]:
        """The mapping of each concrete index behind the name. The same object, until one changes."""
        read_at, mappings = self._mappings
        if fresh or time.monotonic() - read_at > MAPPING_SECONDS:
            self.forget()
            reply = self.connection.request("GET", f"{self.path}/_mapping")
            if not all(isinstance(index, dict) and "mappings" in index for index in reply.values()):
                raise EngineError(f"{self.connection.location} does not answer as Elasticsearch does")
            latest = {name: index["mappings"] for name, index in reply.items()}
            mappings = mappings if latest == mappings else latest
            self._mappings = (time.monotonic(), mappings)
        return mappings

    def forget(self) -> None:
        """Make the next `mappings` ask the server."""
        self._mappings = (-math.inf, self._mappings[1])

    def definitions(self) -> dict[str, Json]:
        """The aliases, mappings and flat settings of each concrete index behind the name."""
        return self.connection.request("GET", self.path, flat_settings="true")

    def create(self, definition: Json) -> None:
        """Create the index, unless the name is taken. It inherits nothing from the user's templates."""
        try:
            create_index(self.connection, self.name, definition)
        finally:
            self.forget()

    def refresh(self) -> None:
        def attempt() -> None:
            # Unassigned replicas make `successful` fall short on any single node, so it says nothing here.
            if self.connection.send("POST", f"{self.path}/_refresh")["_shards"].get("failed"):
                raise TransientError(f"some shards of {self.name!r} failed to refresh")

        self.connection.retry(attempt)

    def count(self, query: Json) -> int:
        def attempt() -> int:
            return int(whole(self.connection.send("POST", f"{self.path}/_count", {"query": query}))["count"])

        return self.connection.retry(attempt)

    def search(self, body: Json, **params: str) -> Json:
        path, params = f"{self.path}/_search", {"allow_partial_search_results": "false", **params}
        reply: Json = self.connection.retry(lambda: whole(self.connection.send("POST", path, body, **params)))
        return reply

    def search_many(self, bodies: Sequence[Json]) -> list[list[Json]]:
        """The hits of each search, whole: to filter a reply, a server would parse every `_source`."""
        if len(bodies) == 1:
            return [hits_of(self.search(bodies[0]))]
        return [hits_of(reply) for reply in self.multi_search([({}, body) for body in bodies])]

    def multi_search(self, searches: Sequence[tuple[Json, Json]]) -> list[Json]:
        """The reply to each search, given its header line and its body."""

        def send(some: Sequence[bytes]) -> Any:
            return self.connection.send("POST", f"{self.path}/_msearch", b"".join(some)).get("responses", [])

        lines = [json_lines({"allow_partial_search_results": False, **head}, body) for head, body in searches]
        return self._each(lines, send, whole)

    def get(self, ids: Sequence[str]) -> list[Json | None]:
        """Documents as they are now, refreshed or not; None for those that do not exist."""

        def send(some: Sequence[str]) -> Any:
            return self.connection.send("POST", f"{self.path}/_mget", {"ids": some}).get("docs", [])

        return [document if document["found"] else None for document in self._each(ids, send, _check_got)]

    def get_at(self, addresses: Sequence[Json], **params: str) -> tuple[list[Json], bytes]:
        """Documents as they are now, given the index, id and routing of each; and the reply's own bytes."""

        def attempt() -> tuple[list[Json], bytes]:
            reply = self.connection.send("POST", f"{self.path}/_mget", {"docs": addresses}, **params)
            for document in reply["docs"]:
                _check_got(document)
            return reply["docs"], reply.raw

        return self.connection.retry(attempt)

    def bulk(
        self,
        operations: Sequence[bytes],
        cancel: threading.Event | None = None,
        only_if: Callable[[Sequence[bytes]], Sequence[bool]] | None = None,
        **params: str,
    ) -> list[Json]:
        """The outcome of each operation, for documents that must all differ.

        What concerns one document alone is left to the caller, as a `status` of 400, 404, 409 or 413.
        `only_if` is asked just before each try, and an operation that it turns down counts as a conflict.
        """
        params = {"filter_path": f"error,{_BULK_REPLY}", **params}

        def send_all(some: Sequence[bytes]) -> list[Json]:
            try:
                reply = self.connection.send("POST", f"{self.path}/_bulk", b"".join(some), **params)
            except ServerError as error:
                if error.status == 413 and len(some) == 1:
                    return [{"status": 413, "error": None}]
                raise
            return [outcome for item in reply.get("items", []) for outcome in item.values()]

        def send(some: Sequence[bytes]) -> list[Json]:
            if only_if is None:
                return send_all(some)
            wanted = list(compress(some, only_if(some)))
            outcomes = dict(zip(wanted, send_all(wanted) if wanted else (), strict=True))
            return [outcomes.get(operation, {"status": 409}) for operation in some]

        def check(outcome: Json) -> None:
            if "error" in outcome:
                error = refusal(outcome["status"], outcome["error"])
                if (
                    type(error) is not ServerError
                    or error.status not in (400, 404, 409, 413)
                    or "index_closed_exception" in error.kinds
                ):
                    raise error

        return self._each(operations, send, check, cancel)

    def _each(
        self,
        items: Sequence[Any],
        send: Callable[[Sequence[Any]], Sequence[Json]],
        check: Callable[[Json], object],
        cancel: threading.Event | None = None,
    ) -> list[Json]:
        """One answer for each item. Only the items whose `check` fails transiently are sent again."""
        answers: dict[int, Json] = {}

        def attempt(numbers: Sequence[int]) -> None:
            numbers = [number for number in numbers if number not in answers]
            transient = None
            for number, answer in zip(numbers, self._halving(send, [items[n] for n in numbers]), strict=True):
                try:
                    check(answer)
                    answers[number] = answer
                except TransientError as error:
                    transient = error
            if transient:
                raise transient

        for numbers in batches(range(len(items)), lambda number: len(items[number]), self.request_bytes):
            self.connection.retry(partial(attempt, numbers), cancel)
        return [answers[number] for number in range(len(items))]

    def _halving(self, send: Callable[[Sequence[Any]], Sequence[Json]], items: Sequence[Any]) -> list[Json]:
        """Send items together, or in halves if that is too large for the server or a gateway before it."""
        try:
            answers = send(items)
        except ServerError as error:
            if error.status != 413 or len(items) == 1:
                raise
        else:
            if len(answers) != len(items):
                raise EngineError(f"the server answered {len(answers)} of {len(items)} items of a request")
            return list(answers)
        self.request_bytes = min(self.request_bytes, max(sum(map(len, items)) // 2, 2**16))
        middle = len(items) // 2
        return self._halving(send, items[:middle]) + self._halving(send, items[middle:])
