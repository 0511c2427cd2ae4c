"""What esdup answers. Offsets count code points of the text as it was given, end exclusive."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from esdup.documents import Document

Span = tuple[int, int]


class Relation(StrEnum):
    """How a query stands to a source."""

    EXACT = "exact"
    NEAR = "near"
    EXCERPT = "excerpt"
    INCLUDES = "includes"
    OVERLAP = "overlap"
    VARIANT = "variant"
    TOPIC = "topic"
    NONE = "none"

    @property
    def is_duplicate(self) -> bool:
        """Only duplicates are ever skipped, dropped or folded."""
        return self in (Relation.EXACT, Relation.NEAR)


class Passage(NamedTuple):
    """A stretch of the query and the stretch of the source that it reuses."""

    query_start: int
    query_end: int
    source_start: int
    source_end: int


@dataclass(frozen=True, slots=True)
class Match:
    """One source, with the evidence for its relation to the query. Scores run from 0 to 1."""

    source: Document = field(repr=False)
    relation: Relation
    score: float
    cosine: float
    lcs: float
    simhash_distance: int
    query_coverage: float
    source_coverage: float
    differences: list[tuple[str, str]]
    """For a variant, each changed piece as (query's, source's)."""
    passages: list[Passage]
    terms: list[str] = field(default_factory=list)
    """For a topic search, the shared phrases and words, weightiest first."""
    measures: Mapping[str, float] = field(default_factory=dict)
    """Further measures by name: all of them from `compare`, the chosen one under `measure=`."""

    @property
    def id(self) -> str:
        return self.source.id

    @property
    def title(self) -> str:
        return self.source.title

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.title,
            "relation": self.relation.value,
            "score": self.score,
            "cosine": self.cosine,
            "lcs": self.lcs,
            "simhash_distance": self.simhash_distance,
            "query_coverage": self.query_coverage,
            "source_coverage": self.source_coverage,
            "differences": [list(pair) for pair in self.differences],
            "passages": [passage._asdict() for passage in self.passages],
            **({"terms": self.terms} if self.terms else {}),
            **self.measures,
        }


@dataclass(frozen=True, slots=True)
class Result:
    """The answer to one query, best match first."""

    document: Document = field(repr=False)
    reused: float
    """The share of the query that the matches' passages cover, boilerplate aside."""
    matches: list[Match]
    boilerplate: list[Span] = field(default_factory=list)
    """The stretches of the query that were disregarded."""

    @property
    def query(self) -> str:
        """The query's id."""
        return self.document.id

    def to_json(self) -> dict[str, Any]:
        return {"query": self.query, "reused": self.reused, "matches": [m.to_json() for m in self.matches]}


@dataclass(frozen=True, slots=True)
class Hit:
    """A document that a keyword search found."""

    source: Document = field(repr=False)
    score: float
    snippet: str
    highlights: list[Span]
    """Where the keywords stand in `snippet`."""

    @property
    def id(self) -> str:
        return self.source.id

    def to_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "title": self.source.title,
            "score": self.score,
            "snippet": self.snippet,
            "highlights": [list(span) for span in self.highlights],
        }
