"""Entries and lookups in tantivy's terms."""

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np
import orjson
import tantivy
from tantivy import Occur, Query

from esdup.documents import Document
from esdup.engines.base import RANKED_FIELDS, RETURNED_FIELDS, Entry, EntryFields, Lookup, Scope
from esdup.engines.embedded.checksums import contents_size, is_intact, seal, unseal
from esdup.engines.embedded.files import patiently, read
from esdup.engines.embedded.forks import release_lock_after_forks
from esdup.text.hashing import Places

release_lock_after_forks()

LIST = "meta.json"
"""tantivy's list of the segments in its last commit."""

_TOKEN_FIELDS = ("tags", *RANKED_FIELDS)
_FEW_TERMS = 64
"""A set of terms is compiled to an automaton, which pays only for more than this."""

_SIZE_FROM_END = 12
"""A `.fast` file's contents end with its number of documents, in four bytes, and its version, in eight."""


class Segment(NamedTuple):
    name: str
    size: int | None
    """How many documents it was written with, if that is known."""
    deletions: str | None
    """The file that says which of them are deleted."""

    @property
    def files(self) -> list[str]:
        parts = [f"{self.name}.{part}" for part in ("store", "term", "idx", "pos", "fast", "fieldnorm")]
        return [*parts, self.deletions] if self.deletions else parts


def listed(folder: Path) -> list[Segment]:
    """Raises ValueError if the list is damaged."""
    found = []
    try:
        for segment in orjson.loads(read(folder / LIST))["segments"]:
            name, deletes = segment["segment_id"].replace("-", ""), segment["deletes"]
            found.append(Segment(name, segment["max_doc"], deletes and f"{name}.{deletes['opstamp']}.del"))
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"{LIST} lacks {error}") from None
    # The list has no checksum, and a wrong size in it would hide documents from a scan.
    if any(_true_size(folder / f"{each.name}.fast") not in (None, each.size) for each in found):
        raise ValueError(f"{LIST} has the wrong size for a segment")
    return found


def remove_unlisted_deletions(folder: Path) -> None:
    """A writer that died before its commit may have left some. The caller holds the writer's lock.

    tantivy names these files by a count of operations, and refuses to write over one. So the same job could
    never be run again.
    """
    current = {segment.deletions for segment in listed(folder)}
    for path in folder.glob("*.del"):
        if path.name not in current:
            with suppress(PermissionError):  # Windows keeps an older one that a reader has mapped
                path.unlink()


def _true_size(columns: Path) -> int | None:
    """How many documents a segment was written with. None if its file of columns is damaged or gone."""
    with suppress(FileNotFoundError):
        if is_intact(columns):
            with columns.open("rb") as file:
                file.seek(contents_size(file) - _SIZE_FROM_END)
                return int.from_bytes(file.read(4), "little")
    return None


def is_panic(error: BaseException) -> bool:
    """Rust's panics are no `Exception`, and their class cannot be imported."""
    return type(error).__name__ == "PanicException"


def create(folder: Path) -> None:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", tokenizer_name="raw", index_option="basic")
    for name in _TOKEN_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
    builder.add_integer_field("number", indexed=True, fast=True)
    builder.add_integer_field("dates", fast=True)
    builder.add_bytes_field("stored", stored=True)
    tantivy.Index(builder.build(), str(folder))


def stored_document(document: Document) -> dict[str, Any]:
    return {"id": document.id, "text": document.text, "title": document.title, "meta": document.meta}


def returned_fields(entry: Entry) -> EntryFields:
    fields: Mapping[str, object] = entry.fields
    return cast(EntryFields, {name: fields[name] for name in RETURNED_FIELDS if name in fields})


def to_stored(entry: Entry, number: int) -> tantivy.Document:
    document, fields = entry.document, entry.fields
    stored = tantivy.Document()
    stored.add_text("id", document.id)
    stored.add_integer("number", number)
    for name in _TOKEN_FIELDS:
        if name in fields:
            stored.add_text(name, entry.tokens(name))
    for key in fields.get("dates", ()):
        stored.add_integer("dates", key)
    returned = returned_fields(entry)
    stored.add_bytes("stored", seal(orjson.dumps([stored_document(document), returned, number])))
    return stored


def from_stored(record: bytes) -> tuple[Entry, int | None]:
    """An entry and its number. Format 2 stored neither that nor a checksum."""
    document, fields, *number = orjson.loads(unseal(record))
    return Entry(Document(**document), fields), number[0] if number else None


