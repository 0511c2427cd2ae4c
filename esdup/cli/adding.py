"""Commands that put documents into an index."""

from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from esdup.cli import options
from esdup.cli.console import Intake, counted, say, show, show_json
from esdup.outcomes import Outcome
from esdup.output.terminal import harmless

if TYPE_CHECKING:
    from esdup.reading import ReadOptions


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--skip-duplicates", is_flag=True, help="Leave out copies, and print what each one duplicates.")
@options.json_option
@options.settings_options
@options.reading_options
@options.index_options
def index(
    paths: tuple[str, ...],
    skip_duplicates: bool,
    as_json: bool,
    settings: dict[str, Any],
    reading: "ReadOptions",
    open_index: options.Opener,
) -> int:
    """Add or replace documents, creating the index if need be.

    PATHS are files, folders or - for standard input.

    \b
    esdup index papers/ news.jsonl.gz
    """
    intake, skipped = Intake(paths, reading), 0

    def on_skip(outcome: Outcome) -> None:
        nonlocal skipped
        skipped += 1
        if as_json:
            show_json({"id": outcome.id, "duplicate_of": outcome.duplicate_of})
        else:
            show([harmless(f"skipped {outcome.id}: duplicate of {outcome.duplicate_of}")])

    documents = intake.documents("Indexing", prints=skip_duplicates)
    target, first = open_index(**settings), list(islice(documents, 1))
    if not first and intake.refused:  # an empty index would answer every later query with "no match"
        return intake.finish("indexed 0 documents")
    added = target.add(
        chain(first, documents), skip_duplicates=skip_duplicates, on_skip=on_skip, on_error=intake.refuse
    )
    if added.repeated_ids:
        say(f"{counted(added.repeated_ids, 'record')} replaced an earlier one with the same id")
    return intake.finish(
        f"indexed {counted(added.count, 'document')}"
        + f", skipped {counted(skipped, 'duplicate')}" * skip_duplicates
    )
