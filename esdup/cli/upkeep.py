"""Commands that look after an index."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from esdup import DocumentsLostError, InputError, UsageError
from esdup.cli import options
from esdup.cli.console import FAILED, CommandInput, counted, progress, say, show, show_json
from esdup.cli.streams import stop_when_unread
from esdup.output import replacing
from esdup.output.terminal import harmless


@click.command("show")
@click.argument("id")
@options.json_option
@options.index_options
def show_document(id: str, as_json: bool, open_index: options.Opener) -> None:
    """Print a document's text, which is what offsets refer to.

    \b
    esdup show paper-12
    """
    index = open_index()
    document = next(filter(None, map(index.get, options.id_forms(id))), None)
    if document is None:
        raise InputError(f"index {index.name!r} has no document {id!r}")
    if as_json:
        show_json(document.to_record())
    else:
        text = harmless(document.text) if sys.stdout.isatty() else document.text
        sys.stdout.buffer.write(text.encode() + b"\n" * (not text.endswith("\n")))


@click.command()
@click.argument("ids", nargs=-1)
@options.filter_option
@click.option("--older-than", metavar="AGE", help="Those indexed longer ago than this: 12h, 30d.")
@click.option("--date-field", metavar="NAME", help="Take the age from this date in the metadata instead.")
@options.index_options
def delete(ids: tuple[str, ...], open_index: options.Opener, **conditions: Any) -> None:
    """Delete documents by id, by filter or by age. An id is never a pattern.

    \b
    esdup delete paper-12
    esdup delete --filter site=a --older-than 30d
    """
    names = [name for each in ids for name in options.id_forms(each)]
    say(f"deleted {counted(open_index().delete(names or None, **conditions), 'document')}")


@click.command()
@click.option(
    "--output", type=options.OUTPUT_FILE, help="Write to this .jsonl or .jsonl.gz file, not to stdout."
)
@options.filter_option
@options.index_options
def export(output: Path | None, filter: dict[str, Any], open_index: options.Opener) -> int:
    """Print every document as JSON Lines that `esdup index` reads back.

    \b
    esdup export | esdup index - --url http://localhost:9200
    """
    from esdup.output import check_table_path, write_table

    if output and not output.name.lower().endswith((".jsonl", ".jsonl.gz")):
        raise UsageError("an export is JSON Lines, so name it .jsonl or .jsonl.gz")
    index, intake = open_index(), CommandInput()

    def records() -> Iterator[dict[str, Any]]:
        try:
            yield from index.export(filter=filter)
        except DocumentsLostError as error:
            intake.refuse(InputError(f"the index is damaged: {error}"))

    if output:
        check_table_path(output)
        with replacing(output, intake.destination) as temporary:
            write_table(temporary, records(), ())
    else:
        stop_when_unread()
        for record in records():
            show_json(record)
    return FAILED if intake.refused else 0


@click.command()
@options.settings_options
@options.index_options
def reindex(settings: dict[str, Any], open_index: options.Opener) -> None:
    """Rebuild from the stored text, with new settings or a new format, or to repair damage.

    The old index stays in use until the new one is complete.

    \b
    esdup reindex --no-lean --dictionary words.txt
    """
    with progress("Rebuilding") as update:
        count = open_index().reindex(**settings, on_progress=update)
    say(f"rebuilt {counted(count, 'document')}")


@click.command()
@options.json_option
@options.index_options
def status(as_json: bool, open_index: options.Opener) -> None:
    """Print an index's size and settings.

    \b
    esdup status --json
    """
    facts = open_index().status()
    if as_json:
        show_json(facts)
    else:
        show(harmless(f"{name:<14}{value}") for name, value in facts.items() if value is not None)
