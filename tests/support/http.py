"""Plain requests to a test server, independent of the code under test."""

import base64
import json
import socket
import ssl
import time
from collections.abc import Callable
from typing import Any
from urllib.error import HTTPError
from urllib.request import HTTPSHandler, ProxyHandler, Request, build_opener


class Http:
    def __init__(self, url: str, tls: ssl.SSLContext | None = None, credentials: str = "") -> None:
        self.opener = build_opener(ProxyHandler({}), *[HTTPSHandler(context=tls)] * bool(tls))
        if credentials:
            self.opener.addheaders.append(
                ("authorization", f"Basic {base64.b64encode(credentials.encode()).decode()}")
            )
        self.url = url.rstrip("/")

    def __call__(self, method: str, path: str, body: Any = None, *, check: bool = True) -> Any:
        """The parsed reply. A list is sent as JSON Lines. An error fails the test, unless `check` is off."""
        lines = body if isinstance(body, list) else [] if body is None else [body]
        data = "".join(json.dumps(line) + "\n" for line in lines).encode() or None
        headers = {"content-type": "application/x-ndjson" if isinstance(body, list) else "application/json"}
        request = Request(f"{self.url}/{path.lstrip('/')}", data, headers, method=method)
        try:
            reply = self.opener.open(request, timeout=120)
        except HTTPError as error:
            reply = error
        with reply:
            text = reply.read().decode()
        assert not check or reply.status < 300, f"{method} {path}: {reply.status} {text}"
        return json.loads(text) if text else None

    def indexes(self, prefix: str) -> list[str]:
        return sorted(self("GET", f"/{prefix}*/_alias?expand_wildcards=all"))

    def wait_until_up(self, is_alive: Callable[[], bool], nodes: int = 1) -> bool:
        deadline = time.monotonic() + 240
        while is_alive() and time.monotonic() < deadline:
            try:
                self("GET", f"/_cluster/health?wait_for_status=yellow&wait_for_nodes={nodes}&timeout=2s")
                return True
            except (OSError, AssertionError):
                time.sleep(0.2)
        return False


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
