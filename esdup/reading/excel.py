"""Records from the sheets of an Excel workbook."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, PasswordError, SheetVisibleEnum

from esdup import limits
from esdup.errors import InputError
from esdup.reading.grids import HEAD_ROWS, GridRow, cells_of, find_header, read_grid
from esdup.reading.office.binary_sheets import as_xlsx_if_formatted
from esdup.reading.office.package import Package
from esdup.reading.office.sheets import row_pictures, with_notation
from esdup.reading.options import ReadOptions
from esdup.reading.rows import PlacedRow
from esdup.reading.streams import HEAD_BYTES, Unpacking, check_size

# A cell with content: its column, its row, and the number of its shared string if it has one.
_CELL = re.compile(
    rb"""r=["']([A-Z]{1,7})(\d{1,10})["'](?:[^<>]{0,80}t=["']s["'][^<>]{0,80}>\s*<[\w:]*v>(\d{1,10})|[^<>/]{0,80}>)"""
)
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[ />]")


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
        pictures: dict[str, str] = {}
        if data.startswith(b"PK"):
            package = Package(data, unpacking)
            _check_cells(package.archive)
            pictures = {_place(*row): tags for row, tags in row_pictures(package).items()}
            data = with_notation(package) or data
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            yield from _read_sheets(workbook, options, pictures, on_skip)
    except PasswordError:
        raise InputError("it is protected by a password") from None
    except CalamineError as error:
        raise InputError(f"it is not a readable Excel workbook ({error})") from None


def _read_sheets(
    workbook: CalamineWorkbook, options: ReadOptions, pictures: dict[str, str], on_skip: Callable[[str], None]
) -> Iterator[PlacedRow]:
    def load(name: str) -> Iterator[GridRow]:
        return _rows(workbook.get_sheet_by_name(name, load_merged_cells=False))

    headless, any_header = [], False
    for sheet in workbook.sheets_metadata:
        if sheet.visible != SheetVisibleEnum.Visible:
            on_skip(sheet.name)
            continue
        rows = load(sheet.name)
        head = list(islice(rows, HEAD_ROWS))
        if find_header(cells_of(head), options):
            any_header = True
            yield from _read_sheet(sheet.name, chain(head, rows), options, pictures)
        elif head:
            headless.append(sheet.name)
    for name in headless:
        if any_header:
            on_skip(name)
        else:
            yield from _read_sheet(name, load(name), options, pictures)


def _read_sheet(
    name: str, rows: Iterator[GridRow], options: ReadOptions, pictures: dict[str, str]
) -> Iterator[PlacedRow]:
    try:
        yield from read_grid(rows, options, pictures=pictures)
    except InputError as error:
        yield f'sheet "{name}"', error


def _rows(sheet: CalamineSheet) -> Iterator[GridRow]:
    if sheet.start is not None:
        for number, cells in enumerate(sheet.iter_rows(), 1):
            yield _place(sheet.name, number), [_value(cell) for cell in cells]


def _place(sheet: str, row: int) -> str:
    return f'sheet "{sheet}", row {row}'


def _value(cell: Any) -> Any:
    """Excel holds every number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**63 else cell


def _check_cells(archive: zipfile.ZipFile) -> None:
    """Refuse a small file that would fill memory, which calamine answers by ending the process.

    It lays a sheet out as a full rectangle, and copies a shared string into each cell that uses it.
    """
    shared = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
    sizes = [len(item) for name in shared for item in _SHARED_STRING.split(archive.read(name))[1:]]
    for name in archive.namelist():
        width = height = text_bytes = 0
        for piece in _pieces(archive, name):
            if cells := _CELL.findall(piece):
                columns, rows, strings = zip(*cells, strict=True)
                width = max(width, *map(_column_number, set(columns)))
                height = max(height, *map(int, set(rows)))
                text_bytes += sum(
                    sizes[used] for used in map(int, filter(None, strings)) if used < len(sizes)
                )
        check_size(text_bytes, limits.UNPACKED_BYTES, "decompressed size")
        if width * height > limits.SHEET_CELLS:
            raise InputError(
                f"a sheet spans {height:,} rows by {width:,} columns, "
                f"which is past the limit of {limits.SHEET_CELLS:,} cells"
            )


def _pieces(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A part in pieces that overlap by more than a cell's tag."""
    with archive.open(name) as part:
        tail = b""
        while piece := part.read(HEAD_BYTES):
            yield tail + piece
            tail = piece[-256:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
