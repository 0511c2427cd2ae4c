"""Make documents ready for an engine. This is the part of adding that workers do."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, cast

import numpy as np

from esdup.documents import Document
from esdup.duplicates.describing import Described, copy_names, describe
from esdup.duplicates.policy import Policy
from esdup.duplicates.stored import exact_key, group_name
from esdup.duplicates.stream import Labelled, joined
from esdup.engines.base import Entry, EntryFields
from esdup.pipelines import ahead, document_batches
from esdup.settings import Settings
from esdup.text.normalise import normalise


class Prepared(NamedTuple):
    """A batch of documents with their fingerprints, each as the first of a group of its own."""

    documents: Sequence[Document]
    fields: list[EntryFields]
    described: Described | None = None
    """Numbered from 0."""

    @property
    def entries(self) -> list[Entry]:
        return list(map(Entry, self.documents, self.fields))

    @property
    def labelled(self) -> list[Labelled]:
        pairs = zip(self.documents, self.fields, strict=True)
        return [Labelled(document, row.get("group", "")) for document, row in pairs]

    def pick(self, places: Sequence[int]) -> "Prepared":
        if len(places) == len(self.documents):
            return self
        return Prepared([self.documents[each] for each in places], [self.fields[each] for each in places])


class Preparer(NamedTuple):
    settings: Settings
    policy: Policy
    is_grouped: bool
    """Whether entries get a `group`, by which users of a server fold their own searches."""

    def one(self, documents: Sequence[Document], *, described: bool = False) -> Prepared:
        texts = normalise([document.text for document in documents])
        fields = cast(list[EntryFields], self.settings.fingerprinter.fields(documents, texts))
        made = describe(documents, np.arange(len(texts)), self.policy, texts) if described else None
        for document, row in zip(documents, fields, strict=True):
            self.policy.check(document)
            if document.file:
                row["file"] = document.file
        if self.is_grouped:
            names = copy_names(documents, texts, self.policy, made.records if made else None)
            for row, name in zip(fields, names, strict=True):
                row["group"] = group_name(exact_key(row), name)
        return Prepared(documents, fields, made)

    def each(self, documents: Iterable[Document], processes: int, *, described: bool) -> Iterator[Prepared]:
        def work(batch: list[Document]) -> Prepared:
            return self.one(batch, described=described)._replace(documents=())  # spares sending them back

        done = ahead(work, document_batches(documents, lambda document: document), processes)
        return (prepared._replace(documents=batch) for batch, prepared in done)


def merged(parts: Sequence[Prepared]) -> Prepared:
    documents, fields, described = zip(*parts, strict=True)
    return Prepared([*chain(*documents)], [*chain(*fields)], joined(described) if all(described) else None)
