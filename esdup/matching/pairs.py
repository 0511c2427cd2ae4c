"""Judge two texts with no index."""

from collections.abc import Iterable
from dataclasses import replace

from esdup.documents import Document, checked_text
from esdup.matching.boilerplate import Ignored
from esdup.matching.evidence import profiles, raw_spans, to_match
from esdup.matching.query import Query
from esdup.matching.rules import MEASURES
from esdup.matching.topics import SAME_TOPIC
from esdup.matching.verdict import judge
from esdup.results import Match, Reason, Relation, Result, SetAside
from esdup.text.normalise import normalise
from esdup.text.words import vocabulary


def compare(a: str, b: str, *, ignore: Iterable[str] = ()) -> Match:
    """How `a`, as the query, stands to `b`, with every measure. Text in `ignore` causes no match."""
    query, source = Document("a", checked_text(a)), Document("b", checked_text(b))
    return compare_documents(query, source, ignore=ignore).matches[0]


def compare_documents(
    query: Document, source: Document, ignored: Ignored | None = None, *, ignore: Iterable[str] = ()
) -> Result:
    """A result whose one match may have the relation `none`."""
    ours, theirs = profiles(normalise([query.text, source.text]), vocabulary())
    subject = Query(ours.text, (ignored or Ignored(ignore)).spans(ours.text))
    verdict = judge(subject, theirs.text)
    measured = {name: measure(ours, theirs) for name, measure in MEASURES.items()}
    cosine = measured["cosine"][0]
    if verdict.relation is Relation.NONE and cosine >= SAME_TOPIC and not subject.masked:
        verdict = replace(verdict, relation=Relation.TOPIC, score=cosine)
    figures = {name: value for _, named in measured.values() for name, value in named.items()}
    match = to_match(ours, theirs, source, replace(verdict, lcs=measured["lcs"][0]), measures=figures)
    aside = [SetAside(*span, Reason.IGNORED) for span in raw_spans(ours.text, subject.masked)]
    return Result(query, match.query_coverage, [match], aside)
