"""The stage that keeps one record of each group. A record joins only a kept one, so chains never form."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from esdup.duplicates.candidates import make_pairs
from esdup.duplicates.judging import MATCH, unmatched
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import Table
from esdup.text.hashing import Places

CHOICE = np.dtype(
    [
        ("number", np.int64),
        ("original", np.int64),  # the kept record that it duplicates
        ("match", np.int64),  # the row of `matches` that proves it, or COPY
        ("is_conflict", np.bool_),  # it is kept all the same, since the original has another answer key
    ]
)
COPY = -1


def choose(records: Table, firsts: Places, matches: Table, policy: Policy, *, first_new: int = 0) -> Table:
    """A CHOICE for each record that duplicates a kept one, in order of number.

    Takes RECORDs with their `first_copies`, and the matches among those first copies: all of them, or any
    whole connected parts. Records that have no copy and no match may be left out. Those with a number below
    `first_new` are kept already.
    """
    related: dict[int, list[tuple[int, int]]] = defaultdict(list)
    for row, (later, earlier) in enumerate(matches[["later", "earlier"]].tolist()):
        related[later].append((earlier, row))
        related[earlier].append((later, row))  # with dates, a later copy of the earlier may join the later
    is_copy = firsts != records["number"]
    involved = np.isin(firsts, np.concatenate([firsts[is_copy], matches["later"], matches["earlier"]]))
    order = involved.nonzero()[0]
    order = order[records["number"][order].argsort()]
    kept, choices = _Kept(policy.within), []
    columns = (records["number"], firsts, records["date"], records["answer"])
    for number, first, date, answer in zip(*(column[order].tolist() for column in columns), strict=True):
        found = (
            None if number < first_new else kept.find([(first, COPY), *related.get(first, ())], date, answer)
        )
        if found:
            choices.append((number, *found))
        if not found or found[2]:
            kept.add(number, first, date, answer)
    return np.array(choices, CHOICE)


def last_round(
    records: Table, firsts: Places, matches: Table, policy: Policy, *, first_new: int = 0
) -> Table:
    """The pairs to `judge` before choosing. Takes what `choose` does.

    Two records that match a third have not always been compared. Yet the third may be dropped, or have
    another date or answer key. So this chooses as if all that are linked were duplicates, and asks for proof.
    """
    roots: dict[int, int] = {}
    for later, earlier in np.sort(matches[["later", "earlier"]]).tolist():
        roots.setdefault(later, roots.get(earlier, earlier))
    is_linked = np.isin(firsts, np.concatenate([matches["later"], matches["earlier"]]))
    records, firsts = records[is_linked], firsts[is_linked]
    linked = np.array([roots.get(first, first) for first in firsts.tolist()], np.int64)
    hoped = choose(records, linked, np.zeros(0, MATCH), policy, first_new=first_new)
    order = records["number"].argsort()
    ours, theirs = (
        firsts[order[records["number"].searchsorted(hoped[name], sorter=order)]]
        for name in ("number", "original")
    )
    return unmatched(make_pairs(np.maximum(ours, theirs), np.minimum(ours, theirs))[ours != theirs], matches)


class _Kept:
    """The kept records, by their first copy, their period of time and their answer key.

    A period is as long as `within`, so it holds few kept copies of one text, and only its neighbours matter.
    """

    def __init__(self, within: int | None) -> None:
        self._within = within
        self._periods: dict[tuple[int, int], dict[int, list[tuple[int, int]]]] = {}

    def add(self, number: int, first: int, date: int, answer: int) -> None:
        answers = self._periods.setdefault((first, date // self._within if self._within else 0), {})
        answers.setdefault(answer, []).append((number, date))

    def find(self, texts: Iterable[tuple[int, int]], date: int, answer: int) -> tuple[int, int, bool] | None:
        """The earliest kept record with one of these texts, the match for it, and whether it is a conflict.

        One that has no answer key takes the key of the first record to join it, and can then conflict too.
        """
        within, found = self._within, []
        periods = [date // within + step for step in (-1, 0, 1)] if within else [0]
        for first, row in texts:
            for period in periods:
                if answers := self._periods.get((first, period)):
                    for theirs in {answer, 0, next(iter(answers))} & answers.keys():
                        for number, day in answers[theirs]:
                            if not within or abs(day - date) <= within:
                                is_conflict = bool(answer and theirs and answer != theirs)
                                found.append((is_conflict, number, row, (first, period), theirs, day))
        if not found:
            return None
        is_conflict, number, row, place, theirs, day = min(found)
        if answer and not theirs:
            answers = self._periods[place]
            answers[0].remove((number, day))
            answers.setdefault(answer, []).append((number, day))
            if not answers[0]:
                del answers[0]
        return number, row, is_conflict