class Segments:
    """The documents of the last commit in a folder."""

    def __init__(self, folder: Path) -> None:
        self.index = patiently(lambda: tantivy.Index.open(str(_writable(folder))))
        patiently(lambda: self.index.config_reader("manual"))
        self._searcher = self.index.searcher()
        self._schema, self.documents = self.index.schema, self._searcher.num_docs

    def holders(self, field: str, token: str) -> int:
        """How many documents hold a token. Deleted ones may still count."""
        return self._searcher.doc_freq(field, token)

    def any_of(self, field: str, tokens: Sequence[str | int]) -> Query:
        if 0 < len(tokens) <= _FEW_TERMS:
            return Query.boolean_query(self._terms(field, tokens))
        return Query.term_set_query(self._schema, field, tokens)

    def count(self, scope: Scope) -> int:
        return self.documents if scope == Scope() else self._count(self._within(scope))

    def count_ids(self, ids: Sequence[str]) -> int:
        return self._count(self.any_of("id", ids))

    def get(self, ids: Sequence[str]) -> list[Entry]:
        ids = [name for name in ids if self.holders("id", name)]
        return list(self._load_all(self._addresses(self.any_of("id", ids), len(ids)))) if ids else []

    def scan(self, scope: Scope) -> Iterator[Entry]:
        addresses = self._addresses(self._within(scope), self.documents)
        return self._load_all(sorted(addresses, key=lambda each: each.segment_ord << 32 | each.doc))

    def ranked(self, lookup: Lookup, scope: Scope) -> list[tuple[float, Entry]]:
        """The best hits with their BM25 scores."""
        field, least = lookup.field, lookup.least
        terms = self._terms(field, lookup.tokens.split())
        conditions = [_required(self.any_of(field, tokens.split())) for tokens in lookup.required]
        if lookup.forbidden:
            conditions.append((Occur.MustNot, self.any_of(field, lookup.forbidden.split())))
        query = Query.boolean_query(terms, least if least > 1 else None)
        hits = self._searcher.search(
            self._narrowed(query, scope, *conditions), max(1, lookup.size), count=False
        ).hits
        entries = self._load_all([address for _, address in hits])
        return [(score, entry) for (score, _), entry in zip(hits, entries, strict=True)]

    def first_of(self, numbers: Places, scores: Places, scope: Scope, size: int) -> list[tuple[float, Entry]]:
        """The first `size` of these documents that still exist and are in scope, each with its score."""
        found = self._located(numbers[:size], scores[:size], scope)
        numbers, scores, step = numbers[size:], scores[size:], 4 * size
        # Many holders of a footer may lie outside a small scope, which is then quicker to list.
        if len(found) < size and len(numbers) > step and self.count(scope) < len(numbers):
            is_within = np.isin(numbers, self._numbers(self._within(scope)))
            numbers, scores = numbers[is_within], scores[is_within]
        while len(found) < size and len(numbers):
            found += self._located(numbers[:step], scores[:step], scope)
            numbers, scores, step = numbers[step:], scores[step:], 4 * step
        return [(score, self._load(address, number)) for score, address, number in found[:size]]

    def numbers_from(self, first: int) -> Places:
        return self._numbers(
            Query.range_query(self._schema, "number", tantivy.FieldType.Integer, first, 2**62)
        )

    def _within(self, scope: Scope) -> Query:
        return self._narrowed(Query.all_query(), scope)

    def _count(self, query: Query) -> int:
        count: int = self._searcher.search(query, 1).count  # type: ignore[attr-defined]
        return count

    def _numbers(self, query: Query) -> Places:
        found = self._addresses(query, self._count(query))
        return np.array(self._searcher.fast_field_values("number", found), np.intp)

    def _located(
        self, numbers: Places, scores: Places, scope: Scope
    ) -> list[tuple[float, tantivy.DocAddress, int]]:
        if not (wanted := numbers.tolist()):
            return []
        found = self._addresses(self._narrowed(self.any_of("number", wanted), scope), len(wanted))
        by_number = dict(zip(self._searcher.fast_field_values("number", found), found, strict=True))
        return [
            (score, by_number[each], each)
            for each, score in zip(wanted, scores.tolist(), strict=True)
            if each in by_number
        ]

    def _terms(self, field: str, tokens: Sequence[str | int]) -> list[tuple[Occur, Query]]:
        return [(Occur.Should, Query.term_query(self._schema, field, token, "basic")) for token in tokens]

    def _addresses(self, query: Query, size: int) -> list[tantivy.DocAddress]:
        return [address for _, address in self._searcher.search(query, max(1, size), count=False).hits]

    def _load_all(self, addresses: list[tantivy.DocAddress]) -> Iterator[Entry]:
        return map(self._load, addresses, self._searcher.fast_field_values("number", addresses))

    def _load(self, address: tantivy.DocAddress, number: object) -> Entry:
        """Damage to a `.store` file's table of contents leads to a sound record of another number."""
        entry, stored_number = from_stored(self._searcher.doc(address).get_first("stored") or b"")
        if stored_number not in (number, None):
            raise ValueError("a record is not in its place")
        return entry

    def _narrowed(self, query: Query, scope: Scope, *others: tuple[Occur, Query]) -> Query:
        conditions = [*others, *(_required(self.any_of("tags", tokens.split())) for tokens in scope.tags)]
        for ends in scope.ranges:
            conditions.append(
                _required(Query.range_query(self._schema, "dates", tantivy.FieldType.Integer, *ends))
            )
        if scope.exclude:
            conditions.append((Occur.MustNot, self.any_of("id", scope.exclude)))
        return Query.boolean_query([(Occur.Must, query), *conditions]) if conditions else query


def _writable(folder: Path) -> Path:
    """tantivy writes a lock file even to read, so a read-only folder is opened through links to its files."""
    if os.access(folder, os.W_OK) or not folder.is_dir():
        return folder
    links = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, links, ignore_errors=True)
    for file in folder.iterdir():
        if file.suffix != ".lock":
            (links / file.name).symlink_to(file)
    return links


def _required(query: Query) -> tuple[Occur, Query]:
    return Occur.Must, Query.const_score_query(query, 0.0)
