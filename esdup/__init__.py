"""Find where a Chinese or English text was seen before. docs/python.md lists the public names."""

from typing import TYPE_CHECKING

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
from esdup.lazy_imports import on_first_use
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

__version__ = "0.3.0"

__all__ = [
    "Added", "AsyncIndex", "Attached", "ClassResult", "Cleaned", "Difference", "Disguise", "Document",
    "DocumentsLostError", "DuplicateOptions", "EngineError", "EsdupError", "Hit", "Index",
    "IndexMismatchError", "IndexMissingError", "InputError", "Intake", "Kind", "Match", "Member", "Members",
    "MemoryFile", "Outcome", "Passage", "PlainText", "PreparedTemplate", "QueryOptions", "ReadOptions",
    "Reason", "Relation", "Result", "Section", "SetAside", "Trick", "UnlistedSource", "UsageError",
    "check_class", "class_report", "clean_corpus", "compare", "compare_documents", "dedupe", "dedupe_report",
    "drop_duplicates", "fields", "fields_many", "fold_hits", "index_corpus", "learn", "mapping", "measures",
    "phrases", "query_report", "read", "tenant_of", "validate", "with_fields",
]  # fmt: skip

if TYPE_CHECKING:
    from esdup import measures
    from esdup.aio import AsyncIndex
    from esdup.classes import ClassResult, check_class
    from esdup.cluster import Attached, PreparedTemplate
    from esdup.cluster.own_documents import fields, fields_many, mapping, with_fields
    from esdup.corpus.cleaning import Cleaned, clean_corpus
    from esdup.corpus.in_memory import drop_duplicates
    from esdup.corpus.loading import index_corpus
    from esdup.duplicates.collection import Members, dedupe
    from esdup.duplicates.hits import fold_hits
    from esdup.duplicates.policy import DuplicateOptions
    from esdup.engines.errors import DocumentsLostError
    from esdup.index import Index
    from esdup.intake import Intake
    from esdup.learning import learn
    from esdup.matching.pairs import compare, compare_documents
    from esdup.matching.topics import phrases
    from esdup.output.html import class_report, dedupe_report, query_report
    from esdup.reading import MemoryFile, ReadOptions, read
    from esdup.searching.candidates import PlainText
    from esdup.searching.options import QueryOptions
    from esdup.validation import tenant_of, validate
else:
    __getattr__ = on_first_use(
        {
            "esdup.aio": "AsyncIndex",
            "esdup.classes": "ClassResult check_class",
            "esdup.cluster": "Attached PreparedTemplate",
            "esdup.cluster.own_documents": "fields fields_many mapping with_fields",
            "esdup.corpus.cleaning": "Cleaned clean_corpus",
            "esdup.corpus.in_memory": "drop_duplicates",
            "esdup.corpus.loading": "index_corpus",
            "esdup.duplicates.collection": "Members dedupe",
            "esdup.duplicates.hits": "fold_hits",
            "esdup.duplicates.policy": "DuplicateOptions",
            "esdup.engines.errors": "DocumentsLostError",
            "esdup.index": "Index",
            "esdup.intake": "Intake",
            "esdup.learning": "learn",
            "esdup.matching.pairs": "compare compare_documents",
            "esdup.matching.topics": "phrases",
            "esdup.output.html": "class_report dedupe_report query_report",
            "esdup.reading": "MemoryFile ReadOptions read",
            "esdup.searching.candidates": "PlainText",
            "esdup.searching.options": "QueryOptions",
            "esdup.validation": "tenant_of validate",
        },
        globals(),
    )
