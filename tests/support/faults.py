"""What the proxy can do to a request. A fault gets the request and a function that forwards it."""

import json
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl


@dataclass
class Request:
    method: str
    path: str
    query: str
    headers: dict[str, str]
    body: bytes

    @property
    def params(self) -> dict[str, str]:
        return dict(parse_qsl(self.query))

    @property
    def lines(self) -> list[Any]:
        return [json.loads(line) for line in self.body.splitlines()]

    @property
    def operations(self) -> list[list[Any]]:
        """Of a bulk request: each action line, with its source line if it has one."""
        lines = iter(self.lines)
        return [[action] if "delete" in action else [action, next(lines)] for action in lines]

    def matches(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{self.method} {self.path}"))


@dataclass
class Reply:
    status: int
    body: Any
    data: bytes = b""
    """The server's own bytes, which are passed on unless a fault may have changed `body`."""


Forward = Callable[[Request], Reply]
Fault = Callable[[Request, Forward], Reply | None]

_REJECTED = {"status": 429, "error": {"type": "es_rejected_execution_exception", "reason": "queue is full"}}


def error(code: int, kind: str, reason: str) -> Reply:
    return Reply(code, {"status": code, "error": {"type": kind, "reason": reason}})


def status(code: int) -> Fault:
    """Answer with this status and forward nothing. 502 and 504 come as a gateway's web page."""
    reply = (
        Reply(code, "<html>Gateway</html>") if code in (502, 504) else error(code, "injected", "by the test")
    )
    return lambda request, forward: reply


def drop_request(request: Request, forward: Forward) -> None:
    """Hang up before the server has the request."""


def drop_reply(request: Request, forward: Forward) -> None:
    """Hang up after the server has carried the request out."""
    forward(request)


def stall(seconds: float) -> Fault:
    """Stay silent, and then hang up."""
    return lambda request, forward: time.sleep(seconds)


def before(action: Callable[[], object]) -> Fault:
    """Do something, such as sleep or act as a rival, just before the request is forwarded."""

    def fault(request: Request, forward: Forward) -> Reply:
        action()
        return forward(request)

    return fault


def reject_items(request: Request, forward: Forward) -> Reply:
    """Answer 429 to the first item of a bulk request or a multi-search, and to every second one after."""
    if request.matches("_msearch"):
        reply = forward(request)
        reply.body["responses"][::2] = [_REJECTED] * len(reply.body["responses"][::2])
        return reply
    operations = request.operations
    items = [{next(iter(operation[0])): _REJECTED} for operation in operations]
    if kept := "".join(json.dumps(line) + "\n" for operation in operations[1::2] for line in operation):
        items[1::2] = forward(replace(request, body=kept.encode())).body["items"]
    return Reply(200, {"errors": True, "items": items})


def fail_shard(request: Request, forward: Forward) -> Reply:
    """Answer a search or a count with 200, no hits and one shard failed."""
    return _partial(forward(request), {"_shards": {"total": 2, "successful": 1, "skipped": 0, "failed": 1}})


def time_out(request: Request, forward: Forward) -> Reply:
    """Answer a search with 200, no hits and `timed_out`."""
    return _partial(forward(request), {"timed_out": True})


def _partial(reply: Reply, marks: dict[str, Any]) -> Reply:
    result = reply.body.get("responses", [reply.body])[-1]
    result.get("hits", {})["hits"] = []
    result.update(marks, count=0)
    return reply
