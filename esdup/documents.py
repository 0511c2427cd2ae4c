"""The document that every part of esdup passes around, and how a user's record becomes one."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any, TypeVar

import orjson
import xxhash

from esdup import limits
from esdup.errors import InputError, UsageError
from esdup.pages import is_page, title_and_article
from esdup.records.fields import ROLES, FieldNames, Fields, choose_fields, matching
from esdup.records.names import usual
from esdup.records.questions import answer_key, is_stem, options_in
from esdup.records.values import flattened

Item = TypeVar("Item")
TextField = str | Sequence[str] | None
"""The name or dotted path of the field that holds the text, or several, whose texts are read together."""

EXPORT_KEY = "_esdup"
"""Marks an exported record, whose other fields are metadata whatever they are called.

Its value is an object. `added` is when the document was indexed, in seconds since 1970. `tenant_field` is the
index's, if it has one, and so is `dictionary`, which only the first record carries.
"""

_EXPORTED_SETTINGS = ("tenant_field", "dictionary")
_SURROGATE = re.compile("[\ud800-\udfff]")
_ONLY_PLAIN_JSON = (
    orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_SUBCLASS
)

_PLACEHOLDER_BYTES = 300
"""A body up to this long in UTF-8, about 50 words or 100 Chinese characters, may be a placeholder.

More would keep short articles that were reposted under a new title; less would merge paywall notices.
"""

_LATEST_SECONDS = 2**37
"""A later time of indexing would not fit the key of a date."""

_LOOKAHEAD = 1000
"""How many records are searched for a named field before its name is taken for a mistake."""


@dataclass(frozen=True, slots=True)
class Document:
    """A text with its id, its title ("" if it has none) and metadata that is plain JSON."""

    id: str
    text: str
    title: str = ""
    meta: Mapping[str, Any] = field(default_factory=dict)
    file: str = field(default="", compare=False, repr=False)
    """The absolute path or the URL of the file or archive that it was read from, if any."""
    exported: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)
    """The value of `EXPORT_KEY` in the record that it was read from, if any."""

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        """A dataclass's own way takes several times as long, and workers get every document pickled."""
        return Document, (self.id, self.text, self.title, self.meta, self.file, self.exported)

    @property
    def added(self) -> int | None:
        """When the index that it was exported from took it in, in seconds since 1970."""
        seconds = self.exported and self.exported.get("added")
        return seconds if type(seconds) is int and 0 < seconds < _LATEST_SECONDS else None

    @property
    def answer_key(self) -> tuple[str, ...]:
        """A question's answers, from a column such as `answer`, sorted. Empty if it has none.

        A letter is given as the text of its option, so the order of the options does not count.
        """
        return answer_key(self.text, self.meta) if self.meta else ()

    @property
    def distinguishing_title(self) -> str:
        """The title where it is what tells records apart, and otherwise "".

        A short body, such as "[No abstract available]", may be a placeholder that unrelated records share.
        A question with options is none, though its title may be its stem. A file's name says nothing.
        """
        title, text = self.title or (self.meta and _title_in(self.meta)), self.text
        if is_page(text):
            own_title, text = title_and_article(text)
            title = title or own_title
        if not title:
            return ""
        if is_stem(title) and "C" in options_in(text):
            return title
        if len(text[: _PLACEHOLDER_BYTES + 1].encode()) > _PLACEHOLDER_BYTES or options_in(text):
            return ""
        name = self.id.replace("\\", "/").rpartition("/")[2]
        is_file_name = (name != self.id or "." in name) and f"{name}.".startswith(f"{title}.")
        return "" if is_file_name and (self.file or "://" not in self.id) else title

    def to_record(self, **exported: object) -> dict[str, Any]:
        """The flat record that `as_document` and the readers of files turn back into this document.

        The arguments that are not empty go under `EXPORT_KEY`.
        """
        record = {"id": self.id, **({"title": self.title} if self.title else {}), "text": self.text}
        meta = {f"original_{key}" if key in ROLES else key: value for key, value in self.meta.items()}
        exported = {name: value for name, value in exported.items() if value}
        if exported or (meta and not _reads_back((*record, *meta))):
            meta[EXPORT_KEY] = exported
        return record | meta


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
    if text.isascii() and len(text) <= limit:
        return text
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
    if type(value) is str and value.isascii() and len(value) <= limits.ID_CHARACTERS:
        return value
    if isinstance(value, (bool, dict, list)):
        raise InputError(f"the id must be a string or a number, not {type(value).__name__}")
    name = str(_plain(int(value) if isinstance(value, float) and value.is_integer() else value))
    if len(name) > limits.ID_CHARACTERS:
        raise InputError(f"the id is past the limit of {limits.ID_CHARACTERS} characters")
    return name


def checked_document(
    id: object, text: str, title: object, meta: Mapping[str, Any], file: str = "", exported: object = None
) -> Document:
    """A document that every engine can store. With no id, it gets one from all of its content."""
    text, title = checked_text(text), "" if title is None else checked_text(flattened(title))
    try:
        meta = _plain(meta) if meta else {}
        if id is None or id == "":
            id = xxhash.xxh3_128_hexdigest(orjson.dumps([text, title, meta], option=orjson.OPT_SORT_KEYS))
        elif meta:
            orjson.dumps([[[meta]]])
    except (RecursionError, TypeError):
        raise InputError("the metadata is nested too deeply") from None
    return Document(checked_id(id), text, title, meta, file, exported if isinstance(exported, dict) else None)


def document_from(record: Mapping[str, Any], fields: Fields) -> Document:
    try:
        return checked_document(*fields.apply(record), "", record.get(EXPORT_KEY))
    except RecursionError:
        raise InputError("the text is nested too deeply") from None


