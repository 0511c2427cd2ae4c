"""Who may call the service: tokens, their rates, and the addresses that browsers may use."""

import hashlib
import ipaddress
import re
import time
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from esdup import UsageError
from esdup.service.failures import RequestError
from esdup.service.limits import BURST_SECONDS

_SECRET = re.compile(r"[!-~]{16,}")
"""A token is too long to guess at any rate of requests, and has only what a header can carry."""

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?")
_TOKEN_FIELDS = {"secret": str, "read_only": bool, "tenant": str}


@dataclass(eq=False)
class Caller:
    """What one token allows, and how much of its rate it has used."""

    read_only: bool = False
    tenant: str | None = None
    _paid_until: float = 0.0

    def count_request(self, rate: int) -> None:
        """A leaky bucket: each request adds 1/rate seconds, and it holds at most BURST_SECONDS."""
        now = time.monotonic()
        paid_until = max(self._paid_until, now) + 1 / rate
        if paid_until > now + BURST_SECONDS:
            raise RequestError("rate_limited", f"more than {rate} requests a second; wait, and send it again")
        self._paid_until = paid_until


class AccessTokens:
    """With no token at all, everyone is one caller who may do everything."""

    def __init__(self, secret: str | None = None, file: Path | None = None) -> None:
        self._callers: dict[bytes, Caller] = {}
        self._anyone = Caller()
        if secret is not None:
            self._add("the token", secret)
        if file is not None:
            self._read(file)

    def __bool__(self) -> bool:
        return bool(self._callers)

    @property
    def has_tenants(self) -> bool:
        return any(caller.tenant for caller in self._callers.values())

    def caller(self, authorization: str) -> Caller:
        if not self._callers:
            return self._anyone
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() == "bearer" and (caller := self._callers.get(_digest(secret.strip()))):
            return caller
        raise RequestError("token_needed", "send a valid token in the header `Authorization: Bearer TOKEN`")

    def _read(self, file: Path) -> None:
        """No message quotes the file, since any part of it may be a secret."""
        try:
            content = tomllib.loads(file.read_text("utf-8-sig"))
        except ValueError:
            raise UsageError(f"{file} is not valid TOML") from None
        tables = content.pop("token", None)
        if content or not tables or not isinstance(tables, list):
            raise UsageError(f"{file} must hold one [[token]] table for each token, and nothing else")
        for number, table in enumerate(tables, 1):
            name = f"token {number} in {file}"
            is_valid = isinstance(table, dict) and "secret" in table
            if not is_valid or any(type(table[field]) is not _TOKEN_FIELDS.get(field) for field in table):
                raise UsageError(
                    f'{name} takes secret = "…", and optionally read_only = true and tenant = "…"'
                )
            self._add(name, **table)

    def _add(self, name: str, secret: str, read_only: bool = False, tenant: str | None = None) -> None:
        if not _SECRET.fullmatch(secret):
            raise UsageError(
                f"{name} must be 16 or more ASCII characters with no space; `openssl rand -hex 16` makes one"
            )
        if _digest(secret) in self._callers:
            raise UsageError(f"{name} is the same as an earlier one")
        if tenant is not None and (not tenant or ":" in tenant):
            raise UsageError(f"the tenant of {name} must be a name with no colon")
        self._callers[_digest(secret)] = Caller(read_only, tenant)


class Sites:
    """Keeps other web sites from using the service through a visitor's browser.

    A site can send a request to our address, and then `Origin` gives it away. Or it can point its own
    name at our address, and then `Host` does.
    """

    def __init__(self, listening_on: str, names: Iterable[str] = ()) -> None:
        self._is_local = is_loopback(listening_on)
        self._given = {name.lower() for name in names}
        self._names = {"localhost", listening_on.lower(), *map(_host_name, self._given)} - {""}

    def check(self, headers: Mapping[str, str], *, is_home_page: bool) -> None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = _host_name(host)
        if name not in self._names and not (is_loopback(name) if self._is_local else _address(name)):
            raise RequestError(
                "forbidden", f"this service does not answer to {host!r}; start it with --allow-host NAME"
            )
        # A proxy may replace `Host`, which leaves the name that the operator gave only in `Origin`.
        site = None if origin is None else origin.lower().partition("://")[2]
        is_foreign = site is not None and site != host and site not in self._given
        is_linked = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_foreign or (is_linked and not is_home_page):
            raise RequestError("forbidden", "pages of other sites may not call this service")


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _host_name(host: str) -> str:
    """The name or address without its port, or "" if it is malformed."""
    found = _HOST.fullmatch(host)
    return found[1] or found[2] if found else ""


def _digest(secret: str) -> bytes:
    """Tokens are looked up by digest, so the time that a lookup takes tells nothing about them."""
    return hashlib.sha256(secret.encode()).digest()
