"""What judging finds out about a query and one source."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from esdup.differences.difference import Difference
from esdup.results import Passage, Relation

BEST_INEXACT = 0.99
"""Only an exact copy scores 1."""


@dataclass(frozen=True)
class Verdict:
    """The fields are those of a Match, before its offsets become those of the user's strings."""

    relation: Relation
    score: float = 0.0
    query_coverage: float = 0.0
    source_coverage: float = 0.0
    passages: Sequence[Passage] = ()
    """In positions of the two streams."""
    differences: Sequence[Difference] = field(default_factory=list)
    """For a variant they are listed only when they are read, which may take longer than judging did."""
    lcs: float | None = None
    """The LCS ratio, if judging had to work it out."""


UNRELATED = Verdict(Relation.NONE)
