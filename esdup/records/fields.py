"""Which of a record's fields are its text, title and id."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from esdup.errors import InputError
from esdup.records.names import folded, option_columns, usual
from esdup.records.questions import option_lines
from esdup.records.values import pictures_of, text_of

ROLES = ("text", "title", "id")

FieldPath = tuple[str, ...]
"""A column, and any steps into its value."""


class FieldNames(NamedTuple):
    """The fields that a user has named. The others are recognised by their usual names."""

    text: tuple[str, ...] = ()
    title: str | None = None
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Fields:
    """Where records with one set of columns keep their text, title and id."""

    text: tuple[FieldPath, ...]
    options: tuple[FieldPath, ...]
    """A question's options, which follow the text: one field with all of them, or a field for each."""
    title: FieldPath | None
    id: FieldPath | None
    others: dict[str, str]
    """Each remaining column, and its name as metadata."""
    pictures: tuple[FieldPath, ...] = ()
    """A question's pictures, which stand between its stem and its options."""

    def apply(self, record: Mapping[str, Any]) -> tuple[Any, str, Any, dict[str, Any]]:
        """A record's id, text, title and metadata, which are yet to be checked."""
        meta = {name: record[column] for column, name in self.others.items() if column in record}
        id, title = self._take(record, self.id, meta), self._take(record, self.title, meta, needed=False)
        if len(self.text) == 1 and not self.pictures and not self.options:
            return id, text_of(self._take(record, self.text[0], meta)), title, meta
        parts = [text_of(self._take(record, path, meta)) for path in self.text]
        parts += [pictures_of(self._take(record, path, meta)) for path in self.pictures]
        if self.options:
            options = [self._take(record, path, meta) for path in self.options]
            parts.append(option_lines(options if len(options) > 1 else options[0]))
        return id, "\n".join(filter(None, parts)), title, meta

    def _take(
        self, record: Mapping[str, Any], path: FieldPath | None, meta: dict[str, Any], *, needed: bool = True
    ) -> Any:
        """A field's value. One that lies inside a column is taken out of that column's copy in `meta`."""
        if path is None or len(path) == 1:
            return path and record.get(path[0])
        try:
            value = _follow(record, path)
        except LookupError:
            if needed:
                raise InputError(f'there is no field "{".".join(path)}"') from None
            return None
        if name := self.others.get(path[0]):
            meta[name] = _without(meta[name], path[1:])
        return value


def choose_fields(
    columns: Sequence[str], names: FieldNames, *, title_as_text: bool = True, guess_title_and_id: bool = True
) -> Fields:
    """Raise an error that lists the columns unless it is clear which of them hold the text."""
    text = [_named(columns, "text", name) for name in names.text]
    title = _named(columns, "title", names.title) if names.title else None
    id = _named(columns, "id", names.id) if names.id else None

    def free() -> list[str]:
        return [column for column in columns if (column,) not in (*text, title, id)]

    def only(role: str) -> FieldPath | None:
        found = usual(free(), role) if guess_title_and_id else [role] * (role in free())
        return (found[0],) if len(found) == 1 else None

    text = text or [(column,) for column in _text_columns(free())]
    title, id = title or only("title"), id or only("id")
    if not text:
        if title is None or not title_as_text:
            raise _unclear("no column is known to hold the text", columns, "text")
        text, title = [title, *((column,) for column in _option_fields(free()))], None
    is_question = not names.text and (_stems(columns) or _option_fields(columns))
    pictures = [(column,) for column in usual(free(), "picture")] if is_question else []
    others = {column: _metadata_name(column, columns) for column in free() if (column,) not in pictures}
    named = {".".join(path): path for path in text}
    options = tuple(named[name] for name in _option_fields(list(named)))
    if len(options) == len(text):  # with no stem they are no question's options, and their order counts
        options = ()
    return Fields(
        tuple(path for path in text if path not in options), options, title, id, others, tuple(pictures)
    )


def recognised(columns: Sequence[str], names: FieldNames) -> dict[str, list[str]]:
    """For each of "text", "title" and "id" that some columns are named like, those columns."""
    found = {
        "text": [column for name in names.text for column in matching(columns, name)]
        if names.text
        else usual(columns, "text") + _stems(columns),
        "title": matching(columns, names.title) if names.title else usual(columns, "title"),
        "id": matching(columns, names.id) if names.id else usual(columns, "id"),
    }
    return {role: matches for role, matches in found.items() if matches}


def matching(columns: Sequence[str], name: str) -> list[str]:
    """The columns that a field's name, or the start of its dotted path, refers to."""
    if name in columns:
        return [name]
    alike = [column for column in columns if folded(column) == folded(name)]
    return alike or [column for column in columns if column == name.partition(".")[0]]


def _text_columns(columns: Sequence[str]) -> list[str]:
    """The one column of text, or a question's passage and stem; then any options. Empty if there is none."""
    stems, options = _stems(columns), _option_fields(columns)
    # Beside a stem, an article is the passage, but a summary or a description is a remark.
    texts = usual(columns, "text", best=4 if stems else None)
    if len(texts) > 1 and not stems:
        raise _unclear(f"the text could be {' or '.join(map(_quoted, texts))}", columns, "text")
    passages = usual(columns, "passage") if stems or options else []
    return list(dict.fromkeys([*passages, *texts, *stems, *options])) if texts or stems else []


def _stems(columns: Sequence[str]) -> list[str]:
    if stems := usual(columns, "stem"):
        return stems
    likely = usual(columns, "likely_stem")
    is_question = likely and (
        _option_fields(columns) or usual(columns, "passage") or usual(columns, "answer")
    )
    return likely if is_question else []


def _option_fields(columns: Sequence[str]) -> list[str]:
    return option_columns(columns) or usual(columns, "options")[:1]


def _metadata_name(column: str, columns: Sequence[str]) -> str:
    name = column.strip()
    while name in ROLES or (name != column and name in columns):
        name = f"original_{name}"
    return name


def _named(columns: Sequence[str], role: str, name: str) -> FieldPath:
    found = matching(columns, name)
    if len(found) != 1:
        raise _unclear(f'there is no column "{name}"', columns, role)
    return (found[0],) if folded(found[0]) == folded(name) else tuple(name.split("."))


def _follow(value: Any, path: Iterable[str]) -> Any:
    for step in path:
        if isinstance(value, list | tuple) and step.isdecimal():
            value = value[int(step)]
        elif isinstance(value, Mapping):
            value = value[step]
        else:
            raise KeyError(step)
    return value


def _without(value: Any, path: FieldPath) -> Any:
    """A copy of nested objects less one field, so that the text is not kept as metadata too."""
    if not isinstance(value, Mapping) or path[0] not in value:
        return value
    if len(path) == 1:
        return {key: item for key, item in value.items() if key != path[0]}
    return {**value, path[0]: _without(value[path[0]], path[1:])}


def _quoted(column: str) -> str:
    return f'"{column[:40]}…"' if len(column) > 40 else f'"{column}"'


def _unclear(cause: str, columns: Sequence[str], role: str) -> InputError:
    listed = ", ".join(map(_quoted, columns[:50])) + (", …" if len(columns) > 50 else "")
    return InputError(f"{cause}; choose with --{role}-field. The columns are: {listed or 'none'}")
