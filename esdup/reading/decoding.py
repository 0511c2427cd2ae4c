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

_DECLARED = re.compile(rb"""<(?:meta\b[^<>]*charset|\?xml[^<>]*encoding)\s*=\s*["']?([\w-]{1,30})""", re.I)
# Pages that declare these use the larger sets. One that declares Latin-1 often only left a default in place.
_AS_IN_BROWSERS = {
    **dict.fromkeys(("gb2312", "gbk", "x-gbk"), "gb18030"),
    **dict.fromkeys(("iso-8859-1", "latin1", "us-ascii"), "none"),
    **{"big5": "big5hkscs", "shift_jis": "cp932", "euc-kr": "cp949"},
}
_BAD_SHARE = 0.2
"""The share of characters beyond ASCII that stray bytes can explain. GBK read as UTF-8 has over 0.6."""


def decode(data: bytes, encoding: str | None) -> str:
    """Exactly the text of a file, less its byte-order mark."""
    encoding = encoding or detect(data)
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise InputError(
            f"line {line} is not valid {encoding}; name the right encoding with --encoding"
        ) from None


def decode_markup(data: bytes, encoding: str | None) -> str:
    """The text of a page or a feed. As in a browser, a bad byte costs one character and not the page."""
    # Tools that save a page often turn it into UTF-8, and leave its declaration as it was.
    if encoding is None and not _is_utf8(data) and b"\0" not in data[:100]:
        declared = _DECLARED.search(data, 0, 20_000)
        name = declared[1].decode().lower() if declared else "none"
        with suppress(LookupError, ValueError):
            text = data.decode(_AS_IN_BROWSERS.get(name, name), "replace")
            if "16" not in name and _is_mostly_valid(text):
                return text
    return data.decode(encoding or detect(data), "replace").removeprefix("\ufeff")


def decode_lines(stream: io.BufferedReader, encoding: str | None) -> Iterator[str]:
    """Each line with its own ending. A line with bad bytes comes out too: see `is_undecodable`."""
    text = io.TextIOWrapper(stream, encoding or detect(stream.peek()), "surrogateescape", newline="")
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
    return head.decode(encoding or detect(head), "replace").removeprefix("\ufeff")


def is_undecodable(text: str) -> bool:
    """Whether text from `decode_lines` stands in for bytes that its encoding lacks."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def _is_utf8(data: bytes) -> bool:
    """Whether the data is UTF-8, or the start of it, but for a few stray bytes."""
    try:
        codecs.utf_8_decode(data)
    except UnicodeDecodeError:
        return _is_mostly_valid(data.decode(errors="replace"))
    return True


def _is_mostly_valid(text: str) -> bool:
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    bad = text.count("\ufffd")
    return bad <= _BAD_SHARE * beyond_ascii or (bad == 1 and beyond_ascii > 3)


def detect(data: bytes) -> str:
    # Loading chardet and its models takes longer than most commands do, so UTF-8 does without it.
    if b"\0" not in data and _is_utf8(data):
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
