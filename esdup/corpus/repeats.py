"""Find the paragraphs that repeat anywhere in a corpus: list each partition's, then count them by digest."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from esdup.corpus import paragraphs
from esdup.corpus.shards import Corpus
from esdup.corpus.storage import split_by
from esdup.text.hashing import is_new

COMMONEST = 20
"""How many of the repeated paragraphs are reported."""

_DIGEST = np.dtype("V16")
_USES = np.dtype([("high", "<u8"), ("low", "<u8"), ("first", "<i8"), ("count", "<i8")])
"""A paragraph's digest, the number of the first record that has it, and how many records have it."""

Uses = NDArray[np.void]


class RepeatedParagraph(NamedTuple):
    text: str
    records: int
    first_id: str
    """The record that keeps it."""


def list_paragraphs(corpus: Corpus, partition: int, texts: Iterable[tuple[int, str]]) -> None:
    """Take the numbers and texts of a partition's kept records."""
    digests, numbers, counts = bytearray(), [], []
    for number, text in texts:
        own = paragraphs.digests(text)
        digests += b"".join(own)
        numbers.append(number)
        counts.append(len(own))
    uses = np.ones(len(digests) // 16, _USES)
    uses["high"], uses["low"] = np.frombuffer(digests, "<u8").reshape(-1, 2).T
    uses["first"] = np.repeat(numbers, counts)
    uses, _ = _summed(uses)  # so that a footer of every record sends one row from each partition
    corpus.folder.save_list(f"paragraphs/{partition}", split_by(uses["high"], corpus.partitions, uses))


def count_paragraphs(corpus: Corpus, share: int) -> Uses:
    """Tell each partition which of its paragraphs, among this share of all digests, repeat.

    Returns the commonest.
    """
    uses = np.concatenate(corpus.folder.gather("paragraphs", corpus.partitions, share))
    totals, total_of = _summed(uses)
    is_repeated = totals["count"][total_of] > 1
    holders = uses["first"][is_repeated] // corpus.partition_size
    corpus.folder.save_list(
        f"repeats/{share}", split_by(holders, corpus.partitions, totals[total_of[is_repeated]])
    )
    return _commonest(totals[totals["count"] > 1])


def first_holders(corpus: Corpus, partition: int) -> dict[bytes, int]:
    """For the digest of each of a partition's repeated paragraphs, the first record that has it."""
    uses = np.concatenate(corpus.folder.gather("repeats", corpus.partitions, partition))
    return dict(zip(_digests(uses), uses["first"].tolist(), strict=True))


def commonest(corpus: Corpus, of_each_share: Sequence[Uses]) -> Iterator[RepeatedParagraph]:
    uses = _commonest(np.concatenate(of_each_share))
    documents = corpus.documents_at(uses["first"].tolist())
    for digest, count, document in zip(_digests(uses), uses["count"].tolist(), documents, strict=True):
        yield RepeatedParagraph(paragraphs.paragraph_with(document.text, digest), count, document.id)


def _summed(uses: Uses) -> tuple[Uses, NDArray[np.intp]]:
    """One row for each digest, and for each of the given rows, the place of that one."""
    order = np.lexsort((uses["first"], uses["low"], uses["high"]))
    ordered = uses[order]
    is_first = is_new(ordered["high"]) | is_new(ordered["low"])
    totals = ordered[is_first]
    totals["count"] = np.add.reduceat(ordered["count"], is_first.nonzero()[0])
    total_of = np.empty(len(uses), np.intp)
    total_of[order] = is_first.cumsum() - 1
    return totals, total_of


def _commonest(uses: Uses) -> Uses:
    return uses[np.lexsort((uses["high"], uses["first"], -uses["count"]))[:COMMONEST]]


def _digests(uses: Uses) -> list[Any]:
    return list(np.stack([uses["high"], uses["low"]], axis=1).view(_DIGEST).ravel().tolist())
