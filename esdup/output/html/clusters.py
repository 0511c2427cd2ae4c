"""Draw each cluster of a class as a ring of essays, with a line between each two that share text."""

import math
from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix
from pathlib import PurePath
from typing import TYPE_CHECKING, NamedTuple

from esdup.output.names import short_names

if TYPE_CHECKING:
    from esdup.classes import ClassResult, Pair

_LINES_PER_ESSAY = 8
"""In a large cluster, more lines than this would only be a blot. The closest pairs are drawn."""

_LABEL = 20
"""The most letters in a label. A Chinese character is as wide as two."""

_LETTER_WIDTH, _GAP, _LEAST_RADIUS, _SPACING = 7.5, 16, 72, 34
_LEVEL_LABELS = 10
"""Around a ring of more essays, labels point outward like spokes, so that they do not collide."""


class Dot(NamedTuple):
    essay: str
    reused: float
    x: float
    y: float
    label: str
    label_turn: float
    """In degrees, about the dot."""
    is_on_left: bool


class Edge(NamedTuple):
    pair: "Pair"
    one: Dot
    other: Dot


class Picture(NamedTuple):
    """Its coordinates are pixels from the centre."""

    width: int
    height: int
    dots: list[Dot]
    lines: list[Edge]
    pair_count: int


def pictures_of(checked: "ClassResult") -> list[Picture]:
    reused = {result.query: result.reused for result in checked.results}
    labels = _labels(list(reused))
    cluster_of = {essay: number for number, cluster in enumerate(checked.clusters) for essay in cluster}
    pairs = defaultdict(list)
    for pair in checked.pairs:
        pairs[cluster_of[pair.a]].append(pair)
    return [
        _picture(cluster, pairs[number], labels, reused) for number, cluster in enumerate(checked.clusters)
    ]


def _picture(
    essays: list[str], pairs: list["Pair"], labels: dict[str, str], reused: dict[str, float]
) -> Picture:
    has_spokes = len(essays) > _LEVEL_LABELS
    radius = max(_LEAST_RADIUS, len(essays) * _SPACING * (1 if has_spokes else 1.8) / math.tau)
    dots = {}
    for number, essay in enumerate(essays):
        # Clockwise from half a step past the top, which leaves no dot at the top with nowhere for its label.
        degrees = 360 * (number + 0.5) / len(essays) - 90
        x, y = (round(radius * axis(math.radians(degrees)), 1) for axis in (math.cos, math.sin))
        turn = round(degrees - 180 * (x < 0), 1) if has_spokes else 0
        dots[essay] = Dot(essay, reused[essay], x, y, labels[essay], turn, x < 0)
    reach = radius + _GAP + _LETTER_WIDTH * max(_width(labels[essay]) for essay in essays)
    height = reach if has_spokes else max(abs(dot.y) for dot in dots.values()) + _GAP
    lines = [Edge(pair, dots[pair.a], dots[pair.b]) for pair in pairs[: _LINES_PER_ESSAY * len(essays)]]
    return Picture(round(2 * reach), round(2 * height), list(dots.values()), lines[::-1], len(pairs))


def _labels(ids: Sequence[str]) -> dict[str, str]:
    """Of each name, the part that tells it from the others: `ana` of `ana/essay.txt`."""
    names = short_names(ids)
    paths = [PurePath(name) for name in names.values()]
    if len({path.name for path in paths}) == 1:
        labels = [str(path.parent) for path in paths]
    elif len({path.suffix for path in paths}) == 1:
        labels = [name.removesuffix(paths[0].suffix) for name in names.values()]
    else:
        labels = list(names.values())
    if max(map(_width, labels)) > _LABEL and (common := len(commonprefix(labels))) > 1:  # noqa: RUF071 - not paths
        labels = ["…" + label[common:] for label in labels]
    return dict(zip(names, map(_shortened, labels), strict=True))


def _shortened(label: str) -> str:
    if _width(label) <= _LABEL:
        return label
    half = _LABEL * len(label) // _width(label) // 2
    return f"{label[:half]}…{label[1 - half :]}"


def _width(label: str) -> int:
    return len(label) + sum(character >= "\u2e80" for character in label)
