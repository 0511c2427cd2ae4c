"""Entries and lookups in tantivy's terms."""

from collections.abc import Iterator, Sequence

import numpy as np
import orjson
import tantivy
from tantivy import Occur, Query

from esdup.documents import Document
from esdup.engines.base import RANKED_FIELDS, RETURNED_FIELDS, Entry, Lookup, Scope
from esdup.text.hashing import Places

_TOKEN_FIELDS = ("tags", *RANKED_FIELDS, "digest")
_FEW_TERMS = 64
"""A set of terms is compiled to an automaton, which pays only for more than this."""


def create(folder: str) -> None:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", tokenizer_name="raw", index_option="basic")
    for name in _TOKEN_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
    builder.add_integer_field("number", indexed=True, fast=True)
    builder.add_integer_field("dates", fast=True)
    builder.add_bytes_field("stored", stored=True)
    tantivy.Index(builder.build(), folder)


def to_stored(entry: Entry, number: int) -> tantivy.Document:
    document, fields = entry.document, entry.fields
    stored = tantivy.Document()
    stored.add_text("id", document.id)
    stored.add_integer("number", number)
    for name in _TOKEN_FIELDS:
        if name in fields:
            stored.add_text(name, fields[name])
    for key in fields.get("dates", ()):
        stored.add_integer("dates", key)
    stored.add_bytes(
        "stored", orjson.dumps([document, {n: fields[n] for n in RETURNED_FIELDS if n in fields}])
    )
    return stored


class Segments:
    """The documents of one commit."""

    def __init__(self, store: tantivy.Index) -> None:
        store.reload()
        self._schema, self._searcher = store.schema, store.searcher()
        self.documents = self._searcher.num_docs

    def may_have(self, name: str) -> bool:
        return self._searcher.doc_freq("id", name) > 0

    def any_of(self, field: str, tokens: Sequence[str | int]) -> Query:
        if 0 < len(tokens) <= _FEW_TERMS:
            return Query.boolean_query(self._terms(field, tokens))
        return Query.term_set_query(self._schema, field, tokens)

    def within(self, scope: Scope) -> Query:
        return self._narrowed(Query.all_query(), scope)

    def count(self, query: Query) -> int:
        count: int = self._searcher.search(query, 1).count  # type: ignore[attr-defined]
        return count

    def find(self, query: Query, size: int) -> list[Entry]:
        return list(map(self._load, self._addresses(query, size)))

    def scan(self, scope: Scope) -> Iterator[Entry]:
        addresses = self._addresses(self.within(scope), self.documents)
        return map(self._load, sorted(addresses, key=lambda each: each.segment_ord << 32 | each.doc))

    def ranked(self, lookup: Lookup) -> list[Entry]:
        field, least = lookup.field, lookup.least
        terms = self._terms(field, lookup.tokens.split())
        conditions = [_required(self.any_of(field, tokens.split())) for tokens in lookup.required]
        if lookup.forbidden:
            conditions.append((Occur.MustNot, self.any_of(field, lookup.forbidden.split())))
        query = Query.boolean_query(terms, least if least > 1 else None)
        return self.find(self._narrowed(query, lookup.scope, *conditions), lookup.size)

    def first_of(self, numbers: Places, scope: Scope, size: int) -> list[Entry]:
        """The first `size` of these documents that still exist and are in scope."""
        addresses = self._addresses_of(numbers[:size], scope)
        rest, step = numbers[size:], 4 * size
        # Many holders of a footer may lie outside a small scope, which is then quicker to list.
        if len(addresses) < size and len(rest) > step and self.count(self.within(scope)) < len(rest):
            rest = rest[np.isin(rest, self._numbers(self.within(scope)))]
        while len(addresses) < size and len(rest):
            addresses += self._addresses_of(rest[:step], scope)
            rest, step = rest[step:], 4 * step
        return list(map(self._load, addresses[:size]))

    def numbers_from(self, first: int) -> Places:
        return self._numbers(
            Query.range_query(self._schema, "number", tantivy.FieldType.Integer, first, 2**62)
        )

    def _numbers(self, query: Query) -> Places:
        found = self._addresses(query, self.count(query))
        return np.array(self._searcher.fast_field_values("number", found), np.intp)

    def _addresses_of(self, numbers: Places, scope: Scope) -> list[tantivy.DocAddress]:
        if not (wanted := numbers.tolist()):
            return []
        found = self._addresses(self._narrowed(self.any_of("number", wanted), scope), len(wanted))
        by_number = dict(zip(self._searcher.fast_field_values("number", found), found, strict=True))
        return [by_number[each] for each in wanted if each in by_number]

    def _terms(self, field: str, tokens: Sequence[str | int]) -> list[tuple[Occur, Query]]:
        return [(Occur.Should, Query.term_query(self._schema, field, token, "basic")) for token in tokens]

    def _addresses(self, query: Query, size: int) -> list[tantivy.DocAddress]:
        return [address for _, address in self._searcher.search(query, max(1, size), count=False).hits]

    def _load(self, address: tantivy.DocAddress) -> Entry:
        document, fields = orjson.loads(self._searcher.doc(address)["stored"][0])
        return Entry(Document(**document), fields)

    def _narrowed(self, query: Query, scope: Scope, *others: tuple[Occur, Query]) -> Query:
        conditions = [*others, *(_required(self.any_of("tags", tokens.split())) for tokens in scope.tags)]
        for ends in scope.ranges:
            conditions.append(
                _required(Query.range_query(self._schema, "dates", tantivy.FieldType.Integer, *ends))
            )
        if scope.exclude:
            conditions.append((Occur.MustNot, self.any_of("id", scope.exclude)))
        return Query.boolean_query([(Occur.Must, query), *conditions]) if conditions else query


def _required(query: Query) -> tuple[Occur, Query]:
    return Occur.Must, Query.const_score_query(query, 0.0)
