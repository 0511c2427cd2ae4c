"""A file of 64-bit numbers, followed by a checksum for each block of them.

A search reads a few blocks of a large file, so each block is checked when it is first read.
"""

import mmap
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from xxhash import xxh3_64_intdigest

from esdup.text.hashing import Hashes, Places

_BLOCK = 2**13
"""How many numbers a block holds. 64 KB is about what a disk reads at once anyway."""


def with_checksums(pieces: Iterable[Hashes]) -> Iterator[memoryview]:
    """The bytes of a file that holds these numbers."""
    checksums, rest = [], np.zeros(0, "<u8")
    for piece in pieces:
        piece = piece.astype("<u8", copy=False)
        yield piece.data
        rest = np.concatenate([rest, piece]) if len(rest) else piece
        while len(rest) >= _BLOCK:
            checksums.append(xxh3_64_intdigest(rest[:_BLOCK].data))
            rest = rest[_BLOCK:]
    if len(rest):
        checksums.append(xxh3_64_intdigest(rest.data))
    yield np.array(checksums, "<u8").data


class BlockFile:
    """The `size` numbers of a file. Whoever uses some of `values` calls `check` for them."""

    def __init__(self, path: Path, size: int) -> None:
        contents = np.zeros(0, np.uint64)
        if size:
            with path.open("rb") as file:
                contents = np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), "<u8")
        if len(contents) < size:
            raise ValueError(f"{path.name} is cut short")
        self._name, self.values, self._checksums = path.name, contents[:size], contents[size:]
        self._unchecked = set(range(len(self._checksums)))  # format 2 had no checksums

    def check(self, starts: Places, ends: Places) -> None:
        """Raises ValueError if any of these slices has changed, or the value on either side of it.

        The two values around the result of a binary search prove it right, whatever it met on its way.
        """
        if self._unchecked:
            firsts, lasts = (starts - 1) // _BLOCK, ends // _BLOCK
            blocks = firsts.tolist() + lasts.tolist()
            for long in (lasts - firsts > 1).nonzero()[0]:
                blocks += range(firsts[long], lasts[long])
            self._check_blocks(self._unchecked.intersection(blocks))

    def check_all(self) -> None:
        self._check_blocks(self._unchecked.copy())

    def _check_blocks(self, blocks: set[int]) -> None:
        for block in blocks:
            values = self.values[block * _BLOCK : (block + 1) * _BLOCK]
            if xxh3_64_intdigest(values.data) != int(self._checksums[block]):
                raise ValueError(f"{self._name} does not match its checksums")
        self._unchecked -= blocks
