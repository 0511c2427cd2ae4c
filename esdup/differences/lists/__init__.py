"""The word lists and patterns in this folder. Each says in its opening comment what it is for."""

import re
from functools import cache
from pathlib import Path


@cache
def lines(name: str) -> list[str]:
    """The lines of a list, less its comments."""
    text = Path(__file__).with_name(f"{name}.txt").read_text("utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("# ")]


@cache
def words(name: str) -> frozenset[str]:
    return frozenset(" ".join(lines(name)).split())


@cache
def pattern(name: str) -> re.Pattern[str]:
    """What matches any line of a list of regular expressions."""
    return re.compile("|".join(lines(name)))
