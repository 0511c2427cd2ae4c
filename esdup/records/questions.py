"""A question's options as labelled lines, and its answer key."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

from esdup.records.names import usual
from esdup.records.values import content_key, flattened

_LABEL = re.compile(r"(?<![A-Za-z0-9])(?:[(（]([A-Z])[)）][.．、]?|([A-Z])[.．、:：)）])[ \t]*")
_LETTERS = re.compile(r"[\W_]*+(?:[A-Z][\W_]*+)+", re.IGNORECASE)
_LONGEST_LIST_CELL = 100_000


def option_lines(options: Any) -> str:
    """Options as the lines `A. …`, `B. …`. They may be a list, a mapping from labels, or already text."""
    if isinstance(options, str):
        options = _written_list(options)
    if isinstance(options, Mapping):
        key = content_key(options)
        options = options[key] if key else [options[label] for label in sorted(options)]
    if not isinstance(options, list | tuple):
        return flattened(options)
    texts = [flattened(option).strip() for option in options]
    if len(texts) > len(ascii_uppercase):
        return "\n".join(texts)
    labelled = {letter: text for letter, text in zip(ascii_uppercase, texts, strict=False) if text}
    own = {letter: _LABEL.match(text) for letter, text in labelled.items()}
    # Only labels that every option has, in order, are labels: "A. Lincoln" may be a name.
    if all(label and letter in label.groups() for letter, label in own.items()):
        labelled = {letter: labelled[letter][label.end() :] for letter, label in own.items() if label}
    return "\n".join(f"{letter}. {text}" for letter, text in labelled.items())


def options_in(text: str) -> dict[str, str]:
    """The last series of options in a text, by their letters. Empty unless there are two or more."""
    series: list[re.Match[str]] = []
    found: list[re.Match[str]] = []
    for label in _LABEL.finditer(text):
        position = ascii_uppercase.index(label[1] or label[2])
        if position == 0:
            series = [label]
        elif position == len(series):
            found = series = [*series, label]
    ends = [*(label.start() for label in found[1:]), len(text)]
    return {
        label[1] or label[2]: text[label.end() : end].strip() for label, end in zip(found, ends, strict=False)
    }


def is_stem(text: str) -> bool:
    """Whether a text asks something, or has a blank to fill."""
    return re.search(r"[?？]|__|[(（]\s*[)）]", text) is not None


def answer_key(text: str, meta: Mapping[str, Any]) -> tuple[str, ...]:
    """The answers that a record's metadata gives, sorted. A letter becomes the option that it names."""
    sure, likely = _answer_columns(tuple(meta))
    if not sure and not likely:
        return ()
    options = options_in(text)
    answers = (flattened(meta[column]).strip() for column in (sure + likely if options else sure))
    answer = next(filter(None, answers), "")
    letters = re.findall("[A-Z]", answer.upper()) if _LETTERS.fullmatch(answer) else []
    is_position = answer.isdecimal() and len(answer) == 1 and not any(map(str.isdecimal, options.values()))
    if is_position:
        letters = [ascii_uppercase[int(answer)]]
    if letters and options.keys() >= set(letters) and answer not in options.values():
        return tuple(sorted({options[letter] for letter in letters}))
    if (label := _LABEL.match(answer)) and options.get(label[1] or label[2]) == answer[label.end() :]:
        answer = answer[label.end() :]
    return (answer,) if answer else ()


@lru_cache(256)
def _answer_columns(columns: tuple[str, ...]) -> tuple[list[str], list[str]]:
    return usual(columns, "answer"), usual(columns, "likely_answer")


def _written_list(cell: str) -> Any:
    """The list or mapping that a cell spells in JSON or in Python, as exports to CSV do, or else the cell."""
    if cell[:1] + cell[-1:] in ("[]", "{}") and len(cell) <= _LONGEST_LIST_CELL and re.search("['\"]", cell):
        import ast
        import json
        import warnings

        with suppress(ValueError, RecursionError):
            return json.loads(cell)
        # NumPy prints a list with no commas, which Python would read as one string.
        if not re.search(r"""['"]\s+['"]""", cell):
            with (
                suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
                warnings.catch_warnings(action="error"),
            ):
                return ast.literal_eval(cell)
    return cell
