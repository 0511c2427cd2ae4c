"""The names that results show: short ones for documents whose ids are long paths, and those of fields."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from esdup.errors import UsageError
from esdup.outcomes import Member


def short_names(ids: Iterable[str], *, least_parts: int = 1) -> dict[str, str]:
    """For each file, the shortest end of its path that no other has. Any other id stays as it is."""
    names = {name: name for name in ids}
    paths = {name: path.parts for name in names if (path := PurePath(name)).is_absolute()}
    waiting = set(paths)
    for count in range(least_parts, max(map(len, paths.values()), default=0)):
        ends = {name: str(PurePath(*parts[-count:])) for name, parts in paths.items()}
        taken = Counter(ends.values())
        unique = {name for name in waiting if taken[ends[name]] == 1 and ends[name] not in names}
        names.update((name, ends[name]) for name in unique)
        waiting -= unique
    return names


def field_named(name: str, members: Sequence[Member]) -> str:
    """The metadata field of this name, in whatever case the records spell it."""
    for member in members:
        if spellings := [field for field in member.document.meta if field.casefold() == name.casefold()]:
            return name if name in spellings else spellings[0]
    if members:
        raise UsageError(f"no record has a field {name!r}; they have: {', '.join(members[0].document.meta)}")
    return name
