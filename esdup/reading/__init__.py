"""Turn files, folders, archives and standard input into documents."""

from esdup.reading.files import read, read_pairs, read_rows, read_text
from esdup.reading.inputs import MemoryFile
from esdup.reading.options import ReadOptions
from esdup.reading.paths import COMPRESSED_EXTENSIONS, EXTENSIONS, total_bytes
from esdup.reading.urls import is_url, shown_url

__all__ = [
    "COMPRESSED_EXTENSIONS", "EXTENSIONS", "MemoryFile", "ReadOptions",
    "is_url", "read", "read_pairs", "read_rows", "read_text", "shown_url", "total_bytes",
]  # fmt: skip
