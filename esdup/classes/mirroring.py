"""A search from one essay can find another that the search from the other misses. Both should show it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from esdup.differences.difference import Difference
from esdup.matching.matches import rounded
from esdup.matching.query import Query
from esdup.matching.shares import to_result
from esdup.results import Match, Relation, Result, SetAside, Span
from esdup.text.normalise import Text

_CONVERSE = {Relation.EXCERPT: Relation.INCLUDES, Relation.INCLUDES: Relation.EXCERPT}


def mirrored(results: Sequence[Result], essays: Sequence[Text]) -> list[Result]:
    """The results, with each match that only its other side found turned round and added."""
    found = {(result.query, match.id) for result in results for match in result.matches}
    missed = defaultdict(list)
    for result in results:
        for match in result.matches:
            if (match.id, result.query) not in found:
                missed[match.id].append(_turned_round(result, match))
    return [
        _with_matches(result, essay, missed[result.query]) if result.query in missed else result
        for result, essay in zip(results, essays, strict=True)
    ]


def _turned_round(result: Result, match: Match) -> Match:
    return replace(
        match,
        source=result.document,
        relation=_CONVERSE.get(match.relation, match.relation),
        query_coverage=match.source_coverage,
        source_coverage=match.query_coverage,
        differences=[
            Difference(each[1], each[0], each.kind, each.source_span, each.query_span)
            for each in match.differences
        ],
        passages=sorted(type(passage)(*passage[2:], *passage[:2]) for passage in match.passages),
    )


def _with_matches(result: Result, essay: Text, more: list[Match]) -> Result:
    """An essay's result with more matches, and with its shares worked out again."""

    def in_stream(start: int, end: int) -> Span:
        first, last = (int(essay.weights[essay.offsets.visible_position(each)]) for each in (start, end))
        return first, last

    def spans(matches: list[Match]) -> list[Span]:
        return [in_stream(*passage[:2]) for match in matches for passage in match.passages]

    set_aside = [SetAside(*in_stream(start, end), reason) for start, end, reason in result.set_aside]
    query, matches = Query(essay, [each[:2] for each in set_aside]), list(result.matches)
    for match in more:
        # What this essay has only inside text that is set aside makes no match for it.
        if share := rounded(query.share(spans([match]))):
            # A score grows with the share of the query, and this one was given for the other essay.
            score = rounded(match.score * share / max(share, match.source_coverage))
            matches.append(replace(match, query_coverage=share, score=score))
    matches.sort(key=lambda match: -match.score)
    return to_result(result.document, query, set_aside, spans(matches), matches)
