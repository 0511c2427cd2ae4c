"""Where a job writes: one file, a folder with a file for each shard, or standard output."""

import os
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from pathlib import Path, PurePosixPath

from esdup.corpus.storage import absolute, exists
from esdup.errors import UsageError
from esdup.extras import require
from esdup.reading.paths import Format, format_of, plain_name, walk
from esdup.reading.urls import is_url, shown_url
from esdup.writing import labelled

STDOUT = "-"

TABLES = (".json", ".csv", ".tsv", ".xlsx")
"""What `write_table` writes for us. A compressed `.json` is JSON Lines, as in the best-known corpora."""


@dataclass(frozen=True)
class Output:
    """Where a job's results go."""

    path: str
    shard_names: Sequence[str] | None = None
    """If `path` is a folder, the name in it for each shard of the input."""

    @classmethod
    def plan(cls, path: str, inputs: Sequence[str], shards: Sequence[str]) -> "Output":
        """Refuse, before any work, a place that cannot be written or that would spoil other files.

        `inputs` are all the paths that the user named, and `shards` the files of the corpus.
        """
        if path == STDOUT:
            return cls(path)
        is_folder = path.endswith(("/", os.sep)) or not PurePosixPath(path).suffix or Path(path).is_dir()
        is_folder &= Path(path).is_dir() or not Path(path).exists()
        output = cls(absolute(path).rstrip("/"), _shard_names(inputs, shards) if is_folder else None)
        if not is_url(path) and not Path(output.path).parent.is_dir():
            raise UsageError(f"cannot write {path}: there is no folder {Path(path).parent}")
        if not is_folder and not _is_writable(path):
            raise UsageError(
                f"cannot write {shown_url(path)}: name a folder, or a file that ends in .parquet, "
                f".jsonl (.gz, .zst, .bz2 or .xz may follow) or one of {', '.join(TABLES)}"
            )
        if any(map(is_parquet, output.files)):
            require("pyarrow")
        return output

    @property
    def files(self) -> list[str]:
        return [self.path] if self.shard_names is None else [f"{self.path}/{n}" for n in self.shard_names]

    @property
    def parent(self) -> str:
        """A folder that every worker can write to, since it must write the output."""
        if is_url(self.path):
            return self.path.rpartition("/")[0]
        return "." if self.path == STDOUT else str(Path(self.path).parent)

    def labelled(self, label: str) -> "Output":
        """The place beside this one: `clean.LABEL.parquet`, or the folder `clean.LABEL`."""
        if self.path == STDOUT:
            return self
        if self.shard_names is not None:
            return replace(self, path=f"{self.path}.{label}")
        name = Path(self.path).name
        return replace(self, path=self.path.removesuffix(name) + labelled(Path(name), label).name)

    def check(self, inputs: Sequence[str]) -> None:
        """An input is never written over or into, and a folder never mixes two runs' shards."""
        if self.path == STDOUT:
            return
        read = {_real(path) for path in chain(inputs, (path for path, _ in walk(inputs)))}
        for place in (self, self.labelled("dropped"), self.labelled("conflicts")):
            for file in place.files:
                if not read.isdisjoint(map(str, (_real(file), *PurePosixPath(_real(file)).parents))):
                    raise UsageError(f"{shown_url(file)} is among the inputs; choose another name")
            if place.shard_names is not None and exists(place.path):
                present = {path for path, wanted in walk([place.path]) if wanted and format_of(path)}
                if others := set(map(_real, present)) - set(map(_real, place.files)):
                    raise UsageError(
                        f"{shown_url(min(others))} would lie among the new shards; choose an empty folder"
                    )

    def remove_unfinished(self) -> None:
        """A killed worker leaves its unfinished file in a hidden folder, which some readers would find."""
        if self.shard_names is not None and not is_url(self.path):
            for place in (self, self.labelled("dropped")):
                for temporary in list(Path(place.path).rglob(".esdup-????????")):
                    shutil.rmtree(temporary, ignore_errors=True)

    def needs_rows_of(self, shard: str) -> bool:
        """Parquet goes to Parquet straight from the shard, and all else through the work folder."""
        return not (is_parquet(shard) and (self.shard_names is not None or is_parquet(self.path)))


def is_parquet(path: str) -> bool:
    return Path(shown_url(path)).suffix.lower() in Format.PARQUET.value


def _is_writable(path: str) -> bool:
    name = Path(shown_url(path))
    if plain_name(name.name).name != name.name:
        return format_of(name.name) in (Format.JSON, Format.JSON_LINES)
    return name.suffix.lower() in TABLES or format_of(name.name) in (Format.PARQUET, Format.JSON_LINES)


def _shard_names(inputs: Sequence[str], shards: Sequence[str]) -> list[str]:
    """Each shard's path below the folder that holds all of them, with `.jsonl` added where need be."""
    folders = [f"{_real(path, links=False)}/" for path in set(inputs) - set(shards)]
    paths = [_real(path, links=False) for path in shards]
    # `commonpath` would spoil the two slashes of a URL.
    levels = zip(*(path.split("/")[:-1] for path in [*folders, *paths]), strict=False)
    root = "/".join(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
    names = [path.removeprefix(root).lstrip("/") for path in paths]
    names = [name if _is_writable(name) else f"{name}.jsonl" for name in names]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise UsageError(f"two shards would both be written as {twice[0]}; name each input once")
    return names


def _real(path: str, *, links: bool = True) -> str:
    """One spelling for each file, with forward slashes."""
    if is_url(path) and not path.startswith("file://"):
        return str(PurePosixPath(shown_url(path)))
    path = path.removeprefix("file://")
    return (Path(path).resolve() if links else Path(absolute(path))).as_posix()
