"""A table's groups of duplicates, as a person reviews them. Records are numbered from 1."""

from typing import TYPE_CHECKING, Any

from esdup.outcomes import Member
from esdup.output.marking import mark_changes
from esdup.text.markup import visible

if TYPE_CHECKING:
    from esdup.duplicates.collection import Members

Row = dict[str, Any]

_OPENING, _LONGEST_UNCHANGED = 600, 240
"""The characters shown of a record with no changes, and between two changes."""

_FIELDS, _FIELD_CHARACTERS = 6, 60
"""How much is shown of a record's other columns, which often say which copy is the one to keep."""


def review_groups(members: "Members") -> dict[str, Any]:
    """The groups as JSON, with the changed words marked. Groups and records come least alike first."""
    shown = [_group({int(number): members[number] for number in numbers}) for numbers in members.groups()]
    return {
        "records": len(members),
        "groups": sorted(shown, key=lambda group: group["dropped"][0]["score"]),
        "conflicts": [_row(number, each) for number, each in enumerate(members) if each.conflict is not None],
    }


def _group(members: dict[int, Member]) -> dict[str, Any]:
    [kept] = [number for number, member in members.items() if member.keep]
    original = _text(members[kept])
    dropped = [_dropped(number, member, original) for number, member in members.items() if number != kept]
    return {"kept": _row(kept, members[kept]), "dropped": sorted(dropped, key=lambda row: row["score"])}


def _dropped(number: int, member: Member, original: str) -> Row:
    row = _row(number, member) | {"relation": member.relation.value, "score": member.score}
    if (text := _text(member)) != original:
        marked = mark_changes(text, original, longest_unchanged=_LONGEST_UNCHANGED)
        if marked.has_changes:
            row |= {"text": list(map(list, marked.copy)), "original": list(map(list, marked.original))}
    return row


def _row(number: int, member: Member) -> Row:
    text = _text(member)
    fields = [(name, value) for name, value in member.document.meta.items() if value not in (None, "")]
    return {
        "record": number + 1,
        "id": member.id,
        "title": member.document.title,
        "text": [["same", text[:_OPENING]], *([["gap", "…"]] if len(text) > _OPENING else [])],
        "fields": {name: str(value)[:_FIELD_CHARACTERS] for name, value in fields[:_FIELDS]},
    }


def _text(member: Member) -> str:
    return visible(member.document.text).strip()
