"""Commands that work on a whole collection."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import esdup
from esdup.cli import options
from esdup.cli.console import Intake, check_output, counted, progress, show, show_json
from esdup.documents import Document
from esdup.errors import UsageError
from esdup.outcomes import Member
from esdup.output import terminal
from esdup.writing import write_text

if TYPE_CHECKING:
    from esdup.reading import ReadOptions


@click.command()
@click.argument("paths", nargs=-1)
@click.option(
    "--keep",
    type=click.Choice(["first", "longest", "newest"]),
    default="first",
    show_default=True,
    help="Which record of each group to keep.",
)
@click.option("--date-field", metavar="NAME", help="The column that says which is newest.")
@click.option("--tenant-field", metavar="NAME", help="No group crosses this column's values.")
@options.measure_option
@options.threshold_option
@click.option(
    "--min-size", type=click.IntRange(1), metavar="N", help="Report only groups of this many or more."
)
@click.option("--by", metavar="FIELD", help="Count each group's records by this column, such as the author.")
@click.option(
    "--output",
    type=options.OUTPUT_FILE,
    help="Write the kept records (.jsonl, .csv, .xlsx), and NAME.dropped.* beside them.",
)
@options.filter_option
@options.json_option
@options.html_option
@options.language_option
@options.fail_option
@options.reading_options
@options.index_options
def dedupe(
    paths: tuple[str, ...],
    min_size: int | None,
    by: str | None,
    output: Path | None,
    filter: dict[str, Any],
    as_json: bool,
    html: Path | None,
    language: str | None,
    fail_on_match: bool,
    reading: "ReadOptions",
    open_index: options.Opener,
    **choices: Any,
) -> int:
    """Group the copies inside a collection, or with no PATHS, inside the index.

    \b
    esdup dedupe articles.csv --output unique.csv
    esdup dedupe posts.csv --text-field title --min-size 3 --by author
    """
    from esdup.output.kept import KeptFiles

    if paths and filter:
        raise UsageError("--filter applies to an index, not to files")
    files = KeptFiles(output) if output else None
    for path in (html, *(files.paths if files else ())):
        check_output(path, paths)
    intake = Intake(paths, reading)

    def documents() -> Iterator[Document]:
        for document, row in intake.rows("Reading"):
            if files:
                files.remember(row)
            yield document

    choices["processes"] = options.PROCESSES
    with progress("Grouping") as choices["on_progress"]:
        members = (
            esdup.dedupe(documents(), **choices) if paths else open_index().dedupe(filter=filter, **choices)
        )
    by = by and _field_named(by, members)

    least = min_size or 2
    groups = members.groups(least)
    if as_json:
        for member in members:
            show_json(
                member.to_json() | ({by: member.document.meta.get(by), "size": member.size} if by else {})
            )
    else:
        for group in groups:
            show(terminal.group_lines([members[number] for number in group], by))
    if files:
        files.write(members)
    if html:
        from esdup.output.html import dedupe_report

        write_text(html, dedupe_report(members, language=language, min_size=least, by=by))
    summary = f"{counted(len(members), 'record')}, {counted(members.dropped, 'duplicate')}"
    return intake.finish(
        f"{summary}, {counted(len(groups), 'group')} of {least} or more",
        matched=fail_on_match and bool(groups),
    )


def _field_named(name: str, members: Sequence[Member]) -> str:
    """The metadata field of this name, in whatever case the records spell it."""
    for member in members:
        if spellings := [field for field in member.document.meta if field.casefold() == name.casefold()]:
            return name if name in spellings else spellings[0]
    if members:
        raise UsageError(f"no record has a field {name!r}; they have: {', '.join(members[0].document.meta)}")
    return name


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--output", type=options.OUTPUT_FILE, required=True, help="The dictionary to write.")
@options.reading_options
def learn(paths: tuple[str, ...], output: Path, reading: "ReadOptions") -> int:
    """Learn IDF weights and new Chinese words from your own documents.

    \b
    esdup learn articles/ --output words.txt
    esdup index articles/ --dictionary words.txt
    """
    check_output(output, paths)
    intake = Intake(paths, reading)
    with progress("Learning") as update:
        learned = esdup.learn(intake.documents("Reading"), output, on_progress=update)
    examples = f" ({' '.join(learned.new_words[:10])})" if learned.new_words else ""
    return intake.finish(
        f"weighed {counted(learned.words, 'word')} in {counted(learned.documents, 'document')}, "
        f"{len(learned.new_words):,} of them new{examples}"
    )
