"""What a worker does for each route that takes files. Nothing of an upload is kept unless it is added."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import esdup
from esdup import Document, InputError, Intake, MemoryFile, PlainText, UsageError, output
from esdup.service import limits
from esdup.service.jobs import Json, query_results
from esdup.service.tenants import TenantView
from esdup.service.workers import Download

_CHARACTERS_PER_WRITE = 4_000_000
"""Other writers get their turn after this much of an upload, which is about a second's work."""


def _to_check(intake: Intake) -> list[Document]:
    """The upload's documents, of which there must be some: an empty answer would read as "no match"."""
    documents = list(islice(intake.documents(), limits.BATCH_ITEMS + 1))
    if len(documents) > limits.BATCH_ITEMS:
        raise InputError(f"the upload is past the limit of {limits.BATCH_ITEMS:,} texts to check")
    if not documents:
        raise _nothing_read(intake)
    return documents


def _nothing_read(intake: Intake) -> InputError:
    return InputError("; ".join(intake.unread[:5]) or "the upload holds no text")


def query(
    view: TenantView, intake: Intake, format: str, language: str | None, **options: Any
) -> Json | Download:
    """An uploaded file's name is only a label. A stored document of the same name can still match it."""
    drafts = [PlainText(each.id, each.text, each.title) for each in _to_check(intake)]
    results = list(query_results(view, drafts, **options))
    if format == "html":
        return _page(esdup.query_report(results, language=language, unread=intake.unread))
    return {"results": view.shown([result.to_json() for result in results]), "refused": intake.unread}


def add(view: TenantView, intake: Intake, replace: bool = False, **options: Any) -> Json:
    counts, skipped, conflicts = Counter(count=0, new=0, changed=0, unchanged=0), [], []
    options |= {"replace": "always" if replace else "edited", "on_error": intake.refuse}
    for batch in intake.batches(_CHARACTERS_PER_WRITE):
        added = view.index.add([view.to_store(each) for each in batch], **options)
        counts.update(added.to_json())
        skipped += [view.shown(each.to_json()) for each in added.skipped]
        conflicts += [view.shown(each.to_json()) for each in added.conflicts]
    if not (counts["count"] or skipped or intake.unread):
        raise _nothing_read(intake)
    return {**counts, "skipped": skipped, "conflicts": conflicts, "refused": intake.unread}


def compare(
    view: TenantView,
    intake: Intake,
    format: str,
    language: str | None,
    side_by_side: bool = False,
    **options: Any,
) -> Json | Download:
    if len(intake.paths) != 2:
        raise UsageError("send two files: the query, and then the source")
    pair = []
    for file in intake.paths:
        assert isinstance(file, MemoryFile)
        documents = list(islice(esdup.read([file], intake.options), 2))
        if len(documents) != 1:
            raise InputError(f"{file.name} must hold exactly one document")
        pair += documents
    result = esdup.compare_documents(*pair, **options)
    if format == "html":
        return _page(esdup.query_report([result], language=language))
    [match] = result.matches
    return match.to_json() | (
        {"rows": list(output.side_by_side(pair[0].text, match))} if side_by_side else {}
    )


def check_class(
    view: TenantView,
    intake: Intake,
    format: str,
    language: str | None,
    assignment: Sequence[MemoryFile],
    **options: Any,
) -> Json | Download:
    essays = _to_check(intake)
    if len(essays) < 2:
        raise InputError("; ".join(["a class needs two essays or more", *intake.unread[:5]]))
    checked = esdup.check_class(essays, assignment=[each.text for each in esdup.read(assignment)], **options)
    if format == "html":
        return _page(esdup.class_report(checked, language=language, unread=intake.unread))
    if format == "json":
        return checked.to_json() | {"refused": intake.unread}
    return _file(
        f"class.{format}", lambda path: output.write_essay_table(path, checked, unread=intake.unread)
    )


def dedupe(view: TenantView, intake: Intake, **options: Any) -> Json:
    members = esdup.dedupe(intake.documents(), **options)
    if not members:
        raise _nothing_read(intake)
    return output.review_groups(members) | {"refused": intake.refusals, "passed_over": intake.unsupported}


def clean(view: TenantView, intake: Intake, drop: Sequence[int], format: str) -> Download:
    """The rows as they stood in the file, without those numbered in `drop`."""
    rows, dropped = [row for _, row in intake.rows()], set(drop)
    if not rows:
        raise _nothing_read(intake)
    if intake.refused:
        raise InputError(f"a clean file would lack what cannot be read: {intake.refusals[0]}")
    if unknown := [number for number in drop if not 1 <= number <= len(rows)]:
        raise UsageError(f"there is no record {unknown[0]}; they are numbered from 1 to {len(rows)}")
    columns = list(dict.fromkeys(column for row in rows for column in row))
    kept = (row for number, row in enumerate(rows, 1) if number not in dropped)
    return _file(f"clean.{format}", lambda path: output.write_table(path, kept, columns))


def _page(report: str) -> Download:
    return Download(report.encode(), "text/html")


def _file(name: str, write: Callable[[Path], None]) -> Download:
    with TemporaryDirectory() as folder:
        write(Path(folder, name))
        return Download(Path(folder, name).read_bytes(), "application/octet-stream", name)
