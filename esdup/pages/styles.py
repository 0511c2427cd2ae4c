"""The styles that stand for `<sup>`, `<sub>` and `<u>`, as editors and converters often write them."""

import re
from collections.abc import Iterable

HIDING = re.compile(r"(?<![\w-])display\s*:\s*none", re.IGNORECASE)

_NOTATION = re.compile(
    r"""(?<![\w-]) (?:
        (?P<sup> vertical-align \s*:\s* super | top \s*:\s* -0?\.[3-6]\d*em )
      | (?P<sub> vertical-align \s*:\s* sub | top \s*:\s* 0?\.[3-6]\d*em )
      | (?P<u> text-decoration(?:-line)? \s*:[^;]* underline )
      | (?P<s> text-decoration(?:-line)? \s*:[^;]* line-through ) )""",
    re.IGNORECASE | re.VERBOSE,
)
_CLASS_RULE = re.compile(r"(?:^|[{};/])\s*+(?:span)?\.([\w-]++)\s*+\{([^{}]*+)(?=\})")


def notation_in(style: str) -> str:
    """The tag that some CSS declarations stand for, or ""."""
    found = _NOTATION.search(style)
    return found.lastgroup or "" if found else ""


def class_styles(style_sheets: Iterable[str]) -> dict[str, str]:
    """The declarations of each class that has a rule of its own."""
    return dict(rule for sheet in style_sheets for rule in _CLASS_RULE.findall(sheet))
