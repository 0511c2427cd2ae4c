"""Find where a Chinese or English text was seen before."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from esdup.differences.difference import Difference, Kind
from esdup.documents import Document
from esdup.errors import (
    EngineError,
    EsdupError,
    IndexMismatchError,
    IndexMissingError,
    InputError,
    UsageError,
)
from esdup.outcomes import Added, Member, Outcome
from esdup.results import (
    Disguise,
    Hit,
    Match,
    Passage,
    Reason,
    Relation,
    Result,
    Section,
    SetAside,
    Trick,
    UnlistedSource,
)

if TYPE_CHECKING:
    from esdup import measures
    from esdup.aio import AsyncIndex
    from esdup.grouping.collection import dedupe
    from esdup.grouping.hits import fold_hits
    from esdup.index import Index
    from esdup.indexing.own_documents import fields, mapping, with_fields
    from esdup.learning import learn
    from esdup.matching.pairs import compare, compare_documents
    from esdup.matching.topics import phrases
    from esdup.reading import ReadOptions, read

__version__ = "0.2.0"

__all__ = [
    "Added", "AsyncIndex", "Difference", "Disguise", "Document", "EngineError", "EsdupError", "Hit", "Index",
    "IndexMismatchError", "IndexMissingError", "InputError", "Kind", "Match", "Member", "Outcome", "Passage",
    "ReadOptions", "Reason", "Relation", "Result", "Section", "SetAside", "Trick", "UnlistedSource", "UsageError",
    "compare", "compare_documents", "dedupe", "fields", "fold_hits", "learn", "mapping", "measures",
    "phrases", "read", "with_fields",
]  # fmt: skip

# Imported on first use, so that a command loads only what it needs.
_HOMES = {
    "AsyncIndex": "aio",
    "Index": "index",
    "ReadOptions": "reading",
    "compare": "matching.pairs",
    "compare_documents": "matching.pairs",
    "dedupe": "grouping.collection",
    "fields": "indexing.own_documents",
    "fold_hits": "grouping.hits",
    "learn": "learning",
    "mapping": "indexing.own_documents",
    "phrases": "matching.topics",
    "read": "reading",
    "with_fields": "indexing.own_documents",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'esdup' has no attribute {name!r}")
        if name not in _HOMES:
            return import_module(f"esdup.{name}")
        return globals().setdefault(name, getattr(import_module(f"esdup.{_HOMES[name]}"), name))
