"""All the fields that an engine indexes for a document."""

import time
from base64 import urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from esdup.differences.identity import identity
from esdup.documents import Document
from esdup.fingerprints.grams import SHORT, gram_tokens
from esdup.fingerprints.metadata import metadata_fields, stamped
from esdup.fingerprints.passages import passage_keys
from esdup.fingerprints.simhash import bands, simhashes
from esdup.fingerprints.tokens import cut, numerals, spell_distinct, spell_keys
from esdup.text.characters import HAN
from esdup.text.hashing import Hashes, Places, hash_words, owners_of, ranges
from esdup.text.normalise import Text, normalise
from esdup.text.words import Vocabulary, Words

COPY_KEYS = "copy_keys"
"""The field of what whole copies share: the exact key, then the SimHash bands or the opening."""

_OPENING = 32
_UNLISTED_CHARACTERS = 5


@dataclass(frozen=True)
class Fingerprinter:
    """A `lean` one cuts no text into words, which is half the work."""

    vocabulary: Vocabulary
    lean: bool = False

    def fields(self, documents: Sequence[Document], texts: Sequence[Text]) -> list[dict[str, Any]]:
        """All but those of its group, which depend on what else the index holds."""
        keys, now, count = passage_keys(texts), int(time.time()), len(texts)
        rows = [
            {"keys": passages if text.weight else ""}
            | stamped(metadata_fields(document), document.added or now)
            for document, text, passages in zip(
                documents, texts, spell_keys(keys.hashes, keys.bounds), strict=True
            )
        ]
        titled = [number for number, document in enumerate(documents) if document.title]
        titles = normalise([documents[number].title for number in titled])
        short = [("grams", n, text) for n, text in enumerate(texts) if 0 < text.weight <= SHORT]
        short += [
            ("title_grams", n, title)
            for n, title in zip(titled, titles, strict=True)
            if 0 < title.weight <= 4 * SHORT
        ]
        for (name, number, _), tokens in zip(short, gram_tokens([each[2] for each in short]), strict=True):
            rows[number][name] = tokens
        if self.lean:
            alike = opening_keys(texts)
        else:
            words = self.vocabulary.words([*texts, *titles])
            hashes, owners = _searchable(words)
            owners = np.array([*range(count), *titled])[owners]
            found, signatures = (
                spell_distinct(word_tokens(hashes, self.vocabulary), owners, count),
                simhashes(words)[:count],
            )
            for row, text, tokens, simhash in zip(rows, texts, found, signatures.tolist(), strict=True):
                row["words"] = tokens
                if text.weight <= SHORT:  # a measure takes short candidates by the hundred
                    row["simhash"] = f"{simhash:016x}"
            alike = band_keys(signatures)
        for row, exact, tokens in zip(rows, exact_keys(texts), alike, strict=True):
            if exact:
                row[COPY_KEYS] = exact + tokens
        return rows


def exact_keys(texts: Sequence[Text]) -> list[str]:
    """What exact copies share: one key, or "" for a text that is nobody's copy.

    A key has only 32.5 bits, so whoever finds a document by it must still compare the texts.
    """
    identities = [identity(text) for text in texts]
    keys = _by_row(np.array([xxh3_64_intdigest(each) for each in identities], np.uint64)[:, None])
    return [key if each else "" for key, each in zip(keys, identities, strict=True)]


def band_keys(hashes: Hashes) -> list[str]:
    """What whole copies share: the bands of their SimHashes."""
    return _by_row(bands(hashes))


def opening_keys(texts: Sequence[Text]) -> list[str]:
    """What whole copies share where there are no words for a SimHash: the way that they begin."""
    return _by_row(np.array([[xxh3_64_intdigest(text.stream[:_OPENING])] for text in texts], np.uint64))


def word_tokens(hashes: Hashes, vocabulary: Vocabulary) -> Hashes:
    """A word of the IDF table is spelled as its rank there, so that the commonest are the shortest."""
    ranks = vocabulary.ranks(hashes)
    return np.where(ranks < 0, cut(hashes, _UNLISTED_CHARACTERS), numerals(ranks))


def digest(*parts: bytes) -> str:
    """96 bits, in 16 characters."""
    return urlsafe_b64encode(xxh3_128_digest(b"\0".join(parts))[:12]).decode()


def _by_row(hashes: Hashes) -> list[str]:
    return spell_keys(hashes.ravel(), np.arange(len(hashes) + 1) * hashes.shape[-1])


def _searchable(words: Words) -> tuple[Hashes, Places]:
    """The words, and each two characters inside a longer Chinese word, so that 数据 finds 数据库."""
    owners = owners_of(words.bounds)
    long = ((words.ends - words.starts > 2) & (words.kinds == HAN)).nonzero()[0]
    counts = words.ends[long] - words.starts[long] - 1
    starts = ranges(words.starts[long], counts)
    pairs = hash_words(words.codes, starts, np.full(len(starts), 2))
    return np.concatenate([words.hashes, pairs]), np.concatenate([owners, owners[long].repeat(counts)])
