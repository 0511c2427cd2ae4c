"""Records that cannot be stored."""

from collections.abc import Iterable, Iterator

from esdup.documents import Document, OnError, Record, TextField, as_documents
from esdup.duplicates.policy import Policy
from esdup.errors import InputError


class Refusals:
    """Lets good records go on beside bad ones, and makes sure that the bad ones are heard of."""

    def __init__(self, on_error: OnError | None) -> None:
        self._unheard: list[InputError] = []
        self.report = on_error or self._unheard.append
        self._by_engine = 0

    def accepted(
        self, records: Iterable[Record], policy: Policy, text_field: TextField
    ) -> Iterator[Document]:
        for document in as_documents(records, text_field, self.report):
            try:
                policy.check(document)
            except InputError as error:
                self.report(error)
            else:
                yield document

    def by_engine(self, error: InputError) -> None:
        self._by_engine += 1
        self.report(error)

    def stored_of(self, sent: int) -> int:
        """How many of those sent to the engine were stored. Raises if a refusal went unheard."""
        stored = max(0, sent - self._by_engine)
        if self._unheard:
            raise InputError(f"{stored} stored, {len(self._unheard)} refused; the first: {self._unheard[0]}")
        return stored
