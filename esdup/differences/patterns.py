"""The lists that hold one regular expression a line."""

import re
from functools import cache

from esdup.differences import lists
from esdup.text.wordlists import wordlists

SITE_NOTICES = "site_notices"
"""The one list that lies in esdup/text/lists, since the search for boilerplate uses it too."""


def pattern(name: str, text: str) -> re.Pattern[str]:
    """What matches any line of that list in this text.

    A line with a character outside ASCII is taken to be for Chinese, and is not tried on ASCII text. Trying
    every line at every place would be most of the cost of classifying an edit.
    """
    return _compiled(name, text.isascii())


def has(name: str, text: str) -> bool:
    """Whether any line of that list matches anywhere in the text."""
    return _compiled(name, text.isascii()).search(text) is not None


@cache
def _compiled(name: str, only_ascii: bool) -> re.Pattern[str]:
    lines = wordlists.lines(name) if name == SITE_NOTICES else lists.lines(name)
    return re.compile("|".join(line for line in lines if line.isascii() or not only_ascii))
