"""What esdup answers. Offsets count code points of the text as it was given, end exclusive."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from esdup.differences.difference import Difference
from esdup.documents import Document
from esdup.lazy import LazyFields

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

    @property
    def reworded(self) -> bool:
        """Whether the query says it in other words. If not, it has the source's wording, or nearly."""
        return isinstance(self, RewordedPassage)

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | ({"reworded": True} if self.reworded else {})


class RewordedPassage(Passage):
    """A subclass and not a fifth field, so that every passage unpacks into its four offsets."""

    __slots__ = ()


class Reason(StrEnum):
    """Why a stretch of a query was set aside."""

    BOILERPLATE = "boilerplate"
    """A header, a footer or instructions that many documents carry."""
    STOCK_PHRASE = "stock_phrase"
    """A few words that many documents use."""
    REFERENCES = "references"
    CONTENTS = "contents"
    DECLARATION = "declaration"
    """A standard statement of originality, consent or competing interests."""
    IGNORED = "ignored"
    """Named by the user, as an assignment's own text may be."""


class SetAside(NamedTuple):
    """A stretch of the query that causes no match and does not count toward `reused`."""

    start: int
    end: int
    reason: Reason


class Trick(StrEnum):
    """A way to hide a copy from software while a reader sees no change."""

    LOOK_ALIKE = "look_alike"
    """Letters of another script inside a word."""
    INVISIBLE = "invisible"
    """Characters that take up no room, between letters."""


class Disguise(NamedTuple):
    """A stretch of the query in which `characters` characters are such a trick."""

    start: int
    end: int
    trick: Trick
    characters: int


class Section(NamedTuple):
    """A heading of the query and the text under it, with its shares. Text before any has no title."""

    title: str
    start: int
    end: int
    reused: float
    reused_without_quotations: float


class UnlistedSource(NamedTuple):
    """A source that matched and was cut off by `top`, with the spans of the query that it covers."""

    id: str
    title: str
    spans: list[Span]


@dataclass(frozen=True, slots=True)
class Match(LazyFields):
    """One source, with the evidence for its relation to the query. Scores run from 0 to 1."""

    source: Document = field(repr=False)
    relation: Relation
    score: float
    cosine: float
    lcs: float
    simhash_distance: int
    query_coverage: float
    source_coverage: float
    differences: Sequence[Difference]
    """For `near` and `variant`, each change as (query's, source's)."""
    passages: list[Passage]
    terms: list[str] = field(default_factory=list)
    """For a topic search, the shared phrases and words, the most telling first."""
    measures: Mapping[str, float] = field(default_factory=dict)
    """Further measures by name: all of them from `compare`, the chosen one under `measure=`."""

    index: str | None = None
    """For a document of an attached index, the concrete index that it lives in."""
    routing: str | None = None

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
            **(
                {"difference_kinds": [each.kind.value for each in self.differences]}
                if self.differences
                else {}
            ),
            "passages": [passage.to_json() for passage in self.passages],
            **({"terms": self.terms} if self.terms else {}),
            **self.measures,
            **{name: at for name, at in (("_index", self.index), ("_routing", self.routing)) if at},
        }


@dataclass(frozen=True, slots=True)
class Result(LazyFields):
    """The answer to one query, best match first."""

    document: Document = field(repr=False)
    reused: float
    """The share of the query that any source covers, listed or not. What is set aside is left out."""
    matches: list[Match]
    set_aside: list[SetAside] = field(default_factory=list)
    """In order, and none overlapping another."""
    _: KW_ONLY
    unlisted: list[UnlistedSource] = field(default_factory=list)
    already_indexed: bool = False
    """Whether the index holds this very document. It is not among the matches."""
    quotations: list[Span] = field(default_factory=list)
    """What the query marks as quoted."""
    quoted: float = 0.0
    """The part of `reused` that lies in `quotations`."""
    sections: list[Section] = field(default_factory=list)
    """Empty unless the query has headings."""
    disguises: list[Disguise] = field(default_factory=list)
    not_searched: tuple[str, ...] = ()
    """What the index cannot look for: "rewrites", if it is lean."""
    behind: int = 0
    """How many changes to an attached index have no fingerprints yet, and so were not searched."""

    @property
    def query(self) -> str:
        """The query's id."""
        return self.document.id

    @property
    def reused_without_quotations(self) -> float:
        """`reused`, if marked quotations count as the query's own text."""
        return round(self.reused - self.quoted, 4)

    @property
    def boilerplate(self) -> list[Span]:
        """The spans of `set_aside`."""
        return [each[:2] for each in self.set_aside]

    def to_json(self) -> dict[str, Any]:
        """The keys after `matches` are there only when they have something to say."""
        text = self.document.text
        remarks = {
            "already_indexed": self.already_indexed,
            "unlisted": [{"id": s.id, "title": s.title, "spans": _lists(s.spans)} for s in self.unlisted],
            "set_aside": [
                {"start": start, "end": end, "reason": reason.value, "text": text[start:end]}
                for start, end, reason in self.set_aside
            ],
            "quotations": _lists(self.quotations),
            "sections": [section._asdict() for section in self.sections],
            "disguises": [each._asdict() | {"trick": each.trick.value} for each in self.disguises],
            "not_searched": list(self.not_searched),
            "behind": self.behind,
        }
        return {
            "query": self.query,
            "reused": self.reused,
            **({"reused_without_quotations": self.reused_without_quotations} if self.quotations else {}),
            "matches": [match.to_json() for match in self.matches],
            **{name: value for name, value in remarks.items() if value},
        }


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
            "highlights": _lists(self.highlights),
        }


def _lists(spans: Sequence[Span]) -> list[list[int]]:
    return [list(span) for span in spans]
