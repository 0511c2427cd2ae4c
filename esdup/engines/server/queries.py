"""Lookups and scopes in the query language, in the long forms that every server and version accepts."""

from collections.abc import Sequence

from esdup.engines.base import COUNTED_UP_TO, KEY_FIELDS, MAX_HITS, Lookup, Scope
from esdup.engines.server.connection import Json
from esdup.engines.server.layouts import NATIVE, Layout


def scope_query(scope: Scope, layout: Layout) -> Json:
    filters = [_any_of("tags", tokens) for tokens in scope.tags]
    filters += [{"range": {"esdup.dates": {"gte": low, "lte": high}}} for low, high in scope.ranges]
    excluded = [{"ids": {"values": list(map(layout.stored_id, scope.exclude))}}] if scope.exclude else []
    if scope.exclude and layout is NATIVE:
        excluded.append(copies_query(scope.exclude))
    return {"bool": {"filter": filters or [{"match_all": {}}], "must_not": excluded}}


def copies_query(ids: Sequence[str]) -> Json:
    """The copies that `attach` made of documents with these ids, whose own `_id` may say more."""
    return {"terms": {"esdup.origin.id": list(ids)}}


def lookup_body(lookup: Lookup, layout: Layout) -> Json:
    # A repeated token would score twice.
    tokens = list(dict.fromkeys(lookup.tokens.split()))
    field = f"esdup.{lookup.field}"
    query: Json
    if lookup.field in KEY_FIELDS:
        # A `terms` clause gathers no statistics, which halves the server's time beside one clause a token.
        sets = [
            {"terms": {field: tokens[first::COUNTED_UP_TO]}}
            for first in range(min(len(tokens), COUNTED_UP_TO))
        ]
        query = {"bool": {"should": sets, "minimum_should_match": lookup.least}}
    else:
        query = {"match": {field: {"query": " ".join(tokens), "minimum_should_match": lookup.least}}}
    if len(tokens) < lookup.least:
        # Servers ignore the minimum when there is only one token.
        query = {"match_none": {}}
    elif lookup.required or lookup.forbidden or lookup.scope != Scope():
        clauses = scope_query(lookup.scope, layout)["bool"]
        clauses["must"] = [query]
        clauses["filter"] += [_any_of(lookup.field, tokens) for tokens in lookup.required]
        clauses["must_not"] += [_any_of(lookup.field, lookup.forbidden)] if lookup.forbidden else []
        query = {"bool": clauses}
    return {
        "query": query,
        "size": min(lookup.size, MAX_HITS),
        "track_total_hits": False,
        "_source": layout.source_filter,
    }


def _any_of(field: str, tokens: str) -> Json:
    return {"terms": {f"esdup.{field}": tokens.split()}}
