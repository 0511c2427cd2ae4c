"""The documents of an index that new ones may duplicate, found by the keys that the index has anyway."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Protocol, cast

from esdup.documents import Document
from esdup.duplicates.candidates import PAIRED, WITNESSES
from esdup.duplicates.describing import copy_names, without_ignored
from esdup.duplicates.policy import Policy
from esdup.engines.base import Entry, EntryFields, Lookup, Scope
from esdup.fingerprints.fields import COPY_KEYS
from esdup.fingerprints.grams import SHORT, gram_tokens
from esdup.fingerprints.metadata import EARLIEST, LATEST, date_key
from esdup.fingerprints.passages import KEY_WEIGHT
from esdup.settings import Settings
from esdup.text.normalise import normalise

_SAMPLE = 24
"""A long text is looked up by so many of its passage keys: the lowest, which are a MinHash sketch."""

_ONE_IN, _ONE_IN_BY_MEASURE = 4, 6
"""A hit must hold one in this many of the tokens. A higher figure finds heavier edits, and more strangers."""

_SHARED = 0.42
"""The share of the shorter text's grams that a hit must have. Grouping then asks for more."""

_HITS, _HITS_BY_MEASURE = PAIRED, 30
_EXACT_TOGETHER = 100
"""Most documents have no exact copy, so many are looked up at once, and singly only if that overflows."""

_RARE_KEYS, _END_KEYS = 200, 3
_FEW_KEYS = 2 * SHORT // KEY_WEIGHT
"""A text with more passage keys than this is too long to have a duplicate that is stored by its grams."""

_LONGEST_BY_GRAMS = SHORT * 4 // 3


def exact_key(fields: EntryFields) -> str:
    """Of a document that was just fingerprinted. It is "" for a text that is nobody's copy."""
    return fields.get("copy_keys", "").partition(" ")[0]


class Searchable(Protocol):
    """The part of `Engine` that finding duplicates needs."""

    def search(self, lookups: Sequence[Lookup]) -> list[list[Entry]]: ...

    def count(self, scope: Scope) -> int: ...


