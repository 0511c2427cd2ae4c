"""Options that several commands share."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click

import esdup

Command = Callable[..., Any]

_BOUNDS = {">=": "gte", ">": "gt", "<=": "lte", "<": "lt"}
PROCESSES = min(4, len(os.sched_getaffinity(0))) if sys.platform == "linux" else 0
"""How many workers a command forks. More than four would only wait for the one process that reads."""

OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)


def bundle(
    name: str, build: Callable[..., object], options: dict[str, dict[str, Any]]
) -> Callable[[Command], Command]:
    """A decorator that adds these options, and passes what `build` makes of them as the argument `name`."""
    keys = [flag.partition("/")[0].removeprefix("--").replace("-", "_") for flag in options]

    def decorate(command: Command) -> Command:
        @wraps(command)
        def bundled(**values: Any) -> Any:
            built = build(**{key: values.pop(key) for key in keys})
            return command(**values, **{name: built})

        for flag, settings in reversed(options.items()):
            click.option(flag, **settings)(bundled)
        return bundled

    return decorate


def _index_arguments(index: str, insecure: bool, **place: Any) -> dict[str, Any]:
    return {"name": index, "verify_certs": not insecure, **place}


def _opener(**place: Any) -> Callable[..., "esdup.Index"]:
    def open_index(name: str = place["index"], **settings: Any) -> "esdup.Index":
        opened = esdup.Index(processes=PROCESSES, **_index_arguments(**{**place, "index": name}), **settings)
        return click.get_current_context().with_resource(opened)

    return open_index


def from_environment(name: str, help: str, **settings: Any) -> tuple[str, dict[str, Any]]:
    """The flag and the settings of an option that can also be given as the variable ESDUP_NAME."""
    variable = f"ESDUP_{name.upper().replace('-', '_')}"
    return f"--{name}", dict(envvar=variable, show_envvar=True, show_default=True, help=help, **settings)


Opener = Callable[..., "esdup.Index"]

_INDEX_OPTIONS = dict(
    [
        from_environment("index", "The index's name, or an alias.", default="esdup", metavar="NAME"),
        from_environment("data", "The embedded store's folder.", default=".esdup", metavar="DIR"),
        from_environment("url", "Use this server; commas separate several hosts.", metavar="URL"),
        from_environment("cloud-id", "Use this Elastic Cloud deployment.", metavar="ID"),
        from_environment("api-key", "The server's API key.", metavar="KEY"),
        from_environment("user", "The user name on the server."),
        from_environment("password", "That user's password."),
        from_environment("ca-certs", "Trust this private CA.", metavar="FILE"),
        from_environment("fingerprint", "Trust the certificate with this SHA-256.", metavar="HEX"),
        from_environment("insecure", "Do not verify the certificate.", is_flag=True),
        from_environment(
            "timeout", "How long to wait for a server or a writer.", default=60.0, metavar="SECONDS"
        ),
    ]
)
index_options = bundle("open_index", _opener, _INDEX_OPTIONS)
index_arguments = bundle("index_arguments", _index_arguments, _INDEX_OPTIONS)

reading_options = bundle(
    "reading",
    esdup.ReadOptions,
    {
        "--id-field": {"metavar": "NAME", "help": "The column with each record's id."},
        "--text-field": {
            "metavar": "NAME",
            "multiple": True,
            "help": "The column with the text. Repeat it to read several together.",
        },
        "--title-field": {"metavar": "NAME", "help": "The column with the title."},
        "--lines": {"is_flag": True, "help": "Take each line of a text file as one record."},
        "--encoding": {"metavar": "NAME", "help": "The files' encoding, where detection fails."},
    },
)

settings_options = bundle(
    "settings",
    dict,
    {
        "--lean/--no-lean": {
            "default": None,
            "help": "Leave out rewrite, topic and keyword search: smaller and faster.",
        },
        "--dictionary": {"metavar": "FILE", "help": "Use and store a dictionary from `esdup learn`."},
        "--tenant-field": {"metavar": "NAME", "help": "No match, skip or group crosses this field's values."},
    },
)


def _parse_filters(
    _context: click.Context, _option: click.Parameter, conditions: Sequence[str]
) -> dict[str, Any]:
    wanted: dict[str, Any] = {}
    for condition in conditions:
        found = re.fullmatch(r"([^<>=]+)(>=|<=|[<>=])(.+)", condition, re.S)
        if not found:
            raise click.BadParameter(
                f"{condition!r} is neither KEY=VALUE nor a date bound such as date>=2026-01-31"
            )
        name, operator, value = found.groups()
        allowed = wanted.setdefault(name.strip(), [] if operator == "=" else {})
        if isinstance(allowed, list) != (operator == "="):
            raise click.BadParameter(f"{name!r} has both a value and a date bound")
        if operator == "=":
            allowed.append(value)
        else:
            allowed[_BOUNDS[operator]] = value
    return wanted


def _read_files(_context: click.Context, _option: click.Parameter, paths: Sequence[str]) -> list[str]:
    return [document.text for document in esdup.read(paths)] if paths else []


filter_option = click.option(
    "--filter",
    multiple=True,
    callback=_parse_filters,
    metavar="KEY=VALUE",
    help="Only documents with this metadata, or within a date bound such as 'date>=2026-01-31'. Repeatable.",
)
_IGNORE: dict[str, Any] = {
    "multiple": True,
    "callback": _read_files,
    "metavar": "FILE",
    "help": "Disregard the text in this file. Repeatable.",
}
ignore_option = click.option("--ignore", **_IGNORE)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")
top_option = click.option("--top", default=10, show_default=True, metavar="N", help="List at most this many.")
_MEASURE: dict[str, Any] = {
    "type": click.Choice(["lcs", "cosine", "edit", "hamming", "words", "simhash"]),
    "help": "Judge by this measure alone.",
}
_THRESHOLD: dict[str, Any] = {
    "type": float,
    "metavar": "X",
    "help": "The lowest score that counts, from 0 to 1; for simhash also a distance in bits.",
}
measure_option = click.option("--measure", **_MEASURE)
threshold_option = click.option("--threshold", **_THRESHOLD)
duplicate_options = bundle(
    "duplicates",
    dict,
    {
        "--measure": _MEASURE,
        "--threshold": _THRESHOLD,
        "--within": {
            "metavar": "TIME",
            "help": "Records are duplicates only if their dates are this close: 3d.",
        },
        "--date-field": {"metavar": "NAME", "help": "The column with each record's date."},
        "--ignore": _IGNORE,
    },
)
"""These are passed on as the library's `DuplicateOptions`."""


def result_options(command: Command) -> Command:
    """Add the options with which a command that finds matches chooses how to report them."""
    language = "The report's labels; by default they follow the text."
    for option in (
        click.option("--fail-on-match", is_flag=True, help="Exit with status 1 if anything matches."),
        click.option("--language", type=click.Choice(["zh", "en"]), help=language),
        click.option("--html", type=OUTPUT_FILE, help="Write a report that works offline."),
        json_option,
    ):
        command = option(command)
    return command


def id_forms(name: str) -> list[str]:
    """The ids that a user may mean: the name as typed, and if it is a file, also its absolute path."""
    path = os.path.abspath(name)  # noqa: PTH100 - a link must keep its own name
    return [name, path] if path != name and os.path.isfile(path) else [name]  # noqa: PTH113
