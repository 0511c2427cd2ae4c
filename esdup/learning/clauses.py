"""Collect the distinct Chinese clauses of a corpus, so that copies and footers count only once."""

import re
from collections.abc import Iterable

from xxhash import xxh3_64_intdigest

from esdup.text.normalise import Text

FOREIGN = "0"
"""Stands for any stretch of digits and Latin letters, so that a template's fillings are one clause."""

_SAMPLE_CHARACTERS = 32_000_000
"""More finds rarer words in a large corpus, and takes more memory."""

_OVERHEAD = 5
"""What a clause costs beside its text, in characters."""

# jieba joins no Chinese character outside this range into a word.
_HAN = "\u4e00-\u9fd5"
_FOREIGN = re.compile("[ a-z0-9](?:(?<! )| *+[a-z0-9])[a-z0-9 ]*+")
_CLAUSE = re.compile(f"{FOREIGN}?[{_HAN}][{FOREIGN}{_HAN}]+")


class Clauses:
    """Every distinct clause or, past `capacity` characters, a sample that does not depend on their order."""

    def __init__(self, capacity: int = _SAMPLE_CHARACTERS) -> None:
        self._capacity = capacity
        self._kept: set[str] = set()
        self._size = 0
        self._ceiling = 2**64
        """Only clauses whose hash is below this are kept. It falls whenever they no longer fit."""

    def add(self, texts: Iterable[Text]) -> None:
        folded = "\n".join(text.folded for text in texts if not text.folded.isascii())
        self._keep(set(_CLAUSE.findall(_FOREIGN.sub(FOREIGN, folded))) - self._kept)
        while self._size > self._capacity:
            clauses, self._kept, self._size = self._kept, set(), 0
            self._ceiling = self._ceiling * 3 // 4
            self._keep(clauses)

    def drain(self) -> list[str]:
        """Hand over the clauses, in no set order, and forget them."""
        clauses, self._kept, self._size = list(self._kept), set(), 0
        return clauses

    def _keep(self, clauses: set[str]) -> None:
        chosen = [clause for clause in clauses if xxh3_64_intdigest(clause.encode()) < self._ceiling]
        self._kept.update(chosen)
        self._size += sum(map(len, chosen)) + _OVERHEAD * len(chosen)
