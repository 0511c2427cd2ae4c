"""All the fields that an engine indexes for a document."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xxhash import xxh3_128_hexdigest

from esdup.documents import Document
from esdup.fingerprints.grams import SHORT, gram_tokens
from esdup.fingerprints.metadata import metadata_fields, stamped
from esdup.fingerprints.passages import passage_keys
from esdup.fingerprints.simhash import BANDS, bands, simhashes
from esdup.fingerprints.tokens import WIDTH, spell_distinct, spell_each
from esdup.text.characters import HAN, fold
from esdup.text.hashing import Hashes, Places, owners_of, ranges
from esdup.text.normalise import Text, normalise
from esdup.text.words import Vocabulary, Words, hash_words

BAND_KEYS, PASSAGE_KEYS = slice(BANDS * WIDTH), slice(BANDS * WIDTH, None)
"""`keys` holds the SimHash bands, and then the passage keys in reading order."""


@dataclass(frozen=True)
class Fingerprinter:
    vocabulary: Vocabulary
    lean: bool = False

    def fields(self, documents: Sequence[Document], texts: Sequence[Text]) -> list[dict[str, Any]]:
        """All but `group` and `twins`, which depend on what else the index holds."""
        words = self.vocabulary.words(texts)
        hashes, keys, now = simhashes(words), passage_keys(texts), int(time.time())
        rows = [
            {"keys": banded + passages if text.weight else "", "simhash": f"{simhash:016x}"}
            | stamped(metadata_fields(document), now)
            for document, text, simhash, banded, passages in zip(
                documents,
                texts,
                hashes.tolist(),
                band_tokens(hashes),
                spell_each(keys.hashes, keys.bounds),
                strict=True,
            )
        ]
        titles = normalise([document.title for document in documents])
        for name, forms, longest in (("grams", texts, SHORT), ("title_grams", titles, 4 * SHORT)):
            numbers = [number for number, text in enumerate(forms) if 0 < text.weight <= longest]
            if numbers:
                for number, tokens in zip(numbers, gram_tokens([forms[n] for n in numbers]), strict=True):
                    rows[number][name] = tokens
        if not self.lean:
            parts = [*_searchable(texts, words), *_searchable(titles, self.vocabulary.words(titles))]
            hashes, owners = map(np.concatenate, zip(*parts, strict=True))
            found = spell_distinct(hashes, owners, len(texts))
            for row, tokens in zip(rows, found, strict=True):
                row["words"] = tokens
        return rows


def band_tokens(hashes: Hashes) -> list[str]:
    return spell_each(bands(hashes).ravel(), np.arange(len(hashes) + 1) * BANDS)


def digest(*parts: str) -> str:
    return xxh3_128_hexdigest("\0".join(parts).encode())


def _searchable(texts: Sequence[Text], words: Words) -> list[tuple[Hashes, Places]]:
    """The words, and each two characters inside a longer Chinese word, so that 数据 finds 数据库."""
    owners = owners_of(words.bounds)
    long = (words.ends - words.starts > 2).nonzero()[0]
    codes, kinds = fold("\0".join([*(text.folded for text in texts), ""]))
    long = long[kinds[words.starts[long]] == HAN]
    counts = words.ends[long] - words.starts[long] - 1
    starts = ranges(words.starts[long], counts)
    return [
        (words.hashes, owners),
        (hash_words(codes, starts, np.full(len(starts), 2)), owners[long].repeat(counts)),
    ]
