"""Commands for an index of the user's own, on their server."""

import re
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click
import orjson

import esdup
from esdup.cli import options
from esdup.cli.console import CommandInput, counted, progress, say, show

if TYPE_CHECKING:
    from esdup import Attached

_REPORT_SECONDS = 60
"""While following, a summary is printed at most this often."""


def _paths(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> list[str] | None:
    return [path for value in values for path in value.split(",")] or None


def _slice(_context: click.Context, _option: click.Parameter, value: str | None) -> tuple[int, int] | None:
    if value is None:
        return None
    if not (found := re.fullmatch(r"(\d{1,6})/(\d{1,6})", value)):
        raise click.BadParameter("give the share's number and how many there are, such as 2/8")
    return int(found[1]), int(found[2])


def _field_options(command: options.Command) -> options.Command:
    title = "A dotted path to the title.  [default: as before, or else title]"
    text = "A dotted path to the text. Repeatable.  [default: as before, or else text]"
    command = click.option("--title-field", metavar="PATH", help=title)(command)
    return click.option(
        "--text-field", "text_fields", multiple=True, callback=_paths, metavar="PATH", help=text
    )(command)


@click.command()
@click.argument("source")
@_field_options
@click.option("--in-place", is_flag=True, help="Add an `esdup` object to SOURCE's own documents.")
@click.option("--follow", is_flag=True, help="Keep running, and keep in step with SOURCE.")
@click.option(
    "--interval", default=1.0, show_default=True, metavar="SECONDS", help="How often --follow looks."
)
@click.option("--slice", callback=_slice, metavar="K/N", help="Take one of N shares of a large first run.")
@click.option("--dry-run", is_flag=True, help="Check and count, and write nothing.")
@options.duplicate_options
@options.settings_options
@options.index_options
def attach(
    source: str,
    duplicates: dict[str, Any],
    settings: dict[str, Any],
    open_index: options.Opener,
    **choices: Any,
) -> int:
    """Fingerprint an existing index, alias or data stream on the server.

    SOURCE is only read, into the index named by --index, unless --in-place is given. Run it again to
    resume, or to pick up what was added, changed and deleted.

    \b
    esdup attach articles --text-field body --url http://localhost:9200
    esdup attach articles --text-field body --in-place --follow
    """
    target = open_index(source, **settings) if choices["in_place"] else open_index(**settings)
    intake = CommandInput()
    with progress("Attaching", shown=not choices["follow"]) as update:
        done = target.attach(
            source,
            **choices,
            **duplicates,
            on_error=intake.refuse,
            on_progress=update,
            on_pass=_PassReport(source),
        )
    verb = "would fingerprint" if choices["dry_run"] else "fingerprinted"
    return intake.finish(
        f"{verb} {counted(done.fingerprinted, 'document')}, "
        f"{done.unchanged:,} unchanged, {done.deleted:,} deleted"
    )


class _PassReport:
    """Prints a line when the first pass is over, and after that a summary whenever there is news."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._fingerprinted = self._deleted = 0
        self._told_at: float | None = None

    def __call__(self, done: "Attached") -> None:
        self._fingerprinted += done.fingerprinted
        self._deleted += done.deleted
        summary = f"fingerprinted {counted(self._fingerprinted, 'document')}, {self._deleted:,} deleted"
        if self._told_at is None:
            say(f"{summary}; now following {self._source}")
        elif (self._fingerprinted or self._deleted) and time.monotonic() - self._told_at > _REPORT_SECONDS:
            say(summary)
        else:
            return
        self._fingerprinted, self._deleted, self._told_at = 0, 0, time.monotonic()


@click.command()
@click.argument("source")
@_field_options
@click.option("--dry-run", is_flag=True, help="Print the template as it would be, and write nothing.")
@options.settings_options
@options.index_options
def template(source: str, settings: dict[str, Any], open_index: options.Opener, **choices: Any) -> None:
    """Add esdup's mapping to the template that makes SOURCE's next index.

    Run it once for an alias that you attach to in place, so that a collapse works from the moment of a
    rollover. It takes its settings from the indexes that are attached already.

    \b
    esdup template articles --dry-run
    """
    prepared = open_index(source, **settings).prepare_template(**choices)
    if choices["dry_run"]:
        _show_indented(prepared.body)
    if prepared.changed:
        say(f"{'would add' if choices['dry_run'] else 'added'} the mapping to {prepared.path}")
    else:
        say(f"{prepared.path} has the mapping already")


@click.command()
@_field_options
@click.option("--lean", is_flag=True, help="Leave out rewrite, topic and keyword search.")
@click.option("--tenant-field", metavar="NAME", help="No match crosses this field's values.")
def mapping(text_fields: list[str] | None, title_field: str | None, **choices: Any) -> None:
    """Print the mapping to add to an index of your own.

    \b
    esdup mapping --text-field body
    """
    given: dict[str, Any] = {"text_field": text_fields, "title_field": title_field}
    _show_indented(
        esdup.mapping(**{name: value for name, value in given.items() if value is not None}, **choices)
    )


def _show_indented(value: Any) -> None:
    show([orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()])
