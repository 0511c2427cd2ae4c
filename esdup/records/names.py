"""Recognise columns by their names."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

_SPACERS = str.maketrans("", "", " _-\t\u00a0\u3000\u200b\ufeff")


def folded(name: str) -> str:
    """A column's name without case or spacing."""
    # Whole articles come here while a header is looked for.
    return name[:200].casefold().translate(_SPACERS).strip()


def usual(columns: Iterable[str], role: str, *, best: int | None = None) -> list[str]:
    """The columns with the likeliest names for a role in names.toml, from its `best` few lines if given."""
    keys = {column: folded(column) for column in columns}
    if role in keys:
        return [role]
    matches = ([column for column, key in keys.items() if key in names] for names in _names()[role][:best])
    return next(filter(None, matches), [])


def option_columns(columns: Sequence[str]) -> list[str]:
    """The columns that hold one option each, such as A to D or `option_1` to `option_4`, in that order."""
    series: dict[str, dict[str, str]] = {}
    for column in columns:
        if found := _option_name().fullmatch(folded(column)):
            series.setdefault(found["word"] or found["after"] or "", {})[found["label"]] = column
    for word, labelled in series.items():
        # Bare numbers name the columns of a table that has no header.
        labels = sorted(label for label in labelled if word or label.isalpha())
        if labels[:2] in (["a", "b"], ["0", "1"], ["1", "2"]):
            return [labelled[label] for label in labels]
    return []


@cache
def _option_name() -> re.Pattern[str]:
    words = "|".join(sorted(_names()["option"][0]))
    return re.compile(rf"(?P<word>{words})?[(（]?(?P<label>[a-j0-9])[)）.、]?(?P<after>{words}|项|項)?")


@cache
def _names() -> dict[str, list[frozenset[str]]]:
    import tomllib

    roles = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {role: [frozenset(line.split()) for line in lines] for role, lines in roles.items()}
