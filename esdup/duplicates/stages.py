"""The stages of grouping, in their order. One process and a cluster both run exactly these.

A stage is a function of a `Task`, which stands for one partition of the records. It sends tables on by name,
and a later stage receives the rows that all tasks sent to its partition. `grouping.py` has one partition, in
memory, and `esdup/corpus/partitions.py` has many, in a shared folder.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from esdup.differences.difference import Difference
from esdup.duplicates import candidates, choosing, judging
from esdup.duplicates.batches import Batches
from esdup.duplicates.candidates import HOLDERS, PAIR
from esdup.duplicates.choosing import CHOICE, COPY
from esdup.duplicates.describing import RECORD, first_copies
from esdup.duplicates.judging import MATCH, JudgedPairs
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import Table
from esdup.text.hashing import Places

MEMBER = np.dtype([("record", RECORD), ("first", np.int64)])
"""A record with the number of its first exact copy, which may be its own."""

PROOF = np.dtype([("match", MATCH), ("differences", np.int64)])
"""A match, and where its differences are stored. They are far larger, so they do not travel with it."""

DECISION = np.dtype([("choice", CHOICE), ("proof", PROOF)])
"""What becomes of a record that duplicates a kept one. An exact copy's proof is left blank."""

ROWS_TOGETHER = 200_000
"""Bands are bucketed together up to this many rows, which keeps small jobs quick and large ones small."""


class Task(ABC):
    """How a stage reaches its partition's data, and that of the others.

    Before the first stage, each record has been sent as "records" to one task for all those with its digest,
    and its sketch is among its own partition's "sketches".
    """

    policy: Policy
    batches: Batches
    first_new = 0
    """Records with a lower number are kept already."""

    @abstractmethod
    def send(self, name: str, rows: Table, to: Places) -> None:
        """Each row goes to the partition of the record whose number is beside it in `to`."""

    @abstractmethod
    def received(self, name: str) -> Table:
        """The rows that all tasks sent here under this name."""

    @abstractmethod
    def save(self, name: str, rows: Table) -> None:
        """Leave rows for this partition's later stages."""

    @abstractmethod
    def saved(self, name: str) -> Table: ...

    @abstractmethod
    def send_bands(self, sketches: Table, *, of_blanks: bool) -> None:
        """Send the sketches' BAND_ROWs so that those with one key meet."""

    @abstractmethod
    def received_bands(self, *, of_blanks: bool) -> Iterator[Table]:
        """Those rows, a few bands at a time."""

    @abstractmethod
    def share_holders(self, holders: Table) -> None:
        """Let every task's `batches` look up these HOLDERS rows."""

    @abstractmethod
    def store_differences(self, round: int, differences: list[Sequence[Difference]]) -> int:
        """Gives the first one's place. The others follow it."""

    @abstractmethod
    def first_round_matches(self, pairs: Table, own: Table) -> Table:
        """This partition's `own` matches, and those of others that `second_round` needs for these pairs."""

    @abstractmethod
    def records(self, numbers: Places) -> Table:
        """The RECORD of each of these numbers, once. They are all of this partition."""

    @abstractmethod
    def send_connected(self, members: Table, proofs: Table) -> None:
        """Send them as "members" and "member proofs", so that all those meet that matches connect."""

    def sketch_blanks(self, crowds: Table) -> Table:
        return self.batches.blanks(crowds)

    def worth_judging(self, pairs: Table) -> Table:
        return pairs


Stage = Callable[[Task], Any]


def stages_for(policy: Policy) -> dict[str, Stage]:
    """Every task must finish one stage before any starts the next."""
    return {
        "digest": _find_copies,
        "band": _band,
        "bucket": partial(_bucket, of_blanks=False),
        "shortlist": _shortlist,
        "bucket-blanks": partial(_bucket, of_blanks=True),
        **({"scan": _scan} if policy.measure else {}),
        "judge": _judge,
        "judge-again": _judge_again,
        "collect": _collect,
        "choose": _choose,
    }


def _find_copies(task: Task) -> None:
    records = task.received("records")
    firsts = first_copies(records)
    is_copy = firsts != records["number"]
    copies = _members(records.compress(is_copy), firsts[is_copy])
    numbers = copies["record"]["number"]
    task.send("copy numbers", numbers, to=numbers)
    task.send("copies", copies, to=copies["first"])


