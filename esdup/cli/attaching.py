"""Commands for an index of the user's own, on their server."""

from typing import Any

import click

from esdup.cli import options
from esdup.cli.console import FAILED, Intake, counted, progress, say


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
