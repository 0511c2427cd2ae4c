"""Read a corpus's shards into the work folder, where any task can fetch a record by its number."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Self

from esdup.corpus.storage import SplitList, WorkFolder, absolute, stamp
from esdup.documents import Document, OnError, exported_tenant_field
from esdup.errors import InputError, UsageError
from esdup.reading import ReadOptions, read_rows
from esdup.reading.paths import StrPath, is_pipe, walk
from esdup.reading.rows import Row
from esdup.reading.urls import shown_url
from esdup.records.fields import FieldNames, FieldPath, choose_fields

_REFUSALS_NAMED = 20


@dataclass
class Shard:
    """What reading one file found. It is saved to disk, so it omits the URL, which may be secret."""

    count: int = 0
    characters: int = 0
    columns: dict[str, None] = field(default_factory=dict)
    """In the order that they were met."""
    refused: int = 0
    refusals: list[str] = field(default_factory=list)
    """Why the first few were refused."""
    skipped: list[str] = field(default_factory=list)
    """The parts that are in no supported format."""
    tenant_fields: set[str] = field(default_factory=set)
    """Those of the indexes that its records were exported from."""

    def refuse(self, error: InputError) -> None:
        self.refused += 1
        if self.refused <= _REFUSALS_NAMED:
            self.refusals.append(str(error))

    def rows(self, path: str, options: ReadOptions) -> Iterator[Row]:
        """Read the file, and count as it goes."""
        for document, row in read_rows([path], options, on_error=self.refuse, on_skip=self.skipped.append):
            self.count += 1
            self.characters += len(document.text)
            if not row.keys() <= self.columns.keys():
                self.columns.update(dict.fromkeys(row))
            if tenant_field := exported_tenant_field(row):
                self.tenant_fields.add(tenant_field)
            yield document, row


@dataclass(frozen=True)
class Inputs:
    """The files behind the paths that a user named."""

    named: list[str]
    shards: list[str]
    unsupported: list[str]

    @classmethod
    def of(cls, paths: StrPath | Iterable[StrPath]) -> Self:
        given = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        named = [path if is_pipe(path) else absolute(path) for path in given]
        inputs = cls(named, [], [])
        for path in named:
            files = list(walk([path]))
            if files and not any(wanted for _, wanted in files):
                raise InputError(f"{shown_url(path)}: it holds no file of a supported format")
            for file, wanted in files:
                (inputs.shards if wanted else inputs.unsupported).append(file)
        return inputs

    @property
    def has_pipe(self) -> bool:
        return any(map(is_pipe, self.named))

    def stamps(self) -> list[tuple[str, str]]:
        return [(shown_url(path), stamp(path)) for path in self.shards]

    def skipped(self, shards: Sequence[Shard]) -> list[str]:
        return [*map(shown_url, self.unsupported), *(part for shard in shards for part in shard.skipped)]

    def report(self, shards: Sequence[Shard], on_error: OnError) -> int:
        """Pass on the refusals that the workers named, and count them all."""
        for shard in shards:
            for message in shard.refusals:
                on_error(InputError(message))
        refused = sum(shard.refused for shard in shards)
        if not any(shard.count for shard in shards) and (refused or not shards):
            raise InputError(
                "no record could be read" if shards else "the input holds no file of a supported kind"
            )
        return refused


class ShardRecord(NamedTuple):
    """A record in the work folder. Its text is pickled once, though the document and the row hold it."""

    document: Document
    row: dict[str, Any]
    """As it stood in its file, or empty if no output needs it."""
    place: int
    """Its place in the shard from 0, refused records included."""


def store_shard(
    folder: WorkFolder,
    paths: Sequence[str],
    options: ReadOptions,
    with_rows: Sequence[bool],
    number: int,
    *,
    rewrites_text: bool,
) -> Shard:
    shard = Shard()

    def items() -> Iterator[tuple[Any, ...]]:
        """The fields of `ShardRecord`, as a plain tuple is pickled several times as fast."""
        for place, (document, row) in enumerate(shard.rows(paths[number], options)):
            if rewrites_text and document.text:
                _check_rewritable(row, document.text, options)
            kept_row = row if with_rows[number] else {}
            yield document.id, document.text, document.title, document.meta, kept_row, place + shard.refused

    folder.save_list(f"shards/{number}", items())
    return shard


@lru_cache(256)
def text_path(columns: tuple[str, ...], names: FieldNames) -> FieldPath:
    """Where rows with these columns have their text, or the start of it."""
    return choose_fields(columns, names).text[0]


def _check_rewritable(row: Mapping[str, Any], text: str, options: ReadOptions) -> None:
    value: Any = row
    for step in text_path(tuple(row), options.names):
        value = value.get(step) if isinstance(value, Mapping) else None
    if value != text and not isinstance(value, int | float):
        raise UsageError("--paragraphs rewrites one field that holds a string; name it with --text-field")


def tenant_field_of(shards: Sequence[Shard]) -> str | None:
    """The tenant field of the index that the records were exported from, if it had one."""
    if len(fields := {name for shard in shards for name in shard.tenant_fields}) > 1:
        raise UsageError(
            f"the records have their tenants in {' and '.join(sorted(fields))}; give --tenant-field"
        )
    return min(fields, default=None)


@dataclass(frozen=True)
class Corpus(Sequence[Document]):
    """All records, numbered from 0 in the order of the input, and cut into partitions of equal count."""

    records: SplitList
    partitions: int

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, number: Any) -> Any:
        [document] = self.documents_at([number])
        return document

    def __iter__(self) -> Iterator[Document]:
        return (stored.document for stored in self.within(range(len(self))))

    @property
    def folder(self) -> WorkFolder:
        return self.records.folder

    @property
    def fates(self) -> SplitList:
        """Each record's `Fate`, once the job has decided them."""
        return self.by_partition("fates")

    @property
    def partition_size(self) -> int:
        return max(1, -(-len(self) // self.partitions))

    def numbers_in(self, partition: int) -> range:
        return range(len(self))[partition * self.partition_size :][: self.partition_size]

    def within(self, numbers: range) -> Iterator[ShardRecord]:
        return (ShardRecord(Document(*item[:4]), *item[4:]) for item in self.records.within(numbers))

    def documents_at(self, numbers: Iterable[int]) -> Iterator[Document]:
        with self.documents() as document_at:
            yield from map(document_at, numbers)

    @contextmanager
    def documents(self) -> Iterator[Callable[[int], Document]]:
        """Gives a function from a record's number to its document."""
        with self.records.opened() as record_at:
            yield lambda number: Document(*record_at(number)[:4])

    def by_partition(self, name: str) -> SplitList:
        """A list with a value for each record, of which each partition has written its own part."""
        starts = [min(partition * self.partition_size, len(self)) for partition in range(self.partitions + 1)]
        return SplitList(self.folder, name, starts)

    def numbered(self, partition: int) -> Iterator[tuple[int, Document]]:
        numbers = self.numbers_in(partition)
        return zip(numbers, (Document(*item[:4]) for item in self.records.within(numbers)), strict=True)
