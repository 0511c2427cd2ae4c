"""Write a corpus's dictionary in two passes: one finds the new words, and one counts with them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from esdup.documents import Record, as_document
from esdup.errors import InputError, UsageError
from esdup.learning.clauses import Clauses
from esdup.learning.discovery import MIN_COUNT, discover
from esdup.learning.frequencies import Frequencies, lines, most_frequent, per_million
from esdup.pipelines import document_batches
from esdup.spool import Spool
from esdup.text.normalise import Text, normalise
from esdup.text.words import vocabulary
from esdup.writing import write_text

MAX_WORDS = 100_000
"""An index keeps its dictionary in its mapping, and every client fetches that."""


@dataclass(frozen=True)
class Learned:
    documents: int
    """How many had any letter or digit."""
    words: int
    """The lines of the file."""
    new_words: list[str]
    """Those of its Chinese words that jieba lacks, most frequent first."""


def learn(
    records: Iterable[Record],
    output: str | os.PathLike[str],
    *,
    min_count: int = MIN_COUNT,
    max_words: int = MAX_WORDS,
    on_progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> Learned:
    """Write the new and the commonest words of the records' titles and texts, for `Index(dictionary=)`.

    Each line is `word count`, with a smoothed count of the documents in a million that hold the word.
    A new word must occur `min_count` times in distinct clauses. The file appears whole or not at all.
    Once all the records are read, `on_progress` gets how many documents are counted, and the total.
    """
    if min_count < 2 or max_words < 1:
        raise UsageError("min_count must be at least 2, and max_words at least 1")
    path = Path(output)
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"cannot write {path}: it must name a file in a folder that exists")
    spool: Spool[list[str]] = Spool()
    clauses, documents = Clauses(), 0
    for texts in text_batches(records):
        clauses.add(texts)
        spool.extend([[text.raw for text in texts]])
        documents += len(texts)

    on_progress(0, documents)
    found = discover(clauses.drain(), vocabulary().segmenter, min_count)
    frequencies, done = Frequencies(most_frequent(found, max_words)), 0
    for batch in spool:
        frequencies.add(normalise(batch))
        done += len(batch)
        on_progress(done, documents)

    holders = frequencies.commonest(max_words)
    if not holders:
        raise InputError("there is nothing to learn from: the input holds no words")
    new_words = [word for word in holders if word in found]
    write_text(path, lines(_kept_whole(per_million(holders, documents), new_words)))
    return Learned(documents, len(holders), new_words)


def text_batches(records: Iterable[Record]) -> Iterator[list[Text]]:
    """The title and text of each record as one Text. Those with no letter or digit are left out."""
    for batch in document_batches(map(as_document, records), lambda document: document):
        # The bar keeps a word from forming across the title's end.
        texts = normalise([f"{document.title}|{document.text}" for document in batch])
        yield [text for text in texts if text.weight]


def _kept_whole(counts: dict[str, int], new_words: Sequence[str]) -> dict[str, int]:
    """Raise each new word's count to where jieba, which takes counts as frequencies, will not split it."""
    if not new_words:  # a segmenter of our own is slow to make
        return counts
    import rjieba

    segmenter = rjieba.Jieba()
    for word, count in counts.items():
        segmenter.add_word(word, count, None)
    for word in sorted(new_words, key=len):
        counts[word] = segmenter.add_word(word, segmenter.suggest_freq(word), None)
    return counts
