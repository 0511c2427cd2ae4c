"""Commands that check texts against an index or against each other."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

import esdup
from esdup import Document, InputError, ReadOptions, Relation, Result, UsageError
from esdup.cli import options
from esdup.cli.console import CommandInput, counted, progress, say, show, show_json
from esdup.cli.streams import stop_when_unread
from esdup.output import check_output, labelled, terminal, write_text
from esdup.reading import read_pairs, read_text

_count_all_option = click.option(
    "--count-all", is_flag=True, help="Also count boilerplate, references and all else that is set aside."
)


@click.command()
@click.argument("paths", nargs=-1)
@click.option("--text", "texts", multiple=True, help="Check this text. Repeatable.")
@options.top_option
@options.threshold_option
@options.measure_option
@click.option("--topic", is_flag=True, help="Also find documents on the same subject.")
@click.option("--stop-words", metavar="FILE", help="For --topic, use the words in this file as stop words.")
@click.option("--field", type=click.Choice(["text", "title"]), default="text", help="What to compare with.")
@options.filter_option
@click.option("--exclude", multiple=True, metavar="ID", help="Leave this document out. Repeatable.")
@options.ignore_option
@_count_all_option
@options.result_options
@options.reading_options
@options.index_options
def query(
    paths: tuple[str, ...],
    texts: tuple[str, ...],
    stop_words: str | None,
    exclude: tuple[str, ...],
    as_json: bool,
    html: Path | None,
    language: str | None,
    fail_on_match: bool,
    reading: ReadOptions,
    open_index: options.Opener,
    **choices: Any,
) -> int:
    """Find what each input copies.

    \b
    esdup query draft.docx --html report.html
    esdup query --text "图书馆周末延长开放时间" --json
    """
    if bool(paths) == bool(texts):
        raise UsageError("give either files to check or --text")
    check_output(html, paths)
    intake = CommandInput(paths, reading)
    names = ["text"] if len(texts) == 1 else [f"text-{number}" for number in range(1, len(texts) + 1)]
    given = [esdup.PlainText(name, text) for name, text in zip(names, texts, strict=True)]
    index = open_index()
    if choices["filter"] and not index.count(filter=choices["filter"]):
        say("no document passes the filter, so nothing can match")
    results = index.query_many(
        given or intake.documents_with_bar("Checking", prints=True),
        exclude=[name for each in exclude for name in options.id_forms(each)],
        stop_words=read_text(stop_words).split() if stop_words else None,
        **choices,
    )
    if not (html or fail_on_match):
        stop_when_unread()
    checked, matched, kept = 0, False, []
    for result in results:
        if not checked:
            _say_what_is_not_searched(result)
        checked, matched = checked + 1, matched or bool(result.matches)
        if as_json:
            show_json(result.to_json())
        else:
            show(terminal.result_lines(result))
        if html:
            kept.append(result)
        if paths == ("-",):
            sys.stdout.flush()
    if not checked and not intake.refused:
        intake.refuse(InputError("the input holds nothing to check"))
    _report(kept, html, language, intake)
    return intake.finish(matched=fail_on_match and matched)


@click.command()
@click.argument("paths", nargs=-1, metavar="A B")
@click.option("--text", "texts", multiple=True, help="A text in place of a file. Give it twice.")
@click.option("--pairs", metavar="FILE", help='Judge each {"id", "a", "b"} line of this JSON Lines file.')
@options.ignore_option
@_count_all_option
@options.result_options
@options.reading_options
def compare(
    paths: tuple[str, ...],
    texts: tuple[str, ...],
    pairs: str | None,
    ignore: list[str],
    count_all: bool,
    as_json: bool,
    html: Path | None,
    language: str | None,
    fail_on_match: bool,
    reading: ReadOptions,
) -> int:
    """Judge two texts by every measure, with no index. A is the query and B the source.

    \b
    esdup compare draft.docx original.pdf
    esdup compare --text 你好啊 --text 你好啊啊
    """
    if len(paths) + len(texts) != (0 if pairs else 2):
        raise UsageError("give two files, two --text options, or --pairs")
    check_output(html, [pairs] if pairs else paths)
    intake = CommandInput()
    couples: Iterable[tuple[Document, Document]]
    if pairs:
        lines = read_pairs(pairs, encoding=reading.encoding, on_error=intake.refuse)
        couples = ((Document(name, a), Document(name, b)) for name, a, b in lines)
    else:
        given = esdup.validate(map(Document, "ab"[len(paths) :], texts))
        a, b = *(_only_document(path, reading) for path in paths), *given
        couples = [(a, b)]
    if not (html or fail_on_match):
        stop_when_unread()
    matched, kept = False, []
    for ours, theirs in couples:
        result = esdup.compare_documents(ours, theirs, ignore=ignore, count_all=count_all)
        [match] = result.matches
        matched = matched or match.relation not in (Relation.NONE, Relation.TOPIC)
        if as_json:
            set_aside = {"set_aside": result.to_json()["set_aside"]} if result.set_aside else {}
            show_json(match.to_json() | set_aside)
        else:
            show(terminal.comparison_lines(ours.id if pairs else f"{ours.id} against {theirs.id}", result))
        if html:
            kept.append(result)
    _report(kept, html, language, intake)
    return intake.finish(matched=fail_on_match and matched)


@click.command("class")
@click.argument("paths", nargs=-1, required=True)
@click.option(
    "--assignment",
    multiple=True,
    metavar="FILE",
    help="Set this text aside. Repeatable. With none, the assignment is recognised in the essays.",
)
@_count_all_option
@click.option(
    "--output",
    type=options.OUTPUT_FILE,
    help="Write a row for each essay (.xlsx, .csv), and one for each pair in NAME.pairs.* beside it.",
)
@options.result_options
@options.reading_options
def check_class(
    paths: tuple[str, ...],
    assignment: tuple[str, ...],
    count_all: bool,
    output: Path | None,
    as_json: bool,
    html: Path | None,
    language: str | None,
    fail_on_match: bool,
    reading: ReadOptions,
) -> int:
    """Check a class's essays against each other, with no index.

    \b
    esdup class essays/ --html class.html
    esdup class essays.zip --assignment task.docx --output overview.xlsx
    """
    from esdup.output import check_table_path, write_essay_table, write_pair_table

    for path in (html, output, output and labelled(output, "pairs")):
        check_output(path, [*paths, *assignment])
    if output:
        check_table_path(output)
    given = {document.id: document.text for document in esdup.read(assignment)}
    intake = CommandInput(paths, reading)
    # The assignment's file may lie in the same folder, and is no essay.
    essays = (document for document in intake.documents_with_bar("Reading") if document.id not in given)
    with progress("Checking") as update:
        checked = esdup.check_class(
            essays,
            assignment=given.values(),
            count_all=count_all,
            processes=options.PROCESSES,
            on_progress=update,
        )
    if as_json:
        show_json(checked.to_json())
    else:
        show(terminal.class_lines(checked))
    if html:
        write_text(html, esdup.class_report(checked, language=language, unread=intake.unread))
    if output:
        output = intake.destination(output)
        write_essay_table(output, checked, unread=intake.unread)
        write_pair_table(labelled(output, "pairs"), checked)
    summary = (
        f"{counted(len(checked.results), 'essay')}, {counted(len(checked.pairs), 'pair')} with shared text"
    )
    return intake.finish(summary, matched=fail_on_match and bool(checked.pairs))


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("expression", nargs=-1, required=True)
@options.top_option
@options.filter_option
@options.json_option
@options.index_options
def search(
    expression: tuple[str, ...], top: int, filter: dict[str, Any], as_json: bool, open_index: options.Opener
) -> None:
    """Search by keywords: +must -not "a phrase" optional.

    \b
    esdup search '+database +mysql -oracle "connection pool"'
    """
    if unknown := [word for word in expression if word.startswith("--")]:
        raise UsageError(f"there is no option {unknown[0]}")
    hits = open_index().search(" ".join(expression), top=top, filter=filter)
    if as_json:
        typed = " ".join(expression).encode(errors="replace").decode()  # a shell may pass any bytes
        show_json({"query": typed, "matches": [hit.to_json() for hit in hits]})
    else:
        show(terminal.hit_lines(hits))


def _only_document(path: str, reading: ReadOptions) -> Document:
    if path != "-" and not os.path.exists(path):  # noqa: PTH110 - a long text is no valid Path to ask about
        raise InputError(f"{path[:200]}: no such file; to compare texts themselves, give each with --text")
    documents = esdup.read([path], reading)
    first, second = next(documents, None), next(documents, None)
    if first is None or second is not None:
        raise InputError(f"{path} must hold exactly one document; --pairs compares many")
    return first


def _say_what_is_not_searched(result: Result) -> None:
    if result.not_searched:
        say(
            "this index is lean, so reworded passages are not looked for; `esdup reindex --no-lean` adds that"
        )
    if result.behind:
        say(
            f"the index is {counted(result.behind, 'change')} behind its source; "
            "run `esdup attach`, or keep `esdup attach --follow` running"
        )


def _report(results: list[Result], path: Path | None, language: str | None, intake: CommandInput) -> None:
    """Write the report, unless nothing could be read. An earlier report then stays as it is."""
    if path and (results or not intake.refused):
        write_text(path, esdup.query_report(results, language=language, unread=intake.unread))
