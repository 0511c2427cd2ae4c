"""The route through an Elasticsearch or OpenSearch object of the user's, sync or async."""

import asyncio
import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from esdup.engines.server.failures import network_failure
from esdup.errors import EngineError, EsdupError, UsageError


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
        self._client = client.options(request_timeout=timeout, max_retries=0) if self._has_options else client

    def send(
        self, method: str, path: str, params: Mapping[str, str], body: bytes | None, media_type: str
    ) -> tuple[int, Any]:
        headers = {"accept": "application/json", "content-type": media_type}
        try:
            reply = self._perform(method, path, dict(params), headers, body)
        except EsdupError:
            raise
        except Exception as error:
            status = getattr(error, "status_code", None)
            if isinstance(status, int) and status >= 300:
                return status, error.body if hasattr(error, "body") else getattr(error, "info", None)
            failure = network_failure(error, self.location)
            failure = failure or EngineError(f"{self.location} cannot be used: {type(error).__name__}")
        else:
            return 200, getattr(reply, "body", reply)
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
            send = self._client.transport.perform_request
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
