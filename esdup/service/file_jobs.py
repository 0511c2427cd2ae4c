"""What a worker does for each route that takes files. Nothing of an upload is kept unless it is added."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import esdup
from esdup.documents import Document, batches
from esdup.errors import InputError, UsageError
from esdup.outcomes import Member
from esdup.output import html, overview
from esdup.output.html.comparisons import Piece, comparison_of
from esdup.output.tables import write_table
from esdup.reading import MemoryFile, ReadOptions, read_rows
from esdup.searching.finder import PlainText
from esdup.service import limits
from esdup.service.jobs import Json, query_results
from esdup.service.library import Library
from esdup.service.workers import Download
from esdup.text.markup import visible

_CHARACTERS_PER_WRITE = 4_000_000
"""Other writers get their turn after this much of an upload, which is about a second's work."""

_OPENING, _LONGEST_UNCHANGED = 600, 240
"""In a table's review: the characters shown of a record with no changes, and between two changes."""


@dataclass
class Intake:
    """Reads an upload, and keeps a message for everything that it could not take."""

    files: Sequence[MemoryFile]
    options: ReadOptions = field(default_factory=ReadOptions)
    refused: list[str] = field(default_factory=list)

    def refuse(self, error: InputError) -> None:
        self.refused.append(str(error))

    def rows(self) -> Iterator[tuple[Document, dict[str, Any]]]:
        def on_skip(name: str) -> None:
            self.refused.append(f"{name}: passed over as unsupported")

        return read_rows(self.files, self.options, on_error=self.refuse, on_skip=on_skip)

    def documents(self) -> Iterator[Document]:
        return (document for document, _ in self.rows())

    def to_check(self) -> list[Document]:
        """The documents, of which there must be some: an empty answer would read as "no match"."""
        documents = list(islice(self.documents(), limits.BATCH_ITEMS + 1))
        if len(documents) > limits.BATCH_ITEMS:
            raise InputError(f"the upload is past the limit of {limits.BATCH_ITEMS:,} texts to check")
        self.require(documents)
        return documents

    def require(self, found: Sequence[object]) -> None:
        if not found:
            raise InputError("; ".join(self.refused[:5]) or "the upload holds no text")


def query(
    library: Library, intake: Intake, format: str, language: str | None, **options: Any
) -> Json | Download:
    """A file's name proves nothing about which stored document it is, so none is left out as itself."""
    drafts = [PlainText(each.id, each.text, each.title) for each in intake.to_check()]
    results = list(query_results(library, drafts, **options))
    if format == "html":
        return _page(html.query_report(results, language=language, unread=intake.refused))
    return {"results": library.shown([result.to_json() for result in results]), "refused": intake.refused}


def add(library: Library, intake: Intake, skip_duplicates: bool = False, replace: bool = False) -> Json:
    def storable() -> Iterator[Document]:
        for document in intake.documents():
            try:
                yield library.to_store(document)
            except InputError as error:
                intake.refuse(error)

    totals: Json = {"count": 0, "new": 0, "changed": 0, "unchanged": 0, "skipped": []}
    for batch in batches(storable(), lambda document: len(document.text) + 100, _CHARACTERS_PER_WRITE):
        added = library.index.add(batch, skip_duplicates=skip_duplicates, on_error=intake.refuse)
        for name, value in added.to_json().items():
            if name in totals:
                totals[name] += value
    if not (totals["count"] or totals["skipped"]):
        intake.require(intake.refused)
    return {**library.shown(totals), "refused": intake.refused}


def compare(
    library: Library, intake: Intake, format: str, language: str | None, **options: Any
) -> Json | Download:
    if len(intake.files) != 2:
        raise UsageError("send two files: the query, and then the source")
    pair = []
    for file in intake.files:
        documents = list(islice(esdup.read([file], intake.options), 2))
        if len(documents) != 1:
            raise InputError(f"{file.name} must hold exactly one document")
        pair += documents
    result = esdup.compare_documents(*pair, **options)
    if format == "html":
        return _page(html.query_report([result], language=language))
    return result.matches[0].to_json()


def check_class(
    library: Library,
    intake: Intake,
    format: str,
    language: str | None,
    assignment: Sequence[MemoryFile],
    **options: Any,
) -> Json | Download:
    essays = intake.to_check()
    if len(essays) < 2:
        raise InputError("; ".join(["a class needs two essays or more", *intake.refused[:5]]))
    checked = esdup.check_class(essays, assignment=[each.text for each in esdup.read(assignment)], **options)
    if format == "html":
        return _page(html.class_report(checked, language=language, unread=intake.refused))
    if format == "json":
        return checked.to_json() | {"refused": intake.refused}
    return _table(
        f"class.{format}", overview.essay_rows(checked, unread=intake.refused), overview.ESSAY_COLUMNS
    )


def dedupe(library: Library, intake: Intake, **options: Any) -> Json:
    """The groups, and the records within each, come least alike first. Records are numbered from 1."""
    members = esdup.dedupe(intake.documents(), **options)
    intake.require(members)
    groups = []
    for numbers in members.groups(2):
        kept = members.kept_for(numbers[0])
        original = visible(members[kept].document.text).strip()
        dropped = [_dropped(int(each), members[each], original) for each in numbers if each != kept]
        dropped.sort(key=lambda row: row["score"])
        groups.append({"kept": _row(kept, members[kept], original), "dropped": dropped})
    groups.sort(key=lambda group: group["dropped"][0]["score"])
    return {"records": len(members), "groups": groups, "refused": intake.refused}


def _row(number: int, member: Member, text: str) -> Json:
    pieces = [["same", text[:_OPENING]], *([["gap", "…"]] if len(text) > _OPENING else [])]
    return {"record": number + 1, "id": member.id, "title": member.document.title, "text": pieces}


def _dropped(number: int, member: Member, original: str) -> Json:
    text = visible(member.document.text).strip()
    row = _row(number, member, text) | {"relation": member.relation.value, "score": member.score}
    if text != original:
        comparison = comparison_of(text, original, longest_unchanged=_LONGEST_UNCHANGED)
        if comparison.has_changes:
            row |= {"text": _lists(comparison.copy), "original": _lists(comparison.original)}
    return row


def _lists(pieces: Iterable[Piece]) -> list[list[str]]:
    return [list(piece) for piece in pieces]


def clean(library: Library, intake: Intake, drop: Sequence[int], format: str) -> Download:
    """The rows as they stood in the file, without those numbered in `drop`."""
    rows, dropped = [row for _, row in intake.rows()], set(drop)
    intake.require(rows)
    if intake.refused:
        raise InputError(f"a clean file would lack what cannot be read: {intake.refused[0]}")
    if unknown := [number for number in drop if not 1 <= number <= len(rows)]:
        raise UsageError(f"there is no record {unknown[0]}; they are numbered from 1 to {len(rows)}")
    columns = list(dict.fromkeys(column for row in rows for column in row))
    return _table(f"clean.{format}", (row for n, row in enumerate(rows, 1) if n not in dropped), columns)


def _page(report: str) -> Download:
    return Download(report.encode(), "text/html")


def _table(name: str, rows: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> Download:
    with TemporaryDirectory() as folder:
        write_table(Path(folder, name), rows, columns)
        return Download(Path(folder, name).read_bytes(), "application/octet-stream", name)
