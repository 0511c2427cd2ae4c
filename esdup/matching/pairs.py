"""Judge two texts with no index."""

from collections.abc import Iterable
from dataclasses import replace

from esdup.documents import Document, checked_text
from esdup.matching.boilerplate import Ignored
from esdup.matching.evidence import profiles, to_match
from esdup.matching.query import Query
from esdup.matching.rewrites import Source, Unexplained
from esdup.matching.rules import MEASURES
from esdup.matching.shares import disjoint, to_result
from esdup.matching.topics import SAME_TOPIC
from esdup.matching.verdict import judge
from esdup.results import Match, Reason, Relation, Result, SetAside
from esdup.text.normalise import normalise
from esdup.text.words import vocabulary


def compare(a: str, b: str, *, ignore: Iterable[str] = ()) -> Match:
    """How `a`, as the query, stands to `b`, with every measure. Text in `ignore` causes no match."""
    query, source = Document("a", checked_text(a)), Document("b", checked_text(b))
    return compare_documents(query, source, ignore=ignore).matches[0]


def compare_documents(query: Document, source: Document, *, ignore: Iterable[str] = ()) -> Result:
    """As `compare`, with all that a query's result has. Its one match may have the relation `none`."""
    ours, theirs = profiles(normalise([query.text, source.text]), vocabulary())
    ignored = Ignored(ignore)
    set_aside = disjoint(ours.text, [SetAside(*span, Reason.IGNORED) for span in ignored.spans(ours.text)])
    masked = [part[:2] for part in set_aside]
    subject = Query(ours.text, masked, ignored=masked)
    verdict = judge(subject, theirs.text, source_ignored=ignored.spans(theirs.text))
    unexplained = Unexplained(subject, [passage[:2] for passage in verdict.passages])
    [verdict] = unexplained.with_rewrites([Source(theirs.text, [(0, ours.text.weight)], verdict)])
    measured = {name: measure(ours, theirs) for name, measure in MEASURES.items()}
    cosine = measured["cosine"][0]
    if verdict.relation is Relation.NONE and cosine >= SAME_TOPIC and not masked:
        verdict = replace(verdict, relation=Relation.TOPIC, score=cosine)
    figures = {name: value for _, named in measured.values() for name, value in named.items()}
    match = to_match(ours, theirs, source, replace(verdict, lcs=measured["lcs"][0]), measures=figures)
    result = to_result(query, subject, set_aside, [passage[:2] for passage in verdict.passages], [match])
    return replace(result, reused=match.query_coverage, quoted=min(result.quoted, match.query_coverage))
