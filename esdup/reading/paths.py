"""Which files a list of paths names, and the format that each name promises."""

# Unlike pathlib, os.path never raises, which leaves every failure to the code that opens the file.
# ruff: noqa: PTH110, PTH112, PTH113, PTH202, PTH207

import glob
import os
import re
from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path

from esdup.reading.urls import is_url, list_url, shown_url

StrPath = str | os.PathLike[str]
STDIN = "-"


class Format(Enum):
    """Each format, with its extensions."""

    TEXT = (".txt", ".text", ".md", ".markdown", ".rst", ".tex")
    PAGE = (".html", ".htm", ".xhtml", ".shtml")
    XML = (".xml", ".rss", ".atom")
    OFFICE = (".docx", ".docm", ".doc", ".wps", ".rtf", ".odt", ".pptx", ".epub", ".mht", ".mhtml")
    """These are often saved under one another's extensions, so their content tells them apart."""
    PDF = (".pdf",)
    JSON = (".json",)
    JSON_LINES = (".jsonl", ".ndjson")
    CSV = (".csv",)
    TSV = (".tsv", ".tab")
    EXCEL = (".xlsx", ".xlsm", ".xls")
    PARQUET = (".parquet", ".pq")
    ZIP = (".zip",)


_FORMATS = {extension: kind for kind in Format for extension in kind.value}

EXTENSIONS = tuple(_FORMATS)
"""The extensions of the formats that are read. One of `COMPRESSED_EXTENSIONS` may follow."""

COMPRESSED_EXTENSIONS = (".gz", ".zst", ".zstd", ".bz2", ".xz")

UNREADABLE_DATA = (
    *(".arrow", ".avro", ".feather", ".orc", ".tfrecord", ".warc"),
    *(".7z", ".rar", ".tar", ".tgz", ".br", ".lz4", ".lzo", ".snappy"),
)
"""Files that hold records or documents in a form that is not read. Even in a folder they are refused."""

_JOB_MARKER = re.compile(r"_SUCCESS|_(common_)?metadata|_(started|committed)_\d+|.*\.crc")


def plain_name(path: str) -> Path:
    """The file's name without its folder or its extension of compression."""
    name = Path(Path(shown_url(path)).name)
    return Path(name.stem) if name.suffix.lower() in COMPRESSED_EXTENSIONS else name


def format_of(path: str) -> Format | None:
    return _FORMATS.get(plain_name(path).suffix.lower())


def is_hidden(name: str) -> bool:
    """Whether a file or folder is a program's own, such as Office's lock file or Spark's marker."""
    return name.startswith((".", "~$")) or name == "__MACOSX" or _JOB_MARKER.fullmatch(name) is not None


def is_wanted(path: str) -> bool:
    """Whether a file that the user did not name is to be read, or refused, rather than passed over."""
    return format_of(path) is not None or plain_name(path).suffix.lower() in UNREADABLE_DATA


def walk(paths: Iterable[StrPath]) -> Iterator[tuple[str, bool]]:
    """Each file of some files, folders, globs and URLs, and whether to read it: see `is_wanted`.

    Paths keep their order, and a folder's entries and a glob's matches are sorted by name.
    """
    for path in (os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)):
        if is_url(path):
            yield from _walk_url(path)
        elif path != STDIN and os.path.isdir(path):
            yield from _walk_folder(Path(path), set())
        elif re.search(r"[*?[]", path) and not os.path.lexists(path) and (matches := _matches(path)):
            yield from matches.items()
        else:
            yield path, True


def total_bytes(paths: Iterable[StrPath]) -> int | None:
    """The on-disk size of all that would be read, or None if some of it is a pipe or a URL."""
    paths = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if any(is_url(os.fspath(path)) for path in paths):
        return None
    total = 0
    for path, wanted in walk(paths):
        if wanted and is_pipe(path):
            return None
        if wanted and os.path.isfile(path):
            total += os.path.getsize(path)
    return total


def is_pipe(path: str) -> bool:
    """Whether the path is a stream, whose name says nothing about its content."""
    return path == STDIN or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))


def _matches(pattern: str) -> dict[str, bool]:
    """A glob's files, each once: `**` matches both a folder and what it holds."""
    visited: set[Path] = set()
    found = sorted(map(Path, glob.glob(pattern, recursive=True)))
    return dict(file for path in found for file in _walk_entry(path, visited))


def _walk_url(url: str) -> Iterator[tuple[str, bool]]:
    for file, is_named in list_url(url):
        if is_named or not is_hidden(plain_name(file).name):
            yield file, is_named or is_wanted(file)


def _walk_folder(folder: Path, visited: set[Path]) -> Iterator[tuple[str, bool]]:
    if (real := folder.resolve()) in visited:
        return
    visited.add(real)
    try:
        entries = sorted(folder.iterdir())
    except OSError:
        # Opening it fails for the same reason, and is reported as any unreadable file is.
        yield str(folder), True
        return
    for entry in entries:
        yield from _walk_entry(entry, visited)


def _walk_entry(entry: Path, visited: set[Path]) -> Iterator[tuple[str, bool]]:
    if is_hidden(entry.name):
        return
    if os.path.isdir(entry):
        yield from _walk_folder(entry, visited)
    else:
        yield str(entry), is_wanted(entry.name) and not is_pipe(str(entry))
