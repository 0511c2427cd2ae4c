"""Which of a record's fields are its text, title and id."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from esdup.documents import Document, as_document
from esdup.errors import InputError
from esdup.reading.options import ReadOptions

Row = tuple[Document, dict[str, Any]]
"""A document, and the record as it stood in the file."""

Result = tuple[str, Row | InputError]
"""A place in a file, such as "line 7", and what was read there or why it was refused."""

# The first group with a match decides, and two matches within one group are ambiguous.
_USUAL_NAMES = {
    "text": (
        {"text"},
        {"content", "contents", "body", "fulltext", "正文", "内容", "內容", "内文", "內文", "文本", "全文"},
        {"article", "articletext", "articlebody", "bodytext", "正文内容", "文章内容", "新闻内容", "文章"},
        {"question", "sentence", "paragraph", "题干", "題幹", "问题", "問題"},
        {"abstract", "summary", "description", "message", "摘要"},
    ),
    "title": (
        {"title"},
        {"headline", "标题", "標題", "文章标题", "新闻标题", "帖子标题"},
        {"subject", "题目", "題目", "主题", "主題"},
    ),
    "id": ({"id"}, {"docid", "documentid", "编号", "編號"}),
}
_SPACERS = str.maketrans("", "", " _-\t\u00a0\u3000\u200b\ufeff")

FieldPath = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Fields:
    """Where records with one set of columns keep each of "text", "title" and "id"."""

    paths: dict[str, FieldPath]
    others: dict[str, str]
    """Each remaining column, and its name as metadata."""

    def row(self, record: dict[str, Any]) -> Row | InputError:
        values = {name: record[column] for column, name in self.others.items() if column in record}
        for role, path in self.paths.items():
            if len(path) == 1:
                values[role] = record.get(path[0])
                continue
            try:
                values[role] = _follow(record, path)
            except LookupError:
                if role != "title":
                    return InputError(f'there is no field "{".".join(path)}"')
            else:
                values[self.others[path[0]]] = _without(values[self.others[path[0]]], path[1:])
        if isinstance(values["text"], datetime.date | datetime.time):
            values["text"] = values["text"].isoformat()
        try:
            return as_document(values), record
        except InputError as error:
            return error


def choose_fields(columns: Sequence[str], options: ReadOptions, *, title_as_text: bool = True) -> Fields:
    """Raise an error that lists the columns unless exactly one of them is the text."""
    paths = {role: _named(columns, role, name) for role, name in _asked(options).items() if name}
    for role in _USUAL_NAMES:
        if role not in paths:
            found = _usual([column for column in columns if (column,) not in paths.values()], role)
            if len(found) == 1:
                paths[role] = (found[0],)
            elif found and role == "text":
                raise _unclear(f"the text could be {' or '.join(map(_quoted, found))}", columns, role)
    if "text" not in paths:
        if "title" not in paths or not title_as_text:
            raise _unclear("no column is known to hold the text", columns, "text")
        paths["text"] = paths.pop("title")
    others = {}
    for column in columns:
        if (column,) not in paths.values():
            name = column
            while name in _USUAL_NAMES or (name != column and name in columns):
                name = f"original_{name}"
            others[column] = name
    return Fields(paths, others)


def recognised(columns: Sequence[str], options: ReadOptions) -> dict[str, list[str]]:
    """For each of "text", "title" and "id" that some columns are named like, those columns."""
    found = {
        role: _matching(columns, name) if name else _usual(columns, role)
        for role, name in _asked(options).items()
    }
    return {role: matches for role, matches in found.items() if matches}


def is_sure_text(column: str) -> bool:
    """Whether a name means the text and nothing else, as "body" does and "description" does not."""
    return any(_key(column) in names for names in _USUAL_NAMES["text"][:2])


def _asked(options: ReadOptions) -> dict[str, str | None]:
    return {"text": options.text_field, "title": options.title_field, "id": options.id_field}


def _key(name: str) -> str:
    # Whole articles come here while a header is looked for.
    return name[:200].casefold().translate(_SPACERS).strip()


def _usual(columns: Sequence[str], role: str) -> list[str]:
    if role in columns:
        return [role]
    groups = ([column for column in columns if _key(column) in names] for names in _USUAL_NAMES[role])
    return next(filter(None, groups), [])


def _matching(columns: Sequence[str], name: str) -> list[str]:
    """The columns that a field's name, or the start of its dotted path, refers to."""
    if name in columns:
        return [name]
    alike = [column for column in columns if _key(column) == _key(name)]
    return alike or [column for column in columns if column == name.partition(".")[0]]


def _named(columns: Sequence[str], role: str, name: str) -> FieldPath:
    found = _matching(columns, name)
    if len(found) != 1:
        raise _unclear(f'there is no column "{name}"', columns, role)
    return (found[0],) if _key(found[0]) == _key(name) else tuple(name.split("."))


def _follow(value: Any, path: Iterable[str]) -> Any:
    for step in path:
        if isinstance(value, list) and step.isdecimal():
            value = value[int(step)]
        elif isinstance(value, dict):
            value = value[step]
        else:
            raise KeyError(step)
    return value


def _without(value: Any, path: FieldPath) -> Any:
    """A copy of nested objects less one field, so that the text is not kept as metadata too."""
    if not isinstance(value, dict):
        return value
    if len(path) == 1:
        return {key: item for key, item in value.items() if key != path[0]}
    return {**value, path[0]: _without(value[path[0]], path[1:])}


def _quoted(column: str) -> str:
    return f'"{column[:40]}…"' if len(column) > 40 else f'"{column}"'


def _unclear(cause: str, columns: Sequence[str], role: str) -> InputError:
    listed = ", ".join(map(_quoted, columns[:50])) + (", …" if len(columns) > 50 else "")
    return InputError(f"{cause}; choose with --{role}-field. The columns are: {listed or 'none'}")
