"""Fill a template with its labels, styles and script, under a policy that lets nothing else run or load."""

import base64
import datetime
import hashlib
import re
import tomllib
from collections import Counter
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import PurePath

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from esdup import __version__
from esdup.documents import Document
from esdup.errors import UsageError
from esdup.output.html.groups import hundredths
from esdup.output.names import short_names

_LANGUAGES = ("zh", "en")
_PACKAGE = "esdup.output.html"
_CHINESE_CHARACTER = re.compile("[\u4e00-\u9fff]")
_LATIN_WORD = re.compile("[A-Za-z]+")

_STYLES = {"query": ["query"], "class": ["query", "class"], "dedupe": ["dedupe"]}
_SCRIPTS = {"query": ["draft", "views"], "class": ["draft", "views"], "dedupe": ["dedupe"]}

_SCRIPT = """"use strict";
document.documentElement.classList.add("scripted");
addEventListener("DOMContentLoaded", () => {
%s});
"""
"""The class is set before the body is read, so that a browser never lays out what the script will hide."""


class Names:
    """What a page calls each document, so that no two look alike."""

    def __init__(self, documents: Iterable[Document], *, by_title: bool = True) -> None:
        titles = {document.id: document.title for document in documents}
        self._places = short_names(titles, least_parts=2 if by_title else 1)
        self._holders_of_title = Counter(titles.values() if by_title else ())

    def place(self, name: str) -> str:
        """An id, or for a file the end of its path."""
        return self._places.get(name) or short_names([name], least_parts=2)[name]

    def first(self, document: Document) -> str:
        """The title, unless another document has it too."""
        is_telling = document.title and self._holders_of_title[document.title] == 1
        return document.title if is_telling else self.place(document.id)

    def second(self, document: Document) -> str:
        """The title or the place, whichever `first` does not give. It is "" if that would add nothing."""
        place = self.place(document.id)
        if self.first(document) != place:
            return place
        return "" if document.title in (place, PurePath(place).stem) else document.title


def language_of(texts: Iterable[str]) -> str:
    """The language of the labels that suits most of these texts' words."""
    sample = " ".join(texts)
    # A Chinese word has fewer than two characters on average.
    is_chinese = len(_CHINESE_CHARACTER.findall(sample)) > 1.5 * len(_LATIN_WORD.findall(sample))
    return "zh" if is_chinese else "en"


def labels(language: str) -> dict[str, str]:
    """Every word on the pages, by key. A relation, a reason and a kind of difference are their own keys."""
    if language not in _LANGUAGES:
        raise UsageError(f"the report's language must be {' or '.join(_LANGUAGES)}, not {language!r}")
    return {key: wordings[language] for key, wordings in tomllib.loads(_read("labels.toml")).items()}


def render(name: str, language: str, names: Names, **values: object) -> str:
    """The page that the template of this name makes."""
    return (
        _environment(language)
        .get_template(f"{name}.html")
        .render(
            names=names,
            style="".join(_read(f"static/{each}.css") for each in ["page", *_STYLES[name]]),
            script=_SCRIPT % "".join(_read(f"static/{each}.js") for each in ["page", *_SCRIPTS[name]]),
            today=datetime.date.today().isoformat(),
            **values,
        )
    )


@cache
def _environment(language: str) -> Environment:
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent="{:.1%}".format, number="{:,}".format, digest=_digest)
    environment.filters.update(score=_score, with_code=_with_code)
    environment.globals.update(say=labels(language), language=language, version=__version__)
    return environment


def _read(name: str) -> str:
    return files(_PACKAGE).joinpath(name).read_text(encoding="utf-8")


def _score(score: float) -> str:
    """Rounded down, so that a score which is shown is also a threshold which it reaches."""
    return f"{hundredths(score) / 100:.2f}"


def _with_code(label: str) -> Markup:
    """What a label has between backticks is set as code."""
    return Markup(re.sub("`(.*?)`", r"<code>\1</code>", str(escape(label))))


def _digest(text: str) -> str:
    """How a content security policy names an inline script or style sheet."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
