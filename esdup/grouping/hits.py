"""Fold the copies in a page of search hits, for an index that cannot be changed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from esdup.engines.server.layouts import UserLayout, field_paths
from esdup.errors import UsageError
from esdup.grouping.collection import dedupe


def fold_hits(
    hits: Iterable[Mapping[str, Any]], *, text_field: str | Sequence[str] = "text"
) -> list[dict[str, Any]]:
    """The best hit of each group, in order, with the hits that it stands for under "duplicates".

    `hits` is `response["hits"]["hits"]`. `text_field` is one dotted path into `_source`, or several.
    """
    hits = list(hits)
    layout = UserLayout(field_paths(text_field))
    texts = [layout.document("", hit.get("_source", {})).text for hit in hits]
    if hits and not any(texts):
        raise UsageError(f"no hit has text in {text_field!r} under `_source`")
    kept: dict[str, dict[str, Any]] = {}
    members = dedupe({"id": number, "text": text} for number, text in enumerate(texts))
    for hit, member in zip(hits, members, strict=True):
        if member.keep:
            kept[member.group] = {**hit, "duplicates": []}
        else:
            kept[member.group]["duplicates"].append(hit)
    return list(kept.values())
