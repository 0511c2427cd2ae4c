"""Write the kept records, and beside them what each dropped one matched."""

import bz2
import gzip
import lzma
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import chain, tee
from pathlib import Path
from typing import IO, Any

from esdup.corpus import parquet_writing
from esdup.corpus.destinations import STDOUT, TABLES, Output, is_parquet
from esdup.corpus.fates import Drop, Remark
from esdup.corpus.parquet_writing import Layout
from esdup.corpus.runners import Job
from esdup.corpus.shards import Corpus, Shard, text_path
from esdup.corpus.storage import exists, publishing
from esdup.extras import require
from esdup.output.kept import CONFLICT_COLUMNS, DROPPED_COLUMNS, conflict_row, dropped_row
from esdup.output.tables import Rows, json_bytes, write_table
from esdup.reading import ReadOptions
from esdup.records.fields import FieldPath

_TEST_COLUMNS = ("duplicate_in", "passage")


@dataclass(frozen=True)
class OutputWriter:
    """The tasks that write one output."""

    output: Output
    corpus: Corpus
    paths: Sequence[str]
    shards: Sequence[Shard]
    reading: ReadOptions
    has_test_set: bool
    has_conflicts: bool

    def run(self, job: Job) -> None:
        if self.output.path == STDOUT:
            self._write_kept(0)
        else:
            job.run_afresh("write", self._write_all, len(self.output.files))
            self.output.remove_unfinished()

    def _write_all(self, number: int) -> None:
        """Write the file with this place among the output's files, after the reports that go beside it."""
        shards = self._shards_of(number)
        columns = (*DROPPED_COLUMNS, *(_TEST_COLUMNS if self.has_test_set else ()))
        dropped = chain.from_iterable(map(self._dropped_rows, shards))
        write_rows(self.output.labelled("dropped").files[number], dropped, columns)
        # An earlier run's conflicts must not pass for this one's.
        if exists(path := self.output.labelled("conflicts").files[number]) or self.has_conflicts:
            write_rows(path, chain.from_iterable(map(self._conflict_rows, shards)), CONFLICT_COLUMNS)
        self._write_kept(number)

    def _write_kept(self, number: int) -> None:
        path, shards = self.output.files[number], self._shards_of(number)
        if not is_parquet(path):
            columns = dict.fromkeys(chain.from_iterable(self.shards[shard].columns for shard in shards))
            write_rows(path, chain.from_iterable(map(self._kept_rows, shards)), list(columns))
            return
        readable = [shard for shard in shards if self.shards[shard].count or not self.shards[shard].refused]
        layout = parquet_writing.joined(list(map(self._layout, readable)))
        if layout.schema:
            batches = chain.from_iterable(self._batches(shard, layout.schema) for shard in readable)
            with publishing(path) as temporary:
                parquet_writing.write_parquet(temporary, layout, batches)
        elif self.output.shard_names is None:
            write_rows(path, [], ["text"])

    def _shards_of(self, file: int) -> Sequence[int]:
        return range(len(self.shards)) if self.output.shard_names is None else [file]

    def _numbers(self, shard: int) -> range:
        return range(*self.corpus.records.starts[shard : shard + 2])

    def _kept_rows(self, shard: int) -> Iterator[Mapping[str, Any]]:
        numbers = self._numbers(shard)
        for (_, row, _), fate in zip(
            self.corpus.within(numbers), self.corpus.fates.within(numbers), strict=True
        ):
            if isinstance(fate, Remark) and fate.new_text is not None:
                yield _with_text(row, self._text_path(list(row)), fate.new_text)
            elif not isinstance(fate, Drop):
                yield row

    def _dropped_rows(self, shard: int) -> Iterator[dict[str, Any]]:
        numbers = self._numbers(shard)
        fates = zip(numbers, self.corpus.fates.within(numbers), strict=True)
        drops, to_fetch = tee((number, fate) for number, fate in fates if isinstance(fate, Drop))
        documents = self.corpus.documents_at(number for number, _ in to_fetch)
        for (number, drop), document in zip(drops, documents, strict=True):
            row = dropped_row(
                number, document, drop.number, drop.id, drop.relation, drop.score, drop.differences
            )
            if self.has_test_set:
                row |= {"duplicate_in": "test" if drop.in_test_set else "corpus", "passage": drop.passage}
            yield row

    def _conflict_rows(self, shard: int) -> Iterator[dict[str, Any]]:
        numbers = self._numbers(shard)
        for number, fate in zip(numbers, self.corpus.fates.within(numbers), strict=True):
            if isinstance(fate, Remark) and fate.conflict is not None:
                yield conflict_row(number, self.corpus[number], fate.conflict)

    def _layout(self, shard: int) -> Layout:
        path = self.paths[shard]
        if is_parquet(path):
            return parquet_writing.layout_of_file(path)
        return parquet_writing.layout_of_rows(
            stored.row for stored in self.corpus.within(self._numbers(shard))
        )

    def _batches(self, shard: int, schema: Any) -> Iterator[Any]:
        path = self.paths[shard]
        if not is_parquet(path):
            return parquet_writing.batches_of_rows(self._kept_rows(shard), schema)
        numbers = self._numbers(shard)
        places: Iterable[int] = range(len(numbers))
        if self.shards[shard].refused:
            places = (stored.place for stored in self.corpus.within(numbers))
        fates = zip(places, self.corpus.fates.within(numbers), strict=True)
        kept = (
            (place, fate.new_text if fate else None) for place, fate in fates if not isinstance(fate, Drop)
        )
        return parquet_writing.batches_of_file(path, kept, self._text_path, schema)

    def _text_path(self, columns: Sequence[str]) -> FieldPath:
        return text_path(tuple(columns), self.reading.names)


def write_rows(path: str, rows: Rows, columns: Sequence[str]) -> None:
    """Write plain rows in the format that the name promises. For Parquet, only a report's columns."""
    if path == STDOUT:
        _write_json_lines(sys.stdout.buffer, rows)
        return
    with publishing(path) as temporary:
        if is_parquet(path):
            arrow = require("pyarrow")
            types = {"record": arrow.int64(), "duplicate_of_record": arrow.int64(), "score": arrow.float64()}
            schema = arrow.schema((column, types.get(column, arrow.string())) for column in columns)
            parquet_writing.write_parquet(
                temporary, Layout(schema), parquet_writing.batches_of_rows(rows, schema)
            )
        elif temporary.suffix.lower() in TABLES:
            write_table(temporary, rows, columns)
        else:
            with _open_to_write(temporary) as file:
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


def _with_text(value: Mapping[str, Any], path: FieldPath, text: str) -> dict[str, Any]:
    return {**value, path[0]: _with_text(value[path[0]], path[1:], text) if path[1:] else text}
