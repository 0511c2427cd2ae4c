"""HTML's tags as they stand in the source, and the limits on their number and nesting."""

import re

from esdup import limits
from esdup.errors import InputError


def name_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


BLOCKS = name_set(
    "address article aside blockquote body br caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr li main menu nav noscript ol p pre section "
    "summary table td th tr ul"
)
"""The HTML elements that start a new line."""

TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)"
    r"""|<(/?)([a-z][^\s/>]*+)(?:[^>=]++|=\s*+(?:"[^"]*+"|'[^']*+')?+)*+(?:>|\Z)""",
    re.DOTALL | re.IGNORECASE,
)
"""A comment, a whole script or style (group 1), or a tag with its slash (2) and its name (3)."""

_NEVER_NESTED = name_set(
    "area base br col embed hr img input link meta param source track wbr "
    "a p li dd dt td th tr tbody thead option html head body form"
)


def check_markup(source: str) -> None:
    """Refuse markup before it is parsed, which takes memory for each tag and time in the depth squared."""
    if source.count("<") > limits.MARKUP_TAGS:
        raise InputError(f"it is past the limit of {limits.MARKUP_TAGS:,} tags")
    stack: list[str] = []
    for tag in TAG.finditer(source):
        name = (tag[3] or "").lower()
        if not name or name in _NEVER_NESTED:
            continue
        if not tag[2]:
            if name in BLOCKS or not tag[0].endswith("/>"):
                stack.append(name)
                check_depth(len(stack))
        elif stack and (stack[-1] == name or (name in BLOCKS and name in stack)):
            while stack.pop() != name:
                pass


def check_depth(depth: int) -> None:
    if depth > limits.MARKUP_DEPTH:
        raise InputError(f"it is past the markup nesting limit of {limits.MARKUP_DEPTH:,} levels")
