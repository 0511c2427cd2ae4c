"""Send a file to the reader of its format. Readers with heavy libraries are imported when needed."""

import io
import os
from collections.abc import Callable, Iterator

from esdup import limits
from esdup.documents import as_document
from esdup.errors import InputError
from esdup.reading.decoding import UNDECODABLE, decode, decode_lines, is_undecodable, preview
from esdup.reading.delimited import read_delimited
from esdup.reading.json_records import looks_like_json, read_json
from esdup.reading.options import ReadOptions
from esdup.reading.paths import Format, format_of, is_pipe, plain_name
from esdup.reading.rows import PlacedRow, row_of
from esdup.reading.streams import read_whole
from esdup.reading.word import read_word
from esdup.records.fields import FieldNames, choose_fields

# Some of these are made of text, and would be read as their markup.
_UNSUPPORTED = {".doc", ".rtf", ".odt", ".wps", ".mht", ".mhtml", ".eml", ".epub", ".ps", ".svg", ".tar"}


def read_file(
    stream: io.BufferedReader, *, path: str, options: ReadOptions, on_skip: Callable[[str], None]
) -> Iterator[PlacedRow]:
    """The records of one file. Raises `InputError` when the rest of it cannot be read."""
    kind = format_of(path) or _unnamed_format(stream, path, options)
    match kind:
        case Format.JSON | Format.JSON_LINES:
            return read_json(
                decode_lines(stream, options.encoding), options, by_line=kind is Format.JSON_LINES
            )
        case Format.CSV | Format.TSV:
            delimiter = "," if kind is Format.CSV else "\t"
            return read_delimited(decode_lines(stream, options.encoding), options, delimiter=delimiter)
        case Format.EXCEL:
            from esdup.reading.excel import read_workbook

            data = read_whole(stream, limits.FILE_BYTES)
            return read_workbook(data, options, lambda sheet: on_skip(f'{path}, sheet "{sheet}"'))
        case Format.TEXT if options.lines:
            return _read_lines(decode_lines(stream, options.encoding))
    title, text = _title_and_text(stream, kind, options.encoding)
    record = {"text": text}
    if not is_pipe(path):
        # Not `resolve`: a link keeps the name that the user knows it by.
        record["id"] = os.path.abspath(path)  # noqa: PTH100
        record["title"] = " ".join(title.split()) or plain_name(path).stem
    document = as_document(record)
    return iter([("", (document, document.to_record()))])


def _unnamed_format(stream: io.BufferedReader, path: str, options: ReadOptions) -> Format:
    if (extension := plain_name(path).suffix.lower()) in _UNSUPPORTED:
        raise InputError(f"{extension} is not a supported format; save it as .docx, .pdf, .html or .txt")
    if is_pipe(path) and looks_like_json(preview(stream, options.encoding)):
        return Format.JSON_LINES
    return Format.TEXT


def _title_and_text(stream: io.BufferedReader, kind: Format, encoding: str | None) -> tuple[str, str]:
    match kind:
        case Format.PAGE:
            from esdup.reading.pages import read_page

            return read_page(decode(read_whole(stream, limits.MARKUP_BYTES), encoding))
        case Format.XML:
            from esdup.reading.feeds import read_xml

            return read_xml(decode(read_whole(stream, limits.MARKUP_BYTES), encoding))
        case Format.PDF:
            from esdup.reading.pdf import read_pdf

            return read_pdf(read_whole(stream, limits.FILE_BYTES))
        case Format.WORD:
            return read_word(read_whole(stream, limits.FILE_BYTES))
    return "", decode(read_whole(stream, limits.DOCUMENT_BYTES, "document size"), encoding)


def _read_lines(lines: Iterator[str]) -> Iterator[PlacedRow]:
    fields = choose_fields(["text"], FieldNames())
    for number, line in enumerate(lines, 1):
        if is_undecodable(line):
            yield f"line {number}", InputError(UNDECODABLE)
        elif line.strip():
            yield f"line {number}", row_of({"text": line.rstrip("\r\n")}, fields)
