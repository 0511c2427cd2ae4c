"""Records from rows of cells, whether those come from CSV or Excel."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from esdup.errors import InputError
from esdup.reading.options import ReadOptions
from esdup.reading.rows import PlacedRow, row_of
from esdup.records.fields import choose_fields, recognised
from esdup.records.names import usual

HEAD_ROWS = 50
"""How far down a header is looked for."""

_CAPTION_ROWS = 12
"""How far down a header can stand below captions that are as wide as its table."""

_LABEL_BYTES, _LABEL_SHARE = 36, 0.7
"""More than this share of a header's cells are at most this long. A survey's has some long questions."""

Cells = list[Any]
Roles = dict[str, list[str]]
GridRow = tuple[str, Cells | InputError]
"""A row's place in its file, and its cells or why it has none."""


class Header(NamedTuple):
    position: int
    roles: int
    """How many of the text, the title and the id it names."""


def find_header(rows: Sequence[Cells], options: ReadOptions) -> Header | None:
    """The row that names the text or title column, below any captions.

    A cell of data can read "question" or "body" too. So a row is the header only if nothing above it looks
    like a row of the same table, or if it plainly starts a table of its own.
    """
    best, width, widest, captions = None, usual_width(rows), 0, 0
    for position, cells in enumerate(rows):
        filled = _filled(cells)
        if filled == 0 or (filled == 1 and str(cells[0]).startswith("# ")):
            continue
        roles = recognised([str(cell) for cell in cells], options.names)
        if roles.keys() - {"id"} and (best is None or _displaces(len(roles), best, rows, width)):
            if filled == 1:
                is_header = widest <= 1 and captions <= 1
            elif widest <= 1:
                is_header = _are_labels(cells) or not _recur(chain(*roles.values()), cells, rows)
            else:
                stands_out = widest < width <= _width(cells) or _is_plain_header(
                    position, roles, rows, options
                )
                is_header = stands_out and _are_labels(cells) and not _recur(cells, cells, rows)
            if is_header:
                best = Header(position, len(roles))
        widest, captions = max(widest, _width(cells) if filled > 1 else 1), captions + 1
    return best


def _displaces(roles: int, earlier: Header, rows: Sequence[Cells], width: int) -> bool:
    """Whether an earlier row that might be the header can be a caption instead, such as "Title, Export"."""
    cells = rows[earlier.position]
    if _filled(cells) == 1 or _width(cells) < width:
        return roles > earlier.roles or (roles == earlier.roles and _width(cells) < width)
    return roles > earlier.roles and not usual(map(str, cells), "text", best=2)


def _is_plain_header(position: int, roles: Roles, rows: Sequence[Cells], options: ReadOptions) -> bool:
    """Whether a row gives two signs of being a header, so that rows as wide above it must be captions."""
    is_sure_text = bool(options.names.text or usual(roles.get("text", []), "text", best=2))
    follows_gap = not _filled(rows[position - 1])
    return position <= _CAPTION_ROWS and is_sure_text + follows_gap + len(roles) - 1 >= 2


def _are_labels(cells: Cells) -> bool:
    """Whether the cells could all be columns' names: short, and not numbers or dates."""
    names = [str(cell).strip() for cell in cells if not _is_blank(cell)]
    fitting = [
        len(name.encode()) <= _LABEL_BYTES and len(name.split()) <= 4 and not name[0].isdigit()
        for name in names
    ]
    return sum(fitting) > _LABEL_SHARE * len(names)


def _recur(values: Iterable[Any], cells: Cells, rows: Sequence[Cells]) -> bool:
    """Whether any of these values of a row comes again in its column, as a category in data does."""
    names = {str(value) for value in values if not _is_blank(value)}
    places = [place for place, cell in enumerate(cells) if str(cell) in names]
    return any(row != cells and row[place : place + 1] == [cells[place]] for row in rows for place in places)


def usual_width(rows: Iterable[Cells]) -> int:
    """The number of columns that most rows reach."""
    widths = Counter(filter(None, map(_width, rows)))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def cells_of(rows: Iterable[GridRow]) -> list[Cells]:
    return [cells if isinstance(cells, list) else [] for _, cells in rows]


def read_grid(
    rows: Iterator[GridRow],
    options: ReadOptions,
    *,
    delimiter: str = " ",
    pictures: Mapping[str, str] | None = None,
) -> Iterator[PlacedRow]:
    """Each row's record. In a table of one column, cells that `delimiter` split are joined again.

    `pictures` has the tags of the pictures that lie over a row, by its place. They join its text.
    """
    head = list(islice(rows, HEAD_ROWS))
    sample = cells_of(head)
    start, header = _layout(sample, options)
    yield from ((place, cells) for place, cells in head[:start] if isinstance(cells, InputError))
    columns = _column_names(header)
    unnamed = [column for column, cell in zip(columns, header, strict=True) if _is_blank(cell)]
    fields = choose_fields(columns, options.names)
    width, text_position = len(columns), min(columns.index(path[0]) for path in fields.text + fields.options)
    for place, cells in chain(head[start:], rows):
        if isinstance(cells, InputError):
            yield place, cells
            continue
        # The header comes again where files were joined.
        if all(map(_is_blank, cells)) or (width > 1 and cells == header):
            continue
        if len(cells) != width:
            used = _width(cells)
            if width == 1 and used > 1:
                cells = [delimiter.join(map(str, cells[:used]))]
            elif used > width or len(cells) <= text_position:
                cause = "; a text that holds the delimiter needs quotes" if used > width else ""
                yield place, InputError(f"the header has {width} columns and this row has {used}{cause}")
                continue
            cells = (cells + [""] * width)[:width]
        record = dict(zip(columns, cells, strict=True))
        for column in unnamed:
            if record[column] == "":
                del record[column]
        if pictures and place in pictures:
            column = fields.text[-1][0]
            row = row_of(record | {column: f"{record.get(column, '')}\n{pictures[place]}"}, fields)
            yield place, row if isinstance(row, InputError) else (row[0], record)
        else:
            yield place, row_of(record, fields)


def _layout(rows: list[Cells], options: ReadOptions) -> tuple[int, Cells]:
    """The position of the first row of data, and the header, which is made up if there is none."""
    named = options.names.text
    if named and all(name.isdecimal() and name not in chain(*rows[:1]) for name in named):
        return 0, [str(number + 1) for number in range(max(map(len, rows), default=0))]
    if header := find_header(rows, options):
        return header.position + 1, rows[header.position]
    width = usual_width(rows)
    if width == 0 or (width == 1 and not named):
        return 0, list(named or ["text"])
    # No row will do, so the likeliest is the one whose cells the error lists.
    return 0, next(cells for cells in rows if _width(cells) >= width)


def _column_names(header: Cells) -> list[str]:
    """A distinct name for each column, so that none is lost."""
    names: dict[str, None] = {}
    for number, cell in enumerate(header, 1):
        name = f"column {number}" if _is_blank(cell) else str(cell)
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return list(names)


def _is_blank(cell: Any) -> bool:
    return cell == "" or (isinstance(cell, str) and cell.isspace())


def _filled(cells: Cells) -> int:
    return len(cells) - sum(map(_is_blank, cells))


def _width(cells: Cells) -> int:
    """The number of cells up to the last one that holds something."""
    return next((width for width in range(len(cells), 0, -1) if not _is_blank(cells[width - 1])), 0)
