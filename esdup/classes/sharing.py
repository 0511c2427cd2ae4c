"""From each essay's matches to the pairs, clusters and passages of the whole class."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from esdup.classes.results import Pair, SharedPassage
from esdup.classes.splitting import sentences_of
from esdup.results import Result
from esdup.text.normalise import Text

_LEAST_PASSAGE = 55
"""Text under this weight, about 12 words, is the ragged end of a neighbouring passage."""


def pairs_of(results: Sequence[Result]) -> list[Pair]:
    """Each pair once, seen from the essay of which more is shared."""
    matches = {(result.query, match.id): match for result in results for match in result.matches}
    pairs: dict[frozenset[str], Pair] = {}
    for (a, b), match in sorted(matches.items(), key=lambda item: -item[1].query_coverage):
        share_of_b = matches[b, a].query_coverage if (b, a) in matches else 0.0
        pair = Pair(a, b, match.relation, match.query_coverage, share_of_b, match.passages)
        pairs.setdefault(frozenset((a, b)), pair)
    return sorted(pairs.values(), key=lambda pair: (-pair.share_of_a, -pair.share_of_b))


def clusters_of(pairs: Sequence[Pair]) -> list[list[str]]:
    """Inside a cluster, an essay is followed by its closest partner that is not yet listed."""
    partners = defaultdict(list)
    for pair in pairs:
        partners[pair.a].append(pair.b)
        partners[pair.b].append(pair.a)
    clusters, seen = [], set()
    for first in partners:
        cluster, waiting = [], [first]
        while waiting:
            if (essay := waiting.pop()) not in seen:
                seen.add(essay)
                cluster.append(essay)
                waiting += reversed(partners[essay])
        clusters.append(cluster)
    return sorted(filter(None, clusters), key=len, reverse=True)


def passages_of(results: Sequence[Result], essays: Sequence[Text]) -> list[SharedPassage]:
    """Each shared passage once, though every essay that holds it has found it."""
    ids = [result.query for result in results]
    numbers = {name: number for number, name in enumerate(ids)}
    found = [
        list(_shared_sentences(result, essay, numbers)) for result, essay in zip(results, essays, strict=True)
    ]
    passages = []
    for number, own in enumerate(found):
        for holders, text in own:
            earlier = (theirs for other in holders if other < number for theirs, _ in found[other])
            if not any(holders <= theirs for theirs in earlier):
                passages.append(
                    SharedPassage(text, [ids[each] for each in (number, *sorted(holders - {number}))])
                )
    return sorted(passages, key=lambda passage: (-len(passage.essays), -len(passage.text)))


def _shared_sentences(
    result: Result, essay: Text, numbers: dict[str, int]
) -> Iterator[tuple[frozenset[int], str]]:
    """Each row of an essay's sentences that the same essays hold: their numbers, and the text."""
    sentences = sentences_of(essay) if result.matches else []
    middles = [(sentence.start + sentence.end) // 2 for sentence in sentences]
    holders = [{numbers[result.query]} for _ in sentences]
    for match in result.matches:
        for passage in match.passages:
            start, end = map(essay.offsets.visible_position, passage[:2])
            for held in holders[bisect_left(middles, start) : bisect_left(middles, end)]:
                held.add(numbers[match.id])
    for held, group in groupby(zip(holders, sentences, strict=True), key=lambda each: each[0]):
        row = [sentence for _, sentence in group]
        if len(held) > 1 and sum(each.weight for each in row) >= min(_LEAST_PASSAGE, essay.weight):
            yield frozenset(held), essay.shown[row[0].start : row[-1].end]
