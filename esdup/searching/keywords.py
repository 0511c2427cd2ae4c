"""Keyword search: `+must -not "a phrase" optional`.

The engine narrows by words, and each term is then checked in the text itself. So phrases need no
positions in the index, and no character of the expression ever reaches an engine as syntax.
"""

import re
from collections.abc import Iterator
from itertools import islice, pairwise

from esdup.documents import Document
from esdup.engines.base import MAX_HITS, Engine, Lookup, Scope
from esdup.errors import UsageError
from esdup.fingerprints.fields import word_tokens
from esdup.fingerprints.tokens import spell
from esdup.matching.matches import rounded
from esdup.matching.query import union
from esdup.results import Hit, Span
from esdup.text.characters import HAN_RANGE, fold, to_text
from esdup.text.hashing import Hashes
from esdup.text.normalise import Text, normalise
from esdup.text.words import Vocabulary, hash_strings

LONGEST_EXPRESSION = 120
"""In words and Chinese characters, which keeps a request within the servers' clause limit."""

_TERM = re.compile(r'([-+]?)(?:"([^"]*)"?|([^\s"]+))')
_PART = re.compile(rf"([{HAN_RANGE}]+)|[^\W_{HAN_RANGE}]+")
_LETTER = rf"[^\W_{HAN_RANGE}]"
_FIRST_HITS = 50
_SNIPPET, _LEAD = 180, 40
_USUAL_WEIGHT = 2000


class _Term:
    """A word or phrase of the expression: the tokens to ask an engine for, and the pattern to check."""

    def __init__(self, sign: str, text: Text, vocabulary: Vocabulary) -> None:
        def spelled(hashes: Hashes) -> str:
            return spell(word_tokens(hashes, vocabulary))

        self.sign = sign
        parts = list(_PART.finditer(text.folded))
        pattern = r"[\W_]*".join(r"\s*".join(part[0]) if part[1] else re.escape(part[0]) for part in parts)
        suffix = re.match(r"[+#]*", text.folded[parts[-1].end() :])  # as in c++
        pattern += re.escape(suffix[0]) if suffix else ""
        self.pattern = re.compile(
            ("" if parts[0][1] else f"(?<!{_LETTER})") + pattern + ("" if parts[-1][1] else f"(?!{_LETTER})")
        )
        # A document may cut Chinese into other words than the term does, so any part of it will do.
        self.clauses = [
            spelled(_pairs_and_characters(part[0]) if part[1] else hash_strings([part[0]])) for part in parts
        ]
        self.size = sum(len(part[0]) if part[1] else 1 for part in parts)
        words = vocabulary.words([text])
        self.tokens = "".join(self.clauses) + spelled(words.hashes)
        self.idf = int(words.idfs.sum())
        self.is_one_token = self.size <= 2 and len(parts) == 1 and text.folded.strip() == parts[0][0]
        self.whole = spelled(hash_strings([parts[0][0]]))


def _pairs_and_characters(run: str) -> Hashes:
    return hash_strings([*map("".join, pairwise(run)), *run])


def search(engine: Engine, vocabulary: Vocabulary, expression: str, scope: Scope, top: int) -> list[Hit]:
    if not 1 <= top <= MAX_HITS:
        raise UsageError(f"top must lie between 1 and {MAX_HITS}")
    found = _TERM.findall(to_text(fold(expression)[0]))
    if all(sign == "-" for sign, _, _ in found):
        raise UsageError("give at least one word to look for, beside those to leave out")
    texts = normalise([phrase or word for _, phrase, word in found])
    terms = [
        _Term(row[0], text, vocabulary)
        for row, text in zip(found, texts, strict=True)
        if _PART.search(text.folded)
    ]
    if sum(term.size for term in terms) > LONGEST_EXPRESSION:
        raise UsageError(
            f"an expression may have {LONGEST_EXPRESSION} words or Chinese characters; use `query`"
        )
    if all(term.sign == "-" for term in terms):
        return []
    hits = list(_hits(engine, terms, scope, max(_FIRST_HITS, 2 * top)))
    return sorted(hits, key=lambda hit: (-hit.score, hit.id))[:top]


def _hits(engine: Engine, terms: list[_Term], scope: Scope, wanted: int) -> Iterator[Hit]:
    """Ask for more and more until half of `wanted` have passed the check, or the index has no more."""
    tokens = " ".join(dict.fromkeys("".join(term.tokens for term in terms if term.sign != "-").split()))
    required = tuple(clause for term in terms if term.sign == "+" for clause in term.clauses)
    forbidden = "".join(term.whole for term in terms if term.sign == "-" and term.is_one_token)
    seen: set[str] = set()
    size, passed = min(wanted, MAX_HITS), 0
    while True:
        [entries] = engine.search([Lookup("words", tokens, size, scope, 1, required, forbidden)])
        documents = [entry.document for entry in entries if entry.document.id not in seen]
        seen.update(document.id for document in documents)
        bodies, titles = normalise([d.text for d in documents]), normalise([d.title for d in documents])
        for document, body, title in zip(documents, bodies, titles, strict=True):
            if hit := _checked(document, body, title, terms):
                passed += 1
                yield hit
        if 2 * passed >= wanted or len(entries) < size or size == MAX_HITS:
            return
        size = min(6 * size, MAX_HITS)


def _checked(document: Document, body: Text, title: Text, terms: list[_Term]) -> Hit | None:
    score, places = 0.0, []
    for term in terms:
        found = [each.span() for each in islice(term.pattern.finditer(body.folded), 50)]
        count = len(found) + 2 * bool(term.pattern.search(title.folded))
        if (term.sign == "+" and not count) or (term.sign == "-" and count):
            return None
        # As in BM25, further occurrences add less and less, and count for less in a long document.
        score += term.idf * count / (count + 0.25 + 0.5 * min(2, body.weight / _USUAL_WEIGHT))
        places.append(found)
    if not score:
        return None
    return Hit(
        document,
        rounded(score / sum(term.idf for term in terms if term.sign != "-")),
        *_snippet(body, places),
    )


def _snippet(body: Text, places: list[list[Span]]) -> tuple[str, list[Span]]:
    """The stretch that shows the most different terms, and where they stand in it."""

    def terms_from(start: int) -> int:
        return sum(
            any(start <= first and last <= start + _SNIPPET - _LEAD for first, last in each)
            for each in places
        )

    spans = union([span for each in places for span in each])
    best = max((first for first, _ in spans), key=terms_from, default=0)
    start = max(0, best - _LEAD)
    if start and (space := body.folded.find(" ", start, best)) >= 0:
        start = space + 1
    end = max([start + _SNIPPET, *(last for first, last in spans if first < start + _SNIPPET)])
    snippet = re.sub(r"\s", " ", body.shown[start:end]).rstrip()
    return snippet, [
        (max(first, start) - start, last - start) for first, last in spans if start < last <= end
    ]
