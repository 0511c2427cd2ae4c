"""Results as lines for a terminal. Whatever comes from a document is stripped of control characters."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise

from click import style

from esdup.documents import Document
from esdup.outcomes import Member
from esdup.results import Hit, Match, Relation, Result
from esdup.text.markup import visible

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PASSAGES, _PASSAGE_END, _CONTEXT, _EXAMPLES = 3, 90, 24, 5
_COLOURS = {
    Relation.EXACT: "red",
    Relation.NEAR: "red",
    Relation.VARIANT: "cyan",
    Relation.TOPIC: "blue",
    Relation.NONE: "green",
}


def harmless(text: str) -> str:
    """The text with its control characters replaced one for one, so that offsets still fit."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", " \n"))


def result_lines(result: Result) -> Iterator[str]:
    count = len(result.matches)
    summary = f"{result.reused:.0%} reused, {count} match{'es' * (count > 1)}" if count else "no match"
    yield f"{style(_line(result.query), bold=True)}: {summary}"
    for rank, match in enumerate(result.matches, 1):
        yield f"{rank:3}. {_verdict(match)}  {_name(match.source)}"
        yield from (f"     {line}" for line in _evidence(match))


def comparison_lines(name: str, match: Match) -> Iterator[str]:
    yield f"{style(_line(name), bold=True)}: {_verdict(match)}"
    figures = {
        "lcs": match.lcs,
        "cosine": match.cosine,
        **match.measures,
        "simhash_distance": match.simhash_distance,
    }
    yield from (f"  {name:<20}{value:g}" for name, value in figures.items())
    yield from (f"  {line}" for line in _evidence(match))


def hit_lines(hits: Sequence[Hit]) -> Iterator[str]:
    if not hits:
        yield "no match"
    for rank, hit in enumerate(hits, 1):
        yield f"{rank:3}. {hit.score:.2f}  {_name(hit.source)}"
        snippet, edges = harmless(hit.snippet), [0, *(edge for span in hit.highlights for edge in span), None]
        parts = [snippet[start:end] for start, end in pairwise(edges)]
        yield "     " + "".join(_marked(part) if number % 2 else part for number, part in enumerate(parts))


def group_lines(members: Sequence[Member], by: str | None) -> Iterator[str]:
    """One group: how many it has, the kept text, and who posted them or which were dropped."""
    kept = next(member for member in members if member.keep)
    yield f"{style(f'{kept.size} ×', bold=True)} {_shortened(_line(visible(kept.document.text[:2000])))}"
    if by:
        posters = Counter(_line(str(member.document.meta.get(by, "?"))) for member in members)
        yield f"    {_line(by)}: " + ", ".join(f"{name} ({count})" for name, count in posters.most_common())
        return
    dropped = [member for member in members if not member.keep]
    yield f"    keep  {_line(kept.id)}"
    yield from (
        f"    drop  {_line(each.id)}  {each.relation} {each.score:.2f}" for each in dropped[:_EXAMPLES]
    )
    if len(dropped) > _EXAMPLES:
        yield f"    and {len(dropped) - _EXAMPLES} more"


def _evidence(match: Match) -> Iterator[str]:
    if match.differences:
        yield "differs: " + "; ".join(
            f"{_line(a) or '∅'} / {_line(b) or '∅'}" for a, b in match.differences[:12]
        )
    if match.terms:
        yield "shares: " + ", ".join(map(_line, match.terms))
    text = match.source.text
    longest = sorted(match.passages, key=lambda passage: passage.query_start - passage.query_end)[:_PASSAGES]
    for passage in sorted(longest):
        start, end = passage.source_start, passage.source_end
        before, after = (
            _line(visible(text[max(0, start - 400) : start])),
            _line(visible(text[end : end + 400])),
        )
        shown = f"{style(before[-_CONTEXT:], dim=True)}{_marked(_shortened(_line(visible(text[start:end]))))}"
        place = f"{passage.query_start}-{passage.query_end} = {start}-{end}"
        yield f"{style(place, dim=True)}  {shown}{style(after[:_CONTEXT], dim=True)}"
    if len(match.passages) > _PASSAGES:
        yield f"and {len(match.passages) - _PASSAGES} more passages"


def _verdict(match: Match) -> str:
    return f"{style(f'{match.relation:<8}', fg=_COLOURS.get(match.relation, 'yellow'))} {match.score:.2f}"


def _name(document: Document) -> str:
    title = _shortened(_line(document.title))
    return f"{style(title, bold=True)}  {_line(document.id)}" if title else _line(document.id)


def _marked(text: str) -> str:
    """Bracketed as well as coloured, so that it shows in a pipe or a log."""
    return style(f"«{text}»", fg="yellow", bold=True)


def _shortened(text: str) -> str:
    return text if len(text) <= 2 * _PASSAGE_END else f"{text[:_PASSAGE_END]} … {text[-_PASSAGE_END:]}"


def _line(text: str) -> str:
    return harmless(" ".join(text.split()))
