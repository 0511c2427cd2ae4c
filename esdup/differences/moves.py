"""Find the phrases that only moved inside a clause, where that cannot change who does what."""

import re
from collections.abc import Sequence
from itertools import pairwise

from esdup.differences import patterns
from esdup.differences.edits import Edit

_LONGEST_CLAUSE = 80
"""In characters."""

_ANOTHER_CLAUSE = re.compile(
    r"[;.?\d不没]|,.*,|\b(?:and|but|or|not|which|who|when|while|after|before|until|that)\b"
)
_STROKE = re.compile("[/|]")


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
                if patterns.pattern("movable_words", phrase).fullmatch(phrase) and not _ANOTHER_CLAUSE.search(
                    other
                ):
                    moves.update((first, second))
    return moves


def regrouping_strokes(edits: Sequence[Edit]) -> list[Edit]:
    """Strokes that were moved, and not just added or dropped, divide a text in another way."""
    of_strokes = [
        edit
        for edit in edits
        if (ours := edit.ours.joined) != (theirs := edit.theirs.joined)
        and _STROKE.sub("", ours) == _STROKE.sub("", theirs)
    ]
    are_moved = all(any(_STROKE.search(edit[side].joined) for edit in of_strokes) for side in (0, 1))
    return of_strokes if are_moved else []
