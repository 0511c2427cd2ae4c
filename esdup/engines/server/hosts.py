"""The route to a cluster given by URLs: plain JSON, which every server and version accepts."""

import base64
import json
import os
import re
import socket
import ssl
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlencode, urlsplit

import orjson
from elastic_transport import HttpHeaders, NodeConfig, TransportError, Urllib3HttpNode
from elastic_transport.client_utils import parse_cloud_id

from esdup.engines.server.failures import BUSY_STATUSES, UnreachableError, network_failure
from esdup.errors import EngineError, UsageError

CONNECT_SECONDS = 2.0
"""Enough for one lost packet on a slow link; a host that stays silent for longer is passed over."""


class _Node(Urllib3HttpNode):
    listening = False

    def _log_request(self, *args: Any, **kwargs: Any) -> None:
        """The transport would decode every body for its debug log, whether or not that is on."""


class HostRoute:
    """Sends to one host until that fails, and then to the next."""

    def __init__(
        self, urls: str | Sequence[str], credentials: str | None, tls: Mapping[str, Any], timeout: float
    ) -> None:
        # Only a comma before a scheme parts two URLs, since a password may hold one.
        parts = re.split(r",\s*(?=https?://)", urls) if isinstance(urls, str) else urls
        self._make_nodes: Callable[[], list[_Node]] = lambda: [
            _node(url.strip(), credentials, tls, timeout) for url in parts
        ]
        self._connect()
        self.location = ",".join(node.base_url for node in self._nodes)

    def send(
        self, method: str, path: str, params: Mapping[str, str], body: bytes | None, media_type: str
    ) -> tuple[int, Any]:
        if self._process != os.getpid():
            self._connect()  # a forked process must not read its parent's replies
        node = self._listening_node()
        target = f"{path}?{urlencode(params, safe=',*')}" if params else path
        try:
            meta, data = node.perform_request(method, target, body, HttpHeaders({"content-type": media_type}))
        except TransportError as error:
            failure = network_failure(error, node.base_url) or EngineError(f"{node.base_url} failed")
        else:
            if meta.status in BUSY_STATUSES:
                self._pass_over(node)
            try:
                return meta.status, orjson.loads(data)
            except orjson.JSONDecodeError:
                return meta.status, _lenient_json(data)
        node.listening = False
        self._pass_over(node)
        raise failure

    def close(self) -> None:
        for node in self._nodes:
            node.close()

    def _connect(self) -> None:
        self._nodes, self._process = self._make_nodes(), os.getpid()
        self._current = self._nodes[0]

    def _listening_node(self) -> _Node:
        """The transport has one timeout for connecting and for reading, so connecting is tried apart."""
        node = self._current
        for _ in self._nodes:
            try:
                if not node.listening:
                    socket.create_connection((node.host, node.port), CONNECT_SECONDS).close()
                    node.listening = True
                return node
            except (OSError, UnicodeError) as error:
                reason = getattr(error, "strerror", None) or "no answer"
                node = self._pass_over(node)
        raise UnreachableError(f"cannot reach {self.location}: {reason}")

    def _pass_over(self, node: _Node) -> _Node:
        position = next(number for number, other in enumerate(self._nodes) if other is node)
        self._current = following = self._nodes[(position + 1) % len(self._nodes)]
        return following


def authorization(
    api_key: str | tuple[str, str] | None, user: str | None, password: str | None
) -> str | None:
    """The Authorization header. An API key is encoded already, or is its id and its secret."""
    if api_key and (user or password):
        raise UsageError("give an API key or a user and password, not both")
    if api_key:
        key = (api_key if isinstance(api_key, str) else ":".join(api_key)).strip()
        if not (key.isascii() and key.isprintable()):
            raise UsageError("the API key holds characters that no API key has")
        return f"ApiKey {_base64(key) if ':' in key else key}"
    if password and not user:
        raise UsageError("a password needs a user")
    return "Basic " + _base64(f"{user}:{password or ''}") if user else None


def tls_options(
    ca_certs: str | os.PathLike[str] | None, fingerprint: str | None, verify_certs: bool
) -> dict[str, Any]:
    if bool(ca_certs) + bool(fingerprint) + (not verify_certs) > 1:
        raise UsageError("give only one of a CA file, a fingerprint and turning verification off")
    if ca_certs:
        try:
            ssl.create_default_context(cafile=ca_certs)
        except OSError as error:
            reason = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise UsageError(f"cannot read the CA file {ca_certs}: {reason}") from None
        return {"ca_certs": os.fspath(ca_certs)}
    if fingerprint:
        if not re.fullmatch(r"[0-9a-fA-F]{64}", fingerprint.replace(":", "")):
            raise UsageError("the fingerprint must be a certificate's SHA-256, as 64 hexadecimal digits")
        return {"ssl_assert_fingerprint": fingerprint}
    return {} if verify_certs else {"verify_certs": False, "ssl_show_warn": False}


def cloud_url(cloud_id: str) -> str:
    with suppress(ValueError):
        if address := parse_cloud_id(cloud_id).es_address:
            return f"https://{address[0]}:{address[1]}"
    raise UsageError("the cloud id is not one that Elastic Cloud issues")


def _node(url: str, credentials: str | None, tls: Mapping[str, Any], timeout: float) -> _Node:
    port = None
    with suppress(ValueError):
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
    # The URL is not quoted back, because a password in a malformed one cannot be told from the rest.
    if not port or not parts.hostname or not re.fullmatch(r"https?://[^/?#]+(/[^\s@?#]*)?", url):
        raise UsageError("a URL must look like http://host:9200, with any password in it percent-encoded")
    if tls and parts.scheme == "http" and tls.get("verify_certs", True):
        raise UsageError("a CA file or a fingerprint needs a URL that starts with https://")
    credentials = credentials or authorization(
        None, unquote(parts.username or ""), unquote(parts.password or "")
    )
    config = NodeConfig(
        parts.scheme,
        parts.hostname,
        port,
        path_prefix=parts.path.rstrip("/"),
        headers={"accept": "application/json"} | ({"authorization": credentials} if credentials else {}),
        connections_per_node=32,
        request_timeout=timeout,
        **(tls if parts.scheme == "https" else {}),
    )
    return _Node(config)


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()


def _lenient_json(data: bytes) -> Any:
    """A user's documents may hold lone surrogates, which a server stores and orjson refuses."""
    try:
        return json.loads(data)
    except ValueError:
        return None
