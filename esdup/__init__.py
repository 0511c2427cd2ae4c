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
    from esdup.classes import ClassResult, check_class
    from esdup.cluster import Attached, PreparedTemplate
    from esdup.cluster.own_documents import fields, mapping, with_fields
    from esdup.corpus.cleaning import Cleaned, clean_corpus
    from esdup.corpus.in_memory import drop_duplicates
    from esdup.corpus.loading import index_corpus
    from esdup.duplicates.collection import dedupe
    from esdup.duplicates.hits import fold_hits
    from esdup.duplicates.policy import DuplicateOptions
    from esdup.index import Index
    from esdup.learning import learn
    from esdup.matching.pairs import compare, compare_documents
    from esdup.matching.topics import phrases
    from esdup.output.html import class_report, dedupe_report, query_report
    from esdup.reading import MemoryFile, ReadOptions, read

__version__ = "0.3.0"

__all__ = [
    "Added", "AsyncIndex", "Attached", "ClassResult", "Cleaned", "Difference", "Disguise", "Document",
    "DuplicateOptions", "EngineError", "EsdupError", "Hit", "Index", "IndexMismatchError",
    "IndexMissingError", "InputError", "Kind", "Match", "Member", "MemoryFile", "Outcome", "Passage",
    "PreparedTemplate", "ReadOptions", "Reason", "Relation", "Result", "Section", "SetAside", "Trick",
    "UnlistedSource", "UsageError", "check_class", "class_report", "clean_corpus", "compare",
    "compare_documents", "dedupe", "dedupe_report", "drop_duplicates", "fields", "fold_hits", "index_corpus",
    "learn", "mapping", "measures", "phrases", "query_report", "read", "with_fields",
]  # fmt: skip

# Imported on first use, so that a command loads only what it needs.
_HOMES = {
    "AsyncIndex": "aio",
    "Attached": "cluster",
    "ClassResult": "classes",
    "Cleaned": "corpus.cleaning",
    "DuplicateOptions": "duplicates.policy",
    "Index": "index",
    "MemoryFile": "reading",
    "PreparedTemplate": "cluster",
    "ReadOptions": "reading",
    "check_class": "classes",
    "class_report": "output.html",
    "clean_corpus": "corpus.cleaning",
    "compare": "matching.pairs",
    "compare_documents": "matching.pairs",
    "dedupe": "duplicates.collection",
    "dedupe_report": "output.html",
    "drop_duplicates": "corpus.in_memory",
    "fields": "cluster.own_documents",
    "fold_hits": "duplicates.hits",
    "index_corpus": "corpus.loading",
    "learn": "learning",
    "mapping": "cluster.own_documents",
    "phrases": "matching.topics",
    "query_report": "output.html",
    "read": "reading",
    "with_fields": "cluster.own_documents",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'esdup' has no attribute {name!r}")
        if name not in _HOMES:
            return import_module(f"esdup.{name}")
        return globals().setdefault(name, getattr(import_module(f"esdup.{_HOMES[name]}"), name))
