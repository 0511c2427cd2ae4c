"""The stage that decides whether two records are duplicates, and the rounds in which it is run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from esdup.differences.difference import Difference
from esdup.differences.identity import identity
from esdup.documents import Document
from esdup.duplicates.candidates import COMMON, CROWD, distinct
from esdup.duplicates.common import CommonText, have_own_sentences
from esdup.duplicates.describing import ignored, without_ignored
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import ENDING, OPENING, Table
from esdup.fingerprints.grams import SHORT
from esdup.matching import plain_measures
from esdup.matching.findings import Verdict
from esdup.matching.profiles import Profile, profiles
from esdup.matching.query import Query
from esdup.matching.verdict import judge_duplicate
from esdup.results import Relation, Span
from esdup.text.hashing import Places, is_new
from esdup.text.normalise import Text, normalise
from esdup.text.words import vocabulary

MATCH = np.dtype([("later", np.int64), ("earlier", np.int64), ("score", np.float64), ("is_exact", np.bool_)])

PROVEN_COPIES = 2
"""Pairs that wait are judged once their earlier record has this many copies."""


class JudgedPairs(NamedTuple):
    matches: Table
    """A MATCH for each pair of duplicates."""
    differences: list[Sequence[Difference]]
    """For each match, what differs."""


def first_round(pairs: Table) -> Table:
    """The pairs to judge first. Takes all the shortlisted pairs of some records."""
    return distinct(pairs[~pairs["waits"]])


def second_round(pairs: Table, matches: Table) -> Table:
    """Of the same pairs, those to judge next, given every match of the first round.

    These are the waiting pairs whose earlier record has proved to have copies. And if a record matched one
    that will itself be dropped, its other pairs are tried, in search of one that will be kept.
    """
    originals, copies = np.unique(matches["earlier"], return_counts=True)
    is_due = pairs["waits"] & np.isin(pairs["earlier"], originals[copies >= PROVEN_COPIES])
    unsure = matches[np.isin(matches["earlier"], matches["later"])]
    is_due |= ~pairs["waits"] & np.isin(pairs["later"], unsure["later"])
    return unmatched(pairs[is_due & ~np.isin(pairs["earlier"], matches["later"])], matches)


def unmatched(pairs: Table, matches: Table) -> Table:
    """The pairs that are not among the matches, each once and in order."""
    later, earlier = (np.concatenate([matches[name], pairs[name]]) for name in ("later", "earlier"))
    order = np.lexsort((earlier, later))  # it is stable, so a match comes before the same pair
    rows = order[is_new(later[order]) | is_new(earlier[order])] - len(matches)
    return pairs.take(rows[rows >= 0])


def numbers_in(pairs: Table) -> Places:
    """`judge` needs these records' documents and HOLDERS rows, and the documents of those rows' `first`."""
    return np.union1d(pairs["later"], pairs["earlier"])


def may_be_long(document: Document) -> bool:
    """Only a long text needs its HOLDERS rows to be judged. A character weighs at most about three."""
    return 3 * len(document.text) > SHORT


def judge(
    pairs: Table,
    holders: Table,
    documents: Mapping[int, Document],
    policy: Policy,
    *,
    until_first: bool = False,
) -> JudgedPairs:
    """The matches among sorted pairs. With `until_first`, each record stops at its first match."""
    judging, rows = Judge(documents, holders, policy, numbers_in(pairs).tolist()), []
    differences: list[Sequence[Difference]] = []
    matched = None
    for later, earlier in zip(pairs["later"].tolist(), pairs["earlier"].tolist(), strict=True):
        if later != matched and (verdict := judging.verdict(later, earlier)):
            rows.append((later, earlier, verdict.score, verdict.relation is Relation.EXACT))
            differences.append(verdict.differences)
            matched = later if until_first else None
    return JudgedPairs(np.array(rows, MATCH), differences)


class Judge:
    """The one policy: titles, ignored text, common text, and then the verdict or the user's measure."""

    def __init__(
        self, documents: Mapping[int, Document], holders: Table, policy: Policy, numbers: Sequence[int]
    ) -> None:
        """`numbers` are the documents that will be judged. The others are only witnesses to common text."""
        self._documents, self._policy = documents, policy
        self._texts = dict(zip(numbers, normalise([documents[n].text for n in numbers]), strict=True))
        self._profiles: dict[int, Profile] = {}
        if policy.measure:
            rests = without_ignored(list(self._texts.values()), policy)
            self._profiles = dict(zip(numbers, profiles(rests, vocabulary()), strict=True))
        self._witnesses: dict[int, dict[int, tuple[int, ...]]] = defaultdict(dict)
        for number, place, first in zip(
            *(holders[n].tolist() for n in ("number", "place", "first")), strict=True
        ):
            self._witnesses[number][place] = tuple(dict.fromkeys(first))
        # Cached methods would make a cycle, and every batch's texts would wait for the garbage collector.
        self._queries: dict[tuple[int, tuple[int, ...]], tuple[Query, list[Span]]] = {}
        self._common_texts: dict[tuple[int, ...], CommonText | None] = {}

    def verdict(self, later: int, earlier: int) -> Verdict | None:
        """None unless they are duplicates."""
        ours, theirs = self._documents[later], self._documents[earlier]
        if self._policy.tenant(ours) != self._policy.tenant(theirs):
            return None
        if self._policy.measure:
            verdict: Verdict | None = self._measured(self._policy.measure, later, earlier)
        else:
            # A common ending may excuse a footer. Other common text can only take away the allowance for
            # wording, and is slow to find, so it waits until a verdict has used that allowance.
            verdict = self._judged(later, earlier, (ENDING,))
            if verdict and not all(each.kind.is_harmless for each in verdict.differences):
                verdict = self._judged(later, earlier, (ENDING, OPENING, CROWD))
        if verdict is None or verdict.score < self._policy.least_score or _have_other_titles(ours, theirs):
            return None
        return verdict

    def _judged(self, later: int, earlier: int, places: tuple[int, ...]) -> Verdict | None:
        (ours, our_ignored), (theirs, their_ignored) = (
            self._query(later, places),
            self._query(earlier, places),
        )
        return judge_duplicate(ours, theirs, (our_ignored, their_ignored))

    def _measured(self, measure: str, later: int, earlier: int) -> Verdict:
        if identity(self._texts[later]) == identity(self._texts[earlier]):
            return Verdict(Relation.EXACT, 1.0)
        score, _ = plain_measures.MEASURES[measure](self._profiles[later], self._profiles[earlier])
        return Verdict(Relation.NEAR, score)

    def _query(self, number: int, places: tuple[int, ...]) -> tuple[Query, list[Span]]:
        if (number, places) not in self._queries:
            self._queries[number, places] = self._make_query(number, places)
        return self._queries[number, places]

    def _common_text(self, witnesses: tuple[int, ...]) -> CommonText | None:
        if witnesses not in self._common_texts:
            self._common_texts[witnesses] = self._find_common_text(witnesses)
        return self._common_texts[witnesses]

    def _make_query(self, number: int, places: tuple[int, ...]) -> tuple[Query, list[Span]]:
        """The text with all that is set aside, and the part of that which the user named."""
        text = self._texts[number]
        named = ignored(self._policy).spans(text) if self._policy.ignore else []
        # Every difference counts in a short text anyway, so common text would change nothing there.
        is_long = may_be_long(self._documents[number]) and text.weight > SHORT
        witnesses = self._witnesses[number] if is_long else {}
        shared = (self._common_text(witnesses[place]) for place in places if place in witnesses)
        return Query(text, [*named, *(span for each in shared if each for span in each.spans(text))]), named

    def _find_common_text(self, witnesses: tuple[int, ...]) -> CommonText | None:
        """Copies of one text count once, so that an article does not become common by being reposted."""
        different: list[Text] = []
        for done, number in enumerate(witnesses):
            if len(different) + len(witnesses) - done < COMMON:
                break
            text = self._text(number)
            if all(_differ(text, other) for other in different):
                different.append(text)
            if len(different) == COMMON:
                return CommonText(different)
        return None

    def _text(self, number: int) -> Text:
        if number not in self._texts:
            [self._texts[number]] = normalise([self._documents[number].text])
        return self._texts[number]


def _differ(ours: Text, theirs: Text) -> bool:
    return have_own_sentences(ours, theirs) or judge_duplicate(Query(ours), Query(theirs)) is None


def _have_other_titles(ours: Document, theirs: Document) -> bool:
    """A short body may be a placeholder, and then the titles are what tells records apart."""
    titles = ours.distinguishing_title, theirs.distinguishing_title
    if not all(titles) or titles[0].casefold() == titles[1].casefold():
        return False
    one, other = map(Query, normalise(titles))
    return judge_duplicate(one, other) is None
