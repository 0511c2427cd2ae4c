"""Find the phrases that only moved inside a clause, where that cannot change who does what."""

import re
from collections.abc import Sequence
from itertools import pairwise

from esdup.differences import lists
from esdup.differences.edits import Edit

_LONGEST_CLAUSE = 80
"""In characters."""

_ANOTHER_CLAUSE = re.compile(
    r"[;.?\d不没]|,.*,|\b(?:and|but|or|not|which|who|when|while|after|before|until|that)\b"
)


def harmless_moves(edits: Sequence[Edit]) -> set[Edit]:
    """Each is two edits: the phrase in the place that it left, and in the place that it took."""
    moves: set[Edit] = set()
    for first, second in pairwise(each for each in edits if each.ours.keys != each.theirs.keys):
        if all(first) or (first.ours.keys, first.theirs.keys) != (second.theirs.keys, second.ours.keys):
            continue
        moved, folded = first.ours or first.theirs, first.ours.spelling.folded
        passed = folded[first.ours.span[1] : second.ours.span[0]].strip(" ,")
        if len(passed) <= _LONGEST_CLAUSE:
            # Either of two neighbours may be seen as the one that moved.
            for phrase, other in ((moved.folded, passed), (passed, moved.folded)):
                if lists.pattern("movable_words").fullmatch(phrase) and not _ANOTHER_CLAUSE.search(other):
                    moves.update((first, second))
    return moves
