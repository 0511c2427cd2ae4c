"""Cut texts into paragraphs, and take out those that an earlier text already has."""

import re
from collections.abc import Iterator, Mapping

from xxhash import xxh3_128_digest

_LINE = re.compile(r"(\S[^\n]*)\s*")
"""A paragraph, and the space after it."""

_WRAPPED_LINES = re.compile(
    r"""(\S (?: [^\r\n]*+ (?: (?<![.!?:"]) | (?<=[A-Z]\.) )  \r?\n (?=\S.{0,119}$) )*+ .*) \s*""", re.M | re.X
)
"""The same in wrapped text, where a line that ends no sentence goes on in a short one with no indent."""

_WRAP = re.compile(r"\n(?:(?<=[a-z,]\n)|(?<=[a-z,]\r\n))[a-z]")
"""A sentence that goes on in the next line, which shows that a text is wrapped."""

_NOT_LETTERS = re.compile(r"[\W\d_]+")

_SHORTEST = 20
"""In bytes of letters: about five words, or seven Chinese characters. Shorter lines, such as options and
lines of code, repeat without being copies."""


def digests(text: str) -> set[bytes]:
    """16 bytes for each paragraph that is long enough to count. Equal ones differ only in spacing."""
    return {digest for _, digest in _paragraphs(text)}


def paragraph_with(text: str, digest: bytes) -> str:
    return next(paragraph[1] for paragraph, own in _paragraphs(text) if own == digest)


def without_repeats(text: str, number: int, first_holders: Mapping[bytes, int]) -> tuple[str, list[int]]:
    """A record's text less the paragraphs that earlier records have. The rest is untouched.

    Also gives, for each paragraph taken out, the number of the record that keeps it.
    """
    pieces, keepers, start = [], [], 0
    for paragraph, digest in _paragraphs(text):
        if (first := first_holders.get(digest, number)) < number:
            pieces.append(text[start : paragraph.start()])
            keepers.append(first)
            start = paragraph.end()
    rest = "".join([*pieces, text[start:]])
    return rest.rstrip() if keepers and start == len(text) else rest, keepers


def _paragraphs(text: str) -> Iterator[tuple[re.Match[str], bytes]]:
    for paragraph in (_WRAPPED_LINES if _WRAP.search(text) else _LINE).finditer(text):
        # Most paragraphs show in their first words that they are long enough.
        if _has_enough(paragraph[1][: 2 * _SHORTEST]) or _has_enough(paragraph[1]):
            yield paragraph, xxh3_128_digest(" ".join(paragraph[1].split()).encode())


def _has_enough(text: str) -> bool:
    return len(_NOT_LETTERS.sub("", text).encode()) >= _SHORTEST
