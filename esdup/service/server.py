"""Start the service, and stop it without dropping a request."""

import asyncio
import logging
import signal
import socket
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import uvicorn

import esdup
from esdup import IndexMissingError, UsageError
from esdup.service import jobs
from esdup.service.access import AccessTokens, Sites, is_loopback
from esdup.service.app import create_app
from esdup.service.lanes import Lanes
from esdup.service.limits import Limits
from esdup.service.workers import LOG_FORMAT, WorkerJob


def serve(
    index_options: Mapping[str, Any],
    *,
    host: str,
    port: int,
    tokens: AccessTokens,
    allowed_hosts: Sequence[str],
    limits: Limits,
    workers: int,
    tls_cert: Path | None,
    tls_key: Path | None,
    on_ready: Callable[[str], None],
) -> None:
    """Serve `Index(**index_options)` until SIGINT or SIGTERM. `on_ready` gets the service's address."""
    if not tokens and not is_loopback(host):
        raise UsageError(f"other machines can reach {host or 'that address'}, so set ESDUP_TOKEN or --tokens")
    if not tokens and allowed_hosts:
        raise UsageError("a name of its own lets other machines reach it, so set ESDUP_TOKEN or --tokens")
    if tls_key and not tls_cert:
        raise UsageError("--tls-key needs --tls-cert")
    settings = _settings(index_options)
    if tokens.has_tenants and not settings["tenant_field"]:
        raise UsageError("a token has a tenant, so the index needs a --tenant-field")
    logging.basicConfig(format=LOG_FORMAT)
    with ExitStack() as stack:
        listener = stack.enter_context(_listener(host, port))
        lanes = Lanes.of({**index_options, "tenant_field": settings["tenant_field"]}, workers, limits.waiting)
        config = uvicorn.Config(
            create_app(lanes, tokens, Sites(host, allowed_hosts), limits, settings),
            ssl_certfile=tls_cert,
            ssl_keyfile=tls_key,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            # An access log would keep what people searched for, and any token put in a URL by mistake.
            access_log=False,
            log_config=None,
        )
        config.load()
        server = uvicorn.Server(config)
        runner = stack.enter_context(asyncio.Runner(loop_factory=config.get_loop_factory()))
        for lane in lanes:
            stack.enter_context(closing(lane))
        # uvicorn raises the signal again after it has stopped, which must not cut the workers' closing short.
        for each in (signal.SIGINT, signal.SIGTERM):
            signal.signal(each, server.handle_exit)
        runner.run(_warm_up(lanes, workers))
        name = f"[{host}]" if ":" in host else host
        on_ready(f"{'https' if tls_cert else 'http'}://{name}:{listener.getsockname()[1]}")
        runner.run(server.serve([listener]))


def _settings(index_options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that were asked for, or else the index's own. The workers refuse an index that differs."""
    stored = {}
    with esdup.Index(**index_options) as index, suppress(IndexMissingError):
        stored = index.status()
    asked = {name: index_options.get(name) or stored.get(name) for name in ("lean", "tenant_field")}
    return {"lean": bool(asked["lean"]), "tenant_field": asked["tenant_field"]}


def _listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise UsageError(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    # Otherwise an answer's body would wait some 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


async def _warm_up(lanes: Lanes, workers: int) -> None:
    """Start the workers that read. An index that they cannot use stops the service here, with the reason."""
    await asyncio.gather(*(lanes.reads.run(WorkerJob(jobs.health), is_urgent=True) for _ in range(workers)))
