"""A test set, and which of a corpus's records duplicate one of its records or share a passage with one."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from esdup.corpus.fates import OVERLAP, Drop
from esdup.corpus.overlap import Passages
from esdup.corpus.stock_passages import SAMPLE
from esdup.differences.identity import identity
from esdup.documents import Document
from esdup.duplicates import candidates, judging
from esdup.duplicates.describing import sketches_of, without_ignored
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import Table, jaccard
from esdup.errors import InputError
from esdup.matching.matches import rounded
from esdup.pipelines import document_batches
from esdup.results import Relation
from esdup.text.hashing import ranges
from esdup.text.normalise import Text, normalise

_IN_BUCKET = 32
"""How many of the test records that share a band with a record are looked at. Only a template fills that."""

_LEAST_JACCARD = 0.3
"""Lower finds heavier edits, and has more unrelated pairs judged."""

_SAMPLED_ENDS = 2000
"""Of a sampled record, this many characters at each end are searched for stock passages."""


class TestSet:
    """What it says of a record depends on no other record, so a corpus may be cut up in any way.

    Only texts count. A test question has leaked whatever its title, tenant, date or answer key.
    """

    def __init__(
        self, documents: Iterable[Document], policy: Policy, *, sample: Iterable[Document] | None = None
    ) -> None:
        """Passages are looked for too if there is a `sample`: the corpus's records at `sampled_numbers`."""
        self._policy = Policy(measure=policy.measure, least_score=policy.least_score, ignore=policy.ignore)
        self._documents = list(map(_text_only, documents))
        self._by_identity: dict[bytes, int] = {}
        parts = []
        for batch in document_batches(enumerate(self._documents), lambda each: each[1]):
            numbers, some = zip(*batch, strict=True)
            normalised = normalise([document.text for document in some])
            parts.append(sketches_of(some, np.array(numbers), self._policy, normalised))
            for number, same in zip(numbers, map(identity, normalised), strict=True):
                if same:
                    self._by_identity.setdefault(same, number)
        if not self._by_identity:
            raise InputError("the test set has no text, so nothing can be checked against it")
        sketches = np.concatenate(parts)
        self._sketches = sketches[np.isin(sketches["number"], list(self._by_identity.values()))]
        keys = candidates.band_keys(self._sketches, candidates.all_bands())
        order = keys.argsort(axis=None, kind="stable")
        self._keys, self._key_rows = keys.ravel()[order], order // keys.shape[1]

        self._passages = None
        if sample is not None:
            texts = [document.text for document in self._documents]
            if policy.ignore:
                texts = [without_ignored(normalise([text]), policy)[0].shown for text in texts]
            self._passages = Passages(texts, (_ends(document.text) for document in sample))

    @property
    def templates(self) -> dict[str, int]:
        """The stock passages that count as no overlap, each with how many test records hold it."""
        return self._passages.templates if self._passages else {}

    def drops(self, documents: Sequence[Document], texts: Sequence[Text]) -> dict[int, Drop]:
        """By their places in a batch, the documents that must go. A duplicate is named before an overlap."""
        drops = {}
        for place, (number, passage) in (self._passages.overlaps(texts) if self._passages else {}).items():
            drops[place] = self._drop(OVERLAP, None, number)._replace(passage=passage)
        first = len(self._documents)
        batch = dict(enumerate(map(_text_only, documents), first))
        sketches = sketches_of(list(batch.values()), np.array(list(batch)), self._policy, texts)
        for place, text in enumerate(texts):
            if (same := self._by_identity.get(identity(text))) is not None:
                drops[place] = self._drop(Relation.EXACT.value, 1.0, same)
                del batch[first + place]
        pairs = self._pairs(sketches[np.isin(sketches["number"], list(batch))])
        batch.update((number, self._documents[number]) for number in pairs["earlier"].tolist())
        judged = judging.judge(pairs, np.zeros(0, candidates.HOLDERS), batch, self._policy, until_first=True)
        for (later, earlier, score, is_exact), differences in zip(
            judged.matches.tolist(), judged.differences, strict=True
        ):
            relation = Relation.EXACT if is_exact else Relation.NEAR
            drops[later - first] = self._drop(relation.value, rounded(score), earlier)._replace(
                differences=differences
            )
        return drops

    def _drop(self, relation: str, score: float | None, number: int) -> Drop:
        return Drop(relation, score, number, self._documents[number].id, in_test_set=True)

    def _pairs(self, sketches: Table) -> Table:
        keys = candidates.band_keys(sketches, candidates.all_bands())
        starts = self._keys.searchsorted(keys.ravel())
        counts = np.minimum(self._keys.searchsorted(keys.ravel(), "right") - starts, _IN_BUCKET)
        ours, theirs = (
            np.arange(keys.size).repeat(counts) // keys.shape[1],
            self._key_rows[ranges(starts, counts)],
        )
        similarity = jaccard(sketches["signature"][ours], self._sketches["signature"][theirs])
        pairs = candidates.make_pairs(sketches["number"][ours], self._sketches["number"][theirs], similarity)
        listed = candidates.shortlist(
            pairs[similarity >= _LEAST_JACCARD], np.zeros(0, candidates.HOLDERS), self._policy
        )
        return judging.first_round(listed.pairs)


def sampled_numbers(count: int) -> list[int]:
    """Spread over a corpus of so many records, and in no step with any pattern that it may have."""
    size = min(count, SAMPLE)
    edges = [part * count // size for part in range(size + 1)] if size else []
    return [start + part * 7919 % (end - start) for part, (start, end) in enumerate(pairwise(edges))]


def _text_only(document: Document) -> Document:
    return Document(document.id, document.text)


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _SAMPLED_ENDS else f"{text[:_SAMPLED_ENDS]}\n{text[-_SAMPLED_ENDS:]}"
