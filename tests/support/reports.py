"""Results made by hand, whose every figure a test of a report knows."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborHTMLParser

from esdup.documents import Document
from esdup.outcomes import Member
from esdup.results import Match, Passage, Reason, Relation, Result, SetAside

EXAMPLES = Path(__file__).parents[2] / "examples"

# The weights are 20, 20, 30 and 30, and the footer's does not count.
FIRST, SECOND = "Boats leave early today", "Bells ring over the bays"
CHINESE, OWN, FOOTER = "屋顶的菜园只用雨水浇", "Nothing here was borrowed from them", "Share this page"
DRAFT = f"😀 {FIRST}. {SECOND}. <b>{CHINESE}</b>。{OWN}.\n{FOOTER}"
MARKUP = "\"'></title></script><img src=x onerror=document.title=1><script>document.title=1</script>{{7*7}}"


def match(draft: str, source: Document, *pairs: tuple[str, str], **fields: Any) -> Match:
    """A match whose passages are given as (the draft's words, the source's words)."""
    passages = [
        Passage(at := draft.index(ours), at + len(ours), at := source.text.index(theirs), at + len(theirs))
        for ours, theirs in pairs
    ]
    return replace(Match(source, Relation.OVERLAP, 0.5, 0.5, 0.5, 9, 0.4, 0.25, [], passages), **fields)


def result() -> Result:
    """Three sources, of which the third lies under the first, and the second reaches into the footer."""
    both, edited = f"{FIRST}. {SECOND}", f"{FIRST.replace('early', 'late')}. {SECOND}"
    ferry = Document("/shelf/news/ferry.txt", f"<p style='x'>Fog &amp; rain. {edited}. The end.</p>", "Ferry")
    garden = Document("garden", f"{CHINESE}。{FOOTER}")
    matches = [
        match(DRAFT, ferry, (both, edited)),
        match(DRAFT, garden, (CHINESE, CHINESE), (FOOTER, FOOTER)),
        match(DRAFT, Document("bells", SECOND), (SECOND, SECOND)),
    ]
    return Result(
        Document("draft", DRAFT),
        0.7,
        matches,
        [SetAside(DRAFT.index(FOOTER), len(DRAFT), Reason.BOILERPLATE)],
    )


def member(name: str, group: str, size: int, text: str = "text", score: float = 1, **meta: object) -> Member:
    relation = Relation.EXACT if score == 1 else Relation.NEAR
    return Member(Document(name, text, meta=meta), group, name == group, size, relation, score)


def texts(page: str, selector: str) -> list[str]:
    return [" ".join(node.text().split()) for node in LexborHTMLParser(page).css(selector)]
