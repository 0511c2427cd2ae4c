"""Add the documents of a batch that duplicate no other. `add_if_new` and skipping both do it here."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import NamedTuple

import numpy as np

from esdup.documents import Document, OnError
from esdup.duplicates.candidates import HOLDERS
from esdup.duplicates.judging import Judge
from esdup.duplicates.stored import Stored, oldest_first
from esdup.duplicates.stream import Found, Labelled, Stream
from esdup.engines.base import Engine, Entry, Scope
from esdup.engines.errors import TurnLostError
from esdup.errors import InputError
from esdup.indexing.prepared import Prepared, Preparer
from esdup.outcomes import Outcome

_ATTEMPTS = 3


class Admitted(NamedTuple):
    outcomes: list[Outcome]
    replaced: set[str]
    """The ids whose text was replaced or deleted."""


@dataclass
class _Attempts:
    """What the attempts at one batch have done. There is more than one only if a turn is lost."""

    new: set[str] = field(default_factory=set)
    """The ids that were no updates. They are judged again even if an earlier attempt has written them."""
    replaced: set[str] = field(default_factory=set)
    errors: list[InputError] = field(default_factory=list)
    refused: set[str] = field(default_factory=set)
    """The engine's refusals in the last attempt, and the ids that they concern."""


class Admitter:
    """Holds to three rules, so that skipping never loses a text:

    - A document is skipped only for an original that is still stored, with the text that was judged.
    - A document that duplicates its own stored version is an update, and is stored. So sending two stored
      copies again drops neither.
    - Any other document replaces its stored version, which is deleted if the document is skipped.
    """

    def __init__(
        self, engine: Engine, preparer: Preparer, on_error: OnError, *, remembers: bool = False
    ) -> None:
        """With `remembers`, it keeps sketches of what it adds.

        It then needs no searches, for as long as every document in the index came through it.
        """
        self._engine, self._policy, self._on_error = engine, preparer.policy, on_error
        self._stored, self._stream = Stored(engine, preparer.settings, self._policy), Stream(self._policy)
        # Under a measure, short texts are compared in full, and only with the hits of a lookup.
        self.remembers = remembers and not self._policy.measure
        self._own_count = 0

    def admit(self, batch: Prepared) -> Admitted:
        """An outcome for each document. They are those of adding the documents one by one."""
        outcomes: dict[int, Outcome] = {}
        replaced: set[str] = set()
        firsts, rounds = _in_rounds(batch.documents)
        for places in rounds:
            admitted = self._admit(batch.pick(places))
            outcomes.update(zip(places, admitted.outcomes, strict=True))
            replaced |= admitted.replaced
        return Admitted([outcomes[first] for first in firsts], replaced)

    def _admit(self, batch: Prepared) -> Admitted:
        """The documents' ids all differ."""
        attempt = _Attempts()
        for left in reversed(range(_ATTEMPTS)):
            try:
                outcomes = self._attempt(batch, attempt)
                break
            except TurnLostError:
                if not left:
                    raise
                self._stop_remembering()
        for error in attempt.errors:
            self._on_error(error)
        if orphans := [place for place, each in enumerate(outcomes) if each.duplicate_of in attempt.refused]:
            for place, outcome in zip(orphans, self._admit(batch.pick(orphans)).outcomes, strict=True):
                outcomes[place] = outcome
        return Admitted(outcomes, attempt.replaced)

    def _attempt(self, batch: Prepared, attempt: _Attempts) -> list[Outcome]:
        """Take a turn, decide in it, and write."""
        engine, documents, entries = self._engine, batch.documents, batch.entries
        before = {entry.document.id: entry for entry in engine.get([each.id for each in documents])}
        attempt.replaced |= {
            d.id for d in documents if d.id in before and before[d.id].document.text != d.text
        }
        is_update = [d.id not in attempt.new and self._is_update(d, before.get(d.id)) for d in documents]
        updates = list(compress(entries, is_update))
        new = batch.pick([place for place, is_one in enumerate(is_update) if not is_one])
        attempt.new.update(each.id for each in new.documents)
        asked = self._stored.as_asked(new.entries)
        with engine.exclusive([*asked, *updates, *before.values()]) as unseen:
            is_edited = any(each.document != before[each.document.id].document for each in updates)
            if self.remembers and (is_edited or engine.count(Scope()) != self._own_count):
                self._stop_remembering()
            # A count cannot see what another writer has just added, so `unseen` matters in either case.
            hits = oldest_first([*([] if self.remembers else self._stored.candidates(asked)), *unseen])
            own = {each.id for each in (new.documents if self.remembers else documents)}
            others = [entry for entry in hits if entry.document.id not in own]
            originals = others if self.remembers else [*others, *updates]
            found = self._sorted(new, [entry.document for entry in originals], own)
            outcome_of = {each.id: _outcome(each, f) for each, f in zip(new.documents, found, strict=True)}
            outcomes = [outcome_of.get(each.id) or Outcome(each.id) for each in documents]
            attempt.errors, attempt.refused = self._write(
                list(compress(entries, (o.added for o in outcomes)))
            )
            stale = [
                o.id for o in outcomes if o.id in before and o.duplicate_of not in (None, *attempt.refused)
            ]
            if stale:
                engine.delete(stale)
        if self.remembers:
            self._own_count += sum(each.added and each.id not in before for each in outcomes) - len(stale)
            self._stream.remember()
        return outcomes

    def _write(self, entries: list[Entry]) -> tuple[list[InputError], set[str]]:
        """Gives the engine's refusals, and the ids of the entries that it refused."""
        errors: list[InputError] = []
        if entries:
            self._engine.admit_all(entries, errors.append)
        if not errors:
            return [], set()
        self._stop_remembering()
        texts = self._stored_texts(entry.document.id for entry in entries)
        return errors, {e.document.id for e in entries if texts.get(e.document.id) != e.document.text}

    def _stored_texts(self, ids: Iterable[str]) -> dict[str, str]:
        entries = self._engine.get(names) if (names := list(ids)) else []
        return {entry.document.id: entry.document.text for entry in entries}

    def _stop_remembering(self) -> None:
        self.remembers, self._stream = False, Stream(self._policy)

    def _sorted(self, new: Prepared, originals: list[Document], own: set[str]) -> list[Found | None]:
        """What each new document duplicates, if anything.

        A search, or this run's memory, may show a text that has since been replaced or deleted. So each
        original is fetched by its id, and the documents are sorted again if one is gone.
        """
        if not new.documents or not (originals or self.remembers or len(new.documents) > 1):
            return [None] * len(new.documents)
        labelled = [Labelled(each) for each in originals if self._policy.accepts(each)]
        while True:
            found = self._stream.sort(new.labelled, new.described, labelled)
            # Of this batch's ids, only the new texts count, and those need no proof.
            outside = {
                each.number: each
                for each in found
                if each and (each.original.document.id not in own or self._stream.is_remembered(each))
            }
            texts = self._stored_texts({each.original.document.id for each in outside.values()} - own)
            gone = [
                f for f in outside.values() if texts.get(f.original.document.id) != f.original.document.text
            ]
            if not gone:
                return found
            for each in gone:
                self._stream.forget(each)
            names_gone = {each.original.document.id for each in gone} - own
            labelled = [each for each in labelled if each.document.id not in names_gone]

    def _is_update(self, document: Document, stored: Entry | None) -> bool:
        if stored is None:
            return False
        if stored.document.text == document.text:
            return True
        judge = Judge({0: stored.document, 1: document}, np.zeros(0, HOLDERS), self._policy, [0, 1])
        return judge.verdict(1, 0) is not None


def _outcome(document: Document, found: Found | None) -> Outcome:
    if found is None:
        return Outcome(document.id)
    if found.is_conflict:
        return Outcome(document.id, conflict=found.original.document.id)
    return Outcome(document.id, found.original.document.id, found.evidence.differences)


def _in_rounds(documents: Sequence[Document]) -> tuple[list[int], list[list[int]]]:
    """For each document, the place of the first with its id and contents; and those places, in rounds.

    Each round has an id once, so that a document takes effect after those before it with its id.
    """
    latest: dict[str, tuple[int, int]] = {}
    firsts: list[int] = []
    rounds: list[list[int]] = []
    for place, document in enumerate(documents):
        before, number = latest.get(document.id, (place, -1))
        if before == place or documents[before] != document:
            before, number = latest[document.id] = place, number + 1
            if number == len(rounds):
                rounds.append([])
            rounds[number].append(place)
        firsts.append(before)
    return firsts, rounds
