"""More candidates for a plain measure, since sketches miss many short pairs at a low threshold."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from esdup.documents import Document
from esdup.duplicates.candidates import make_pairs
from esdup.duplicates.describing import without_ignored
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import Table
from esdup.fingerprints.grams import SHORT
from esdup.pipelines import document_batches
from esdup.text.normalise import normalise

SCANNED = 20_000
"""Each short text is compared with at least this many of the different short texts before it."""

_TOGETHER = 500
_CLOSEST, _EARLIEST = 12, 6


def scan(documents: Iterable[tuple[int, Document]], policy: Policy, first_new: int) -> Table:
    """PAIRs of short texts whose letters are alike. Takes every first copy, in order of number."""
    tenants: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for batch in document_batches((each for each in documents), lambda each: each[1]):
        texts = without_ignored(normalise([document.text for _, document in batch]), policy)
        for (number, document), text in zip(batch, texts, strict=True):
            if 0 < text.weight <= 2 * SHORT:
                tenants[policy.tenant(document)].append((number, text.letters))
    is_by_letters = policy.measure in ("lcs", "edit", "hamming")
    least = policy.least_score if is_by_letters else policy.least_score / 2
    found = [pair for texts in tenants.values() for pair in _alike(texts, least, first_new)]
    return make_pairs(*np.array(found, np.int64).reshape(-1, 2).T)


def _alike(texts: list[tuple[int, str]], least: float, first_new: int) -> Iterator[tuple[int, int]]:
    numbers, letters = zip(*texts, strict=True)
    for start in range(int(np.searchsorted(numbers, first_new)), len(texts), _TOGETHER):
        oldest, end = max(0, start - SCANNED), start + _TOGETHER
        scores = cdist(
            letters[start:end],
            letters[oldest:end],
            scorer=Indel.normalized_similarity,
            score_cutoff=max(0, least - 1e-6),
        )
        for place, row in enumerate(scores, start):
            alike = (row[: place - oldest] > 0).nonzero()[0]
            closest = alike[(-row[alike]).argsort(kind="stable")[:_CLOSEST]]
            for other in {*alike[:_EARLIEST].tolist(), *closest.tolist()}:
                yield numbers[place], numbers[oldest + other]
