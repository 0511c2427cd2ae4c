"""Pools of HTTP connections, and which servers they trust."""

import os
import re
import ssl
from dataclasses import dataclass
from typing import Any

import urllib3

from esdup.errors import UsageError

_CONNECTIONS = 32


@dataclass(frozen=True)
class Tls:
    ca_certs: str | os.PathLike[str] | None = None
    fingerprint: str | None = None
    verify_certs: bool = True

    def __post_init__(self) -> None:
        if bool(self.ca_certs) + bool(self.fingerprint) + (not self.verify_certs) > 1:
            raise UsageError("give only one of a CA file, a fingerprint and turning verification off")
        if self.fingerprint and not re.fullmatch(r"[0-9a-fA-F]{64}", self.fingerprint.replace(":", "")):
            raise UsageError("the fingerprint must be a certificate's SHA-256, as 64 hexadecimal digits")

    def context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca_certs or None)
        except OSError as error:
            reason = "it holds no certificate" if isinstance(error, ssl.SSLError) else error.strerror
            raise UsageError(f"cannot read the CA file {self.ca_certs}: {reason}") from None
        # urllib3 then matches the host's name itself, as its version 1 must for an IP address.
        context.check_hostname = False
        if self.ca_certs:
            # Python 3.13 insists on the `keyUsage` extension, which Elasticsearch's CAs lacked until 2025.
            context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        elif self.verify_certs:
            import certifi

            context.load_verify_locations(certifi.where())
        else:
            context.verify_mode = ssl.CERT_NONE
            urllib3.disable_warnings(urllib3.exceptions.InsecureRequestWarning)
        return context


class Pool:
    def __init__(self, scheme: str, host: str, port: int, tls: Tls, timeout: float) -> None:
        options: dict[str, Any] = {
            "timeout": timeout,
            "maxsize": _CONNECTIONS,
            "block": True,
            "retries": False,
        }
        self._pool = (
            urllib3.HTTPSConnectionPool(host, port, ssl_context=tls.context(), **options)
            if scheme == "https"
            else urllib3.HTTPConnectionPool(host, port, **options)
        )

    def send(
        self, method: str, target: str, body: bytes | None, headers: dict[str, str]
    ) -> tuple[int, bytes]:
        response = self._pool.urlopen(method, target, body, headers, redirect=False)
        return response.status, response.data

    def close(self) -> None:
        self._pool.close()


class PinnedPool:
    """Users pin the CA that Elasticsearch prints at its first start, and urllib3 can pin only a leaf."""

    def __init__(self, host: str, port: int, fingerprint: str, timeout: float) -> None:
        # Imported late, since it imports every HTTP library that is installed.
        from elastic_transport import NodeConfig, Urllib3HttpNode

        self._node = Urllib3HttpNode(
            NodeConfig(
                "https",
                host,
                port,
                connections_per_node=_CONNECTIONS,
                request_timeout=timeout,
                ssl_assert_fingerprint=fingerprint,
            )
        )

    def send(self, method: str, target: str, body: bytes | None, headers: Any) -> tuple[int, bytes]:
        meta, data = self._node.perform_request(method, target, body, headers)
        return meta.status, data

    def close(self) -> None:
        self._node.close()


def open_pool(scheme: str, host: str, port: int, tls: Tls, timeout: float) -> Pool | PinnedPool:
    if tls.fingerprint:
        return PinnedPool(host, port, tls.fingerprint, timeout)
    return Pool(scheme, host, port, tls, timeout)
