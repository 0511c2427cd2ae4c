"""Drop the duplicates from a frame, a table, a dataset or a list, and get the same kind of object back."""

from collections.abc import Iterable, Iterator
from typing import Any, Unpack

from esdup.corpus.against import TestSet, sampled_numbers
from esdup.documents import Document, TextField, as_documents
from esdup.duplicates.collection import DedupeOptions, dedupe
from esdup.duplicates.policy import DuplicateOptions, Policy
from esdup.errors import UsageError
from esdup.pipelines import document_batches
from esdup.reading.frames import Records, records_in, repeatable, rows_at
from esdup.text.normalise import normalise


def drop_duplicates(
    data: Records,
    *,
    against: Records | None = None,
    against_field: TextField = None,
    overlap: bool = False,
    **options: Unpack[DedupeOptions],
) -> Any:
    """The rows that `dedupe` keeps, in their order, in the same kind of object and with the same types.

    Rows that duplicate one of `against` go too, and with `overlap`, those that share a passage with one.
    `against_field` names its text, where that is not in `text_field`. An iterator gives a list.
    """
    if overlap and against is None:
        raise UsageError("overlap needs a test set; give it as `against`")
    rows, text_field = repeatable(data), options.pop("text_field", None)
    documents = _documents(rows, text_field)
    places = list(range(len(rows)))
    if against is not None:
        rules = {name: value for name, value in options.items() if name in DuplicateOptions.__optional_keys__}
        policy = Policy.of(rules)
        options["ignore"] = policy.ignore  # it may have been an iterator
        sample = _documents(rows_at(rows, sampled_numbers(len(rows))), text_field) if overlap else None
        test_set = TestSet(_documents(against, against_field or text_field), policy, sample=sample)
        places = []
        documents = _clean(documents, test_set, places)
    members = dedupe(documents, **options)
    return rows_at(rows, [place for number, place in enumerate(places) if members.kept_for(number) == number])


def _documents(data: Records, text_field: TextField) -> Iterator[Document]:
    return as_documents(records_in(data), text_field)


def _clean(documents: Iterable[Document], test_set: TestSet, places: list[int]) -> Iterator[Document]:
    """The documents that the test set lets through. Their places are added to `places`."""
    start = 0
    for batch in document_batches(documents, lambda document: document):
        drops = test_set.drops(batch, normalise([document.text for document in batch]))
        for place, document in enumerate(batch):
            if place not in drops:
                places.append(start + place)
                yield document
        start += len(batch)
