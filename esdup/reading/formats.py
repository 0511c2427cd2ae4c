"""Send a file to the reader of its format. Readers with heavy libraries are imported when needed."""

import io
from collections.abc import Callable, Iterator

from esdup import limits
from esdup.errors import InputError
from esdup.reading.decoding import UNDECODABLE, decode, decode_lines, decode_markup, is_undecodable, preview
from esdup.reading.delimited import read_delimited
from esdup.reading.inputs import InputFile
from esdup.reading.json_records import looks_like_json, read_json
from esdup.reading.options import ReadOptions
from esdup.reading.paths import UNREADABLE_DATA, Format, format_of, plain_name
from esdup.reading.rows import PlacedRow, row_of, whole_row
from esdup.reading.streams import HEAD_BYTES, read_whole
from esdup.records.fields import FieldNames, choose_fields

# These are made of text, and would be read as their markup.
_UNREADABLE_TEXT = (".eml", ".ps", ".svg")
_WORKBOOK_STARTS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")


def read_file(file: InputFile, options: ReadOptions, on_skip: Callable[[str], None]) -> Iterator[PlacedRow]:
    """The records of one file. Raises `InputError` when the rest of it cannot be read."""
    kind, encoding = format_of(file.name), options.encoding
    if kind is Format.PARQUET:
        from esdup.reading.parquet import read_parquet

        with file.seekable() as opened:
            yield from read_parquet(opened, options)
        return
    with file.stream() as stream:
        match kind := kind or _unnamed_format(stream, file, encoding):
            case Format.JSON | Format.JSON_LINES:
                yield from read_json(
                    decode_lines(stream, encoding), options, by_line=kind is Format.JSON_LINES
                )
            case Format.CSV | Format.TSV:
                delimiter = "," if kind is Format.CSV else "\t"
                yield from read_delimited(decode_lines(stream, encoding), options, delimiter=delimiter)
            case Format.EXCEL:
                yield from _read_spreadsheet(stream, file, options, on_skip)
            case Format.XML:
                yield from _read_xml(decode_markup(read_whole(stream, limits.MARKUP_BYTES), encoding), file)
            case Format.TEXT if options.lines:
                yield from _read_lines(decode_lines(stream, encoding))
            case _:
                yield _whole_file(file, *_title_and_text(stream, kind, file, encoding))


def _unnamed_format(stream: io.BufferedReader, file: InputFile, encoding: str | None) -> Format:
    if (extension := plain_name(file.name).suffix.lower()) in (*UNREADABLE_DATA, *_UNREADABLE_TEXT):
        raise InputError(f"{extension} is not a supported format; unpack or convert it first")
    if stream.peek().startswith(b"%PDF-"):
        return Format.PDF
    if stream.peek().startswith((b"PK\3\4", b"{\\rtf")):
        return Format.OFFICE
    if not file.id and looks_like_json(preview(stream, encoding)):
        return Format.JSON_LINES
    return Format.TEXT


def _may_be_text(file: InputFile) -> bool:
    """Plain text is often saved under Office's older extensions. Under newer ones it is a failed download."""
    return plain_name(file.name).suffix.lower() in (".doc", ".rtf", ".wps", ".xls")


def _whole_file(file: InputFile, title: str, text: str) -> PlacedRow:
    return "", whole_row(file.id, text, (title.strip() or plain_name(file.name).stem) if file.id else "")


def _title_and_text(
    stream: io.BufferedReader, kind: Format, file: InputFile, encoding: str | None
) -> tuple[str, str]:
    match kind:
        case Format.PAGE:
            from esdup.reading.web import read_page

            return read_page(decode_markup(read_whole(stream, limits.MARKUP_BYTES), encoding))
        case Format.PDF:
            from esdup.reading.pdf import read_pdf

            return read_pdf(read_whole(stream, limits.FILE_BYTES))
        case Format.OFFICE:
            from esdup.reading.office import read_office

            return read_office(
                read_whole(stream, limits.FILE_BYTES),
                encoding,
                file.unpacking,
                may_be_text=_may_be_text(file),
            )
    return "", decode(read_whole(stream, limits.DOCUMENT_BYTES, "document size"), encoding)


def _read_spreadsheet(
    stream: io.BufferedReader, file: InputFile, options: ReadOptions, on_skip: Callable[[str], None]
) -> Iterator[PlacedRow]:
    """Many sites' "export to Excel" gives a web page or delimited text under Excel's extension."""
    is_binary = stream.peek().startswith(_WORKBOOK_STARTS) or not stream.peek()
    is_markup = not is_binary and preview(stream, options.encoding).lstrip().startswith("<")
    if is_binary or not (is_markup or _may_be_text(file)):
        from esdup.reading.excel import read_workbook

        data = read_whole(stream, limits.FILE_BYTES)
        return read_workbook(
            data, options, file.unpacking, lambda sheet: on_skip(f'{file.name}, sheet "{sheet}"')
        )
    if not is_markup:
        return read_delimited(decode_lines(stream, options.encoding), options, delimiter="\t")
    from esdup.reading.web import read_page, read_tables, tables_in

    markup = decode_markup(read_whole(stream, limits.MARKUP_BYTES), options.encoding)
    tables = tables_in(markup)
    return read_tables(tables, options) if tables else iter([_whole_file(file, *read_page(markup))])


def _read_xml(markup: str, file: InputFile) -> Iterator[PlacedRow]:
    from esdup.reading.feeds import feed_entries, read_entries
    from esdup.reading.markup import xml_text

    if entries := feed_entries(markup):
        return read_entries(entries, file.id)
    markup = markup.lstrip()
    text = xml_text(markup[start : start + HEAD_BYTES] for start in range(0, len(markup), HEAD_BYTES))
    if not text:
        raise InputError("it holds no text between its tags")
    return iter([_whole_file(file, "", text)])


def _read_lines(lines: Iterator[str]) -> Iterator[PlacedRow]:
    fields = choose_fields(["text"], FieldNames())
    for number, line in enumerate(lines, 1):
        if is_undecodable(line):
            yield f"line {number}", InputError(UNDECODABLE)
        elif line.strip():
            yield f"line {number}", row_of({"text": line.rstrip("\r\n")}, fields)
