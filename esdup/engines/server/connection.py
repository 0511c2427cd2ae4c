"""A connection to a cluster: one way to send a request, and one policy for sending it again."""

import logging
import math
import os
import random
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

import orjson

from esdup.engines.server.failures import OutageError, TransientError, UnreachableError, refusal
from esdup.engines.server.replies import Reply
from esdup.errors import EngineError, IndexMissingError, UsageError

if TYPE_CHECKING:
    import asyncio

Json = dict[str, Any]
Answer = TypeVar("Answer")

FIRST_PAUSE, LONGEST_PAUSE = 0.05, 2.0
"""Seconds between tries. The pause doubles from one to the other."""

FIRST_CONTACT_SECONDS = 1.0
"""A server that has never answered is more likely mistyped than restarting, so it gets only this long."""

RECOVERY_SECONDS = 5.0
"""A node that has just restarted denies having any index until it has read its state."""

QUIET_SECONDS = 5.0
"""A longer wait is logged, so that it is not taken for a hang."""

_log = logging.getLogger("esdup")


class Route(Protocol):
    """A way to reach the cluster."""

    location: str

    def send(
        self, method: str, path: str, params: Mapping[str, str], body: bytes | None, media_type: str
    ) -> tuple[int, Reply | None]:
        """Try once, and return the status and the parsed reply, which is None unless it is JSON."""

    def close(self) -> None: ...


class Connection:
    """Safe to share between threads."""

    def __init__(self, route: Route, timeout: float) -> None:
        self.location = route.location
        self._route = route
        self.timeout = timeout
        self._answered = False
        self._last_outage = -math.inf

    def __repr__(self) -> str:
        return f"Connection({self.location!r})"

    def send(self, method: str, path: str, body: Any = None, **params: str) -> Reply:
        """Try a request once. A body of bytes is JSON Lines; any other is sent as JSON."""
        media_type = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        payload = body if body is None or isinstance(body, bytes) else orjson.dumps(body)
        status, reply = self._route.send(method, path, params, payload, media_type)
        self._answered = True
        if status < 300 and reply is not None:
            return reply
        if status < 400 or (status == 404 and reply is None):
            raise EngineError(f"{self.location} does not answer as Elasticsearch does (HTTP {status})")
        raise refusal(status, reply.get("error") if reply else None)

    def request(self, method: str, path: str, body: Any = None, **params: str) -> Reply:
        """Send a request that is safe to repeat until it succeeds, as `retry` does."""
        return self.retry(lambda: self.send(method, path, body, **params))

    def retry(self, attempt: Callable[[], Answer], cancel: threading.Event | None = None) -> Answer:
        """Call `attempt` again after each transient failure, for as long as the timeout or until `cancel`."""
        started = last_failure = time.monotonic()
        pause, spent, logged = FIRST_PAUSE, 0.0, False
        while True:
            try:
                return attempt()
            except (TransientError, IndexMissingError) as error:
                now = time.monotonic()
                if self._is_final(error, now - started):
                    raise
                # A stall takes the whole timeout, but counts for half so that it is tried once more.
                spent, last_failure = spent + min(now - last_failure, self.timeout / 2), now
                if spent >= self.timeout:
                    raise OutageError(f"{error} (gave up after {now - started:.0f} s)") from None
                if spent > QUIET_SECONDS and not logged:
                    _log.warning("%s; trying again for about %.0f s", error, self.timeout - spent)
                    logged = True
                if (cancel or threading.Event()).wait(pause * random.uniform(0.5, 1)):
                    raise
            pause = min(pause * 2, LONGEST_PAUSE)

    def close(self) -> None:
        """Close the sockets that esdup opened. A client of the user's stays open."""
        self._route.close()

    def _is_final(self, error: Exception, seconds_tried: float) -> bool:
        if isinstance(error, UnreachableError):
            if not self._answered:
                return seconds_tried > FIRST_CONTACT_SECONDS
            self._last_outage = time.monotonic()
        if isinstance(error, IndexMissingError):
            return time.monotonic() - self._last_outage > min(RECOVERY_SECONDS, self.timeout / 2)
        return False


def connect(
    *,
    url: str | Sequence[str] | None = None,
    client: Any = None,
    api_key: str | tuple[str, str] | None = None,
    user: str | None = None,
    password: str | None = None,
    ca_certs: str | os.PathLike[str] | None = None,
    fingerprint: str | None = None,
    cloud_id: str | None = None,
    verify_certs: bool = True,
    timeout: float = 60,
    loop: "asyncio.AbstractEventLoop | None" = None,
) -> Connection:
    """Prepare a connection from one of `url`, `cloud_id` and `client`. Nothing is sent yet.

    `timeout` is the seconds that one request may take, and also how long failures are retried.
    An async `client` runs on `loop`, and must then be used from another thread.
    """
    if bool(url) + bool(cloud_id) + (client is not None) != 1:
        raise UsageError("give exactly one of a URL, a cloud id and a client")
    if not 0 < timeout < math.inf:
        raise UsageError("the timeout must be a positive number of seconds")
    # Both routes are imported late: urllib3 and asyncio are slow to import, and one is not needed.
    if client is not None:
        if api_key or user or password or ca_certs or fingerprint or not verify_certs:
            raise UsageError("a client brings its own credentials and TLS settings, so give none beside it")
        from esdup.engines.server.clients import ClientRoute

        return Connection(ClientRoute(client, timeout, loop), timeout)
    from esdup.engines.server import hosts, pools

    credentials = hosts.authorization(api_key, user, password)
    tls = pools.Tls(ca_certs, fingerprint, verify_certs)
    urls = url or hosts.cloud_url(cloud_id or "")
    return Connection(hosts.HostRoute(urls, credentials, tls, timeout), timeout)
