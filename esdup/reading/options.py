"""What a user may say about how their files are laid out."""

import io
from dataclasses import dataclass

from esdup.documents import TextField, text_fields
from esdup.errors import UsageError
from esdup.records.fields import FieldNames


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Overrules what would be recognised.

    A field is a column's name, a dotted path into nested JSON, or a column's number (from 1) in a
    table with no header. `text_field` may be a list of fields, whose texts are read together.
    `lines` makes each line of a plain text file a record.
    """

    id_field: str | None = None
    text_field: TextField = None
    title_field: str | None = None
    encoding: str | None = None
    lines: bool = False

    @property
    def names(self) -> FieldNames:
        return FieldNames(text_fields(self.text_field), self.title_field, self.id_field)

    def __post_init__(self) -> None:
        text_fields(self.text_field)
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError):
            raise UsageError(f'unknown encoding "{self.encoding}"; try utf-8, gb18030 or big5') from None
