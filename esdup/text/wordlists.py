"""Word lists and patterns, kept as data files. Each file says in its opening comment what it is for."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path


class WordLists:
    """The `.txt` files of one folder, each read once."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.lines, self.words, self.pattern = cache(self._lines), cache(self._words), cache(self._pattern)

    def _lines(self, name: str) -> list[str]:
        """The lines of a list, less its comments."""
        text = (self._folder / f"{name}.txt").read_text("utf-8")
        return [line for line in text.splitlines() if line and not line.startswith("#")]

    def _words(self, name: str) -> frozenset[str]:
        return frozenset(" ".join(self.lines(name)).split())

    def _pattern(self, name: str) -> re.Pattern[str]:
        """What matches any line of a list of regular expressions."""
        return re.compile("|".join(self.lines(name)))


wordlists = WordLists(Path(__file__).with_name("lists"))


def package_file(package: str, name: str) -> Path:
    """A data file of an installed package. Importing the package would be many times slower."""
    spec = find_spec(package)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / name
