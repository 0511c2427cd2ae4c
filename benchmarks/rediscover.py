"""Hide frequent words from jieba's dictionary, and count how many of them a corpus gives back.

Usage: python benchmarks/rediscover.py CORPUS...
"""

import argparse
import random
import time
from collections import Counter

import rjieba

import esdup
from esdup.learning.clauses import Clauses
from esdup.learning.dictionary import text_batches
from esdup.learning.discovery import discover
from esdup.learning.frequencies import most_frequent
from esdup.text.wordlists import package_file


def frequent_words(clauses: list[str], limit: int) -> list[str]:
    """The commonest words of two characters or more, as the whole dictionary cuts them."""
    counts = Counter(word for clause in clauses for word in rjieba.cut(clause, False) if len(word) > 1)
    return list(most_frequent(counts, limit))


def segmenter_without(hidden: set[str]) -> rjieba.Jieba:
    segmenter: rjieba.Jieba = rjieba.Jieba.empty()  # type: ignore[no-untyped-call]
    for line in package_file("jieba", "dict.txt").read_text(encoding="utf-8").splitlines():
        word, frequency, tag = line.split()
        if word not in hidden:
            segmenter.add_word(word, int(frequency), tag)
    return segmenter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="+", metavar="CORPUS")
    parser.add_argument("--hide", type=int, default=200, help="how many words to hide")
    parser.add_argument("--among", type=int, default=2000, help="draw them from this many commonest words")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()

    collected = Clauses()
    for texts in text_batches(esdup.read(arguments.paths)):
        collected.add(texts)
    clauses = collected.drain()
    frequent = frequent_words(clauses, arguments.among)
    if len(frequent) < arguments.hide:
        parser.error(f"there are only {len(frequent)} words to draw from")
    hidden = set(random.Random(arguments.seed).sample(frequent, arguments.hide))
    found = discover(clauses, segmenter_without(hidden))

    missed = sorted(hidden - found.keys())
    print(f"rediscovered {len(hidden) - len(missed)} of {len(hidden)} hidden words")
    print(f"found {len(found)} words in all, in {time.process_time():.0f} CPU seconds")
    print("missed:", *missed)


if __name__ == "__main__":
    main()
