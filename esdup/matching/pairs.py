"""Judge two texts with no index."""

from collections.abc import Iterable
from dataclasses import replace

from esdup.documents import Document, checked_text
from esdup.matching.apparatus import apparatus
from esdup.matching.boilerplate import Ignored
from esdup.matching.matches import to_match
from esdup.matching.plain_measures import MEASURES
from esdup.matching.profiles import profiles
from esdup.matching.query import Query
from esdup.matching.reuse import find_reuse
from esdup.matching.rewrites import PossibleSource, Unexplained
from esdup.matching.shares import disjoint, to_result
from esdup.matching.topics import SAME_TOPIC
from esdup.matching.verdict import judge
from esdup.results import Match, Reason, Relation, Result, SetAside
from esdup.text.normalise import normalise
from esdup.text.words import vocabulary

_BY_PASSAGES = (Relation.EXCERPT, Relation.INCLUDES, Relation.OVERLAP)


def compare(a: str, b: str, *, ignore: Iterable[str] = (), count_all: bool = False) -> Match:
    """How `a`, as the query, stands to `b`, with every measure.

    Text in `ignore` causes no match. Without `count_all`, nor do references, contents pages and declarations.
    """
    query, source = Document("a", checked_text(a)), Document("b", checked_text(b))
    return compare_documents(query, source, ignore=ignore, count_all=count_all).matches[0]


def compare_documents(
    query: Document, source: Document, *, ignore: Iterable[str] = (), count_all: bool = False
) -> Result:
    """As `compare`, with all that a query's result has. Its one match may have the relation `none`."""
    ours, theirs = profiles(normalise([query.text, source.text]), vocabulary())
    ignored = Ignored(ignore)
    set_aside = disjoint(ours.text, [SetAside(*span, Reason.IGNORED) for span in ignored.spans(ours.text)])
    masked = [part[:2] for part in set_aside]
    subject = Query(ours.text, masked, ignored=masked)
    verdict = judge(subject, theirs.text, source_ignored=ignored.spans(theirs.text))
    # Whether the two are one text is decided on all of both. Only shared passages must lie elsewhere.
    if verdict.relation in _BY_PASSAGES and not count_all and (parts := apparatus(ours.text)):
        set_aside = disjoint(ours.text, [*set_aside, *parts])
        subject = Query(ours.text, [part[:2] for part in set_aside], ignored=masked)
        verdict = find_reuse(subject, theirs.text)
    unexplained = Unexplained(subject, [passage[:2] for passage in verdict.passages])
    [verdict] = unexplained.with_rewrites([PossibleSource(theirs.text, [(0, ours.text.weight)], verdict)])
    measured = {name: measure(ours, theirs) for name, measure in MEASURES.items()}
    cosine = measured["cosine"][0]
    if verdict.relation is Relation.NONE and cosine >= SAME_TOPIC and not set_aside:
        verdict = replace(verdict, relation=Relation.TOPIC, score=cosine)
    figures = {name: value for _, named in measured.values() for name, value in named.items()}
    match = to_match(ours, theirs, source, replace(verdict, lcs=measured["lcs"][0]), measures=figures)
    result = to_result(query, subject, set_aside, [passage[:2] for passage in verdict.passages], [match])
    return replace(result, reused=match.query_coverage, quoted=min(result.quoted, match.query_coverage))
