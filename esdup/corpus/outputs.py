"""Write the kept records, and beside them what each dropped one matched: as one file, or shard for shard."""

import bz2
import gzip
import lzma
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import chain, tee
from pathlib import Path, PurePosixPath
from typing import IO, Any

from esdup.corpus import parquet_writing
from esdup.corpus.extra import require
from esdup.corpus.fates import Drop
from esdup.corpus.parquet_writing import Kept, Layout
from esdup.corpus.runners import Stages
from esdup.corpus.shards import Corpus, Shard, Stored, text_path
from esdup.corpus.storage import SplitList, absolute, exists, publishing
from esdup.corpus.urls import is_url, shown_url
from esdup.errors import UsageError
from esdup.output.kept import DROPPED_COLUMNS, dropped_row
from esdup.output.tables import Rows, json_bytes, write_table
from esdup.reading import ReadOptions
from esdup.reading.paths import Format, format_of, plain_name, walk
from esdup.records.fields import FieldPath
from esdup.writing import labelled

STDOUT = "-"

_TABLES = (".json", ".csv", ".tsv", ".xlsx")
"""What `write_table` writes for us. A compressed `.json` is JSON Lines, as in the best-known corpora."""

_TEST_COLUMNS = ("duplicate_in", "passage")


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
        output = cls(absolute(path).rstrip("/"), _shard_names(inputs, shards) if is_folder else None)
        if not is_url(path) and not Path(output.path).parent.is_dir():
            raise UsageError(f"cannot write {path}: there is no folder {Path(path).parent}")
        if not is_folder and not _is_writable(path):
            raise UsageError(
                f"cannot write {shown_url(path)}: name a folder, or a file that ends in .parquet, "
                f".jsonl (.gz, .zst, .bz2 or .xz may follow) or one of {', '.join(_TABLES)}"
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
        for place in (self, self.labelled("dropped")):
            for file in place.files:
                if not read.isdisjoint(map(str, (_real(file), *PurePosixPath(_real(file)).parents))):
                    raise UsageError(f"{shown_url(file)} is among the inputs; choose another name")
            if place.shard_names is not None and exists(place.path):
                present = {path for path, wanted in walk([place.path]) if wanted and format_of(path)}
                if others := set(map(_real, present)) - set(map(_real, place.files)):
                    raise UsageError(
                        f"{shown_url(min(others))} would lie among the new shards; choose an empty folder"
                    )

    def needs_rows_of(self, shard: str) -> bool:
        """Parquet goes to Parquet straight from the shard, and all else through the work folder."""
        return not (is_parquet(shard) and (self.shard_names is not None or is_parquet(self.path)))


@dataclass(frozen=True)
class Writer:
    """The tasks that write one output."""

    output: Output
    corpus: Corpus
    fates: SplitList
    shards: Sequence[Shard]
    reading: ReadOptions
    has_test_set: bool

    def run(self, stages: Stages) -> None:
        if self.output.path == STDOUT:
            self._write_kept(0)
        else:
            stages.run_afresh("write", self._write_both, len(self.output.files))

    def _write_both(self, number: int) -> None:
        self._write_kept(number)
        self._write_dropped(number)

    def _write_kept(self, number: int) -> None:
        """Write the file with this place among the output's files."""
        path, shards = self.output.files[number], self._shards_of(number)
        if not is_parquet(path):
            columns = dict.fromkeys(chain.from_iterable(self.shards[shard].columns for shard in shards))
            write_rows(path, chain.from_iterable(map(self._kept_rows, shards)), list(columns))
            return
        readable = [shard for shard in shards if self.shards[shard].count or not self.shards[shard].refused]
        layout = parquet_writing.joined(list(map(self._layout, readable)))
        if layout.schema:
            batches = chain.from_iterable(self._batches(shard, layout.schema) for shard in readable)
            with publishing(path) as draft:
                parquet_writing.write_parquet(draft, layout, batches)
        elif self.output.shard_names is None:
            write_rows(path, [], ["text"])

    def _write_dropped(self, number: int) -> None:
        columns = (*DROPPED_COLUMNS, *(_TEST_COLUMNS if self.has_test_set else ()))
        rows = chain.from_iterable(map(self._dropped_rows, self._shards_of(number)))
        path = self.output.labelled("dropped").files[number]
        write_rows(path, ({column: row.get(column) for column in columns} for row in rows), columns)

    def _shards_of(self, file: int) -> Sequence[int]:
        return range(len(self.shards)) if self.output.shard_names is None else [file]

    def _numbers(self, shard: int) -> range:
        return range(*self.corpus.records.starts[shard : shard + 2].tolist())

    def _kept(self, shard: int) -> Iterator[tuple[Stored, str | None]]:
        numbers = self._numbers(shard)
        pairs = zip(self.corpus.within(numbers), self.fates.within(numbers), strict=True)
        return ((stored, fate) for stored, fate in pairs if not isinstance(fate, Drop))

    def _kept_rows(self, shard: int) -> Iterator[Mapping[str, Any]]:
        for stored, text in self._kept(shard):
            yield (
                stored.row
                if text is None
                else _with_text(stored.row, self._text_path(list(stored.row)), text)
            )

    def _dropped_rows(self, shard: int) -> Iterator[dict[str, Any]]:
        numbers = self._numbers(shard)
        fates = zip(numbers, self.fates.within(numbers), strict=True)
        drops, to_fetch = tee((number, fate) for number, fate in fates if isinstance(fate, Drop))
        documents = self.corpus.documents_at(number for number, _ in to_fetch)
        for (number, drop), document in zip(drops, documents, strict=True):
            row = dropped_row(
                number, document, drop.number, drop.id, drop.relation, drop.score, drop.differences
            )
            yield row | {"duplicate_in": "test" if drop.in_test_set else "corpus", "passage": drop.passage}

    def _layout(self, shard: int) -> Layout:
        path = self.shards[shard].path
        if is_parquet(path):
            return parquet_writing.layout_of_file(path)
        return parquet_writing.layout_of_rows(
            stored.row for stored in self.corpus.within(self._numbers(shard))
        )

    def _batches(self, shard: int, schema: Any) -> Iterator[Any]:
        path = self.shards[shard].path
        if not is_parquet(path):
            return parquet_writing.batches_of_rows(self._kept_rows(shard), schema)
        kept = (Kept(stored.place, text) for stored, text in self._kept(shard))
        return parquet_writing.batches_of_file(path, kept, self._text_path, schema)

    def _text_path(self, columns: Sequence[str]) -> FieldPath:
        return text_path(tuple(columns), self.reading.names)


def is_parquet(path: str) -> bool:
    return format_of(shown_url(path)) is Format.PARQUET


def write_rows(path: str, rows: Rows, columns: Sequence[str]) -> None:
    """Write plain rows in the format that the name promises. For Parquet, only the companion's columns."""
    if path == STDOUT:
        _write_json_lines(sys.stdout.buffer, rows)
        return
    with publishing(path) as draft:
        if is_parquet(path):
            arrow = require("pyarrow")
            types = {"record": arrow.int64(), "duplicate_of_record": arrow.int64(), "score": arrow.float64()}
            schema = arrow.schema((column, types.get(column, arrow.string())) for column in columns)
            parquet_writing.write_parquet(
                draft, Layout(schema), parquet_writing.batches_of_rows(rows, schema)
            )
        elif draft.suffix.lower() in _TABLES:
            write_table(draft, rows, columns)
        else:
            with _open_to_write(draft) as file:
                _write_json_lines(file, rows)


def _open_to_write(path: Path) -> Any:
    match path.suffix.lower():
        case ".gz":
            return gzip.open(path, "wb", compresslevel=4)
        case ".bz2":
            return bz2.open(path, "wb")
        case ".xz":
            return lzma.open(path, "wb")
        case ".zst" | ".zstd":
            return import_module(
                "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
            ).open(path, "wb")
    return path.open("wb")


def _write_json_lines(file: IO[bytes], rows: Iterable[Mapping[str, Any]]) -> None:
    file.writelines(json_bytes(row) + b"\n" for row in rows)
    file.flush()


def _is_writable(path: str) -> bool:
    name = Path(shown_url(path))
    if plain_name(name.name).name != name.name:
        return format_of(name.name) in (Format.JSON, Format.JSON_LINES)
    return name.suffix.lower() in _TABLES or format_of(name.name) in (Format.PARQUET, Format.JSON_LINES)


def _shard_names(inputs: Sequence[str], shards: Sequence[str]) -> list[str]:
    """Each shard's path below the folder that holds all of them, with `.jsonl` added where need be."""
    folders = [f"{_real(path, links=False)}/" for path in set(inputs) - set(shards)]
    paths = [_real(path, links=False) for path in shards]
    root = os.path.commonprefix([*folders, *paths]).rpartition("/")[0]  # noqa: RUF071 - cut at a slash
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


def _with_text(value: Mapping[str, Any], path: FieldPath, text: str) -> dict[str, Any]:
    return {**value, path[0]: _with_text(value[path[0]], path[1:], text) if path[1:] else text}
