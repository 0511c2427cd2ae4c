"""What became of the records that were added to an index or sorted into groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from esdup.differences.difference import Difference
from esdup.documents import Document
from esdup.results import Relation


@dataclass(frozen=True, slots=True)
class Outcome:
    """Whether a record was added, and if not, the id of the document that it duplicates."""

    id: str
    duplicate_of: str | None = None
    differences: Sequence[Difference] = field(default=(), compare=False)
    """What skipping it loses: each as (its words, the original's)."""
    conflict: str | None = None
    """For a question that was added only because its answer key differs, the id that it conflicts with."""

    @property
    def added(self) -> bool:
        return self.duplicate_of is None

    def to_json(self) -> dict[str, Any]:
        outcome = {"id": self.id, "added": self.added, "duplicate_of": self.duplicate_of}
        return outcome | _findings(self.differences, self.conflict)


@dataclass(frozen=True, slots=True)
class Added:
    """How many documents were added or replaced, and the duplicates that were skipped."""

    count: int
    skipped: list[Outcome]
    repeated_ids: int = 0
    """How many of the records replaced one from the same call."""
    new: int = 0
    changed: int = 0
    unchanged: int = 0
    """These three make up `count`. A change may be one of the text, the title or the metadata."""
    conflicts: list[Outcome] = field(default_factory=list)
    """The questions that were not skipped only because their answer keys differ."""

    def to_json(self) -> dict[str, Any]:
        return {"count": self.count, "new": self.new, "changed": self.changed, "unchanged": self.unchanged}


@dataclass(frozen=True, slots=True)
class Member:
    """A record's place after `dedupe`. A record with no duplicate is a group of one."""

    document: Document = field(repr=False)
    group: str
    """The id of the record that the group keeps, and its number too if an earlier group has that id."""
    keep: bool
    size: int
    """How many records the group has."""
    relation: Relation
    """To the kept record; `exact` for that record itself."""
    score: float
    differences: Sequence[Difference] = ()
    """What dropping it loses: each as (its words, the kept record's)."""
    conflict: str | None = None
    """For a question that is kept only because its answer key differs, the group that it conflicts with."""

    @property
    def id(self) -> str:
        return self.document.id

    def to_json(self) -> dict[str, Any]:
        place = {"id": self.id, "group": self.group, "keep": self.keep}
        return place | _findings(self.differences, self.conflict)


def _findings(differences: Sequence[Difference], conflict: str | None) -> dict[str, Any]:
    """The JSON keys that appear only where there is something to tell."""
    found: dict[str, Any] = {} if conflict is None else {"conflict": conflict}
    if differences:
        found["differences"] = [list(pair) for pair in differences]
        found["difference_kinds"] = [pair.kind.value for pair in differences]
    return found
