"""Check where a result is to go, before any work is spent on it."""

from collections.abc import Iterable
from pathlib import Path

from esdup.errors import UsageError


def check_output(output: Path | None, inputs: Iterable[str]) -> None:
    """Refuse to write into a folder that does not exist, or over a file that is among the inputs."""
    if output is None:
        return
    if not output.parent.is_dir():
        raise UsageError(f"cannot write {output}: there is no folder {output.parent}")
    if not output.exists():
        return
    for path in map(Path, inputs):
        if path.exists() and (output.samefile(path) or path.resolve() in output.resolve().parents):
            raise UsageError(f"{output} is one of the inputs; choose another name")
