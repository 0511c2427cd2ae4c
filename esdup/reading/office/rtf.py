"""The text of an RTF file, for when it is plain or LibreOffice is absent."""

import re

from esdup.errors import InputError
from esdup.reading.symbols import PRIVATE_SYMBOLS
from esdup.records.values import picture_tag

_MEANINGFUL_FORMAT = re.compile(
    rb"\\(?:pict|object|moMath|shptxt|footnote|super|sub|ul|strike|v|fldinst)(?![a-z0])"
)
_BINARY = re.compile(rb"\\bin\d")
_PICTURE = re.compile(
    r"(?:\{\\\*\\shppict\s*)?\{\\pict\b(?:[^{}]++|\{(?:[^{}]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+\})*+\}"
)
_RAISED = re.compile(r"\\super\b ?((?:\\[a-z]+-?\d* ?|\s){0,20}+)([\w+-]+)")
_UNDERLINED_OR_STRUCK = re.compile(rb"\\(?:ul|strike)1?(?![a-z0-9])")
_LINK_TEXT = re.compile(rb"\\fldrslt[^}]*+|\\stylesheet(?:[^{}]*+\{[^{}]*+\})*+")
"""A link is underlined, and so is the style for links, but neither marks a word."""
_HIDDEN = re.compile(r"\\v(?![a-z0-9])(?:[^{}\\]++|\\(?!v0|plain).)*+", re.DOTALL)


def has_only_plain_text(data: bytes) -> bool:
    """Whether striprtf, which keeps nothing but the characters, reads all that the file says."""
    return _MEANINGFUL_FORMAT.search(data) is None


def has_formulae(data: bytes) -> bool:
    return b"\\moMath" in data


def with_escapes(data: bytes) -> bytes:
    """Some programs write UTF-8 or their code page's bytes as they are, where the format asks for escapes."""
    if data.isascii() or _BINARY.search(data):
        return data
    try:
        return re.sub(r"[^\0-\x7f]+", _unicode_escapes, data.decode()).encode()
    except UnicodeDecodeError:
        return re.sub(rb"[\x80-\xff]", lambda byte: b"\\'%02x" % ord(byte[0]), data)


def _unicode_escapes(characters: re.Match[str]) -> str:
    units = memoryview(characters[0].encode("utf-16")).cast("h")[1:]  # the first is the byte-order mark
    return "{\\uc1" + "".join(f"\\u{unit}?" for unit in units) + "}"


def read_rtf(data: bytes) -> str:
    from striprtf.striprtf import rtf_to_text

    source = data.decode("latin-1")
    if has_formulae(data) or _UNDERLINED_OR_STRUCK.search(_LINK_TEXT.sub(b"", data)):
        raise InputError(
            "its formulae or underlining can be read only with LibreOffice; install that, or save it as .docx"
        )
    source = _HIDDEN.sub("", _RAISED.sub(r"\1 ^(\2)", _PICTURE.sub(_picture, source)))
    try:
        text: str = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    except (LookupError, ValueError) as error:
        raise InputError(f"it is not readable RTF ({error})") from None
    # RTF spells a character beyond U+FFFF as two halves.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.translate(PRIVATE_SYMBOLS).strip("\n")


def _picture(group: re.Match[str]) -> str:
    return "{" * group[0].startswith("{\\*") + picture_tag("".join(group[0].split()).encode("latin-1"))
