"""Write a file whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from esdup.errors import EsdupError

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


@contextmanager
def replacing(path: Path, destination: Callable[[Path], Path] = lambda path: path) -> Iterator[Path]:
    """Gives a path to write to, which takes the place of `path` if the block succeeds.

    `destination` is asked after the block, and may name another file in the same folder instead.
    """
    try:
        if path.exists() and not path.is_file():  # a device or a pipe is written to, never replaced
            yield path
            return
        # A link stays a link, and the file that it points to is replaced.
        with tempfile.TemporaryDirectory(prefix=".esdup-", dir=path.resolve().parent) as folder:
            temporary = Path(folder, path.name)
            yield temporary
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
            if path.exists():
                shutil.copymode(path, temporary)
            temporary.replace(destination(path.resolve() if path.is_symlink() else path))
    except OSError as error:
        raise EsdupError(f"cannot write {path}: {error.strerror or error}") from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(text.encode())


def labelled(path: Path, label: str) -> Path:
    """The file beside `path` with a label before its extension: `a.jsonl.gz` gives `a.LABEL.jsonl.gz`."""
    extension = "".join(path.suffixes[-2:]) if path.suffix.lower() in _COMPRESSED else path.suffix
    return path.with_name(f"{path.name.removesuffix(extension)}.{label}{extension}")
