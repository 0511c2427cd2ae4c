"""Fill a template with its labels, styles and script, under a policy that lets nothing else run or load."""

import base64
import hashlib
import re
import tomllib
from collections.abc import Iterable
from importlib.resources import files
from pathlib import PurePath

from jinja2 import Environment, PackageLoader, StrictUndefined

from esdup.documents import Document
from esdup.errors import UsageError

_LANGUAGES = ("zh", "en")
_PACKAGE = "esdup.output.html"
_CHINESE_CHARACTER = re.compile("[\u4e00-\u9fff]")
_LATIN_WORD = re.compile("[A-Za-z]+")


def language_of(texts: Iterable[str]) -> str:
    """The language of the labels that suits most of these texts' words."""
    sample = " ".join(texts)
    # A Chinese word has fewer than two characters on average.
    is_chinese = len(_CHINESE_CHARACTER.findall(sample)) > 1.5 * len(_LATIN_WORD.findall(sample))
    return "zh" if is_chinese else "en"


def render(name: str, language: str, **values: object) -> str:
    """The page that the template, style sheet and (for `query`) script of this name make."""
    if language not in _LANGUAGES:
        raise UsageError(f"the report's language must be {' or '.join(_LANGUAGES)}, not {language!r}")
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(percent="{:.1%}".format, number="{:,}".format, place=_place, digest=_digest)
    labels = tomllib.loads(_read("labels.toml"))
    environment.globals["say"] = {key: wordings[language] for key, wordings in labels.items()}
    return environment.get_template(f"{name}.html").render(
        language=language,
        style=_read("static/page.css") + _read(f"static/{name}.css"),
        script=_read("static/query.js") if name == "query" else "",
        **values,
    )


def _read(name: str) -> str:
    return files(_PACKAGE).joinpath(name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    """How a content security policy names an inline script or style sheet."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _place(document: Document) -> str:
    """A document's id, or for a file its folder and name."""
    path = PurePath(document.id)
    return str(PurePath(*path.parts[-2:])) if path.is_absolute() else document.id
