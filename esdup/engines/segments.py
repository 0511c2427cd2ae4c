"""Entries and lookups in tantivy's terms."""

from collections.abc import Iterator

import orjson
import tantivy
from tantivy import Occur, Query

from esdup.documents import Document
from esdup.engines.base import COUNTED_FIELDS, RANKED_FIELDS, RETURNED_FIELDS, Entry, Lookup, Scope

_TOKEN_FIELDS = (*COUNTED_FIELDS, *RANKED_FIELDS, "digest")


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_text_field("id", tokenizer_name="raw", index_option="basic")
    for name in _TOKEN_FIELDS:
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="basic")
    builder.add_integer_field("dates", fast=True)
    builder.add_bytes_field("stored", stored=True)
    return builder.build()


SCHEMA = _schema()


def to_stored(entry: Entry) -> tantivy.Document:
    document, fields = entry.document, entry.fields
    stored = tantivy.Document()
    stored.add_text("id", document.id)
    for name in _TOKEN_FIELDS:
        if name in fields:
            stored.add_text(name, fields[name])
    for key in fields.get("dates", ()):
        stored.add_integer("dates", key)
    stored.add_bytes(
        "stored", orjson.dumps([document, {n: fields[n] for n in RETURNED_FIELDS if n in fields}])
    )
    return stored


def find(searcher: tantivy.Searcher, query: Query, size: int, least: float = 0) -> Iterator[Entry]:
    """The `size` best entries that score at least `least`."""
    for score, address in searcher.search(query, max(1, size), count=False).hits:
        if score >= least:
            yield load(searcher, address)


def load(searcher: tantivy.Searcher, address: tantivy.DocAddress) -> Entry:
    document, fields = orjson.loads(searcher.doc(address)["stored"][0])
    return Entry(Document(**document), fields)


def look_up(searcher: tantivy.Searcher, lookup: Lookup) -> list[Entry]:
    terms = [Query.term_query(SCHEMA, lookup.field, token, "basic") for token in lookup.tokens.split()]
    is_counted = lookup.field in COUNTED_FIELDS
    if is_counted:
        terms = [Query.const_score_query(term, 1.0) for term in terms]
    # Cutting by score afterwards is much faster than having tantivy count the clauses.
    least = None if is_counted or lookup.least == 1 else lookup.least
    query = Query.boolean_query([(Occur.Should, term) for term in terms], least)
    conditions = _conditions(lookup.scope) + [
        _required(any_of(lookup.field, t.split())) for t in lookup.required
    ]
    if lookup.forbidden:
        conditions.append((Occur.MustNot, any_of(lookup.field, lookup.forbidden.split())))
    if conditions:
        query = Query.boolean_query([(Occur.Must, query), *conditions])
    return list(find(searcher, query, lookup.size, lookup.least if is_counted else 0))


def within(scope: Scope) -> Query:
    return Query.boolean_query([(Occur.Must, Query.all_query()), *_conditions(scope)])


def any_of(field: str, tokens: list[str]) -> Query:
    return Query.term_set_query(SCHEMA, field, tokens)


def _conditions(scope: Scope) -> list[tuple[Occur, Query]]:
    return [
        *(_required(any_of("tags", tokens.split())) for tokens in scope.tags),
        *(
            _required(Query.range_query(SCHEMA, "dates", tantivy.FieldType.Integer, *ends))
            for ends in scope.ranges
        ),
        *([(Occur.MustNot, any_of("id", list(scope.exclude)))] if scope.exclude else []),
    ]


def _required(query: Query) -> tuple[Occur, Query]:
    return Occur.Must, Query.const_score_query(query, 0.0)
