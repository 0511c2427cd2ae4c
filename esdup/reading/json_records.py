"""Records from JSON Lines and JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

from esdup import limits
from esdup.documents import EXPORT_KEY, exported_fields, with_present_fields
from esdup.errors import InputError
from esdup.reading.decoding import UNDECODABLE, is_undecodable
from esdup.reading.options import ReadOptions
from esdup.reading.rows import PlacedRow, row_of
from esdup.reading.streams import check_size
from esdup.records.fields import Fields, choose_fields, recognised
from esdup.records.names import usual

# orjson would round an id of 20 digits, and refuses lone surrogates and the NaN that pandas writes.
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_SPACE = re.compile(r"\s*")
_OPENS_ONE_VALUE = re.compile(r"\s*([{\[]\s*$|\[\s*\{)")
_TOO_DEEP = "the JSON is nested too deeply"


def looks_like_json(start: str) -> bool:
    """Whether a stream begins with a JSON object, or an array of them."""
    return re.match(r'\s*(\[\s*)?\{\s*"', start) is not None


def read_json(lines: Iterator[str], options: ReadOptions, *, by_line: bool) -> Iterator[PlacedRow]:
    """The records of either layout, since each is often saved under the other's extension.

    `by_line` is what the file's name promises, and decides only when the first line is broken.
    """
    head: list[str] = []
    filled: list[str] = []
    while len(filled) < 2 and (line := next(lines, "")):
        head.append(line)
        if not line.isspace():
            filled.append(line)
    if len(filled) == 2 and not isinstance(_parse_line(filled[0]), InputError):
        by_line = True
    elif filled and _OPENS_ONE_VALUE.match(filled[0]):
        by_line = False
    everything = chain(head, lines)
    return _records(line_values(everything) if by_line else _file_values(everything, options), options)


def line_values(lines: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """Each non-blank line's place, and its value or an `InputError`."""
    for number, line in enumerate(lines, 1):
        if line and not line.isspace():
            yield f"line {number}", _parse_line(line)


def _parse_line(line: str) -> Any:
    if is_undecodable(line):
        return InputError(UNDECODABLE)
    try:
        if line.startswith("{"):  # the usual line is read without copying it
            value, end = _DECODER.raw_decode(line)
            if not line[end:].strip():
                return value
        return _DECODER.decode(line.rstrip())
    except json.JSONDecodeError as error:
        return InputError(f"it is not valid JSON: {_cause(error)}")
    except ValueError:
        return InputError("a number has too many digits")
    except RecursionError:
        return InputError(_TOO_DEEP)


def _cause(error: json.JSONDecodeError) -> str:
    # A line that is cut short fails behind its own ending.
    place = min(error.pos, len(error.doc.rstrip()))
    column = place - error.doc.rfind("\n", 0, place)
    found = error.doc[error.pos : error.pos + 20].partition("\n")[0].rstrip()
    return f"{error.msg.removesuffix(' at')} at column {column}" + (f", before {found!r}" if found else "")


def _file_values(lines: Iterable[str], options: ReadOptions) -> Iterator[tuple[str, Any]]:
    """The records of one JSON value, or of several in a row as `jq` prints them."""
    pieces, size = [], 0
    for number, line in enumerate(lines, 1):
        if is_undecodable(line):
            raise InputError(f"line {number}: {UNDECODABLE}")
        size += len(line.encode())
        check_size(size, limits.FILE_BYTES, "JSON file size")
        pieces.append(line)
    text, position, number = "".join(pieces), 0, 0
    pieces.clear()
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = _DECODER.raw_decode(text, space.end())
            records = _unwrap(value, options)
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno} is not valid JSON: {_cause(error)}") from None
        except RecursionError:
            raise InputError(_TOO_DEEP) from None
        for record in records:
            number += 1
            yield f"record {number}", {"text": record} if isinstance(record, str) else record


def _unwrap(value: Any, options: ReadOptions) -> list[Any]:
    """An array, the one array of records that an object wraps, or else the value as one record."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict):
        return [value]
    texts = recognised(list(value), options.names).get("text", [])
    texts = [column for column in texts if not _holds_records(value[column], column, options)]
    # An API's reply has a "message" beside its records, while a post has its "body" beside its comments.
    if (texts and options.text_field) or usual(texts, "text", best=2) or usual(texts, "stem"):
        return [value]
    arrays = dict(_object_arrays(value, ""))
    known = [
        path for path, items in arrays.items() if recognised(list(items[0]), options.names).keys() - {"id"}
    ]
    paths = known if known or texts else list(arrays)
    if len(paths) > 1:
        raise InputError(f"it holds several lists of records, where one is needed: {', '.join(paths)}")
    return arrays[paths[0]] if paths else [value]


def _holds_records(value: Any, column: str, options: ReadOptions) -> bool:
    """Whether a field that is named like a text may wrap the records instead."""
    if isinstance(value, list):
        return column not in options.names.text and any(isinstance(item, dict) for item in value[:1])
    return isinstance(value, dict)


def _object_arrays(value: dict[str, Any], path: str) -> Iterator[tuple[str, list[Any]]]:
    for key, item in value.items():
        if isinstance(item, dict):
            yield from _object_arrays(item, f"{path}{key}.")
        elif isinstance(item, list) and item and isinstance(item[0], dict):
            yield path + key, item


def _records(values: Iterable[tuple[str, Any]], options: ReadOptions) -> Iterator[PlacedRow]:
    has_text, names = False, options.names

    @lru_cache(256)
    def fields_for(columns: tuple[str, ...], text: tuple[str, ...], title_as_text: bool) -> Fields:
        nonlocal has_text
        if EXPORT_KEY in columns and "text" in columns and not any(names):
            return exported_fields(columns)
        found = recognised(columns, names)
        has_text = has_text or "text" in found
        # JSON leaves out what a record lacks, and a title is optional.
        asked = names._replace(text=text, title=names.title if "title" in found else None)
        return choose_fields(columns, asked, title_as_text=title_as_text)

    for (place, value), text in with_present_fields(values, names.text, lambda placed: placed[1]):
        if isinstance(value, dict):
            try:
                # Among records that have a text, one with only a title is broken rather than a headline.
                value = row_of(value, fields_for(tuple(value), text, not has_text))
            except InputError as error:
                value = error
        elif not isinstance(value, InputError):
            value = InputError('a record must be a JSON object, such as {"text": "…"}')
        yield place, value
