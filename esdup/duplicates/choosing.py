"""The stage that keeps one record of each group. A record joins only a kept one, so chains never form."""

from array import array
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
    whole connected parts. Records that have no copy and no match are best left out. Those with a number below
    `first_new` are kept already.
    """
    if not len(matches) and np.array_equal(firsts, records["number"]):
        return np.zeros(0, CHOICE)
    order = records["number"].argsort()
    by_later = matches["later"].argsort(kind="stable")
    laters, originals, rows = matches["later"][by_later], matches["earlier"][by_later].data, by_later.data
    firsts = firsts[order]
    columns = (
        *(records[name][order] for name in ("number", "date", "answer")),
        firsts,
        laters.searchsorted(firsts),
        laters.searchsorted(firsts, "right"),
    )
    # With dates, an exact copy of a match's earlier record may come last, and join the later one. Only
    # later records that are kept are listed for it, since one text may have a million duplicates.
    kept_laters: dict[int, dict[int, int]] = defaultdict(dict)
    kept, choices = _KeptRecords(policy.within), array("q")
    for number, date, answer, first, start, end in zip(*(column.data for column in columns), strict=True):
        earlier = list(zip(originals[start:end], rows[start:end], strict=True))
        later = kept_laters[first].items() if first in kept_laters else ()
        found = None if number < first_new else kept.find([(first, COPY), *earlier, *later], date, answer)
        if found:
            choices.extend((number, *found))
        if not found or found[2]:
            kept.add(number, first, date, answer)
            for original, row in earlier:
                kept_laters[original][first] = row
    table = np.empty(len(choices) // 4, CHOICE)
    table["number"], table["original"], table["match"], table["is_conflict"] = np.reshape(choices, (-1, 4)).T
    return table


def last_round(
    records: Table, firsts: Places, matches: Table, policy: Policy, *, first_new: int = 0
) -> Table:
    """The pairs to `judge` before choosing. Takes what `choose` does.

    Two records that match a third have not always been compared. Yet the third may be dropped, or have
    another date or answer key. So this chooses as if all that are linked were duplicates, and asks for proof.
    """
    is_linked = np.isin(firsts, np.concatenate([matches["later"], matches["earlier"]]))
    records, firsts = records.compress(is_linked), firsts[is_linked]
    linked = _roots(firsts, matches)
    hoped = choose(records, linked, np.zeros(0, MATCH), policy, first_new=first_new)
    order = records["number"].argsort()
    ours, theirs = (
        firsts[order[records["number"].searchsorted(hoped[name], sorter=order)]]
        for name in ("number", "original")
    )
    return unmatched(make_pairs(np.maximum(ours, theirs), np.minimum(ours, theirs))[ours != theirs], matches)


def _roots(numbers: Places, matches: Table) -> Places:
    """Where each record ends up by going on to its earliest match, then to that one's, and so on."""
    known = np.unique(np.concatenate([numbers, matches["later"], matches["earlier"]]))
    roots = np.arange(len(known))
    np.minimum.at(roots, known.searchsorted(matches["later"]), known.searchsorted(matches["earlier"]))
    while not np.array_equal(roots, further := roots[roots]):
        roots = further
    return known[roots[known.searchsorted(numbers)]]


class _KeptRecords:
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

        `texts` are the numbers of first copies, each with its row of the matches. A kept record with no
        answer key takes the key of the first record to join it, and can then conflict too.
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
