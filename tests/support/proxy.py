"""A loopback proxy before a real server. It records requests, injects faults and passes for Elasticsearch."""

import hashlib
import json
import re
import ssl
import threading
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import trustme

from support import faults
from support.faults import Fault, Reply, Request


@dataclass
class _Rule:
    fault: Fault
    pattern: str
    times: float
    after: int


class Proxy:
    """Set these attributes at any time:

    authorization: the Authorization header that every request must have.
    max_bytes: the largest body that is not answered with 413.
    index_privileges_only: refuse what needs a cluster privilege, or `monitor` on an index.
    prefix: the path under which the server appears.
    """

    def __init__(self, target: str, tls_folder: Path | None = None) -> None:
        self.requests: list[Request] = []
        self.hits_returned = 0
        self.authorization: str | None = None
        self.max_bytes = 100 * 2**20
        self.index_privileges_only = False
        self.prefix = ""
        self._target = urlsplit(target).netloc
        self._rules: list[_Rule] = []
        self._lock = threading.Lock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        self.url = f"http{'s' if tls_folder else ''}://127.0.0.1:{self._server.server_port}"
        if tls_folder:
            self._serve_tls(tls_folder)
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def fail(self, fault: Fault, pattern: str = "", *, times: float = 1, after: int = 0) -> None:
        """Apply `fault` to `times` requests whose "METHOD /path" matches, once `after` have passed."""
        self._rules.append(_Rule(fault, pattern, times, after))

    def heal(self) -> None:
        self._rules = []

    def sent(self, pattern: str) -> list[Request]:
        return [request for request in self.requests if request.matches(pattern)]

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request: Request) -> Reply | None:
        """None drops the connection."""
        if self.authorization and request.headers.get("authorization") != self.authorization:
            return faults.error(401, "security_exception", "unable to authenticate")
        if not request.path.startswith(self.prefix):
            return Reply(404, "no such location")
        request.path = request.path.removeprefix(self.prefix)
        with self._lock:
            self.requests.append(request)
            fault = self._take_fault(request)
        if len(request.body) > self.max_bytes:
            return Reply(413, "<html>Request Entity Too Large</html>")
        if self.index_privileges_only and request.matches(r" /$| /_(?!search/scroll$|aliases$)|/_stats"):
            return faults.error(403, "security_exception", "action is unauthorized")
        if fault:
            return (reply := fault(request, self._forward)) and replace(reply, data=b"")
        return self._forward(request)

    def _take_fault(self, request: Request) -> Fault | None:
        for rule in self._rules:
            if rule.times > 0 and request.matches(rule.pattern):
                rule.after -= 1
                if rule.after < 0:
                    rule.times -= 1
                    return rule.fault
        return None

    def _forward(self, request: Request) -> Reply:
        # Elastic's clients name their version in the media type, which other servers refuse.
        media_type = re.sub(r"vnd\.elasticsearch\+|;.*", "", request.headers.get("content-type", ""))
        headers = {"accept": "application/json", "content-type": media_type or "application/json"}
        with closing(HTTPConnection(self._target, timeout=120)) as connection:
            connection.request(
                request.method, f"{request.path}?{request.query}", request.body or None, headers
            )
            response = connection.getresponse()
            data = response.read()
        self.hits_returned += data.count(b'"_score":')
        return Reply(response.status, json.loads(data) if data else "", data)

    def _serve_tls(self, folder: Path) -> None:
        authority = trustme.CA()
        certificate = authority.issue_cert("127.0.0.1")
        self.ca_certs = str(folder / f"ca-{self._server.server_port}.pem")
        authority.cert_pem.write_to_path(self.ca_certs)
        # As Elasticsearch does, send the CA along and have users pin that.
        certificate.private_key_and_cert_chain_pem = trustme.Blob(
            certificate.private_key_and_cert_chain_pem.bytes() + authority.cert_pem.bytes()
        )
        pinned = ssl.PEM_cert_to_DER_cert(authority.cert_pem.bytes().decode())
        self.fingerprint = hashlib.sha256(pinned).hexdigest()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        certificate.configure_cert(context)
        self._server.socket = context.wrap_socket(
            self._server.socket, server_side=True, do_handshake_on_connect=False
        )


class _Server(ThreadingHTTPServer):
    proxy: Proxy
    request_queue_size = 64

    def finish_request(self, request: Any, client_address: Any) -> None:
        # Clients that hang up, or that refuse the certificate, are what many tests are about.
        with suppress(OSError):
            super().finish_request(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def relay(self) -> None:
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.proxy.answer(Request(self.command, path, query, headers, body))
        if reply is None:
            self.close_connection = True
            return
        is_text = isinstance(reply.body, str)
        data = reply.data or (reply.body if is_text else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        self.send_header("content-type", "text/html" if is_text else "application/json")
        self.send_header("content-length", str(len(data)))
        self.send_header("x-elastic-product", "Elasticsearch")
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = relay

    def log_message(self, *args: Any) -> None:
        pass
