"""Replaced by `Indexer.entries_of`."""

from collections.abc import Sequence

from esdup.documents import Document
from esdup.indexing.indexer import Indexer
from esdup.settings import Settings


class Batch:
    def __init__(self, documents: Sequence[Document], settings: Settings) -> None:
        self.documents, self._settings = documents, settings

    @property
    def fields(self) -> list[object]:
        return [entry.fields for entry in Indexer(None, self._settings).entries_of(self.documents)]
