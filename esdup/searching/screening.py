"""Choose the candidates that are worth judging. Aligning two texts is dear, so their keys go first."""

from collections.abc import Iterator, Mapping, Sequence

from esdup.fingerprints.grams import SHORT
from esdup.fingerprints.passages import KEY_WEIGHT, SHINGLE
from esdup.fingerprints.tokens import KEY_CHARACTERS
from esdup.matching.query import Query
from esdup.searching.candidates import Candidate
from esdup.searching.retrieval import ONE_KEY_UP_TO, SURE_KEYS, Retrieved
from esdup.text.distances import lcs_ratio
from esdup.text.normalise import Text

_SAME_PASSAGE = 400
"""Two keys further apart than this in the query are two chance phrases, not one passage."""

_EXPLAINING_KEYS = 6
"""Once other sources hold this many keys of a short query, one more phrase of it makes no candidate."""

_ALIKE = 0.5
"""The LCS ratio from which a text that shares no passage with the query may still be its copy or variant."""


def screen(
    query: Query, places: Mapping[str, int], retrieved: Retrieved, common: frozenset[str]
) -> list[Candidate]:
    """`places` gives where each of the query's keys begins, and `common` has those that prove nothing."""
    text, holders = query.text, retrieved.holders
    worthy = dict.fromkeys(each for each in holders if _has_no_other_keys(each, text))
    if query.weight > SHORT:  # beside so much text of its own, boilerplate alone makes no match
        holders = [each for each in holders if not each.held <= common]
    worthy |= dict.fromkeys(each for each in holders if _may_be_whole(each, text.weight // KEY_WEIGHT))
    worthy |= dict.fromkeys(_with_a_passage(holders, places, common, text.weight))
    others = [each for each in retrieved.suggested if each not in worthy]
    Candidate.texts([*worthy, *others])
    return [*worthy, *(each for each in others if _may_be_related(text, each.text))]


def _has_no_other_keys(candidate: Candidate, text: Text) -> bool:
    """It is long, or it is the query's very text. A repetitive text has few keys, however long it is."""
    keys = candidate.entry.tokens("keys")
    if keys[:KEY_CHARACTERS] not in candidate.held or not candidate.held.issuperset(keys.split()):
        return False
    return len(candidate.document.text) > SHORT or candidate.text.stream == text.stream


def _may_be_whole(candidate: Candidate, query_keys: int) -> bool:
    """It holds a good part of both texts' keys."""
    return 3 * len(candidate.held) >= max(len(candidate.keys), query_keys)


def _with_a_passage(
    holders: Sequence[Candidate], places: Mapping[str, int], common: frozenset[str], weight: int
) -> Iterator[Candidate]:
    """Where a much better candidate has the same keys, a few are a phrase that the two happen to share."""
    taken: set[str] = set()
    for each in holders:
        rare = each.held - common
        if len(rare) >= SURE_KEYS:
            yield each
            if len(rare) > SURE_KEYS:
                taken |= rare
            continue
        own = sorted(map(places.__getitem__, rare - taken))
        if weight > ONE_KEY_UP_TO:
            is_likely = len(own) > 1 and own[1] - own[0] <= _SAME_PASSAGE
        elif len(taken) >= _EXPLAINING_KEYS:
            is_likely = len(own) > 1 and own[1] - own[0] >= SHINGLE
        else:
            is_likely = bool(own) or len(each.held) == len(holders[0].held)
        if is_likely:
            yield each


def _may_be_related(one: Text, other: Text) -> bool:
    return (
        one.stream in other.stream
        or other.stream in one.stream
        or lcs_ratio(one.letters, other.letters) >= _ALIKE
    )
