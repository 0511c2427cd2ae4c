"""The options that say how a command's input files are laid out."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

import esdup

_OPTIONS: dict[str, dict[str, Any]] = {
    "id_field": {"metavar": "NAME", "help": "The column with each record's id."},
    "text_field": {
        "metavar": "NAME",
        "multiple": True,
        "help": "The column with the text. Repeat it to read several together.",
    },
    "title_field": {"metavar": "NAME", "help": "The column with the title."},
    "lines": {"is_flag": True, "help": "Take each line of a text file as one record."},
    "encoding": {"metavar": "NAME", "help": "The files' encoding, where detection fails."},
}


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """A decorator that adds the options, and passes them as the `ReadOptions` argument `reading`."""

    @wraps(command)
    def bundled(**values: Any) -> Any:
        reading = esdup.ReadOptions(**{name: values.pop(name) for name in _OPTIONS})
        return command(**values, reading=reading)

    for name, settings in reversed(_OPTIONS.items()):
        click.option(f"--{name.replace('_', '-')}", **settings)(bundled)
    return bundled
