"""How links and formulae are written into a text, so that texts that differ in them differ."""

import html
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from esdup.records.questions import options_in

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

EXPONENT_OR_INDEX = re.compile(r"(?!(st|nd|rd|th|er|e|TM)$)[\w+−–/=,.() -]{1,20}")
"""Raised or lowered text that is notation, unlike the ending of 1st or a citation such as [1]."""

_DEEPEST_FORMULA = 100
_ONE_TERM = re.compile(r"\d+(\.\d+)?|\w|\([^()]*\)|√\([^()]*\)")

_SHORT_TEXT_BYTES = 600


def keeps_references(text: str) -> bool:
    """Whether a text keeps the addresses that it refers to.

    In a short text or a question they may be all that differs. In an article they change from site to site.
    """
    is_short = len(text[:_SHORT_TEXT_BYTES].encode(errors="replace")) < _SHORT_TEXT_BYTES
    return is_short or "C" in options_in(text)


def has_words(text: str) -> bool:
    """Whether a text holds anything but pictures and white space."""
    return re.fullmatch(r'(?:\s++|<img src="[^"]*+">|<a href="[^"]*+">|</a>)*+', text) is None


def link_tag(address: str) -> str:
    return f'<a href="{html.escape(address)}">'


def term(text: str) -> str:
    """Part of a formula, in brackets unless it is one number or letter."""
    text = text.strip()
    return text if not text or _ONE_TERM.fullmatch(text) else f"({text})"


def fraction(numerator: str, denominator: str) -> str:
    return f"{term(numerator)}/{term(denominator)}"


def root(radicand: str, degree: str = "") -> str:
    return f"√{f'[{degree}]' if degree.strip() not in ('', '2') else ''}({radicand.strip()})"


def scripted(base: str, lower: str = "", upper: str = "") -> str:
    """A base with its subscript and superscript."""
    return base + (f"_{term(lower)}" if lower.strip() else "") + (f"^{term(upper)}" if upper.strip() else "")


def joined(parts: Sequence[str]) -> str:
    """The parts of a formula in a row. Figures that meet stay apart, so 3 and 1/2 do not read as 31/2."""
    row: list[str] = []
    for part in filter(None, parts):
        is_compound = row and re.search("[/^_]", row[-1] + part)
        row.append(f" {part}" if is_compound and row[-1][-1].isalnum() and part[0].isalnum() else part)
    return "".join(row)


def formula_text(node: "LexborNode", depth: int = 0) -> str:
    """MathML in plain notation, or the TeX of a MathJax script."""
    name = (node.tag or "").rpartition(":")[2]
    children = list(node.iter()) if depth < _DEEPEST_FORMULA else []
    if name in ("annotation", "annotation-xml", "mphantom"):
        return ""
    if not children:
        return f"${node.text()}$" if name == "script" else node.text().strip()
    parts = [formula_text(child, depth + 1) for child in children]
    match name, parts:
        case "mfrac", [numerator, denominator]:
            return fraction(numerator, denominator)
        case "msqrt", _:
            return root(joined(parts))
        case "mroot", [radicand, degree]:
            return root(radicand, degree)
        case "msup" | "mover", [base, upper]:
            return scripted(base, upper=upper)
        case "msub" | "munder", [base, lower]:
            return scripted(base, lower)
        case "msubsup" | "munderover", [base, lower, upper]:
            return scripted(base, lower, upper)
        case "mfenced", _:
            return f"{node.attrs.get('open', '(') or ''}{','.join(parts)}{node.attrs.get('close', ')') or ''}"
        case "mtable" | "mtr", _:
            return ("; " if name == "mtable" else ", ").join(parts)
    return joined(parts)
