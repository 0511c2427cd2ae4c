"""What checking a class answers."""

from dataclasses import asdict, dataclass
from typing import Any

from esdup.results import Passage, Relation, Result


@dataclass(frozen=True, slots=True)
class Pair:
    """Two essays that share text, by their ids. It does not say which of them copied."""

    a: str
    b: str
    relation: Relation
    """How `a` stands to `b`."""
    share_of_a: float
    """The larger of the two shares."""
    share_of_b: float
    passages: list[Passage]
    """With `a` as the query and `b` as the source."""

    def to_json(self) -> dict[str, Any]:
        return {
            "a": self.a,
            "b": self.b,
            "relation": self.relation.value,
            "share_of_a": self.share_of_a,
            "share_of_b": self.share_of_b,
            "passages": [passage.to_json() for passage in self.passages],
        }


@dataclass(frozen=True, slots=True)
class SharedPassage:
    """Sentences that several essays hold, in the words of the first of them."""

    text: str
    essays: list[str]


@dataclass(frozen=True, slots=True)
class ClassResult:
    """Who shares what with whom."""

    results: list[Result]
    """Each essay checked against all the others, in the order given."""
    pairs: list[Pair]
    """Those that share the most come first."""
    clusters: list[list[str]]
    """The ids of the essays that pairs connect, largest cluster first."""
    passages: list[SharedPassage]
    """Those that the most essays hold come first."""
    assignment: list[str]
    """The text that was set aside as the assignment's own, whether it was given or recognised."""

    def to_json(self) -> dict[str, Any]:
        return {
            "essays": [result.to_json() for result in self.results],
            "pairs": [pair.to_json() for pair in self.pairs],
            "clusters": self.clusters,
            "passages": [asdict(passage) for passage in self.passages],
            "assignment": self.assignment,
        }
