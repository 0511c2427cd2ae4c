"""The files that `dedupe --output` writes: the kept records, and what each dropped one duplicated."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import compress, starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from esdup.documents import Document
from esdup.output.tables import check_table_path, json_bytes, write_table
from esdup.spool import READ_TOGETHER, ByteSpool, Spool
from esdup.writing import labelled, replacing

if TYPE_CHECKING:
    from esdup.duplicates.collection import Members

Row = Mapping[str, Any]

DROPPED_COLUMNS = (
    "record", "id", "duplicate_of_record", "duplicate_of", "relation", "score", "differences", "text",
)  # fmt: skip
CONFLICT_COLUMNS = ("record", "id", "conflicts_with", "answer", "text")

EXCERPT = 200
"""How many characters of a text or a difference are shown. The input has the rest."""

_DIFFERENCES = 50
"""How many are listed for one record, so that they fit in a spreadsheet's cell."""


class KeptFiles:
    """NAME.EXT, NAME.dropped.EXT, and where questions differ only in their answers, NAME.conflicts.EXT."""

    def __init__(self, path: Path) -> None:
        check_table_path(path)
        self.paths = path, labelled(path, "dropped"), labelled(path, "conflicts")
        self._is_json_lines = path.suffix.lower() == ".jsonl"
        self._rows: Spool[Row] = Spool()
        self._lines = ByteSpool()
        """For JSON Lines, each row's finished line, which spares decoding and encoding its text again."""
        self._columns: dict[str, None] = {}

    def remember(self, row: Row) -> None:
        """Take the next record as it stood in its file."""
        if self._is_json_lines:
            self._lines.append(json_bytes(dict(row)) + b"\n")
        else:
            self._rows.append(row)
            self._columns.update(dict.fromkeys(row))

    def write(self, members: "Members", path: Path | None = None) -> None:
        """Write all the files or none, under another name if `path` gives one."""
        path = path or self.paths[0]
        if not (self._rows or self._lines):
            for member in members:
                self.remember(member.document.to_record())
        is_kept = [members.kept_for(number) == number for number in range(len(members))]
        dropped = (_dropped_member_row(members, number) for number, stays in enumerate(is_kept) if not stays)
        conflicts = (
            conflict_row(number, member.document, member.conflict or "")
            for number, member in zip(
                members.conflicts, map(members.__getitem__, members.conflicts), strict=True
            )
        )
        with ExitStack() as stack:
            temporary = stack.enter_context(replacing(path))
            if self._is_json_lines:
                with temporary.open("wb") as file:
                    file.writelines(starmap(self._lines.joined, _kept_ranges(is_kept)))
            else:
                write_table(temporary, compress(self._rows, is_kept), list(self._columns))
            write_table(stack.enter_context(replacing(labelled(path, "dropped"))), dropped, DROPPED_COLUMNS)
            # An earlier run's conflicts must not pass for this one's.
            if (conflicts_path := labelled(path, "conflicts")).exists() or members.conflicts:
                write_table(stack.enter_context(replacing(conflicts_path)), conflicts, CONFLICT_COLUMNS)


def _kept_ranges(is_kept: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """The kept records, as ranges that are short enough to read at once."""
    first = 0
    for number, stays in enumerate([*is_kept, False]):
        if not stays or number - first == READ_TOGETHER:
            yield first, number
            first = number if stays else number + 1


def _dropped_member_row(members: "Members", number: int) -> dict[str, Any]:
    member, original = members[number], members.kept_for(number)
    verdict = member.relation.value, member.score, member.differences
    return dropped_row(number, member.document, original, members[original].id, *verdict)


def dropped_row(
    number: int,
    document: Document,
    original_number: int,
    original_id: str,
    relation: str,
    score: float | None,
    differences: Sequence[tuple[str, str]],
) -> dict[str, Any]:
    """Takes numbers from 0 and shows them from 1. They tell records apart that have no ids of their own."""
    places = number + 1, document.id, original_number + 1, original_id
    row = *places, relation, score, _listed(differences), document.text[:EXCERPT]
    return dict(zip(DROPPED_COLUMNS, row, strict=True))


def conflict_row(number: int, document: Document, other_id: str) -> dict[str, Any]:
    """For a question that is kept only because the same question with `other_id` has another answer."""
    row = number + 1, document.id, other_id, " | ".join(document.answer_key), document.text[:EXCERPT]
    return dict(zip(CONFLICT_COLUMNS, row, strict=True))


def _listed(differences: Sequence[tuple[str, str]]) -> str:
    """Each as `kind: «the dropped record's words» → «the kept record's»`."""
    shown = []
    for difference in differences[:_DIFFERENCES]:
        ours, theirs = (words if len(words) <= EXCERPT else f"{words[:EXCERPT]}…" for words in difference)
        kind = getattr(difference, "kind", None)
        shown.append(f"{f'{kind}: ' if kind else ''}«{ours}» → «{theirs}»")
    if len(differences) > _DIFFERENCES:
        shown.append(f"and {len(differences) - _DIFFERENCES} more")
    return "; ".join(shown)
