"""Which files a list of paths names, and the format that each name promises."""

# Unlike pathlib, os.path never raises, which leaves every failure to the code that opens the file.
# ruff: noqa: PTH110, PTH112, PTH113, PTH202

import os
from collections.abc import Iterable, Iterator
from enum import Enum
from pathlib import Path

StrPath = str | os.PathLike[str]
STDIN = "-"


class Format(Enum):
    """Each format, with its extensions."""

    TEXT = (".txt", ".text", ".md", ".markdown", ".rst", ".tex")
    PAGE = (".html", ".htm", ".xhtml", ".shtml")
    XML = (".xml", ".rss", ".atom")
    WORD = (".docx", ".docm")
    PDF = (".pdf",)
    JSON = (".json",)
    JSON_LINES = (".jsonl", ".ndjson")
    CSV = (".csv",)
    TSV = (".tsv", ".tab")
    EXCEL = (".xlsx", ".xlsm", ".xls")


_FORMATS = {extension: kind for kind in Format for extension in kind.value}


def plain_name(path: str) -> Path:
    """The file's name without its folder or `.gz`."""
    name = Path(Path(path).name)
    return Path(name.stem) if name.suffix.lower() == ".gz" else name


def format_of(path: str) -> Format | None:
    return _FORMATS.get(plain_name(path).suffix.lower())


def walk(paths: Iterable[StrPath]) -> Iterator[tuple[str, bool]]:
    """Each file, and whether to read it: in a folder, only ordinary files of a known format are read.

    Paths keep their order, and a folder's entries are sorted by name.
    """
    for path in (os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)):
        if path != STDIN and os.path.isdir(path):
            yield from _walk_folder(Path(path), set())
        else:
            yield path, True


def total_bytes(paths: Iterable[StrPath]) -> int | None:
    """The on-disk size of all that would be read, or None if some of it is a pipe."""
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
        # "~$" marks the lock file of a document that is open in Office.
        if entry.name.startswith((".", "~$")):
            continue
        if os.path.isdir(entry):
            yield from _walk_folder(entry, visited)
        else:
            yield str(entry), format_of(entry.name) is not None and not is_pipe(str(entry))
