"""Judge a query's candidates, with its boilerplate set aside. Aligning is dear, so their keys go first."""

from collections.abc import Iterator

from esdup.fingerprints.grams import SHORT
from esdup.fingerprints.passages import KEY_WEIGHT, SHINGLE
from esdup.matching.boilerplate import LONGEST_BOILERPLATE, Boilerplate, Ignored
from esdup.matching.query import Query
from esdup.matching.runs import Seeds
from esdup.matching.verdict import judge, may_be_duplicates, may_be_related
from esdup.searching.candidates import SURE_KEYS, Candidate, Hunt, prepared

_FRAME_KEYS = 2 * LONGEST_BOILERPLATE // KEY_WEIGHT
_SAME_PASSAGE = 400
"""Two keys further apart than this in the query are two chance phrases, not one passage."""

_EXPLAINING_KEYS = 6
"""Once other sources hold this many keys of a short query, one more phrase of it makes no candidate."""


def screen(hunt: Hunt, ignored: Ignored, *, only_wholes: bool = False) -> Query:
    """Give a verdict to each candidate that could be a match. Returns the query with what it disregards."""
    holders = sorted(
        (each for each in hunt.candidates.values() if each.held), key=lambda each: -len(each.held)
    )
    boilerplate, seeds = Boilerplate(hunt.text, hunt.places, holders), Seeds(hunt.text.stream)
    query = Query(hunt.text, [*boilerplate.spans(seeds), *ignored.spans(hunt.text)], seeds)
    if query.weight > SHORT:  # beside so much text of its own, boilerplate alone makes no match
        holders = [each for each in holders if not each.held <= boilerplate.keys]
    worthy = {each for each in holders if _may_be_whole(each, hunt.text.weight // KEY_WEIGHT)}
    if not only_wholes:
        worthy.update(_with_a_passage(hunt, holders, boilerplate.keys))
    others = prepared(each for each in hunt.candidates.values() if each.is_suggested or each in worthy)
    may_match = may_be_duplicates if only_wholes else may_be_related
    worthy.update(each for each in others if each not in worthy and may_match(hunt.text, each.text))
    for each in worthy:
        each.verdict = judge(query, each.text, in_library=True)
    return query


def _may_be_whole(candidate: Candidate, query_keys: int) -> bool:
    """It holds a good part of both texts' keys, or most of one's, the other being a page around it."""
    fewer, more = sorted((len(candidate.keys), query_keys))
    return 3 * len(candidate.held) >= more or (
        2 * len(candidate.held) >= fewer > SURE_KEYS and more - fewer < _FRAME_KEYS
    )


def _with_a_passage(hunt: Hunt, holders: list[Candidate], common: set[str]) -> Iterator[Candidate]:
    """Where a much better candidate has the same keys, a few are a phrase that the two happen to share."""
    taken: set[str] = set()
    for each in holders:
        rare = each.held - common
        if len(rare) >= SURE_KEYS:
            yield each
            if len(rare) > SURE_KEYS:
                taken |= rare
            continue
        places = sorted(map(hunt.places.__getitem__, rare - taken))
        if hunt.least > 1:
            is_likely = len(places) > 1 and places[1] - places[0] <= _SAME_PASSAGE
        elif len(taken) >= _EXPLAINING_KEYS:
            is_likely = len(places) > 1 and places[1] - places[0] >= SHINGLE
        else:
            is_likely = bool(places) or len(each.held) == len(holders[0].held)
        if is_likely:
            yield each
