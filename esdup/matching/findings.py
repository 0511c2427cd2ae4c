"""What judging finds out about a query and one source."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from esdup.differences.difference import Difference
from esdup.results import Passage, Relation

BEST_INEXACT = 0.99
"""Only an exact copy scores 1."""


@dataclass(frozen=True)
class Verdict:
    relation: Relation
    score: float = 0.0
    query_coverage: float = 0.0
    source_coverage: float = 0.0
    passages: Sequence[Passage] = ()
    """In positions of the two streams."""
    differences: Sequence[Difference] = field(default_factory=list)
    lcs: float | None = None
    """The LCS ratio, if judging had to work it out."""


UNRELATED = Verdict(Relation.NONE)