class Stored:
    """Looks up the stored documents that new ones are to be compared with."""

    def __init__(self, engine: Searchable, settings: Settings, policy: Policy) -> None:
        self._engine, self._settings, self._policy = engine, settings, policy
        self._one_in = _ONE_IN_BY_MEASURE if policy.measure else _ONE_IN
        self._hits = _HITS_BY_MEASURE if policy.measure else _HITS

    def candidates(self, entries: Sequence[Entry]) -> list[Entry]:
        """The documents that resemble these entries, the oldest first.

        Others that begin or end as they do come too, since those show which text is boilerplate. The entries
        must have been through `as_asked`. Where there are no hits, this takes one request.
        """
        entries = [entry for entry in entries if exact_key(entry.fields)]
        scopes = [self._scope(entry.document) for entry in entries]
        by_scope: dict[Scope, list[Entry]] = defaultdict(list)
        for entry, scope in zip(entries, scopes, strict=True):
            by_scope[scope].append(entry)
        together = [
            (scope, some[start : start + _EXACT_TOGETHER])
            for scope, some in by_scope.items()
            for start in range(0, len(some), _EXACT_TOGETHER)
        ]
        exact = [
            Lookup(COPY_KEYS, " ".join(exact_key(each.fields) for each in some), len(some) + _HITS - 1, scope)
            for scope, some in together
        ]
        alike = [(e, lookup) for e, s in zip(entries, scopes, strict=True) for lookup in self._alike(e, s)]
        lookups = [*exact, *(lookup for _, lookup in alike)]
        answers = self._without_strangers(lookups, self._search(lookups))

        further: list[Lookup] = []
        for (scope, some), lookup, hits in zip(together, exact, answers, strict=False):
            if len(hits) >= lookup.size:
                further += (each for entry in some for each in _copies(entry, scope))
        for (entry, lookup), hits in zip(alike, answers[len(exact) :], strict=True):
            if hits and lookup.field == "keys" and hits[0].document.text != entry.document.text:
                further += _beside_common_text(entry, lookup, hits)
        hits = oldest_first([*chain(*answers), *chain(*self._search(list(dict.fromkeys(further))))])
        return [hit for hit in hits if self._policy.accepts(hit.document)]

    def leaders(self, entries: Sequence[Entry], gone: set[str]) -> list[Entry]:
        """For each group that these stored entries are in, its first document or an exact copy of that.

        If that has been deleted, or its id is in `gone`, the entries stand in for it.
        """
        entries = [entry for entry in entries if entry.document.id not in gone and "group" in entry.fields]
        leaders = self._leading(entries)
        led = {entry.fields["group"] for entry in leaders}
        lacking = {entry.fields["group"]: entry for entry in entries if entry.fields["group"] not in led}
        lookups = [
            Lookup(COPY_KEYS, key, _HITS, Scope(self._tenant_tags(entry.document)))
            for group, entry in lacking.items()
            if (key := _key_in(group))
        ]
        hits = (hit for hit in chain(*self._search(lookups)) if hit.document.id not in gone)
        leaders += self._leading([hit for hit in hits if hit.fields.get("group") in lacking])
        led = {entry.fields["group"] for entry in leaders}
        return oldest_first([*leaders, *(entry for entry in entries if entry.fields["group"] not in led)])

    def _leading(self, entries: Sequence[Entry]) -> list[Entry]:
        """Those whose group is named after them."""
        entries = [entry for entry in entries if self._policy.accepts(entry.document)]
        documents = [entry.document for entry in entries]
        names = copy_names(documents, normalise([each.text for each in documents]), self._policy)
        return [
            each for each, name in zip(entries, names, strict=True) if each.fields["group"].endswith(name)
        ]

    def _without_strangers(self, lookups: Sequence[Lookup], answers: list[list[Entry]]) -> list[list[Entry]]:
        """Leave out the hits by grams that share only a few words. Most do, and sketching them is slower."""
        pairs = list(zip(lookups, answers, strict=True))
        raw = list({hit.document.text for lookup, hits in pairs if lookup.field == "grams" for hit in hits})
        if not raw or self._policy.measure:
            return answers
        grams = dict(zip(raw, map(str.split, gram_tokens(normalise(raw))), strict=True))

        def close(lookup: Lookup, hits: list[Entry]) -> list[Entry]:
            ours = set(lookup.tokens.split())
            return [hit for hit in hits if _may_be_close(ours, grams[hit.document.text], hit.document)]

        return [close(lookup, hits) if lookup.field == "grams" else hits for lookup, hits in pairs]

    def _search(self, lookups: Sequence[Lookup]) -> list[list[Entry]]:
        return self._engine.search(lookups) if lookups else []

    def as_asked(self, entries: Sequence[Entry]) -> Sequence[Entry]:
        """The entries, and for each that holds ignored text, one more with the keys of the rest.

        Otherwise the holders of the ignored text could crowd a duplicate out of the hits.
        """
        if not self._policy.ignore:
            return entries
        documents = [entry.document for entry in entries]
        rests = without_ignored(normalise([document.text for document in documents]), self._policy)
        rows = replace(self._settings.fingerprinter, lean=True).fields(documents, rests)
        pairs = zip(entries, cast(list[EntryFields], rows), strict=True)
        return [*entries, *(Entry(e.document, row) for e, row in pairs if row["keys"] != e.fields["keys"])]

    def _alike(self, entry: Entry, scope: Scope) -> Iterator[Lookup]:
        keys, grams = entry.fields["keys"].split(), entry.fields.get("grams", "")
        if not grams or len(keys) > _FEW_KEYS // 4 or self._policy.ignore:
            sample = sorted(set(keys))[:_SAMPLE]
            yield Lookup("keys", " ".join(sample), self._hits, scope, max(1, len(sample) // self._one_in))
        if not grams and len(keys) <= _FEW_KEYS:
            [text] = normalise([entry.document.text])
            grams = gram_tokens([text])[0] if text.weight <= _LONGEST_BY_GRAMS else ""
        if grams:
            yield Lookup("grams", grams, self._hits, scope, max(1, grams.count(" ") // self._one_in))

    def _scope(self, document: Document) -> Scope:
        if (within := self._policy.within) is None:
            return Scope(self._tenant_tags(document))
        name, date = self._policy.date(document)
        span = date_key(name, max(EARLIEST, date - within)), date_key(name, min(LATEST, date + within))
        return Scope(self._tenant_tags(document), (span,))

    def _tenant_tags(self, document: Document) -> tuple[str, ...]:
        return self._settings.tenant_tags(self._settings.tenant(document))


def oldest_first(entries: Sequence[Entry]) -> list[Entry]:
    """Each id once. Of two entries with one id, the later in the list is the newer."""
    latest = {entry.document.id: entry for entry in entries}
    return sorted(latest.values(), key=lambda entry: (entry.fields.get("added", 0), entry.document.id))


def group_name(key: str, digest: str) -> str:
    """A group is named after its first text, so that exact copies share one even if no run sees both.

    The name begins with the text's exact key, by which the first document can be looked up from any member.
    """
    return f"{key.encode().hex()}-{digest}"


def _may_be_close(ours: set[str], theirs: list[str], document: Document) -> bool:
    """By the grams of both. The names of LaTeX's commands vary with the typist, so those say too little."""
    return "\\" in document.text or len(ours.intersection(theirs)) >= _SHARED * min(len(ours), len(theirs))


def _key_in(group: str) -> str:
    try:
        return bytes.fromhex(group.partition("-")[0]).decode()
    except ValueError:
        return ""


def _copies(entry: Entry, scope: Scope) -> Iterator[Lookup]:
    """Many records may have one placeholder for a body, and then the copy is the one with this title."""
    yield Lookup(COPY_KEYS, exact_key(entry.fields), _HITS, scope)
    if entry.document.distinguishing_title and (grams := entry.fields.get("title_grams")):
        yield Lookup("title_grams", grams, _HITS, scope, max(1, grams.count(" ") // 2))


def _beside_common_text(entry: Entry, asked: Lookup, hits: Sequence[Entry]) -> Iterator[Lookup]:
    """Lookups for other documents that begin or end as the entry or its best hit does.

    If the list of hits was full, a duplicate may have been crowded out, so the entry's rarer keys follow.
    """
    for each in (entry, hits[0]):
        keys = each.fields.get("keys", "").split()
        for end in (keys[:_END_KEYS], keys[-_END_KEYS:]):
            if len(end) == _END_KEYS:
                yield Lookup("keys", " ".join(end), WITNESSES + 2, asked.scope, _END_KEYS - 1)
    if len(hits) >= asked.size:
        holders = Counter(key for hit in hits for key in set(hit.fields.get("keys", "").split()))
        if rare := sorted({key for key in entry.fields["keys"].split() if 2 * holders[key] < len(hits)}):
            yield Lookup("keys", " ".join(rare[:_RARE_KEYS]), asked.size, asked.scope)
