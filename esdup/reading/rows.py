"""What every reader gives: for each place in a file, a row or the reason why there is none."""

from typing import Any

from esdup.documents import Document, checked_document, document_from
from esdup.errors import InputError
from esdup.records.fields import Fields

Row = tuple[Document, dict[str, Any]]
"""A document, and the record as it stood in the file."""

PlacedRow = tuple[str, Row | InputError]
"""A place in a file, such as "line 7", and what was read there or why it was refused."""


def row_of(record: dict[str, Any], fields: Fields) -> Row | InputError:
    try:
        return document_from(record, fields), record
    except InputError as error:
        return error


def whole_row(id: str, text: str, title: str, meta: dict[str, Any] | None = None) -> Row:
    """A document that had no record of its own, such as a Word file."""
    document = checked_document(id, text, " ".join(title.split()), meta or {})
    return document, document.to_record()
