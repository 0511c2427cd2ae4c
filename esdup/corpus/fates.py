"""What a job decides about each record."""

from collections.abc import Sequence
from typing import NamedTuple

OVERLAP = "overlap"
"""The relation of a record that shares a passage with the test set."""

PARAGRAPHS = "paragraphs"
"""The relation of a record whose paragraphs are all in earlier records."""


class Drop(NamedTuple):
    """Why a record is dropped: the record that it matched, and how."""

    relation: str
    score: float | None
    number: int
    """The matched record's place from 0, in the corpus or in the test set."""
    id: str
    in_test_set: bool = False
    passage: str = ""
    differences: Sequence[tuple[str, str]] = ()


class Remark(NamedTuple):
    """What there is to say about a kept record."""

    new_text: str | None = None
    """Its text without the repeated paragraphs, if it had any."""
    conflict: str | None = None
    """The id of the same question with another answer key."""


Fate = Drop | Remark | None
"""None for a record that is kept as it is."""
