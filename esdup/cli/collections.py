"""Commands that work on a whole collection."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import esdup
from esdup import Document, ReadOptions, UsageError
from esdup.cli import options
from esdup.cli.console import CommandInput, counted, progress, show, show_json
from esdup.cli.corpus_options import CorpusOptions, corpus_options
from esdup.output import check_output, field_named, replacing, terminal, write_text

if TYPE_CHECKING:
    from esdup import Members


@click.command()
@click.argument("paths", nargs=-1)
@click.option(
    "--keep",
    type=click.Choice(["first", "longest", "newest"]),
    default="first",
    show_default=True,
    help="Which record of each group to keep.",
)
@click.option("--tenant-field", metavar="NAME", help="No group crosses this column's values.")
@options.duplicate_options
@click.option(
    "--min-size", type=click.IntRange(1), metavar="N", help="Report only groups of this many or more."
)
@click.option("--by", metavar="FIELD", help="Count each group's records by this column, such as the author.")
@click.option(
    "--output",
    metavar="PATH",
    help="Write the kept records to this file, folder or -, and NAME.dropped beside them.",
)
@options.filter_option
@options.result_options
@options.reading_options
@corpus_options
@options.index_options
def dedupe(
    paths: tuple[str, ...],
    duplicates: dict[str, Any],
    min_size: int | None,
    by: str | None,
    output: str | None,
    filter: dict[str, Any],
    as_json: bool,
    html: Path | None,
    language: str | None,
    fail_on_match: bool,
    reading: ReadOptions,
    corpus: CorpusOptions,
    open_index: options.Opener,
    **choices: Any,
) -> int:
    """Group the copies inside a collection, or with no PATHS, inside the index.

    \b
    esdup dedupe articles.csv --output unique.csv
    esdup dedupe posts.csv --text-field title --min-size 3 --by author
    """
    from esdup.output import KeptFiles

    if paths and filter:
        raise UsageError("--filter applies to an index, not to files")
    check_output(html, (*paths, *corpus.against))
    choices |= duplicates
    report = _Report(min_size or 2, by, as_json, html, language, duplicates["measure"], prints=output != "-")
    if corpus.apply_to(output):
        is_asked = as_json or by or min_size
        if output == "-" and is_asked:
            raise UsageError("--output - takes standard output, so --json, --by and --min-size cannot")
        wanted = report.show if is_asked or html or output is None else None
        return corpus.dedupe(
            paths, output, reading, choices, wanted, min_size=report.min_size, fail_on_match=fail_on_match
        )

    files = KeptFiles(Path(output)) if output else None
    for path in files.paths if files else ():
        check_output(path, paths)
    intake = CommandInput(paths, reading)

    def documents(rows: Iterator[tuple[Document, dict[str, Any]]]) -> Iterator[Document]:
        for document, row in rows:
            if files:
                files.remember(row)
            yield document

    choices["processes"] = options.PROCESSES
    with progress("Grouping") as choices["on_progress"]:
        if paths:
            rows, choices["tenant_field"] = intake.keep_tenants(
                intake.rows_with_bar("Reading"), choices["tenant_field"]
            )
            members = esdup.dedupe(documents(rows), **choices)
        else:
            members = open_index().dedupe(filter=filter, **choices)
    report.show(members, intake)
    if files and (members or not intake.refused):
        files.write(members, intake.destination(files.paths[0]))
    groups = len(members.groups(report.min_size))
    counts = [
        counted(len(members), "record"),
        counted(members.dropped, "duplicate"),
        f"{counted(groups, 'group')} of {report.min_size} or more",
    ]
    if members.conflicts:
        counts.append(f"{counted(len(members.conflicts), 'question')} kept for another answer key")
    return intake.finish(", ".join(counts), matched=fail_on_match and bool(groups))


@dataclass(frozen=True)
class _Report:
    """How the user asked to see the groups."""

    min_size: int
    by: str | None
    as_json: bool
    html: Path | None
    language: str | None
    measure: str | None
    prints: bool

    def show(self, members: "Members", intake: CommandInput) -> None:
        by = self.by and field_named(self.by, members)
        if self.as_json and by:
            for member in members:
                show_json(member.to_json() | {by: member.document.meta.get(by), "size": member.size})
        elif self.as_json:
            for row in members.json_rows():
                show_json(row)
        elif self.prints:
            for group in members.groups(self.min_size):
                show(terminal.group_lines([members[number] for number in group], by))
            for number in members.conflicts:
                show(terminal.conflict_lines(members[number]))
        if self.html and (members or not intake.refused):
            page = esdup.dedupe_report(
                members,
                language=self.language,
                min_size=self.min_size,
                by=by,
                measure=self.measure,
                unread=intake.unread,
            )
            write_text(self.html, page)


@click.command()
@click.argument("paths", nargs=-1, required=True)
@click.option("--output", type=options.OUTPUT_FILE, required=True, help="The dictionary to write.")
@options.reading_options
def learn(paths: tuple[str, ...], output: Path, reading: ReadOptions) -> int:
    """Learn new Chinese words, and each word's IDF, from your own documents.

    \b
    esdup learn articles/ --output words.txt
    esdup index articles/ --dictionary words.txt
    """
    check_output(output, paths)
    intake = CommandInput(paths, reading)
    with progress("Learning") as update, replacing(output, intake.destination) as temporary:
        learned = esdup.learn(intake.documents_with_bar("Reading"), temporary, on_progress=update)
    examples = f" ({' '.join(learned.new_words[:10])})" if learned.new_words else ""
    return intake.finish(
        f"counted {counted(learned.words, 'word')} in {counted(learned.documents, 'document')}, "
        f"{len(learned.new_words):,} of them new{examples}"
    )
