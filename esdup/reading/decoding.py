"""Bytes to text, whole or a line at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress

from esdup import limits
from esdup.errors import InputError

UNDECODABLE = "it has bytes that do not fit the file's encoding; name the right one with --encoding"

# Fewer candidates make short files come out right. Any other encoding can be named.
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1252"),
)


def decode(data: bytes, encoding: str | None) -> str:
    """Exactly the text of a file, less its byte-order mark."""
    encoding = encoding or _detect(data)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"line {line} is not valid {encoding}; name the right encoding with --encoding"
        ) from None


def decode_lines(stream: io.BufferedReader, encoding: str | None) -> Iterator[str]:
    """Each line with its own ending. A line with bad bytes comes out too: see `is_undecodable`."""
    text = io.TextIOWrapper(stream, encoding or _detect(stream.peek()), "surrogateescape", newline="")
    number, limit = 1, limits.LINE_CHARACTERS
    while line := text.readline(limit + 1):
        if len(line) > limit:
            raise InputError(
                f"line {number} is past the line length limit of {limit:,} characters, so reading stopped"
            )
        # Files joined with `cat` have byte-order marks further down too.
        yield line.removeprefix("\ufeff")
        number += 1


def preview(stream: io.BufferedReader, encoding: str | None) -> str:
    """The start of a stream's text, which stays unread."""
    head = stream.peek()
    return head.decode(encoding or _detect(head), "replace").removeprefix("\ufeff")


def is_undecodable(text: str) -> bool:
    """Whether text from `decode_lines` stands in for bytes that its encoding lacks."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def _detect(data: bytes) -> str:
    # Loading chardet and its models takes longer than most commands do, so UTF-8 does without it.
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            codecs.utf_8_decode(data)
            return "utf-8"
    import chardet

    # Long runs of ASCII fit every encoding, and would outvote the Chinese in an English exam paper.
    data = re.sub(rb"([\x01-\x7f]{8})[\x01-\x7f]+([\x01-\x7f]{8})", rb"\1\2", data)
    encoding = chardet.detect(
        data,
        max_bytes=len(data),
        compat_names=False,
        include_encodings=_CANDIDATES,
        no_match_encoding="utf-8",
    )["encoding"]
    if encoding is None:
        raise InputError("it is not text, nor in a supported format")
    return encoding
