"""Records from the sheets of an Excel workbook."""

import io
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetVisibleEnum,
)

from esdup.errors import InputError
from esdup.reading.grids import HEAD_ROWS, Cells, GridRow, cells_of, find_header, read_grid
from esdup.reading.office.binary_sheets import as_xlsx_if_formatted
from esdup.reading.office.package import Package
from esdup.reading.office.sheet_sizes import check_cells
from esdup.reading.office.sheets import row_pictures, uncomputed_rows, with_notation
from esdup.reading.options import ReadOptions
from esdup.reading.rows import PlacedRow
from esdup.reading.streams import Unpacking
from esdup.records.names import usual

_UNCOMPUTED = "a formula was saved without its result; open the workbook in a spreadsheet program and save it"


class _Extras(NamedTuple):
    """What calamine does not tell of a workbook."""

    pictures: Mapping[str, str] = {}
    """By a row's place."""
    uncomputed: Mapping[str, set[int]] = {}
    """The numbers of the rows that have a formula with no result, by sheet."""


def read_workbook(
    data: bytes, options: ReadOptions, unpacking: Unpacking, on_skip: Callable[[str], None]
) -> Iterator[PlacedRow]:
    """The records of every visible sheet.

    `on_skip` gets the name of each hidden sheet, and of each with no header (a cover, notes) in a
    workbook where another has one.
    """
    try:
        if not data.startswith(b"PK"):
            with CalamineWorkbook.from_filelike(io.BytesIO(data)):  # for its errors, which name the cause
                data = as_xlsx_if_formatted(data)
        extras = _Extras()
        if data.startswith(b"PK"):
            package = Package(data, unpacking)
            check_cells(package.archive)
            pictures = {_place(*row): tags for row, tags in row_pictures(package).items()}
            data, extras = with_notation(package) or data, _Extras(pictures, uncomputed_rows(package))
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            yield from _read_sheets(workbook, options, extras, on_skip)
    except PasswordError:
        raise InputError("it is protected by a password") from None
    except CalamineError as error:
        raise InputError(f"it is not a readable Excel workbook ({error})") from None


def _read_sheets(
    workbook: CalamineWorkbook, options: ReadOptions, extras: _Extras, on_skip: Callable[[str], None]
) -> Iterator[PlacedRow]:
    headless, any_header = [], False
    for sheet in workbook.sheets_metadata:
        if sheet.visible != SheetVisibleEnum.Visible:
            on_skip(sheet.name)
            continue
        rows = _rows(workbook, sheet.name)
        head = list(islice(rows, HEAD_ROWS))
        if find_header(cells_of(head), options):
            any_header = True
            yield from _read_sheet(sheet.name, chain(head, rows), options, extras)
        elif head:
            headless.append(sheet.name)
    for name in headless:
        if any_header:
            on_skip(name)
        else:
            yield from _read_sheet(name, _rows(workbook, name), options, extras)


def _read_sheet(
    name: str, rows: Iterator[GridRow], options: ReadOptions, extras: _Extras
) -> Iterator[PlacedRow]:
    """A row is refused if it gives no text and has a formula with no result, which may be that text."""
    doubtful = dict.fromkeys(_place(name, number) for number in sorted(extras.uncomputed.get(name, ())))
    try:
        for place, row in read_grid(rows, options, pictures=extras.pictures):
            if place not in doubtful or isinstance(row, InputError) or row[0].text:
                doubtful.pop(place, None)
                yield place, row
    except InputError as error:
        yield f'sheet "{name}"', error
    else:
        yield from ((place, InputError(_UNCOMPUTED)) for place in doubtful)


def _rows(workbook: CalamineWorkbook, name: str) -> Iterator[GridRow]:
    """A passage in a cell that is merged over several questions' rows is given in each of them."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=True)
    if sheet.start is None:
        return
    column, continued = _merged_passages(sheet, sheet.start[1])
    above: Cells = []
    for number, values in enumerate(sheet.iter_rows()):
        cells = [_value(cell) for cell in values]
        if number in continued:
            cells[column] = above[column]
        yield _place(name, number + 1), cells
        above = cells


def _merged_passages(sheet: CalamineSheet, first_column: int) -> tuple[int, set[int]]:
    """The column of passages among a row's cells, and the rows in which it continues the cell above."""
    for cells in islice(sheet.iter_rows(), HEAD_ROWS):
        if names := usual((cell for cell in cells if isinstance(cell, str)), "passage"):
            column, continued, end = cells.index(names[0]), set[int](), sheet.total_height + 1
            with suppress(MergedCellsNotSupported):
                for (top, left), (bottom, _) in sheet.merged_cell_ranges:
                    if left == first_column + column:
                        continued.update(range(top + 1, min(bottom + 1, end)))
            return column, continued
    return 0, set()


def _place(sheet: str, row: int) -> str:
    return f'sheet "{sheet}", row {row}'


def _value(cell: Any) -> Any:
    """Excel holds every number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63 else cell
