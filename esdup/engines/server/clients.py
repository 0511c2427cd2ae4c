"""The route through an Elasticsearch or OpenSearch object of the user's, sync or async."""

import asyncio
import copy
import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from esdup.engines.server.failures import network_failure
from esdup.engines.server.replies import Reply, parse_reply
from esdup.errors import EngineError, EsdupError, UsageError


class _ReplyParser:
    """Stands in for a client's serializers, which would drop the bytes of a reply."""

    def __init__(self, serializers: Any) -> None:
        self._serializers = serializers

    def __getattr__(self, name: str) -> Any:
        return getattr(self._serializers, name)

    def loads(self, data: bytes | str, mimetype: str | None = None) -> Reply | None:
        return parse_reply(data)


class ClientRoute:
    def __init__(self, client: Any, timeout: float, loop: asyncio.AbstractEventLoop | None) -> None:
        send = getattr(getattr(client, "transport", None), "perform_request", None)
        if send is None:
            raise UsageError(f"the client must be Elasticsearch or OpenSearch, not {type(client).__name__}")
        is_async = inspect.iscoroutinefunction(send)
        if is_async and loop is None:
            raise UsageError("an async client needs esdup.AsyncIndex")
        self.location = f"the server of the {type(client).__name__} client"
        self._loop = loop if is_async else None
        self._timeout = timeout
        # From version 8 the credentials are the client's, and its transport would send none.
        self._has_options = hasattr(client, "perform_request") and hasattr(client, "options")
        # A copy shares the client's connections, and can read replies in its own way.
        self._transport = transport = copy.copy(client.transport)
        if self._has_options:
            transport.serializers = _ReplyParser(transport.serializers)
            self._client = client.options(request_timeout=timeout, max_retries=0)
            # `transport` is a read-only property, so a subclass is what gives this copy its own.
            self._client.__class__ = type(type(client).__name__, (type(client),), {"transport": transport})
        else:
            transport.deserializer = _ReplyParser(transport.deserializer)

    def send(
        self, method: str, path: str, params: Mapping[str, str], body: bytes | None, media_type: str
    ) -> tuple[int, Reply | None]:
        headers = {"accept": "application/json", "content-type": media_type}
        try:
            reply = self._perform(method, path, dict(params), headers, body)
        except EsdupError:
            raise
        except Exception as error:
            status = getattr(error, "status_code", None)
            if isinstance(status, int) and status >= 300:
                details = error.body if hasattr(error, "body") else getattr(error, "info", None)
                return status, Reply(details) if isinstance(details, dict) else None
            failure = network_failure(error, self.location)
            failure = failure or EngineError(f"{self.location} cannot be used: {type(error).__name__}")
        else:
            reply = getattr(reply, "body", reply)
            return 200, reply if isinstance(reply, Reply) else None
        # Raised out here so that the client's exception, which may hold credentials, is not chained.
        raise failure

    def close(self) -> None:
        """The client is the user's to close."""

    def _perform(
        self, method: str, path: str, params: dict[str, Any], headers: dict[str, str], body: bytes | None
    ) -> Any:
        if self._has_options:
            send = self._client.perform_request
        else:
            send = self._transport.perform_request
            params["request_timeout"] = self._timeout
        if self._loop is None:
            return send(method, path, params=params, headers=headers, body=body)
        _check_usable(self._loop)
        call = send(method, path, params=params, headers=headers, body=body)
        future = asyncio.run_coroutine_threadsafe(call, self._loop)
        try:
            # The client's own timeout cannot fire on a loop that is blocked.
            return future.result(self._timeout + 1)
        finally:
            future.cancel()


def _check_usable(loop: asyncio.AbstractEventLoop) -> None:
    if loop.is_closed():
        raise UsageError("the event loop of the async client is closed")
    with suppress(RuntimeError):
        if asyncio.get_running_loop() is loop:
            raise UsageError("a blocking call would stop the async client's loop; use esdup.AsyncIndex")
