"""Serve concurrent calls of `add_if_new` with shared requests."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from esdup.documents import Document
from esdup.errors import InputError
from esdup.outcomes import Outcome

if TYPE_CHECKING:
    from esdup.duplicates.policy import Policy

_GATHERING_SECONDS = 0.003
"""How long the callers that were just served are given to come back. Without it, the first would go alone."""

Admit = Callable[[Sequence[Document], "Policy"], list[Outcome]]


@dataclass(eq=False)
class _Call:
    documents: Sequence[Document]
    policy: "Policy"
    answer: list[Outcome] | BaseException | None = None

    def result(self) -> list[Outcome]:
        if isinstance(self.answer, BaseException):
            raise self.answer
        assert self.answer is not None
        return self.answer


class Coalescer:
    """One caller at a time does the work, for itself and for all who have queued up with the same policy."""

    def __init__(self) -> None:
        self._queue: list[_Call] = []
        self._is_busy, self._changed = False, threading.Condition()
        self._expected = 1

    def run(
        self,
        documents: Sequence[Document],
        policy: "Policy",
        admit: Admit,
    ) -> list[Outcome]:
        call = _Call(documents, policy)
        with self._changed:
            self._queue.append(call)
            if len(self._queue) == self._expected > 1:
                self._changed.notify_all()
            self._changed.wait_for(lambda: call.answer is not None or not self._is_busy)
            if call.answer is not None:
                return call.result()
            self._is_busy = True
        calls = [call]
        try:
            with self._changed:
                self._changed.wait_for(lambda: len(self._queue) >= self._expected, _GATHERING_SECONDS)
                calls = [each for each in self._queue if each.policy == policy]
                self._queue = [each for each in self._queue if each.policy != policy]
            _serve(calls, admit)
        except BaseException as error:
            for each in calls:
                if each.answer is None:
                    each.answer = error
        finally:
            with self._changed:
                self._is_busy, self._expected = False, len(calls) + len(self._queue)
                self._changed.notify_all()
        return call.result()


def _serve(calls: Sequence[_Call], admit: Admit) -> None:
    try:
        outcomes = iter(admit([document for call in calls for document in call.documents], calls[0].policy))
    except InputError as error:
        if len(calls) == 1:
            calls[0].answer = error
            return
        # The engine refused a record, which must fail only its own call. Adding the others again is safe.
        for call in calls:
            _serve([call], admit)
    else:
        for call in calls:
            call.answer = [next(outcomes) for _ in call.documents]