def text_fields(text_field: TextField) -> tuple[str, ...]:
    """The names in a `text_field` argument, each once."""
    names = [text_field] if isinstance(text_field, str) else text_field or ()
    if not isinstance(names, Iterable) or not all(isinstance(name, str) for name in names):
        raise UsageError("text_field must be a field's name, or a list of names")
    return tuple(dict.fromkeys(filter(None, names)))


def as_document(record: Record, text_field: TextField = None) -> Document:
    """Check a `Document`, or a mapping with a text and optionally `id`, `title` and metadata.

    The text is in the fields that `text_field` names. With none, it is found as in a file: `text` or another
    usual name, and a question's passage, stem and options together.
    """
    if isinstance(record, Document):
        if _is_storable(record):
            return record
        if not isinstance(record.meta, dict | Mapping | None):
            raise InputError(f"the metadata must be a mapping, not {type(record.meta).__name__}")
        return checked_document(
            record.id, record.text, record.title, record.meta, record.file, record.exported
        )
    if not isinstance(record, dict | Mapping):
        raise InputError(f'a record must be a mapping with a "text" field, not {type(record).__name__}')
    if set(map(type, record)) != {str}:
        record = {str(key): value for key, value in record.items()}
    names = text_fields(text_field) if text_field else ()
    return document_from(record, _mapping_fields(tuple(record), names))


def as_documents(
    records: Iterable[Record], text_field: TextField = None, on_error: OnError = raise_error
) -> Iterator[Document]:
    """As `as_document` for each, but a record may lack some of several text fields that others have."""
    for record, names in with_present_fields(records, text_fields(text_field), lambda record: record):
        try:
            document = as_document(record, names)
        except InputError as error:
            on_error(error)
        else:
            yield document


def with_present_fields(
    items: Iterable[Item], names: tuple[str, ...], record_of: Callable[[Item], object]
) -> Iterator[tuple[Item, tuple[str, ...]]]:
    """Each item with the names to read its text by: all but those that it lacks and other records have.

    A name that no record has stays, and so gets the records refused: ignoring it would merge them.
    """
    if len(names) < 2:
        yield from ((item, names) for item in items)
        return

    def present(item: Item) -> set[str]:
        record = record_of(item)
        columns = list(map(str, record)) if isinstance(record, Mapping) else []
        return {name for name in names if matching(columns, name)}

    items, unseen = iter(items), set(names)
    waiting: deque[tuple[Item, set[str]]] = deque()
    while True:
        for item in islice(items, _LOOKAHEAD - len(waiting)):
            waiting.append((item, present(item)))
            unseen -= waiting[-1][1]
            if not unseen:
                break
        if not waiting:
            return
        item, own = waiting.popleft()
        yield item, tuple(name for name in names if name in own or name in unseen) or names


def exported_fields(columns: Sequence[str]) -> Fields:
    """The fields of a record that has `EXPORT_KEY`, taken exactly as they are named."""
    others = {column: column for column in columns if column not in (*ROLES, EXPORT_KEY)}
    return Fields((("text",),), (), ("title",), ("id",), others)


def exported_settings(record: Record) -> dict[str, str]:
    """The `tenant_field` and the `dictionary` of the index that a record was exported from, if any."""
    if isinstance(record, Document):
        exported = record.exported
    else:
        exported = record.get(EXPORT_KEY) if isinstance(record, Mapping) else None
    found = exported.items() if isinstance(exported, Mapping) else ()
    return {name: value for name, value in found if name in _EXPORTED_SETTINGS and isinstance(value, str)}


def exported_tenant_field(record: Record) -> str | None:
    return exported_settings(record).get("tenant_field")


def _is_storable(document: Document) -> bool:
    """A quick check that passes what the readers make, so that it is not built a second time."""
    id, text, title, meta = document.id, document.text, document.title, document.meta
    if not (type(id) is type(text) is type(title) is str and type(meta) is dict):
        return False
    if not 0 < len(id) <= limits.ID_CHARACTERS or len(text) > limits.DOCUMENT_BYTES:
        return False
    try:
        # The metadata is nested as deeply as an engine nests it.
        stored = orjson.dumps([id, "" if text.isascii() else text, title, [[meta]]], option=_ONLY_PLAIN_JSON)
    except orjson.JSONEncodeError:
        return False
    return len(stored) <= limits.DOCUMENT_BYTES


def _title_in(meta: Mapping[str, Any]) -> str:
    """A Python record's `headline` or `subject` stays metadata, where a file's is the title."""
    return " ".join(flattened(meta[column]) for column in _title_columns(tuple(meta))).strip()


@lru_cache(256)
def _title_columns(columns: tuple[str, ...]) -> list[str]:
    return usual(columns, "title")


@lru_cache(256)
def _mapping_fields(columns: tuple[str, ...], names: tuple[str, ...]) -> Fields:
    if EXPORT_KEY in columns and "text" in columns and not names:
        return exported_fields(columns)
    try:
        return choose_fields(columns, FieldNames(names), title_as_text=False, guess_title_and_id=False)
    except InputError:
        lacking = next((name for name in names if len(matching(columns, name)) != 1), "text")
        raise InputError(
            f'the record has no "{lacking}" field; its fields are: {", ".join(columns)}'
        ) from None


@lru_cache(256)
def _reads_back(columns: tuple[str, ...]) -> bool:
    """Whether no metadata among these columns would be taken for the title or for part of the text."""
    return choose_fields(columns, FieldNames()).others == exported_fields(columns).others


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
