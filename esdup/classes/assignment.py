"""Recognise the assignment's own text, where pupils have pasted it into their essays.

Being common is never enough, since a paragraph that many pupils copied is common too. Common text is
taken for the assignment only if it sets a task, or if nearly every essay opens with it and then goes
its own way. Whatever is in doubt stays counted.
"""

import re
import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import groupby
from typing import NamedTuple

import numpy as np

from esdup.classes.splitting import Sentence, sentences_of
from esdup.fingerprints.passages import SHINGLE, shingle_hashes
from esdup.text.hashing import Places
from esdup.text.normalise import Text

_NEARLY_ALL = 0.8
"""This share of a class is nearly all of it. Two counts in this ratio are about the same number."""

_HEADING = 120
"""The weight of a name and a date, a title, or a closing remark: about 25 words."""

_LONGEST_WITHOUT_TASK = 600
"""The most weight, about 120 words, that is taken for the assignment only because essays open with it."""

_TASK_SHARE = 1 / 3
"""A line sets a task if sentences that do so make up this much of it. An essay may well have just one."""

_CUES = {
    name: re.compile("|".join(patterns))
    for name, patterns in tomllib.loads(files(__package__).joinpath("tasks.toml").read_text("utf-8")).items()
}


class _CommonSentences(NamedTuple):
    """Sentences in a row that about the same number of essays hold."""

    sentences: list[Sentence]
    holders: int


def find_assignment(essays: Sequence[Text]) -> list[str]:
    """The parts of the assignment, each once, as the essays have them."""
    shingles = [shingle_hashes(essay.stream) for essay in essays]
    known, counts = np.unique(np.concatenate([np.unique(each) for each in shingles]), return_counts=True)
    found: dict[bytes, str] = {}
    for essay, own in zip(essays, shingles, strict=True):
        common = _common_sentences(essay, counts[known.searchsorted(own)])
        for part in _assigned(essay, common, len(essays)):
            first, last = part[0], part[-1]
            stream = essay.stream[first.stream_start : last.stream_end]
            found.setdefault(stream, essay.shown[first.start : last.end])
    return [text for stream, text in found.items() if sum(stream in other for other in found) == 1]


def _common_sentences(essay: Text, holders_of_shingles: Places) -> Iterator[_CommonSentences]:
    """The sentences that other essays have too, grouped where about the same number of essays have them."""
    padded = np.pad(holders_of_shingles, SHINGLE - 1)
    if len(padded) < SHINGLE:
        return
    # For each place in the stream, the holders of the commonest shingle that covers it.
    holders_at = np.lib.stride_tricks.sliding_window_view(padded, SHINGLE).max(axis=1)
    group = _CommonSentences([], 0)
    for sentence in sentences_of(essay):
        # The lower quartile, so that a sentence is common only if most of it is.
        own = np.sort(holders_at[sentence.stream_start : sentence.stream_end])
        holders = int(own[len(own) // 4]) if len(own) else 0
        if min(holders, group.holders) < _NEARLY_ALL * max(holders, group.holders):
            if group.holders > 1:
                yield group
            group = _CommonSentences([], holders)
        group.sentences.append(sentence)
    if group.holders > 1:
        yield group


def _assigned(essay: Text, common: Iterator[_CommonSentences], class_size: int) -> Iterator[list[Sentence]]:
    """The parts of one essay's common sentences that belong to the assignment."""
    assigned = 0  # the weight so far; what follows only that and a heading still opens the essay
    for sentences, holders in common:
        opens = sentences[0].stream_start - assigned <= _HEADING
        goes_on = sentences[-1].stream_end + SHINGLE < essay.weight
        parts = []
        if opens and goes_on and holders >= max(3, _NEARLY_ALL * class_size):
            parts = [_opening(essay, sentences)]
        elif opens or 2 * holders >= class_size:
            parts = list(_task_lines(essay, sentences, with_questions=2 * holders >= class_size))
        for part in filter(None, parts):
            assigned += _weight(part)
            yield part


def _opening(essay: Text, sentences: list[Sentence]) -> list[Sentence]:
    """Of what nearly every essay opens with: all up to the last task, and any material that it points to."""
    tasks = [sentence for sentence in sentences if _says("task", essay, sentence)]
    if not tasks:
        return sentences if _weight(sentences) <= _LONGEST_WITHOUT_TASK else []
    if _says("material", essay, tasks[-1]):
        return sentences
    return _through(sentences, tasks[-1])


def _task_lines(essay: Text, sentences: list[Sentence], *, with_questions: bool) -> Iterator[list[Sentence]]:
    """The lines that set a task, the first of them with the heading above it."""
    for _, group in groupby(sentences, key=lambda sentence: sentence.line):
        line = list(group)
        tasks = [sentence for sentence in line if _says("task", essay, sentence)]
        if with_questions and essay.folded[line[-1].end - 1] == "?" and line[-1] not in tasks:
            tasks.append(line[-1])
        if tasks and _weight(tasks) >= _TASK_SHARE * _weight(part := _through(line, tasks[-1])):
            has_heading = part[0].stream_start - sentences[0].stream_start <= _HEADING
            yield sentences[: sentences.index(part[-1]) + 1] if has_heading else part


def _through(sentences: list[Sentence], last: Sentence) -> list[Sentence]:
    """Up to `last`, or all of them if only a closing remark follows it."""
    count = sentences.index(last) + 1
    return sentences if _weight(sentences[count:]) <= _HEADING else sentences[:count]


def _says(cue: str, essay: Text, sentence: Sentence) -> bool:
    return _CUES[cue].search(essay.folded[sentence.start : sentence.end]) is not None


def _weight(sentences: list[Sentence]) -> int:
    return sum(sentence.weight for sentence in sentences)
