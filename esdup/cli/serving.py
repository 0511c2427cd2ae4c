"""The command that starts the HTTP API and the web page."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from esdup import UsageError
from esdup.cli import options
from esdup.cli.console import say
from esdup.service.limits import MEGABYTE, Limits

_EXTRA = ("fastapi", "uvicorn", "prometheus_client", "python_multipart")
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_COUNT = click.IntRange(1)
_MOST_WORKERS = 8
"""The cap on the default. Each worker takes memory, and one HTTP process can feed only so many."""


def _setting(name: str, help: str, **settings: Any) -> Callable[[options.Command], options.Command]:
    flag, settings = options.from_environment(name, help, **settings)
    return click.option(flag, **settings)


@click.command()
@_setting(
    "host", "Listen here. Any address but loopback needs a token.", default="127.0.0.1", metavar="ADDRESS"
)
@_setting("port", "0 takes any free port.", default=8000, type=click.IntRange(0, 65535), metavar="N")
@_setting("token", "A token that may do everything. Other users can see an option, so prefer the variable.")
@_setting("tokens", "A TOML file of tokens, which may be read-only or bound to a tenant.", type=_FILE)
@_setting("allow-host", "A name by which the service is reached. Repeatable.", multiple=True, metavar="NAME")
@_setting("tls-cert", "Serve HTTPS with this certificate.", type=_FILE)
@_setting("tls-key", "The certificate's private key.", type=_FILE)
@_setting(
    "workers", "Processes that answer queries. By default one a core, up to 8.", type=_COUNT, metavar="N"
)
@_setting(
    "max-upload", "The largest upload.", default=Limits.upload_bytes // MEGABYTE, type=_COUNT, metavar="MB"
)
@_setting("max-rate", "Requests a second, for each token.", default=Limits.rate, type=_COUNT, metavar="N")
@_setting(
    "max-waiting", "Requests that may wait for a worker.", default=Limits.waiting, type=_COUNT, metavar="N"
)
@click.option("--open", "opens", is_flag=True, help="Open the page in a browser.")
@options.settings_options
@options.index_arguments
def serve(
    token: str | None,
    tokens: Path | None,
    allow_host: tuple[str, ...],
    workers: int | None,
    max_upload: int,
    max_rate: int,
    max_waiting: int,
    opens: bool,
    settings: dict[str, Any],
    index_arguments: dict[str, Any],
    **listening: Any,
) -> None:
    """Serve an HTTP API and a web page for the index.

    \b
    esdup serve --open
    ESDUP_TOKEN=... esdup serve --host 0.0.0.0 --port 8080 --url http://localhost:9200
    """
    if not all(map(find_spec, _EXTRA)):
        raise UsageError(
            "`esdup serve` needs the extra `serve`: "
            "pip install 'esdup[serve]', or in a clone pip install '.[serve]'"
        )
    import threading
    import webbrowser

    from esdup.service import server
    from esdup.service.access import AccessTokens

    def on_ready(address: str) -> None:
        say(f"serving index {index_arguments['name']!r} at {address} (Ctrl-C stops it)")
        if opens:  # a browser that runs in the terminal would not return
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    server.serve(
        index_arguments | settings,
        tokens=AccessTokens(token, tokens),
        allowed_hosts=allow_host,
        limits=Limits(upload_bytes=max_upload * MEGABYTE, rate=max_rate, waiting=max_waiting),
        workers=workers or min(cores, _MOST_WORKERS),
        on_ready=on_ready,
        **listening,
    )
