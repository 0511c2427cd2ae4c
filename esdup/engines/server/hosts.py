"""The route to a cluster given by URLs: plain JSON, which every server and version accepts."""

import base64
import os
import re
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from urllib.parse import unquote, urlencode, urlsplit

from esdup.engines.server.failures import BUSY_STATUSES, UnreachableError, network_failure
from esdup.engines.server.pools import Tls, open_pool
from esdup.engines.server.replies import Reply, parse_reply
from esdup.errors import UsageError

CONNECT_SECONDS = 2.0
"""Enough for one lost packet on a slow link; a host that stays silent for longer is passed over."""


class _Host:
    """A pool of connections to one URL."""

    def __init__(self, url: str, credentials: str | None, tls: Tls, timeout: float) -> None:
        port = None
        with suppress(ValueError):
            parts = urlsplit(url)
            port = parts.port or (443 if parts.scheme == "https" else 80)
        # The URL is not quoted back, because a password in a malformed one cannot be told from the rest.
        if not port or not parts.hostname or not re.fullmatch(r"https?://[^/?#]+(/[^\s@?#]*)?", url):
            raise UsageError("a URL must look like http://host:9200, with any password in it percent-encoded")
        if parts.scheme == "http" and (tls.ca_certs or tls.fingerprint):
            raise UsageError("a CA file or a fingerprint needs a URL that starts with https://")
        credentials = credentials or authorization(
            None, unquote(parts.username or ""), unquote(parts.password or "")
        )
        self.address = parts.hostname, port
        self.is_listening = False
        self._prefix = parts.path.rstrip("/")
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{self._prefix}"
        self._headers = {"accept": "application/json"} | (
            {"authorization": credentials} if credentials else {}
        )
        self._pool = open_pool(parts.scheme, parts.hostname, port, tls, timeout)

    def send(self, method: str, target: str, body: bytes | None, media_type: str) -> tuple[int, bytes]:
        headers = self._headers | {"content-type": media_type}
        return self._pool.send(method, self._prefix + target, body, headers)

    def close(self) -> None:
        self._pool.close()


class HostRoute:
    """Sends to one host until that fails, and then to the next."""

    def __init__(self, urls: str | Sequence[str], credentials: str | None, tls: Tls, timeout: float) -> None:
        # Only a comma before a scheme parts two URLs, since a password may hold one.
        parts = re.split(r",\s*(?=https?://)", urls) if isinstance(urls, str) else urls
        self._make_hosts: Callable[[], list[_Host]] = lambda: [
            _Host(url.strip(), credentials, tls, timeout) for url in parts
        ]
        self._has_answered = False
        self._connect()
        self.location = ",".join(host.url for host in self._hosts)

    def send(
        self, method: str, path: str, params: Mapping[str, str], body: bytes | None, media_type: str
    ) -> tuple[int, Reply | None]:
        if self._process != os.getpid():
            self._connect()  # a forked process must not read its parent's replies
        host = self._listening_host()
        target = f"{path}?{urlencode(params, safe=',*')}" if params else path
        try:
            status, data = host.send(method, target, body, media_type)
        except Exception as error:
            if (failure := network_failure(error, host.url)) is None:
                raise
        else:
            self._has_answered = True
            if status in BUSY_STATUSES:
                self._pass_over(host)
            return status, parse_reply(data)
        if isinstance(failure, UnreachableError) and not self._has_answered and host.url.startswith("http:"):
            failure = UnreachableError(f"{failure}; Elasticsearch 8 and 9 want https:// by default")
        host.is_listening = False
        self._pass_over(host)
        raise failure

    def close(self) -> None:
        for host in self._hosts:
            host.close()

    def _connect(self) -> None:
        self._hosts, self._process = self._make_hosts(), os.getpid()
        self._current = self._hosts[0]

    def _listening_host(self) -> _Host:
        """A pool has one timeout for connecting and for sending, so connecting is tried apart."""
        host = self._current
        for _ in self._hosts:
            try:
                if not host.is_listening:
                    socket.create_connection(host.address, CONNECT_SECONDS).close()
                    host.is_listening = True
                return host
            except (OSError, UnicodeError) as error:
                reason = getattr(error, "strerror", None) or "no answer"
                host = self._pass_over(host)
        raise UnreachableError(f"cannot reach {self.location}: {reason}")

    def _pass_over(self, host: _Host) -> _Host:
        position = next(number for number, other in enumerate(self._hosts) if other is host)
        self._current = following = self._hosts[(position + 1) % len(self._hosts)]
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


def cloud_url(cloud_id: str) -> str:
    from elastic_transport.client_utils import parse_cloud_id

    with suppress(ValueError):
        if address := parse_cloud_id(cloud_id).es_address:
            return f"https://{address[0]}:{address[1]}"
    raise UsageError("the cloud id is not one that Elastic Cloud issues")


def _base64(text: str) -> str:
    return base64.b64encode(text.encode(errors="surrogateescape")).decode()
