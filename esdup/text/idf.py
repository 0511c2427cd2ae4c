"""The IDF table of jieba. Parsing it would be a fifth of a short command, so the result is cached on disk."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from esdup.errors import EsdupError
from esdup.text.hashing import Hashes, eights, hash_words
from esdup.text.wordlists import package_file
from esdup.writing import replacing

_ROW = np.dtype([("hash", "<u8"), ("idf", "<f4")])


def jieba_idf() -> tuple[Hashes, NDArray[np.float32]]:
    """The hash and the IDF of each word."""
    data = package_file("jieba", "analyse/idf.txt").read_bytes()
    # A cache counts only with a digest of itself, of the table, and of what this code makes of a sample.
    basis = xxh3_64_digest(data) + _parsed("数据库管理系统 8.2500000\n".encode())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "esdup", "idf")  # noqa: PTH111
    stored = b""
    with suppress(OSError):
        stored = cache.read_bytes()
    rows = stored[8:]
    if stored[:8] != xxh3_64_digest(basis + rows):
        rows = _parsed(data)
        with suppress(OSError, EsdupError):
            if cache.is_absolute():
                cache.parent.mkdir(parents=True, exist_ok=True)
                with replacing(cache) as temporary:
                    temporary.write_bytes(xxh3_64_digest(basis + rows) + rows)
    table = np.frombuffer(rows, _ROW)
    return table["hash"], table["idf"]


def _parsed(data: bytes) -> bytes:
    """Lines of `word idf`, as _ROW."""
    codes = np.frombuffer(data.decode().encode("utf-16-le"), "<u2")
    spaces = (codes == 32).nonzero()[0]
    starts = np.append(0, (codes == 10).nonzero()[0] + 1)[: len(spaces)]
    idfs, which = np.unique(eights(codes.astype(np.uint8).tobytes())[spaces + 1], return_inverse=True)
    table = np.empty(len(spaces), _ROW)
    table["hash"], table["idf"] = (
        hash_words(codes, starts, spaces - starts),
        idfs.view("S8").astype(float)[which],
    )
    return table.tobytes()
