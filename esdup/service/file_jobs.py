"""What a worker does for each route that takes files. Nothing of an upload is kept unless it is added."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import esdup
from esdup.documents import Document, batches
from esdup.errors import InputError, UsageError
from esdup.output import overview
from esdup.output.tables import write_table
from esdup.reading import MemoryFile, ReadOptions, read_rows
from esdup.searching.finder import PlainText
from esdup.service import limits
from esdup.service.jobs import Json, query_results
from esdup.service.library import Library
from esdup.service.review import review
from esdup.service.side_by_side import rows as rows_side_by_side
from esdup.service.workers import Download

_CHARACTERS_PER_WRITE = 4_000_000
"""Other writers get their turn after this much of an upload, which is about a second's work."""


@dataclass
class Intake:
    """Reads an upload, and keeps a message for everything that it could not take."""

    files: Sequence[MemoryFile]
    options: ReadOptions = field(default_factory=ReadOptions)
    refused: list[str] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """The names of a workbook's other sheets, and of unsupported files in an archive."""

    @property
    def unread(self) -> list[str]:
        return self.refused + [f"{name}: passed over as unsupported" for name in self.passed_over]

    def refuse(self, error: InputError) -> None:
        self.refused.append(str(error))

    def rows(self) -> Iterator[tuple[Document, dict[str, Any]]]:
        return read_rows(self.files, self.options, on_error=self.refuse, on_skip=self.passed_over.append)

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
            raise InputError("; ".join(self.unread[:5]) or "the upload holds no text")


def query(
    library: Library, intake: Intake, format: str, language: str | None, **options: Any
) -> Json | Download:
    """A file's name proves nothing about which stored document it is, so none is left out as itself."""
    drafts = [PlainText(each.id, each.text, each.title) for each in intake.to_check()]
    results = list(query_results(library, drafts, **options))
    if format == "html":
        return _page(esdup.query_report(results, language=language, unread=intake.unread))
    return {"results": library.shown([result.to_json() for result in results]), "refused": intake.unread}


def add(library: Library, intake: Intake, replace: bool = False, **options: Any) -> Json:
    def storable() -> Iterator[Document]:
        for document in intake.documents():
            try:
                yield library.to_store(document)
            except InputError as error:
                intake.refuse(error)

    counts, skipped, conflicts = Counter(count=0, new=0, changed=0, unchanged=0), [], []
    options |= {"replace": "always" if replace else "edited", "on_error": intake.refuse}
    for batch in batches(storable(), lambda document: len(document.text) + 100, _CHARACTERS_PER_WRITE):
        added = library.index.add(batch, **options)
        counts.update(added.to_json())
        skipped += [library.shown(each.to_json()) for each in added.skipped]
        conflicts += [library.shown(each.to_json()) for each in added.conflicts]
    if not (counts["count"] or skipped):
        intake.require(intake.unread)
    return {**counts, "skipped": skipped, "conflicts": conflicts, "refused": intake.unread}


def compare(
    library: Library,
    intake: Intake,
    format: str,
    language: str | None,
    side_by_side: bool = False,
    **options: Any,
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
        return _page(esdup.query_report([result], language=language))
    [match] = result.matches
    return match.to_json() | ({"rows": list(rows_side_by_side(pair[0].text, match))} if side_by_side else {})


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
        raise InputError("; ".join(["a class needs two essays or more", *intake.unread[:5]]))
    checked = esdup.check_class(essays, assignment=[each.text for each in esdup.read(assignment)], **options)
    if format == "html":
        return _page(esdup.class_report(checked, language=language, unread=intake.unread))
    if format == "json":
        return checked.to_json() | {"refused": intake.unread}
    return _table(
        f"class.{format}", overview.essay_rows(checked, unread=intake.unread), overview.ESSAY_COLUMNS
    )


def dedupe(library: Library, intake: Intake, **options: Any) -> Json:
    members = esdup.dedupe(intake.documents(), **options)
    intake.require(members)
    return review(members, members.groups(2)) | {"refused": intake.refused, "passed_over": intake.passed_over}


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
