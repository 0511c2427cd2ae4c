"""What every request passes before its route: the checks of site, token, rate and size."""

import asyncio
import logging
import time
from collections.abc import Mapping

from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from esdup.service import limits
from esdup.service.access import AccessTokens, Sites
from esdup.service.failures import RequestError
from esdup.service.limits import MEGABYTE, Limits
from esdup.service.metrics import Metrics

_SAFETY_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]

_log = logging.getLogger(__name__)


class Guard:
    """ASGI middleware. It leaves the `Caller` in the scope under "caller", and counts "body_size"."""

    def __init__(
        self, app: ASGIApp, tokens: AccessTokens, sites: Sites, allowed: Limits, metrics: Metrics
    ) -> None:
        self._app, self._tokens, self._sites = app, tokens, sites
        self._allowed, self._metrics = allowed, metrics
        self._room = limits.UPLOADS_HELD * max(allowed.upload_bytes, limits.JSON_BYTES)
        """How many more bytes of request bodies may be held."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status, scope["body_size"] = time.perf_counter(), 0, 0
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        is_upload = scope["path"].startswith("/v1/files/")
        most = self._allowed.upload_bytes if is_upload else limits.JSON_BYTES
        failure: RequestError | None = None

        async def receive_within_limits() -> Message:
            """FastAPI turns what this raises into an answer of its own, so the cause is kept in `failure`."""
            nonlocal failure
            try:
                async with asyncio.timeout(limits.BODY_PAUSE_SECONDS):
                    message = await receive()
                size = len(message.get("body", b""))
                self._check_size(scope["body_size"] + size, most, size)
            except TimeoutError:
                failure = RequestError("body_stalled", "the request's body stopped arriving")
                raise failure from None
            except RequestError as error:
                failure = error
                raise
            scope["body_size"] += size
            self._room -= size
            return message

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *_SAFETY_HEADERS]
            await send(message)

        async def send_unless_failed(message: Message) -> None:
            if failure is None:
                await send_with_headers(message)

        try:
            self._admit(scope, headers)
            announced = int(headers.get("content-length", 0))
            self._check_size(announced, most, announced)
            if scope["method"] == "POST" and scope["path"].startswith("/v1/"):
                _check_content_type(headers, "multipart/form-data" if is_upload else "application/json")
            await self._app(scope, receive_within_limits, send_unless_failed)
        except RequestError as error:
            failure = error
        except Exception:
            _log.exception("a request failed")
            failure = RequestError.internal()
        finally:
            self._room += scope["body_size"]
        if failure and not status:
            await error_response(failure)(scope, receive, send_with_headers)
        self._metrics.count(scope, status, time.perf_counter() - started)

    def _admit(self, scope: Scope, headers: Mapping[str, str]) -> None:
        path = scope["path"]
        self._sites.check(headers, is_home_page=path == "/")
        if path not in ("/", "/health", "/openapi.json") and not path.startswith("/page/"):
            scope["caller"] = self._tokens.caller(headers.get("authorization", ""))
            scope["caller"].count_request(self._allowed.rate)

    def _check_size(self, size: int, most: int, more: int) -> None:
        if size > most:
            raise RequestError("too_large", f"the request is past the limit of {most // MEGABYTE} MB")
        if more > self._room and size > limits.QUICK_BYTES:
            raise RequestError("busy", "the service holds too many uploads; wait, and send it again")


def error_response(error: RequestError) -> Response:
    return Response(error.body, error.status, error.headers, "application/json")


def _check_content_type(headers: Mapping[str, str], wanted: str) -> None:
    if headers.get("content-type", "").partition(";")[0].strip().lower() != wanted:
        raise RequestError("wrong_content_type", f"this route takes a body with `Content-Type: {wanted}`")
