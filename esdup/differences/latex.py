"""Spell a LaTeX formula as one would type it, so that the two spellings of a formula are equal.

Layout goes, and all else stays: a command that is not known here keeps its name, and brackets show how far
a root, a fraction or an exponent reaches.
"""

import re
from collections import deque
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from esdup.differences import lists

_FRACTIONS = frozenset(["frac", "dfrac", "tfrac", "cfrac"])
_ONE_THING = re.compile(r"[-+−]?(?:\d+(?:\.\d+)?|\S)")
_ONE_FACTOR = re.compile(r"√?(?:\d+(?:\.\d+)?|\w(?: ?\d+)?|\([^()]*\))(?: ?\^\w+)?")
_SEVERAL_TERMS = re.compile(r"[-+−±∓/÷=<>,]|[a-z]{2}|\\")
_BRACKETED = re.compile(r"\([^()]*\)")
_COMMAND_IN_CAPITALS = re.compile(r"\\(?:(?:BEGIN|END)\{\w+\}|[A-Z]{2,})")
_LATEX_TOKEN = re.compile(
    r"\\begin\s*\{(?P<begun>[\w*]+)\}|\\end\s*\{(?P<ended>[\w*]+)\}|(?P<command>\\[A-Za-z]+)\s*|\\?.", re.S
)

Atom = str | list["Atom"]
"""A character, a command with its backslash, or a group."""


@lru_cache(maxsize=4096)
def spelled(formula: str) -> str:
    """`\\dfrac{x^{2}}{25}` becomes `x^2 /25`. Spaces only keep figures apart."""
    if not re.search(r"[\\{^_~]", formula):
        return formula
    in_small_letters = _COMMAND_IN_CAPITALS.sub(lambda command: command[0].lower(), formula)
    try:
        return _spell_all(_atoms(in_small_letters))
    except (_Unbalanced, RecursionError):
        return formula


def is_known(command: str) -> bool:
    """Whether it is a LaTeX command that is spelled otherwise here."""
    known = command in _FRACTIONS or command == "sqrt" or command in lists.words("latex_layout")
    return known or _symbol(command) is not None


def raised(exponent: str) -> str:
    """An exponent as it is typed. A degree sign, a prime and a lone charge are typed with no caret."""
    exponent = exponent.strip().replace("∘", "°")
    return exponent if re.fullmatch("[-+−°'′*]*", exponent) else f"^{_grouped(exponent)} "


def lowered(index: str) -> str:
    """A subscript as it is typed: the 2 of CO2."""
    return f" {_grouped(index)} "


def _grouped(part: str, simple: re.Pattern[str] = _ONE_THING) -> str:
    part = part.strip()
    return part if not part or simple.fullmatch(part) else f"({part})"


class _Unbalanced(ValueError):
    """A group or an environment is not closed as it was opened."""


def _atoms(formula: str) -> list[Atom]:
    """The characters, commands and groups of a formula, less the commands for layout."""
    groups: list[list[Atom]] = [[]]
    closers: list[str] = []
    for found in _LATEX_TOKEN.finditer(formula):
        token, environment = found["command"] or found[0], found["begun"]
        if token == "{" or environment:
            if environment and environment.endswith("matrix"):
                groups[-1].append(f"\\{environment}")
            groups.append([])
            closers.append(environment or "}")
        elif token == "}" or found["ended"]:
            if not closers or closers.pop() != (found["ended"] or "}"):
                raise _Unbalanced
            closed = groups.pop()
            groups[-1].append(closed)
        elif len(token) == 1 or token[1:] not in lists.words("latex_layout"):
            groups[-1].append(token)
    if closers:
        raise _Unbalanced
    return groups[0]


def _spell_all(atoms: Iterable[Atom]) -> str:
    waiting, parts = deque(atoms), [""]
    while waiting:
        is_fraction = isinstance(waiting[0], str) and waiting[0][1:] in _FRACTIONS
        is_divisor = is_fraction and "".join(parts[-3:]).rstrip().endswith(("/", "÷"))
        part = _spell_next(waiting)
        parts.append(f"({part})" if is_divisor else part)
    return "".join(parts)


def _spell_next(waiting: deque[Atom]) -> str:
    """Take one character, group or command, with its arguments."""
    atom = waiting.popleft()
    if isinstance(atom, list):
        return _spell_all(atom)
    if atom == "^":
        return raised(_argument(waiting))
    if atom == "_":
        return lowered(_argument(waiting))
    return _spell_command(atom[1:], waiting) if len(atom) > 1 else {"~": " ", "&": ";"}.get(atom, atom)


def _spell_command(name: str, waiting: deque[Atom]) -> str:
    if name in _FRACTIONS:
        above, below = _argument(waiting).strip(), _argument(waiting)
        is_sum = _SEVERAL_TERMS.search(_BRACKETED.sub("", above))
        return f" {f'({above})' if is_sum else above}/{_grouped(below, _ONE_FACTOR)} "
    if name == "sqrt":
        degree = ""
        if waiting and waiting[0] == "[" and "]" in waiting:
            degree = _spell_all([waiting.popleft() for _ in range(waiting.index("]") + 1)])
        return f"√{degree}{_grouped(_argument(waiting))} "
    if name == "\\":
        return ";"
    if (symbol := _symbol(name)) is not None:
        return symbol
    if not name.isalpha():
        return " " if name in ",;:! \n" else name
    has_argument = waiting and isinstance(waiting[0], list)
    return f"\\{name}({_argument(waiting)})" if has_argument else f"\\{name} "


def _argument(waiting: deque[Atom]) -> str:
    while waiting and waiting[0] == " ":
        waiting.popleft()
    return _spell_next(waiting) if waiting else ""


@lru_cache(maxsize=1024)
def _symbol(command: str) -> str | None:
    """The character or word that a command with no arguments stands for."""
    if command in (own := dict(map(str.split, lists.lines("latex_symbols")))):
        return own[command]
    found = getattr(_commands().get_macro_spec(command), "simplify_repl", None)
    return found if isinstance(found, str) and found.strip() and "%" not in found else None


@cache
def _commands() -> Any:
    from pylatexenc.latex2text import get_default_latex_context_db

    return get_default_latex_context_db()
