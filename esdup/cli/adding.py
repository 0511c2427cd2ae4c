"""Commands that put documents into an index."""

from itertools import chain, islice
from typing import Any

import click

from esdup import Outcome, ReadOptions, UsageError
from esdup.cli import options
from esdup.cli.console import CommandInput, counted, indexed_summary, say, show, show_json
from esdup.cli.corpus_options import ClusterOptions, cluster_options
from esdup.output.terminal import harmless


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--skip-duplicates", is_flag=True, help="Leave out copies, and print what each one duplicates.")
@click.option("--replace", is_flag=True, help="Let a record erase an unrelated text that has its id.")
@click.option("--prune", is_flag=True, help="First remove all documents whose files no longer exist.")
@options.duplicate_options
@options.json_option
@options.settings_options
@options.reading_options
@cluster_options
@options.index_options
def index(
    paths: tuple[str, ...],
    skip_duplicates: bool,
    replace: bool,
    prune: bool,
    duplicates: dict[str, Any],
    as_json: bool,
    settings: dict[str, Any],
    reading: ReadOptions,
    cluster: ClusterOptions,
    open_index: options.Opener,
) -> int:
    """Add or replace documents, creating the index if need be.

    PATHS are files, folders or - for standard input.

    \b
    esdup index papers/ news.jsonl.gz
    esdup index news.jsonl --skip-duplicates --within 3d
    """
    if not paths and not prune:
        raise click.MissingParameter(param_hint="'PATHS...'", param_type="argument")
    adding: dict[str, Any] = {"skip_duplicates": skip_duplicates, **duplicates}
    adding["replace"] = "always" if replace else "same_file"
    if cluster.apply:
        if prune:
            raise UsageError("--prune looks for files on this machine, so run it without --cluster")
        return cluster.index(paths, open_index(**settings), reading, **adding)
    intake, skipped = CommandInput(paths, reading), 0

    def on_skip(outcome: Outcome) -> None:
        nonlocal skipped
        skipped += 1
        _show(outcome, f"skipped {outcome.id}: duplicate of {outcome.duplicate_of}", as_json)

    documents = intake.documents_with_bar("Indexing", prints=skip_duplicates)
    documents, settings["tenant_field"] = intake.keep_tenants(documents, settings["tenant_field"])
    target, first = open_index(**settings), list(islice(documents, 1))
    if not first and intake.refused:  # an empty index would answer every later query with "no match"
        return intake.finish("indexed 0 documents")
    if prune:
        if paths:
            # Adding nothing creates the index, and refuses wrong options before anything is removed.
            target.add([], **adding)
        say(f"removed {counted(target.prune(), 'document')} whose files are gone")
    if not paths:
        return 0
    added = target.add(chain(first, documents), on_skip=on_skip, on_error=intake.refuse, **adding)
    for each in added.conflicts:
        _show(each, f"conflict: {each.id} and {each.conflict} give different answers; both are kept", as_json)
    if added.repeated_ids:
        say(f"{counted(added.repeated_ids, 'record')} replaced an earlier one with the same id")
    summary = indexed_summary(added.new, added.changed, added.unchanged)
    return intake.finish(summary + f", skipped {counted(skipped, 'duplicate')}" * skip_duplicates)


def _show(outcome: Outcome, line: str, as_json: bool) -> None:
    if as_json:
        show_json({name: value for name, value in outcome.to_json().items() if name != "added"})
    else:
        show([harmless(line)])
