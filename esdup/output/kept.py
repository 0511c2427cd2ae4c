"""The files that `dedupe --output` writes: the kept records, and what each dropped one duplicated."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from esdup.grouping.collection import Members
from esdup.grouping.spool import Spool
from esdup.output.tables import check_table_path, write_table
from esdup.writing import labelled, replacing

DROPPED_COLUMNS = ("record", "id", "duplicate_of_record", "duplicate_of", "relation", "score", "text")
EXCERPT = 200


class KeptFiles:
    def __init__(self, path: Path) -> None:
        check_table_path(path)
        self.paths = path, labelled(path, "dropped")
        self._rows: Spool[Mapping[str, Any]] = Spool()
        self._columns: dict[str, None] = {}

    def remember(self, row: Mapping[str, Any]) -> None:
        """Take the next record as it stood in its file."""
        self._rows.extend([row])
        self._columns.update(dict.fromkeys(row))

    def write(self, members: Members, path: Path | None = None) -> None:
        """Write both files or neither, under another name if `path` gives one."""
        path = path or self.paths[0]
        if not self._rows:
            for member in members:
                self.remember(member.document.to_record())
        kept = (row for row, member in zip(self._rows, members, strict=True) if member.keep)
        with replacing(path) as kept_draft, replacing(labelled(path, "dropped")) as dropped_draft:
            write_table(kept_draft, kept, list(self._columns))
            write_table(dropped_draft, _dropped(members), DROPPED_COLUMNS)


def _dropped(members: Members) -> Iterator[dict[str, Any]]:
    """Records are numbered from 1, which tells them apart where they have no ids of their own."""
    for number, member in enumerate(members):
        if not member.keep:
            places = number + 1, member.id, members.kept_for(number) + 1, member.group
            row = *places, member.relation.value, member.score, member.document.text[:EXCERPT]
            yield dict(zip(DROPPED_COLUMNS, row, strict=True))
