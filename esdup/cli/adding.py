"""Commands that put documents into an index."""

from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import click

from esdup.cli import options
from esdup.cli.console import FAILED, Intake, counted, progress, say, show, show_json
from esdup.output.terminal import harmless
from esdup.results import Outcome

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


@click.command()
@click.argument("source")
@options.text_fields_option
@click.option("--title-field", metavar="PATH", help="A dotted path to the title.")
@click.option("--in-place", is_flag=True, help="Add an `esdup` object to SOURCE's own documents.")
@click.option("--dry-run", is_flag=True, help="Check and count, and write nothing.")
@options.settings_options
@options.index_options
def attach(
    source: str,
    text_field: tuple[str, ...],
    title_field: str | None,
    in_place: bool,
    dry_run: bool,
    settings: dict[str, Any],
    open_index: options.Opener,
) -> int:
    """Fingerprint an existing index on the server.

    SOURCE is only read, into the index named by --index, unless --in-place is given. Run it again to
    resume, or to pick up what was added, changed and deleted.

    \b
    esdup attach articles --text-field body --url http://localhost:9200
    """
    target, intake = open_index(source, **settings) if in_place else open_index(**settings), Intake()
    with progress("Attaching") as update:
        done = target.attach(
            source,
            text_fields=[path for paths in text_field for path in paths.split(",")],
            title_field=title_field,
            in_place=in_place,
            dry_run=dry_run,
            on_error=intake.refuse,
            on_progress=update,
        )
    verb = "would fingerprint" if dry_run else "fingerprinted"
    status = intake.finish(
        f"{verb} {counted(done.fingerprinted, 'document')}, "
        f"{done.unchanged:,} unchanged, {done.deleted:,} deleted"
    )
    if done.passed_over:
        say(f"{counted(done.passed_over, 'document')} changed during the run; run it again to take them")
    return FAILED if done.passed_over else status
