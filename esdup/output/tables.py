"""Write records as JSON Lines, JSON, CSV, TSV or Excel."""

import base64
import csv
import datetime
import gzip
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import orjson

from esdup.errors import UsageError
from esdup.writing import replacing

Rows = Iterable[Mapping[str, Any]]
Writer = Callable[[Path, Rows, Sequence[str]], None]

_EXCEL_ROWS = 1_048_576
_EXCEL_COLUMNS = 16_384
_EXCEL_CELL_LENGTH = 32_767
_EXCEL_INTEGER = 10**15
"""Excel keeps 15 digits, so a longer integer, such as an id, is written as text."""

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?%?", re.ASCII)


def check_table_path(path: Path) -> None:
    """Raise `UsageError` for a path that `write_table` cannot write, before any work is spent on it."""
    _writer(path)
    if not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: the folder {path.parent} does not exist")
    if path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder")


def write_table(path: Path, rows: Rows, columns: Sequence[str]) -> None:
    """Stream rows into the format that the extension names. The file appears whole or not at all.

    A spreadsheet has exactly `columns`, with an empty cell where a row lacks one. JSON has each row
    as it is.
    """
    check_table_path(path)
    with replacing(path) as temporary:
        _writer(path)(temporary, rows, columns)


def _writer(path: Path) -> Writer:
    writers: dict[str, Writer] = {
        ".jsonl": _write_json_lines,
        ".jsonl.gz": _write_json_lines,
        ".json": _write_json,
        ".csv": partial(_write_delimited, delimiter=","),
        ".tsv": partial(_write_delimited, delimiter="\t"),
        ".xlsx": _write_excel,
    }
    for extension, writer in writers.items():
        if path.name.lower().endswith(extension):
            return writer
    raise UsageError(f"cannot write {path}: its name must end in one of {', '.join(writers)}")


def json_bytes(value: Any) -> bytes:
    """Any record's JSON. Dates are in ISO 8601, bytes in Base64, and other objects are their text."""
    try:
        return orjson.dumps(value, default=_json_text)
    except TypeError:
        # A record read from JSON may hold lone surrogates and integers past 64 bits.
        return json.dumps(value, default=_json_text).encode()


def _json_text(value: object) -> str:
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.isoformat() if isinstance(value, datetime.date | datetime.time) else str(value)


def _write_json_lines(path: Path, rows: Rows, columns: Sequence[str]) -> None:
    with gzip.open(path, "wb", compresslevel=4) if path.suffix.lower() == ".gz" else path.open("wb") as file:
        file.writelines(json_bytes(dict(row)) + b"\n" for row in rows)


def _write_json(path: Path, rows: Rows, columns: Sequence[str]) -> None:
    with path.open("wb") as file:
        file.write(b"[")
        file.writelines(
            (b",\n" if number else b"\n") + json_bytes(dict(row)) for number, row in enumerate(rows)
        )
        file.write(b"\n]\n")


def _grid(rows: Rows, columns: Sequence[str]) -> Iterator[Sequence[Any]]:
    return chain([columns], ([row.get(column) for column in columns] for row in rows))


def _text(value: Any) -> str:
    if isinstance(value, dict | list | tuple | bool):
        return json_bytes(value).decode()
    if isinstance(value, bytes):
        return _json_text(value)
    return "" if value is None else str(value)


def _defused(value: Any) -> str:
    """The value's text, behind an apostrophe if a spreadsheet would run it."""
    text = value if isinstance(value, str) else _text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _write_delimited(path: Path, rows: Rows, columns: Sequence[str], *, delimiter: str) -> None:
    # Without the byte-order mark, Excel takes UTF-8 for the system's code page.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(
            map(_defused, cells) for cells in _grid(rows, columns)
        )


def _write_excel(path: Path, rows: Rows, columns: Sequence[str]) -> None:
    import xlsxwriter  # type: ignore[import-untyped]

    def past_limit(what: str) -> UsageError:
        return UsageError(f"cannot write {path.name}: {what}; write .csv or .jsonl instead")

    if len(columns) > _EXCEL_COLUMNS:
        raise past_limit(f"Excel's limit is {_EXCEL_COLUMNS:,} columns")
    settings = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True, "remove_timezone": True}
    try:
        with xlsxwriter.Workbook(path, settings) as workbook:
            sheet = workbook.add_worksheet()
            sheet.freeze_panes(1, 0)
            date_formats = {
                datetime.datetime: workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
                datetime.date: workbook.add_format({"num_format": "yyyy-mm-dd"}),
                datetime.time: workbook.add_format({"num_format": "hh:mm:ss"}),
            }
            for row, cells in enumerate(_grid(rows, columns)):
                if row == _EXCEL_ROWS:
                    raise past_limit(f"Excel's limit is {_EXCEL_ROWS:,} rows")
                for column, value in enumerate(cells):
                    if isinstance(value, bool):
                        sheet.write_boolean(row, column, value)
                    elif _is_excel_number(value):
                        sheet.write_number(row, column, value)
                    elif type(value) in date_formats:
                        sheet.write_datetime(row, column, value, date_formats[type(value)])
                    elif text := _text(value).encode(errors="backslashreplace").decode():
                        # Excel counts in UTF-16 units, so an emoji is two.
                        if len(text.encode("utf-16-le")) > 2 * _EXCEL_CELL_LENGTH:
                            raise past_limit(
                                f'"{columns[column]:.40}" in row {row + 1} is past '
                                f"Excel's limit of {_EXCEL_CELL_LENGTH:,} characters in a cell"
                            )
                        _write_string(sheet, row, column, text)
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None


def _is_excel_number(value: Any) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return isinstance(value, int) and abs(value) < _EXCEL_INTEGER


def _write_string(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own rich text and copy it into the sheet unescaped.
        sheet.write_rich_string(row, column, text[:1], text[1:2], text[2:])
    else:
        sheet.write_string(row, column, text)
