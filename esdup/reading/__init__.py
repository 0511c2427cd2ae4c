"""Turn files, folders and standard input into documents."""

from esdup.reading.files import read, read_pairs, read_rows, read_text
from esdup.reading.options import ReadOptions
from esdup.reading.paths import total_bytes

__all__ = ["ReadOptions", "read", "read_pairs", "read_rows", "read_text", "total_bytes"]
