"""Sizes past which input is refused by name."""

DOCUMENT_BYTES = 32 * 2**20
"""One document's text as UTF-8. With its keys it still fits a server's 100 MB request."""

ID_CHARACTERS = 8192

LINE_CHARACTERS = 80_000_000
"""One line of a file that is streamed. The largest Chinese document fits even as `\\uXXXX` escapes."""

FILE_BYTES = 256 * 2**20
"""A file that must be held whole (Word, Excel, PDF, JSON), after any compression is undone."""

MARKUP_BYTES = 64 * 2**20
"""An HTML or XML file, whose parsed tree is many times its size."""

MARKUP_TAGS = 2_000_000
"""Tags in a page or feed. Each takes a few hundred bytes once parsed."""

MARKUP_DEPTH = 1000
"""Elements open at once. An HTML parser's work on each tag grows with this; browsers stop near 512."""

UNPACKED_BYTES = 512 * 2**20
"""The XML inside a Word or Excel file, and the text of a workbook's cells."""

COMPRESSION_RATIO = 500
"""Unpacked over packed size, once past `DOCUMENT_BYTES`. Prose gives 3, one repeated record about 300."""

ARCHIVE_DEPTH = 3
"""Zip files inside one another, or documents embedded in one another."""

CONVERSION_SECONDS = 120
"""How long LibreOffice may take over one file."""

SHEET_CELLS = 30_000_000
"""A sheet's rows times its columns. The empty cells among them take memory too."""
