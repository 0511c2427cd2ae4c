"""Results as lines for a terminal. Whatever comes from a document is stripped of control characters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from click import style

from esdup.differences.difference import Difference
from esdup.documents import Document
from esdup.outcomes import Member
from esdup.output.names import short_names
from esdup.results import Hit, Match, Reason, Relation, Result, Section, Trick

if TYPE_CHECKING:
    from esdup.classes import ClassResult

__all__ = [
    "class_lines", "comparison_lines", "conflict_lines", "group_lines", "harmless", "hit_lines",
    "result_lines",
]  # fmt: skip

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PASSAGES, _PASSAGE_END, _CONTEXT, _EXAMPLES = 3, 90, 24, 5
_DIFFERENCES, _SET_ASIDE, _PAIRS, _SHARED_PASSAGES, _NAMES = 12, 20, 50, 10, 12
"""The most of each that are listed. JSON has them all."""

_TRICKS = {Trick.LOOK_ALIKE: "look-alike letters", Trick.INVISIBLE: "invisible characters"}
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
    count = len(result.matches) + len(result.unlisted)
    summary = (
        f"{_shares(result, result.quoted > 0)}, {count} match{'es' * (count > 1)}" if count else "no match"
    )
    yield f"{style(_line(result.query), bold=True)}: {summary}"
    for rank, match in enumerate(result.matches, 1):
        yield f"{rank:3}. {_verdict(match)}  {_name(match.source, match.index)}"
        yield from (f"     {line}" for line in _evidence(match))
    if result.unlisted:
        yield f"     and {len(result.unlisted)} more, which count too; --top lists them"
    if count:
        for section in result.sections:
            if _is_set_aside(section, result):
                continue
            shares = _shares(section, section.reused_without_quotations < section.reused)
            title = _shortened(_line(section.title))
            yield f"  {f'section «{title}»' if title else 'before the first heading'}: {shares}"
    yield from (f"  {line}" for line in _remarks(result))


def class_lines(checked: "ClassResult") -> Iterator[str]:
    """The clusters, the closest pairs, the most widely shared passages, and what was set aside."""
    names = {name: _line(short) for name, short in short_names(r.query for r in checked.results).items()}

    def listed(essays: Sequence[str]) -> str:
        more = f" and {len(essays) - _NAMES} more" if len(essays) > _NAMES else ""
        return ", ".join(names[essay] for essay in essays[:_NAMES]) + more

    if not checked.pairs:
        yield "no match"
    for number, cluster in enumerate(checked.clusters, 1):
        yield f"{style(f'cluster {number}', bold=True)}: {listed(cluster)}"
    for rank, pair in enumerate(checked.pairs[:_PAIRS], 1):
        shares = f"{pair.share_of_a:4.0%} of {names[pair.a]}, {pair.share_of_b:.0%} of {names[pair.b]}"
        reworded = " (reworded)" * any(passage.reworded for passage in pair.passages)
        yield f"{rank:3}. {_relation(pair.relation)} {shares}{reworded}"
    yield from _rest(checked.pairs, _PAIRS, "     and {} more pairs")
    for passage in checked.passages[:_SHARED_PASSAGES]:
        yield f"in {listed(passage.essays)}:"
        yield f"     {_marked(_shortened(_line(passage.text)))}"
    yield from _rest(checked.passages, _SHARED_PASSAGES, "and {} more passages")
    for text in checked.assignment:
        yield f"set aside as the assignment: {_shortened(_line(_visible(text)))}"
    reasons = defaultdict(list)
    for result in checked.results:
        for reason in {each.reason for each in result.set_aside} - {Reason.IGNORED}:
            reasons[reason].append(result.query)
        yield from (f"{names[result.query]}: {line}" for line in _disguises(result))
    for reason, essays in sorted(reasons.items()):
        yield f"set aside as {_words(reason)}: text in {listed(essays)}"


def comparison_lines(name: str, result: Result) -> Iterator[str]:
    [match] = result.matches
    yield f"{style(_line(name), bold=True)}: {_verdict(match)}"
    figures = {
        "lcs": match.lcs,
        "cosine": match.cosine,
        **match.measures,
        "simhash_distance": match.simhash_distance,
    }
    yield from (f"  {name:<20}{value:g}" for name, value in figures.items())
    yield from (f"  {line}" for line in (*_evidence(match), *_remarks(result)))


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
    yield f"{style(f'{kept.size} ×', bold=True)} {_shortened(_line(_visible(kept.document.text[:2000])))}"
    if by:
        posters = Counter(_line(str(member.document.meta.get(by, "?"))) for member in members)
        yield f"    {_line(by)}: " + ", ".join(f"{name} ({count})" for name, count in posters.most_common())
        return
    dropped = sorted((member for member in members if not member.keep), key=lambda member: member.score)
    yield f"    keep  {_line(kept.id)}"
    for each in dropped[:_EXAMPLES]:
        yield f"    drop  {_line(each.id)}  {each.relation} {each.score:.2f}"
        yield from (f"          {line}" for line in _differences(each.differences))
    yield from _rest(dropped, _EXAMPLES, "    and {} more")


def conflict_lines(member: Member) -> Iterator[str]:
    """A record that is kept because another has the same question with another answer."""
    other = _line(member.conflict or "")
    label = style("conflict", fg="red", bold=True)
    yield f"{label}  {_line(member.id)} and {other} give different answers; both are kept"
    yield f"    {_shortened(_line(_visible(member.document.text[:2000])))}"


def _shares(part: Result | Section, has_quotations: bool) -> str:
    without = f" ({part.reused_without_quotations:.0%} without quotations)" if has_quotations else ""
    return f"{part.reused:.0%} reused{without}"


def _is_set_aside(section: Section, result: Result) -> bool:
    text = result.document.text
    return any(
        start <= section.start < end and not text[end : section.end].strip()
        for start, end, _ in result.set_aside
    )


def _remarks(result: Result) -> Iterator[str]:
    if result.already_indexed:
        yield "already in the index; only other documents are counted"
    yield from _disguises(result)
    longest = sorted(result.set_aside, key=lambda each: each.start - each.end)[:_SET_ASIDE]
    for start, end, reason in sorted(longest):
        text = _shortened(_line(_visible(result.document.text[start:end])))
        yield style(f"set aside as {_words(reason)}, {start}-{end}: {text}", dim=True)
    yield from _rest(result.set_aside, _SET_ASIDE, "and {} more stretches set aside; --json lists them")


def _disguises(result: Result) -> Iterator[str]:
    for trick, name in _TRICKS.items():
        if found := [each for each in result.disguises if each.trick is trick]:
            places = ", ".join(f"{each.start}-{each.end}" for each in found[:_EXAMPLES])
            count, more = sum(each.characters for each in found), ", …" * (len(found) > _EXAMPLES)
            yield f"{style('signs of disguise', fg='red', bold=True)}: {count} {name} at {places}{more}"


def _differences(pairs: Sequence[tuple[str, str]]) -> Iterator[str]:
    """Those that can keep two texts apart come first."""
    ordered = sorted(pairs, key=lambda pair: isinstance(pair, Difference) and pair.kind.is_harmless)
    changes = [
        " / ".join(_shortened(_line(side)) or "∅" for side in pair)
        + (f" ({_words(pair.kind)})" if isinstance(pair, Difference) else "")
        for pair in ordered[:_DIFFERENCES]
    ]
    if changes:
        yield "differs: " + "; ".join([*changes, *_rest(pairs, _DIFFERENCES, "and {} more")])


def _rest(items: Sequence[object], shown: int, wording: str) -> Iterator[str]:
    if len(items) > shown:
        yield wording.format(len(items) - shown)


def _words(name: str) -> str:
    return name.replace("_", " ")


def _evidence(match: Match) -> Iterator[str]:
    yield from _differences(match.differences)
    if match.terms:
        yield "shares: " + ", ".join(map(_line, match.terms))
    text = match.source.text
    longest = sorted(match.passages, key=lambda passage: passage.query_start - passage.query_end)[:_PASSAGES]
    for passage in sorted(longest):
        start, end = passage.source_start, passage.source_end
        before, after = (
            _line(_visible(text[max(0, start - 400) : start])),
            _line(_visible(text[end : end + 400])),
        )
        shown = (
            f"{style(before[-_CONTEXT:], dim=True)}{_marked(_shortened(_line(_visible(text[start:end]))))}"
        )
        place = f"{passage.query_start}-{passage.query_end} = {start}-{end}{' reworded' * passage.reworded}"
        yield f"{style(place, dim=True)}  {shown}{style(after[:_CONTEXT], dim=True)}"
    yield from _rest(match.passages, _PASSAGES, "and {} more passages")


def _verdict(match: Match) -> str:
    return f"{_relation(match.relation)} {match.score:.2f}"


def _relation(relation: Relation) -> str:
    return style(f"{relation:<8}", fg=_COLOURS.get(relation, "yellow"))


def _name(document: Document, index: str | None = None) -> str:
    title, place = (
        _shortened(_line(document.title)),
        _line(f"{index}/{document.id}" if index else document.id),
    )
    return f"{style(title, bold=True)}  {place}" if title else place


def _marked(text: str) -> str:
    """Bracketed as well as coloured, so that it shows in a pipe or a log."""
    return style(f"«{text}»", fg="yellow", bold=True)


def _shortened(text: str) -> str:
    return text if len(text) <= 2 * _PASSAGE_END else f"{text[:_PASSAGE_END]} … {text[-_PASSAGE_END:]}"


def _visible(text: str) -> str:
    from esdup.text.markup import visible  # it loads NumPy, which `--help` and completion do not need

    return visible(text)


def _line(text: str) -> str:
    return harmless(" ".join(text.split()))
