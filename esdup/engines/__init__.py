"""Stores that keep documents and return candidates for keys. They never judge text."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from esdup.engines.base import Engine
from esdup.errors import refuse_unknown_options

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop


class ServerOptions(TypedDict, total=False):
    """How to reach a server. See `esdup.engines.server.connection.connect`."""

    url: str | Sequence[str] | None
    client: Any
    cloud_id: str | None
    api_key: str | None
    user: str | None
    password: str | None
    ca_certs: str | None
    fingerprint: str | None
    verify_certs: bool
    timeout: float
    loop: "AbstractEventLoop | None"


def names_server(options: ServerOptions) -> bool:
    return any(options.get(way) is not None for way in ("url", "client", "cloud_id"))


def open_engine(name: str, data: Path, server: ServerOptions) -> Engine:
    """The server if the options name one, and otherwise the embedded store. Imports only that engine."""
    refuse_unknown_options(server, ServerOptions.__optional_keys__, "an index")
    if names_server(server):
        from esdup.engines.server import ServerEngine
        from esdup.engines.server.connection import connect

        return ServerEngine(connect(**server), name)
    from esdup.engines.embedded import EmbeddedEngine

    return EmbeddedEngine(data, name, timeout=server.get("timeout", 60))
