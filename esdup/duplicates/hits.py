"""Fold the copies in a page of search hits, for an index that cannot be changed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

from esdup.duplicates.collection import dedupe
from esdup.duplicates.policy import DuplicateOptions
from esdup.engines.server.layouts import UserLayout, field_paths
from esdup.errors import UsageError, refuse_unknown_options


def fold_hits(
    hits: Iterable[Mapping[str, Any]],
    *,
    text_field: str | Sequence[str] = "text",
    title_field: str | None = "title",
    **options: Unpack[DuplicateOptions],
) -> list[dict[str, Any]]:
    """The best hit of each group, in order, with the hits that it stands for under "duplicates".

    `hits` is `response["hits"]["hits"]`. `text_field` is one dotted path into `_source`, or several.
    """
    refuse_unknown_options(options, DuplicateOptions.__optional_keys__, "fold_hits")
    hits, paths = list(hits), field_paths(text_field)
    layout = UserLayout(paths, None if title_field in paths else title_field)
    documents = [layout.document(str(number), hit.get("_source", {})) for number, hit in enumerate(hits)]
    if hits and not any(document.text for document in documents):
        raise UsageError(f"no hit has text in {text_field!r} under `_source`")
    kept: dict[str, dict[str, Any]] = {}
    for hit, member in zip(hits, dedupe(documents, **options), strict=True):
        if member.keep:
            kept[member.group] = {**hit, "duplicates": []}
        else:
            kept[member.group]["duplicates"].append(hit)
    return list(kept.values())
