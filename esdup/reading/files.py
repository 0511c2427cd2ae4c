"""The ways in: each opens its files, and reports every refusal with its file and place."""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, TypeVar

from esdup import limits
from esdup.documents import Document, OnError, checked_id, checked_text, raise_error
from esdup.errors import InputError
from esdup.reading.decoding import UNDECODABLE, decode, decode_lines
from esdup.reading.formats import read_file
from esdup.reading.json_records import line_values
from esdup.reading.options import ReadOptions
from esdup.reading.paths import STDIN, StrPath, walk
from esdup.reading.rows import Row
from esdup.reading.streams import open_bytes, read_whole

Item = TypeVar("Item")
Pair = tuple[str, str, str]

_DEFAULTS = ReadOptions()


def _ignore(value: object) -> None:
    pass


def read(
    paths: Iterable[StrPath],
    options: ReadOptions = _DEFAULTS,
    *,
    on_error: OnError = raise_error,
    on_skip: Callable[[str], None] = _ignore,
    on_bytes: Callable[[int], None] = _ignore,
) -> Iterator[Document]:
    """Stream the documents in files, folders and `-`, always in the same order.

    `on_error` gets each refused record or file, and reading goes on. `on_skip` gets the path of each
    unsupported file in a folder, and of each sheet left out of a workbook. `on_bytes` gets the on-disk
    bytes as they are consumed, which add up to `total_bytes`.
    """
    for document, _ in read_rows(paths, options, on_error=on_error, on_skip=on_skip, on_bytes=on_bytes):
        yield document


def read_rows(
    paths: Iterable[StrPath],
    options: ReadOptions = _DEFAULTS,
    *,
    on_error: OnError = raise_error,
    on_skip: Callable[[str], None] = _ignore,
    on_bytes: Callable[[int], None] = _ignore,
) -> Iterator[Row]:
    """As `read`, each document with its record as it stood in the file, fit to be written back."""
    for path, wanted in walk(paths):
        if wanted:
            reader = partial(read_file, path=path, options=options, on_skip=on_skip)
            yield from _accepted(path, _results(path, reader, on_bytes), on_error)
        else:
            on_skip(path)


def read_pairs(
    path: StrPath, *, encoding: str | None = None, on_error: OnError = raise_error
) -> Iterator[Pair]:
    """Stream (id, a, b) from JSON Lines. A pair with no id takes its line's number."""
    path, options = os.fspath(path), ReadOptions(encoding=encoding)

    def reader(stream: io.BufferedReader) -> Iterator[tuple[str, Pair | InputError]]:
        for place, value in line_values(decode_lines(stream, options.encoding)):
            yield place, value if isinstance(value, InputError) else _pair(value, place.removeprefix("line "))

    return _accepted(path, _results(path, reader, _ignore), on_error)


def read_text(path: StrPath, *, encoding: str | None = None) -> str:
    """All of a text file, such as a word list."""
    path, options = os.fspath(path), ReadOptions(encoding=encoding)

    def reader(stream: io.BufferedReader) -> Iterator[tuple[str, str]]:
        yield "", decode(read_whole(stream, limits.FILE_BYTES), options.encoding)

    return "".join(_accepted(path, _results(path, reader, _ignore), raise_error))


def _results(
    path: str,
    reader: Callable[[io.BufferedReader], Iterator[tuple[str, Item | InputError]]],
    on_bytes: Callable[[int], None],
) -> Iterator[tuple[str, Item | InputError]]:
    """What `reader` makes of a file, ending with the failure if there is one."""
    try:
        with open_bytes(path, on_bytes) as stream:
            yield from reader(stream)
    except InputError as error:
        yield "", error
    except UnicodeError:
        yield "", InputError(UNDECODABLE)
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        yield "", InputError(f"it is damaged or cut short ({error})")
    except OSError as error:
        yield "", InputError((error.strerror or str(error)).lower())


def _accepted(
    path: str, results: Iterable[tuple[str, Item | InputError]], on_error: OnError
) -> Iterator[Item]:
    name = "standard input" if path == STDIN else path
    for place, result in results:
        if isinstance(result, InputError):
            on_error(InputError(f"{name}, {place}: {result}" if place else f"{name}: {result}"))
        else:
            yield result


def _pair(value: Any, line_number: str) -> Pair | InputError:
    if not isinstance(value, dict) or not all(isinstance(value.get(side), str) for side in "ab"):
        return InputError('a pair must be a JSON object with the strings "a" and "b"')
    try:
        name = line_number if value.get("id") in (None, "") else checked_id(value["id"])
        return name, checked_text(value["a"]), checked_text(value["b"])
    except InputError as error:
        return error
