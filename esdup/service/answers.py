"""The answers' shapes, for the OpenAPI description. The library writes the JSON, and may add further keys."""

from typing import Any

from pydantic import BaseModel

from esdup import Relation


class Problem(BaseModel):
    code: str
    message: str


class ErrorAnswer(BaseModel):
    error: Problem


class PassageAnswer(BaseModel):
    """Offsets count code points, end exclusive."""

    query_start: int
    query_end: int
    source_start: int
    source_end: int


class MatchAnswer(BaseModel):
    id: str
    title: str
    relation: Relation
    score: float
    cosine: float
    lcs: float
    simhash_distance: int
    query_coverage: float
    source_coverage: float
    differences: list[tuple[str, str]]
    passages: list[PassageAnswer]


class QueryAnswer(BaseModel):
    query: str
    reused: float
    matches: list[MatchAnswer]


class OutcomeAnswer(BaseModel):
    id: str
    added: bool
    duplicate_of: str | None


class Counts(BaseModel):
    count: int
    new: int
    changed: int
    unchanged: int


class AddedAnswer(Counts):
    ids: list[str]


class Deleted(BaseModel):
    deleted: int


class DocumentAnswer(BaseModel):
    """Every other field is metadata."""

    id: str
    title: str = ""
    text: str


class Opening(BaseModel):
    id: str
    title: str
    opening: str


class Listed(BaseModel):
    count: int
    documents: list[Opening]


class KeywordHit(BaseModel):
    id: str
    title: str
    score: float
    snippet: str
    highlights: list[tuple[int, int]]


class SearchAnswer(BaseModel):
    query: str
    matches: list[KeywordHit]


class Folded(BaseModel):
    """Each hit has those that it stands for under `duplicates`."""

    hits: list[dict[str, Any]]


class FromFiles(BaseModel):
    """`refused` has a message for each file or record that could not be read."""

    refused: list[str]


class CheckedFiles(FromFiles):
    results: list[QueryAnswer]


class AddedFiles(FromFiles, Counts):
    skipped: list[OutcomeAnswer]
    conflicts: list[OutcomeAnswer]


class RowAnswer(BaseModel):
    """`text` is in fragments, each ["same" | "changed" | "gap", words]."""

    record: int
    id: str
    title: str
    text: list[tuple[str, str]]
    fields: dict[str, str]


class DroppedRow(RowAnswer):
    relation: Relation
    score: float
    original: list[tuple[str, str]] = []


class GroupAnswer(BaseModel):
    kept: RowAnswer
    dropped: list[DroppedRow]


class Grouped(FromFiles):
    records: int
    groups: list[GroupAnswer]
    conflicts: list[RowAnswer]
    passed_over: list[str]
