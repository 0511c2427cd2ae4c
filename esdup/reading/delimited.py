"""Records from CSV and TSV."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from esdup import limits
from esdup.errors import InputError
from esdup.reading.decoding import UNDECODABLE, is_undecodable
from esdup.reading.grids import HEAD_ROWS, Cells, GridRow, cells_of, find_header, read_grid, usual_width
from esdup.reading.options import ReadOptions
from esdup.reading.rows import PlacedRow

_DELIMITERS = ",\t;|"
_CODE_FENCE = re.compile(r"```\w*\s*")
_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?[,;\t]*\s*', re.IGNORECASE)


def read_delimited(lines: Iterator[str], options: ReadOptions, *, delimiter: str) -> Iterator[PlacedRow]:
    """`delimiter` is the one that the file's name promises; another is used if it fits better."""
    # The limit is shared by the whole process, so it is only ever raised.
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS))
    head = list(islice(lines, HEAD_ROWS))
    if head and _CODE_FENCE.fullmatch(head[0]):  # pasted from a chat or from Markdown
        lines = ("\n" if _CODE_FENCE.fullmatch(line) else line for line in chain(head, lines))
        head = list(islice(lines, HEAD_ROWS))
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        delimiter, head[0] = hint[1], "\n"
    else:
        delimiter = max(dict.fromkeys(delimiter + _DELIMITERS), key=lambda other: _fit(head, other, options))
    sample = _sample(head, delimiter)
    header = find_header(sample, options)
    names = sample[header.position][1:] if header else []
    padded = bool(names) and all(name.startswith(" ") for name in names)
    return read_grid(_rows(chain(head, lines), delimiter, padded=padded), options, delimiter=delimiter)


def _sample(head: list[str], delimiter: str) -> list[Cells]:
    return cells_of(_rows(head, delimiter, padded=False))


def _fit(head: list[str], delimiter: str, options: ReadOptions) -> tuple[int, int]:
    rows = _sample(head, delimiter)
    header = find_header(rows, options)
    return (header.roles, len(rows[header.position])) if header else (0, usual_width(rows) > 1)


def _rows(lines: Iterable[str], delimiter: str, *, padded: bool) -> Iterator[GridRow]:
    """Each row at the line it starts on. A stray quote costs one line, not all that it would enclose."""
    taken: list[str] = []

    def take() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    reader = csv.reader(take(), delimiter=delimiter, skipinitialspace=padded, strict=True)
    number = 1
    while True:
        try:
            for cells in reader:
                yield f"line {number}", InputError(UNDECODABLE) if is_undecodable("".join(taken)) else cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            for line in taken:
                yield f"line {number}", _lone_row(line, delimiter, padded=padded)
                number += 1
            taken.clear()


def _lone_row(line: str, delimiter: str, *, padded: bool) -> Cells | InputError:
    if is_undecodable(line):
        return InputError(UNDECODABLE)
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=padded, strict=True), [])
    except csv.Error:
        # Much TSV is written with no quoting at all, so there a quote is just a character.
        if delimiter == "\t" or line.count('"') % 2 == 0:
            return line.rstrip("\r\n").split(delimiter)
        return InputError("a quote is opened and never closed")
