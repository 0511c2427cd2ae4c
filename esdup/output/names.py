"""Short names that tell documents apart, where ids are long paths and titles repeat."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath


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
