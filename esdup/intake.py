"""Read a job's input to its end, and keep account of what could not be read."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any

from esdup.documents import Document, Item, batches, exported_tenant_field
from esdup.errors import InputError
from esdup.reading import MemoryFile, ReadOptions, read_rows

_DOCUMENT_OVERHEAD = 100
"""The characters that each document adds to a batch beside its text, since even an empty one is work."""


class Intake:
    """Reads files as `read` does, but goes on past bad records and files, and remembers them.

    Give `refuse` as the `on_error` of whatever takes the documents, and its refusals are counted too.
    Only the first `most_listed` refusals keep their messages.
    """

    def __init__(
        self,
        paths: Sequence[str | MemoryFile] = (),
        options: ReadOptions | None = None,
        *,
        most_listed: int | None = None,
    ) -> None:
        self.paths, self.options, self._most_listed = paths, options or ReadOptions(), most_listed
        self.refused = 0
        """How many records and files were refused."""
        self.refusals: list[str] = []
        """Why they were refused."""
        self.unsupported: list[str] = []
        """The unsupported files that were found in a folder or an archive, and a workbook's other sheets."""
        self._exported_tenant_field: str | None = None
        """The tenant field that the latest record was exported with."""

    @property
    def unread(self) -> list[str]:
        """A message for everything that was refused or passed over, as the reports take them."""
        passed_over = self.unsupported[: self._most_listed]
        return [*self.refusals, *(f"{path}: not a supported format" for path in passed_over)]

    def refuse(self, error: InputError) -> None:
        self.refused += 1
        if self._most_listed is None or self.refused <= self._most_listed:
            self.refusals.append(str(error))

    def rows(
        self, on_bytes: Callable[[int], None] = lambda _count: None
    ) -> Iterator[tuple[Document, dict[str, Any]]]:
        """Each document, with its record as it stood in the file. `on_bytes` is as for `read`."""
        for document, row in read_rows(
            self.paths, self.options, on_error=self.refuse, on_skip=self.unsupported.append, on_bytes=on_bytes
        ):
            self._exported_tenant_field = exported_tenant_field(row)
            yield document, row

    def documents(self) -> Iterator[Document]:
        return (document for document, _ in self.rows())

    def batches(self, characters: int) -> Iterator[list[Document]]:
        """The documents, in lists that each hold about this much text."""
        return batches(self.documents(), lambda each: len(each.text) + _DOCUMENT_OVERHEAD, characters)

    def keep_tenants(self, items: Iterator[Item], chosen: str | None) -> tuple[Iterator[Item], str | None]:
        """Find the tenant field for a stream that is being drawn from `rows` or `documents`.

        It is the one `chosen` by the user, or else the one that the first record was exported with. The
        stream is returned with it, and refuses any later record that was exported with another field.
        """
        if chosen is not None:
            return items, chosen
        first = list(islice(items, 1))
        field = self._exported_tenant_field

        def rest() -> Iterator[Item]:
            for item in items:
                if (other := self._exported_tenant_field) in (None, field):
                    yield item
                else:
                    self.refuse(InputError(f"a record has its tenant in {other!r}; give --tenant-field"))

        return chain(first, rest()), field
