"""The limits on a workbook's cells, checked before any is loaded."""

import re
import zipfile
from collections.abc import Iterator

from esdup import limits
from esdup.errors import InputError
from esdup.reading.streams import HEAD_BYTES, check_size

# A cell with content: its column, its row, and the number of its shared string if it has one.
_CELL = re.compile(
    rb"""r=["']([A-Z]{1,7})(\d{1,10})["'](?:[^<>]{0,80}t=["']s["'][^<>]{0,80}>\s*<[\w:]*v>(\d{1,10})|[^<>/]{0,80}>)"""
)
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[ />]")


def check_cells(archive: zipfile.ZipFile) -> None:
    """Refuse a small file that would fill memory, which calamine answers by ending the process.

    It lays a sheet out as a full rectangle, and copies a shared string into each cell that uses it.
    """
    shared = [name for name in archive.namelist() if name.lower().endswith("sharedstrings.xml")]
    sizes = [len(item) for name in shared for item in _SHARED_STRING.split(archive.read(name))[1:]]
    for name in archive.namelist():
        width = height = text_bytes = 0
        for chunk in _chunks(archive, name):
            if cells := _CELL.findall(chunk):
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


def _chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """A part in chunks that overlap by more than a cell's tag."""
    with archive.open(name) as part:
        tail = b""
        while chunk := part.read(HEAD_BYTES):
            yield tail + chunk
            tail = chunk[-256:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))
