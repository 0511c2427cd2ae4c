"""A class's result as two tables. Shares are written as percentages, so that a sheet needs no format."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from esdup.classes import ClassResult
from esdup.output.names import short_names
from esdup.output.tables import write_table

_ESSAY_COLUMNS = [
    "essay", "title", "shared_percent", "without_quotations_percent", "cluster", "partners", "closest",
    "closest_percent", "shares_with", "note", "id",
]  # fmt: skip
_PAIR_COLUMNS = ["a", "b", "relation", "percent_of_a", "percent_of_b", "passages", "reworded_passages"]

_NAMED_PARTNERS = 50
"""More could overflow a cell. The pairs list them all."""


def write_essay_table(path: Path, checked: ClassResult, *, unread: Iterable[str] = ()) -> None:
    """Write a row for each essay, the most shared first, and then one for each file that was not read."""
    names = short_names(result.query for result in checked.results)
    clusters = {essay: number for number, cluster in enumerate(checked.clusters, 1) for essay in cluster}
    partners = defaultdict(list)
    for pair in checked.pairs:
        partners[pair.a].append((pair.share_of_a, names[pair.b]))
        partners[pair.b].append((pair.share_of_b, names[pair.a]))
    rows: list[dict[str, Any]] = []
    for result in sorted(checked.results, key=lambda result: -result.reused):
        own = sorted(partners[result.query], key=lambda partner: -partner[0])
        notes = {"signs of disguise": result.disguises, "no text": not result.document.text.strip()}
        rows.append(
            {
                "essay": names[result.query],
                "title": result.document.title,
                "shared_percent": _percent(result.reused),
                "without_quotations_percent": _percent(result.reused_without_quotations),
                "cluster": clusters.get(result.query),
                "partners": len(own),
                "closest": own[0][1] if own else None,
                "closest_percent": _percent(own[0][0]) if own else None,
                "shares_with": "; ".join(name for _, name in own[:_NAMED_PARTNERS]),
                "note": "; ".join(note for note, applies in notes.items() if applies),
                "id": result.query,
            }
        )
    rows += [{"note": f"not checked: {message}"} for message in unread]
    write_table(path, rows, _ESSAY_COLUMNS)


def write_pair_table(path: Path, checked: ClassResult) -> None:
    """Write a row for each two essays that share text."""
    names = short_names(result.query for result in checked.results)
    rows = [
        {
            "a": names[pair.a],
            "b": names[pair.b],
            "relation": pair.relation.value,
            "percent_of_a": _percent(pair.share_of_a),
            "percent_of_b": _percent(pair.share_of_b),
            "passages": len(pair.passages),
            "reworded_passages": sum(passage.reworded for passage in pair.passages),
        }
        for pair in checked.pairs
    ]
    write_table(path, rows, _PAIR_COLUMNS)


def _percent(share: float) -> float:
    return round(100 * share, 1)