def _band(task: Task) -> None:
    """Of exact copies, only the first goes on."""
    sketches, copies = task.saved("sketches"), task.received("copy numbers")
    if len(copies):
        sketches = sketches.compress(~np.isin(sketches["number"], copies))
    task.send_bands(sketches, of_blanks=False)
    if task.policy.measure:
        task.send("to scan", sketches["number"], to=np.zeros(len(sketches), np.intp))


def _bucket(task: Task, *, of_blanks: bool) -> None:
    pairs, holders, limit = [np.zeros(0, PAIR)], np.zeros(0, HOLDERS), ROWS_TOGETHER
    for rows in task.received_bands(of_blanks=of_blanks):
        found = candidates.bucket(rows, task.policy, of_blanks=of_blanks)
        pairs.append(found.pairs)
        holders = np.concatenate([holders, found.holders]) if len(holders) else found.holders
        if len(holders) > limit:
            holders = candidates.best_holders(holders)
            limit = max(limit, len(holders) * 3 // 2)
    all_pairs, prefix = np.concatenate(pairs), "blank " if of_blanks else ""
    task.send(f"{prefix}pairs", all_pairs, to=all_pairs["later"])
    task.send(f"{prefix}holders", holders, to=holders["number"])


def _shortlist(task: Task) -> None:
    pairs, holders = candidates.shortlist(task.received("pairs"), task.received("holders"), task.policy)
    task.save("shortlist", pairs)
    task.share_holders(holders)
    task.send_bands(task.sketch_blanks(candidates.crowded(holders)), of_blanks=True)


def _scan(task: Task) -> None:
    """A plain measure compares each short text with those before it, so the first partition gets them all."""
    from esdup.duplicates.scanning import scan

    numbers = np.unique(task.received("to scan")).tolist()
    pairs = scan(((number, task.batches.load(number)) for number in numbers), task.policy, task.first_new)
    task.send("scanned pairs", pairs, to=pairs["later"])


def _judge(task: Task) -> None:
    by_blanks = candidates.shortlist(
        task.received("blank pairs"), task.received("blank holders"), task.policy
    )
    scanned = [task.received("scanned pairs")] if task.policy.measure else []
    pairs = task.worth_judging(np.concatenate([task.saved("shortlist"), by_blanks.pairs, *scanned]))
    proofs = _proofs(task, 0, task.batches.judge(judging.first_round(pairs), until_first=True))
    task.save("candidate pairs", pairs)
    task.save("first proofs", proofs)
    task.send("first matches", proofs["match"], to=proofs["match"]["earlier"])


def _judge_again(task: Task) -> None:
    pairs, proofs = task.saved("candidate pairs"), task.saved("first proofs")
    if len(known := task.first_round_matches(pairs, proofs["match"])):
        judged = task.batches.judge(judging.second_round(pairs, known), until_first=True)
        proofs = np.concatenate([proofs, _proofs(task, 1, judged)])
    task.save("proofs", proofs)
    originals = np.unique(proofs["match"]["earlier"])
    task.send("originals", originals, to=originals)


def _collect(task: Task) -> None:
    """Records with no copy and no match, which are most, go no further."""
    proofs, copies = task.saved("proofs"), task.received("copies")
    firsts = task.records(
        np.concatenate([proofs["match"]["later"], task.received("originals"), copies["first"]])
    )
    task.send_connected(np.concatenate([_members(firsts, firsts["number"]), copies]), proofs)


def _choose(task: Task) -> Table:
    """Sends a DECISION to each record that duplicates a kept one, and gives their CHOICEs."""
    members, proofs = task.received("members"), task.received("member proofs")
    records, firsts, policy = members["record"], members["first"], task.policy
    if len(proofs):
        unproven = choosing.last_round(records, firsts, proofs["match"], policy, first_new=task.first_new)
        proofs = np.concatenate([proofs, _proofs(task, 2, task.batches.judge(unproven))])
    choices = choosing.choose(records, firsts, proofs["match"], policy, first_new=task.first_new)
    decisions, has_proof = np.zeros(len(choices), DECISION), choices["match"] != COPY
    decisions["choice"] = choices
    decisions["proof"][has_proof] = proofs.take(choices["match"][has_proof])
    task.send("decisions", decisions, to=choices["number"])
    return choices


def _members(records: Table, firsts: Places) -> Table:
    members = np.empty(len(records), MEMBER)
    members["record"], members["first"] = records, firsts
    return members


def _proofs(task: Task, round: int, judged: JudgedPairs) -> Table:
    proofs = np.empty(len(judged.matches), PROOF)
    if len(proofs):
        proofs["match"] = judged.matches
        proofs["differences"] = task.store_differences(round, judged.differences) + np.arange(len(proofs))
    return proofs
