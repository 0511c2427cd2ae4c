"""The ways in: each opens its files, and reports every refusal with its file and place."""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from esdup import limits
from esdup.documents import Document, OnError, checked_id, checked_text, raise_error
from esdup.errors import InputError
from esdup.reading.archives import members
from esdup.reading.decoding import UNDECODABLE, decode, decode_lines
from esdup.reading.formats import read_file
from esdup.reading.inputs import InputFile, MemoryFile, ignore
from esdup.reading.json_records import line_values
from esdup.reading.options import ReadOptions
from esdup.reading.paths import Format, StrPath, format_of, walk
from esdup.reading.rows import Row
from esdup.reading.streams import damage_refused, read_whole
from esdup.reading.urls import shown_url

Item = TypeVar("Item")
Pair = tuple[str, str, str]
Input = StrPath | MemoryFile

_DEFAULTS = ReadOptions()


def read(
    paths: Iterable[Input],
    options: ReadOptions = _DEFAULTS,
    *,
    on_error: OnError = raise_error,
    on_skip: Callable[[str], None] = ignore,
    on_bytes: Callable[[int], None] = ignore,
) -> Iterator[Document]:
    """Stream the documents in files, folders, globs, URLs, `MemoryFile`s and `-`, always in the same order.

    `on_error` gets each refused record or file, and reading goes on. `on_skip` gets the path of each
    unsupported file in a folder or an archive, and of each sheet left out of a workbook. `on_bytes` gets the
    on-disk bytes as they are consumed, which add up to `total_bytes`.
    """
    for document, _ in read_rows(paths, options, on_error=on_error, on_skip=on_skip, on_bytes=on_bytes):
        yield document


def read_rows(
    paths: Iterable[Input],
    options: ReadOptions = _DEFAULTS,
    *,
    on_error: OnError = raise_error,
    on_skip: Callable[[str], None] = ignore,
    on_bytes: Callable[[int], None] = ignore,
) -> Iterator[Row]:
    """As `read`, each document with its record as it stood in the file, fit to be written back."""

    def read_files(name: str, files: Iterator[tuple[InputFile, bool]]) -> Iterator[Row]:
        """The rows of a folder's or an archive's files."""
        taken = skipped = 0
        for file, wanted in _accepted(name, (("", file) for file in files), on_error):
            taken, skipped = taken + wanted, skipped + (not wanted)
            if not wanted:
                on_skip(file.name)
            elif format_of(file.name) is Format.ZIP:
                yield from read_files(file.name, members(file))
            else:
                for row in _accepted(file.name, read_file(file, options, on_skip), on_error):
                    # Nobody else has this document yet, and a copy costs a fifth of reading a short record.
                    object.__setattr__(row[0], "file", file.path)
                    yield row
        if skipped and not taken:
            on_error(InputError(f"{name}: it holds no file of a supported format"))

    for path in [paths] if isinstance(paths, str | os.PathLike | MemoryFile) else paths:
        if isinstance(path, MemoryFile):
            yield from read_files(path.name, iter([(InputFile.in_memory(path, on_bytes), True)]))
        else:
            files = ((InputFile.at(name, on_bytes), wanted) for name, wanted in walk([path]))
            yield from read_files(shown_url(os.fspath(path)), files)


def read_pairs(
    path: StrPath, *, encoding: str | None = None, on_error: OnError = raise_error
) -> Iterator[Pair]:
    """Stream (id, a, b) from JSON Lines. A pair with no id takes its line's number."""
    file, options = InputFile.at(os.fspath(path)), ReadOptions(encoding=encoding)

    def pairs() -> Iterator[tuple[str, Pair | InputError]]:
        with file.stream() as stream:
            for place, value in line_values(decode_lines(stream, options.encoding)):
                is_refused = isinstance(value, InputError)
                yield place, value if is_refused else _pair(value, place.removeprefix("line "))

    return _accepted(file.name, pairs(), on_error)


def read_text(path: StrPath, *, encoding: str | None = None) -> str:
    """All of a text file, such as a word list."""
    file, options = InputFile.at(os.fspath(path)), ReadOptions(encoding=encoding)

    def text() -> Iterator[tuple[str, str]]:
        with file.stream() as stream:
            yield "", decode(read_whole(stream, limits.FILE_BYTES), options.encoding)

    return "".join(_accepted(file.name, text(), raise_error))


def _accepted(
    name: str, results: Iterator[tuple[str, Item | InputError]], on_error: OnError
) -> Iterator[Item]:
    """What was read from a file. Each refusal goes to `on_error`, as does a failure that ends the file."""
    for place, result in _ending_with_failure(results):
        if isinstance(result, InputError):
            on_error(InputError(f"{name}, {place}: {result}" if place else f"{name}: {result}"))
        else:
            yield result


def _ending_with_failure(
    results: Iterator[tuple[str, Item | InputError]],
) -> Iterator[tuple[str, Item | InputError]]:
    try:
        with damage_refused():
            yield from results
    except InputError as error:
        yield "", error
    except UnicodeError:
        yield "", InputError(UNDECODABLE)
    except RecursionError:
        yield "", InputError("it is past the nesting limit")
    except OSError as error:
        yield "", InputError((error.strerror or str(error)).lower())


def _pair(value: Any, line_number: str) -> Pair | InputError:
    if not isinstance(value, dict) or not all(isinstance(value.get(side), str) for side in "ab"):
        return InputError('a pair must be a JSON object with the strings "a" and "b"')
    try:
        name = line_number if value.get("id") in (None, "") else checked_id(value["id"])
        return name, checked_text(value["a"]), checked_text(value["b"])
    except InputError as error:
        return error
