"""Stretches of a paragraph in one style, and how the styles that carry meaning are written into the text."""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from esdup.pages.inline import EXPONENT_OR_INDEX, keeps_references, link_tag, term

_LINK = re.compile(r'<a href="[^"]*">(.*?)</a>', re.DOTALL)


class Style(NamedTuple):
    hidden: bool = False
    underlined: bool = False
    struck: bool = False
    position: str = ""
    """Either "superscript" or "subscript", or empty on the line."""
    symbol_font: bool = False
    link: str = ""


PLAIN = Style()
StyledText = tuple[str, Style]


def spans_text(spans: Iterable[StyledText]) -> str:
    """A paragraph's text. Editors cut a stretch anywhere, so neighbours in one style are joined first."""
    shown = [(text, style._replace(symbol_font=False)) for text, style in spans if text and not style.hidden]
    pieces: list[str] = []
    for style, group in groupby(shown, key=lambda span: span[1]):
        text = "".join(text for text, _ in group)
        # An exponent ends where the raising does: 2 cubed and then a 4 is not 2^34.
        if pieces and pieces[-1].startswith("^") and pieces[-1][-1].isdigit() and text[0].isdigit():
            pieces.append(" ")
        pieces.append(text if style == PLAIN else _styled(text, style))
    return "".join(pieces)


def without_idle_links(text: str) -> str:
    """An article's links as their words alone. A short text and a question keep the addresses."""
    if "</a>" not in text:
        return text
    plain = _LINK.sub(r"\1", text)
    return text if keeps_references(plain) else plain


def _styled(text: str, style: Style) -> str:
    words = text.strip()
    if style.struck and words:
        return text.replace(words, f"<s>{words}</s>")
    if style.link:
        return text if words in style.link else f"{link_tag(style.link)}{text}</a>"
    if style.position and words and EXPONENT_OR_INDEX.fullmatch(words):
        marked = f"^{term(words)}" if style.position == "superscript" else f"<sub>{words}</sub>"
        return text.replace(words, marked)
    if style.underlined:
        return text.replace(words, f"<u>{words}</u>") if words else "_" * len(text)
    return text
