"""Bytes to text, whole or a line at a time."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import cast

from esdup import limits
from esdup.errors import InputError

UNDECODABLE = "it has bytes that do not fit the file's encoding; name the right one with --encoding"

_BAD_BYTES = "\udc80"
"""Stands for bytes that an encoding lacks. No encoding gives a lone surrogate."""
codecs.register_error("esdup-mark", lambda error: (_BAD_BYTES, cast(UnicodeDecodeError, error).end))

# Fewer candidates make short files come out right. Any other encoding can be named.
_MULTI_BYTE = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp932", "cp949"),
)
_WESTERN = "cp1252"

_NOT_WESTERN = re.compile(rb"([\xa1-\xfe])(?!\1)[\xa1-\xfe]{3}")
"""Four accented letters or signs in a row, which is how two Chinese characters would read."""

_LEAST_CONFIDENCE = 0.002
"""Below this, chardet names an encoding only because a stray byte rules out the right one."""

_STRAY_SHARE = 0.2
"""The share of characters beyond ASCII that stray bytes can explain. GBK read as UTF-8 has over 0.6."""

_FEW_STRAY_BYTES = 3
"""So many can be strays even in a text that is otherwise all ASCII."""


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
    return data.decode(encoding or _declared(data) or detect(data), "replace").removeprefix("\ufeff")


def _declared(data: bytes) -> str | None:
    """The encoding that a page declares, unless its bytes say otherwise."""
    # Tools that save a page often turn it into UTF-8, and leave its declaration as it was.
    if _is_utf8(data) or b"\0" in data[:100]:
        return None
    from w3lib.encoding import html_body_declared_encoding

    name = html_body_declared_encoding(data)
    # A page that declares Latin-1 has often only left a default in place.
    if name is None or name == _WESTERN or name.startswith("utf"):
        return None
    return name if _is_mostly_valid(data.decode(name, "replace")) else None


def decode_lines(stream: io.BufferedReader, encoding: str | None) -> Iterator[str]:
    """Each line with its own ending. A line with bad bytes comes out too: see `is_undecodable`."""
    text = io.TextIOWrapper(stream, encoding or detect(stream.peek()), "esdup-mark", newline="")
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
    return _BAD_BYTES in text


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
    return bad <= _STRAY_SHARE * beyond_ascii or (bad == 1 and beyond_ascii > 3)


def detect(data: bytes) -> str:
    """Raises InputError rather than guess."""
    # Loading chardet and its models takes longer than most commands do, so UTF-8 does without it.
    if b"\0" not in data and _is_utf8(data):
        return "utf-8"
    import chardet

    # Long runs of ASCII fit every encoding, and would outvote the Chinese in an English exam paper.
    sample = re.sub(rb"([\x01-\x7f]{8})[\x01-\x7f]+([\x01-\x7f]{8})", rb"\1\2", data)
    may_be_western = not _NOT_WESTERN.search(sample)
    found = chardet.detect(
        sample,
        max_bytes=len(sample),
        compat_names=False,
        include_encodings=(*_MULTI_BYTE, _WESTERN) if may_be_western else _MULTI_BYTE,
        no_match_encoding="utf-8",
    )
    encoding = found["encoding"]
    if encoding and found["confidence"] >= _LEAST_CONFIDENCE and (encoding != "utf-8" or _is_utf8(data)):
        return encoding
    if b"\0" in data:
        raise InputError("it is not text, nor in a supported format")
    if may_be_western and data.decode(errors="replace").count("\ufffd") <= _FEW_STRAY_BYTES:
        return "utf-8"
    raise InputError(
        "its encoding cannot be told, since it has stray bytes or is in a rare one; "
        "name it with --encoding, such as gb18030 or big5"
    )
