"""The document that every part of esdup passes around, and how a user's record becomes one."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import orjson
import xxhash

from esdup import limits
from esdup.errors import InputError

Item = TypeVar("Item")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its id, its title ("" if it has none) and metadata that is plain JSON."""

    id: str
    text: str
    title: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict)

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A dataclass's own way takes several times as long, and workers get every document pickled."""
        return Document, (self.id, self.text, self.title, self.meta)

    def to_record(self) -> dict[str, Any]:
        """The flat record that `as_document` turns back into this document."""
        meta = {
            f"original_{key}" if key in ("id", "title", "text") else key: v for key, v in self.meta.items()
        }
        return {
            "id": self.id,
            **({"title": self.title} if self.title else {}),
            "text": self.text,
            **meta,
        }


Record = Document | Mapping[str, Any]
OnError = Callable[[InputError], None]
"""Takes each refused record or file, so that the good ones beside it go on."""


def raise_error(error: InputError) -> None:
    """The `OnError` that stops at the first refusal."""
    raise error


def checked_text(text: str) -> str:
    """Refuse a text past the size limit, and replace lone surrogates one for one so that offsets hold."""
    if not isinstance(text, str):
        raise InputError(f"the text must be a string, not {type(text).__name__}")
    limit = limits.DOCUMENT_BYTES
    try:
        # orjson leaves the UTF-8 cached on the string, for the engine to use.
        is_small = len(text) <= limit and (len(orjson.dumps(text)) <= limit or len(text.encode()) <= limit)
    except orjson.JSONEncodeError:
        return checked_text(_SURROGATE.sub("\ufffd", text))
    if not is_small:
        raise InputError(f"the text is past the document size limit of {limit >> 20} MB")
    return text


def checked_id(value: object) -> str:
    """An id as text, so that 7, 7.0 and "7" name one document."""
    if isinstance(value, (bool, dict, list)):
        raise InputError(f"the id must be a string or a number, not {type(value).__name__}")
    name = str(_plain(int(value) if isinstance(value, float) and value.is_integer() else value))
    if len(name) > limits.ID_CHARACTERS:
        raise InputError(f"the id is past the limit of {limits.ID_CHARACTERS} characters")
    return name


def as_document(record: Record) -> Document:
    """Check a record with `text`, and optionally `id`, `title` and metadata.

    A record with no id gets one from all of its content.
    """
    if isinstance(record, Document):
        return record
    if not isinstance(record, (dict, Mapping)):
        raise InputError(f'a record must be a mapping with a "text" field, not {type(record).__name__}')
    if "text" not in record:
        raise InputError(f'the record has no "text" field; its fields are: {", ".join(map(str, record))}')
    meta = dict(record)
    name, text, title = meta.pop("id", None), meta.pop("text"), meta.pop("title", None)
    text = checked_text(str(text) if type(text) in (int, float) else "" if text is None else text)
    title = "" if title is None else checked_text(str(title))
    try:
        meta = meta and _plain(meta)
        if name is None or name == "":
            name = xxhash.xxh3_128_hexdigest(orjson.dumps([text, title, meta], option=orjson.OPT_SORT_KEYS))
        elif meta:
            orjson.dumps([[[meta]]])
    except (RecursionError, TypeError):
        raise InputError("the metadata is nested too deeply") from None
    return Document(checked_id(name), text, title, meta)


def batches(items: Iterable[Item], size: Callable[[Item], int], limit: int) -> Iterator[list[Item]]:
    """Cut a stream into lists, each ending with the item that brings its total size to `limit`.

    If the stream raises, what it gave before that still comes first.
    """
    batch: list[Item] = []
    total = 0
    try:
        for item in items:
            batch.append(item)
            total += size(item)
            if total >= limit:
                yield batch
                batch, total = [], 0
    except Exception:
        yield from filter(None, [batch])
        raise
    yield from filter(None, [batch])


def _plain(value: Any) -> Any:
    """The value as JSON can hold it. Dates and other objects become their text."""
    if isinstance(value, str):
        # Escaped rather than replaced, so that two ids that differ in a lone surrogate stay two.
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**64 else str(value)
    if isinstance(value, float):
        return float(value)
    if isinstance(value, Mapping):
        return {_plain(str(key)): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return _plain(value.isoformat() if hasattr(value, "isoformat") else str(value))
