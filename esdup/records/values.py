"""The text of a value that is not a string: a number, a date, a list of strings or of chat messages."""

import datetime
from collections.abc import Mapping
from numbers import Number
from typing import Any

import xxhash

from esdup.errors import InputError

_LONGEST_ADDRESS = 2000
_ESCAPES = str.maketrans({"&": "&amp;", '"': "&quot;", "<": "&lt;", ">": "&gt;"})
_CONTENT_KEYS = ("content", "text", "value", "stem")
_SPEAKER_KEYS = ("role", "from", "speaker")
_FURTHER_CONTENT_KEYS = ("choices", "options", "tool_calls", "function_call")


def text_of(value: Any) -> str:
    """A field's text. A list gives a line for each item."""
    if isinstance(value, str):
        return value
    is_content = value is None or isinstance(value, list | tuple | Number | datetime.date | datetime.time)
    if isinstance(value, bool) or not (is_content or (isinstance(value, Mapping) and content_key(value))):
        raise InputError(f"the text must be a string or a list, not {type(value).__name__}")
    return flattened(value)


def picture_tag(picture: str | bytes) -> str:
    """A picture by its address, or by a digest of its content where the file holds that."""
    if isinstance(picture, str) and (picture.startswith("data:") or len(picture) > _LONGEST_ADDRESS):
        picture = picture.encode(errors="replace")
    address = picture if isinstance(picture, str) else xxhash.xxh3_64_hexdigest(picture)
    return f'<img src="{address.translate(_ESCAPES)}">'


def pictures_of(value: Any) -> str:
    """The tags for a field of pictures: addresses, bytes, or the `bytes` and `path` that data sets keep."""
    if isinstance(value, list | tuple):
        return "".join(map(pictures_of, value))
    if isinstance(value, Mapping):
        value = value.get("bytes") or value
    picture = value if isinstance(value, bytes) else flattened(value).strip()
    return picture_tag(picture) if picture else ""


def content_key(item: Mapping[str, Any]) -> str | None:
    """The key under which a message or an option holds its words."""
    return next((key for key in _CONTENT_KEYS if key in item), None)


def flattened(value: Any) -> str:
    """Any value as lines of text. Of a message, that is its speaker and content, without ids or times."""
    if isinstance(value, list | tuple):
        return "\n".join(filter(None, map(flattened, value)))
    if isinstance(value, Mapping):
        if (key := content_key(value)) is None:
            return "\n".join(f"{name}: {flattened(item)}" for name, item in value.items())
        speaker = next((f"{value[name]}: " for name in _SPEAKER_KEYS if value.get(name)), "")
        return speaker + flattened([value.get(name) for name in (key, *_FURTHER_CONTENT_KEYS)])
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    # pandas marks an empty cell with NaN, the one value that differs from itself.
    return "" if value is None or (isinstance(value, float) and value != value) else str(value)
