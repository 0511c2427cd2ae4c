"""A text with its words and its SimHash, which the measures need."""

from collections.abc import Sequence

from esdup.fingerprints.simhash import simhashes
from esdup.lazy import lazy
from esdup.text.normalise import Text
from esdup.text.words import Bag, Vocabulary, Words


class Batch:
    """Texts that are cut into words in one pass, when the first of them needs it."""

    def __init__(self, texts: Sequence[Text], vocabulary: Vocabulary) -> None:
        self.texts, self.vocabulary = texts, vocabulary

    @lazy
    def words(self) -> Words:
        return self.vocabulary.words(self.texts)

    @lazy
    def bags(self) -> list[Bag]:
        return Bag.each(self.words.hashes, self.words.idfs, self.words.bounds)

    @lazy
    def simhashes(self) -> list[int]:
        hashes: list[int] = simhashes(self.words).tolist()
        return hashes


class Profile:
    """A text with its words, which are worked out when first needed. `profiles` makes them."""

    def __init__(self, batch: Batch, number: int) -> None:
        self.text, self.batch, self._number = batch.texts[number], batch, number

    @lazy
    def words(self) -> Words:
        return self.batch.words.of(self._number)

    @lazy
    def bag(self) -> Bag:
        return self.batch.bags[self._number]

    @lazy
    def simhash(self) -> int:
        """May be set from an index, which has it stored."""
        return self.batch.simhashes[self._number]


def profiles(texts: Sequence[Text], vocabulary: Vocabulary) -> list[Profile]:
    batch = Batch(texts, vocabulary)
    return [Profile(batch, number) for number in range(len(texts))]
