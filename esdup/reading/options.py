"""What a user may say about how their files are laid out."""

import io
from dataclasses import dataclass

from esdup.errors import UsageError


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Overrules what would be recognised.

    A field is a column's name, a dotted path into nested JSON, or a column's number (from 1) in a
    table with no header. `lines` makes each line of a plain text file a record.
    """

    id_field: str | None = None
    text_field: str | None = None
    title_field: str | None = None
    encoding: str | None = None
    lines: bool = False

    def __post_init__(self) -> None:
        try:
            io.TextIOWrapper(io.BytesIO(), "utf-8" if self.encoding is None else self.encoding)
        except LookupError:
            raise UsageError(f'unknown encoding "{self.encoding}"; try utf-8, gb18030 or big5') from None
