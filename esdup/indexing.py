"""Turn a stream of documents into entries: fingerprinted, grouped, and if asked, free of duplicates."""

from array import array
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from esdup.documents import Document, OnError, Record, as_document, raise_error
from esdup.engines.base import Engine, Entry, Lookup, Scope
from esdup.errors import EngineError, InputError
from esdup.fingerprints.fields import BAND_KEYS, digest
from esdup.fingerprints.metadata import stamped
from esdup.fingerprints.sketch import BANDS, Sketches, band_keys, sketch
from esdup.fingerprints.tokens import spell_each
from esdup.grouping.groups import Groups, Label, sketch_labels
from esdup.matching.boilerplate import Ignored
from esdup.pipelines import ahead, document_batches
from esdup.results import Outcome
from esdup.searching import candidates
from esdup.searching.screening import screen
from esdup.settings import Settings
from esdup.text.hashing import is_new
from esdup.text.normalise import normalise

_SHORT_HITS = 8
_TOGETHER, _LEADERS_TOGETHER, _LEADERS_EACH = 25, 75, 6
"""Most documents have no duplicate, so several are looked up at once, and singly only if that overflows."""


class Fingerprints(NamedTuple):
    sketches: Sketches
    fields: list[dict[str, Any]]


def fingerprint(documents: Sequence[Document], settings: Settings) -> Fingerprints:
    """As if each document led a group of its own. Only leaders keep their `twins`."""
    texts = normalise([document.text for document in documents])
    tenants = [settings.tenant(document) for document in documents]
    sketches, fields = sketch(texts, tenants), settings.fingerprinter.fields(documents, texts)
    twins = spell_each(
        band_keys(sketches.values).ravel(), sketches.owners.searchsorted(range(len(texts) + 1)) * BANDS
    )
    for document, text, tenant, row, tokens in zip(documents, texts, tenants, fields, twins, strict=True):
        # Named after the text, so that exact copies share a group even if no run sees both.
        row["group"] = digest(tenant, text.identity, "" if text.weight else document.id)
        row["twins"] = tokens
    return Fingerprints(sketches, fields)


class Batch:
    """Documents with their fingerprints."""

    def __init__(
        self, documents: Sequence[Document], settings: Settings, prints: Fingerprints | None = None
    ) -> None:
        self.documents = documents
        self.sketches, self.fields = prints or fingerprint(documents, settings)
        self.labels = [
            Label(document.id, document.text, settings.tenant(document), row["group"])
            for document, row in zip(documents, self.fields, strict=True)
        ]

    def duplicates(
        self, engine: Engine, settings: Settings, unseen: Sequence[Entry] = ()
    ) -> list[str | None]:
        """For each document, the id of its best duplicate in the index or in the newer `unseen`."""
        scopes = [Scope(settings.tenant_tags(label.tenant), exclude=(label.id,)) for label in self.labels]
        bands = [partial(str, row["keys"][BAND_KEYS]) for row in self.fields]
        texts = normalise([document.text for document in self.documents])
        hunts = candidates.plan(texts, bands, scopes, top=1, short_hits=_SHORT_HITS)
        for hunt in hunts:
            hunt.suggest(unseen)
        candidates.run(engine, hunts)
        originals = []
        for hunt in hunts:
            screen(hunt, Ignored(), only_wholes=True)
            found = [each for each in hunt.candidates.values() if each.verdict.relation.is_duplicate]
            originals.append(min(found, key=lambda each: each.rank).document.id if found else None)
        return originals


class Indexer:
    """One run of adding. It remembers the run's groups, which the engine cannot show until the end."""

    def __init__(
        self, earlier: Engine | None, settings: Settings, on_skip: Callable[[Outcome], None] | None = None
    ) -> None:
        """`earlier` has the documents from before the run. With `on_skip`, duplicates go there instead."""
        self._earlier, self._settings, self._on_skip = earlier, settings, on_skip
        self._groups = Groups()
        self._fetched: set[str] = set()
        self._written: dict[str, str] = {}
        self._id_hashes = array("q")

    @property
    def count(self) -> int:
        return len(self._id_hashes)

    @property
    def repeated_ids(self) -> int:
        return self.count - int(is_new(np.sort(self._id_hashes)).sum())

    def entries(self, documents: Iterable[Document], processes: int = 0) -> Iterator[list[Entry]]:
        batches = document_batches(documents, lambda document: document)
        for some, prints in ahead(partial(fingerprint, settings=self._settings), batches, processes):
            yield self.finish(Batch(some, self._settings, prints))

    def finish(self, batch: Batch) -> list[Entry]:
        if self._earlier and not self.count and not self._earlier.count(Scope()):
            self._earlier = None
        entries = self._without_duplicates(batch, self._on_skip) if self._on_skip else self._grouped(batch)
        self._id_hashes.extend(hash(entry.document.id) for entry in entries)
        return entries

    def _grouped(self, batch: Batch) -> list[Entry]:
        if self._earlier:
            self._recall_leaders(batch, self._earlier)
        outcomes = self._groups.assign(batch.labels, batch.sketches, _is_other_or_unchanged)
        for label, row, joined in zip(batch.labels, batch.fields, outcomes, strict=True):
            if joined:
                row["group"] = joined.leader.group
                if joined.leader.id != label.id:
                    del row["twins"]
        return list(map(Entry, batch.documents, batch.fields))

    def _without_duplicates(self, batch: Batch, on_skip: Callable[[Outcome], None]) -> list[Entry]:
        """A document is skipped only for an original that is still there: not one that this run replaced."""
        stored = (
            batch.duplicates(self._earlier, self._settings) if self._earlier else [None] * len(batch.labels)
        )

        def is_current(label: Label, leader: Label) -> bool:
            return label.id != leader.id and self._written.get(leader.id) == leader.group

        entries = []
        outcomes = self._groups.assign(batch.labels, batch.sketches, is_current)
        for document, row, original, joined in zip(
            batch.documents, batch.fields, stored, outcomes, strict=True
        ):
            if original is not None and original not in self._written:
                on_skip(Outcome(document.id, original))
            elif joined:
                on_skip(Outcome(document.id, joined.leader.id))
            else:
                self._written[document.id] = row["group"]
                entries.append(Entry(document, row))
        return entries

    def _recall_leaders(self, batch: Batch, engine: Engine) -> None:
        """Make known to this run the index's groups that the batch may join."""
        twins = [row["twins"] for row in batch.fields]
        parts = [twins[start : start + _TOGETHER] for start in range(0, len(twins), _TOGETHER)]
        answers = engine.search([Lookup("twins", "".join(part), _LEADERS_TOGETHER) for part in parts])
        crowded = [
            t
            for part, hits in zip(parts, answers, strict=True)
            if len(hits) == _LEADERS_TOGETHER
            for t in part
        ]
        answers += engine.search([Lookup("twins", tokens, _LEADERS_EACH) for tokens in crowded])
        found = {entry.document.id: entry for hits in answers for entry in hits}
        leaders = [found[name] for name in sorted(found.keys() - self._fetched)]
        self._fetched.update(found)
        labels = [
            Label(e.document.id, e.document.text, self._settings.tenant(e.document), e.fields["group"])
            for e in leaders
        ]
        list(self._groups.assign(labels, sketch_labels(labels), lambda _label, _leader: False))


class Refusals:
    """Lets good records go on beside bad ones, and makes sure that the bad ones are heard of."""

    def __init__(self, on_error: OnError | None) -> None:
        self._unheard: list[InputError] = []
        self.report = on_error or self._unheard.append
        self._by_engine = 0

    def accepted(self, records: Iterable[Record], settings: Settings) -> Iterator[Document]:
        for record in records:
            try:
                document = as_document(record)
                settings.tenant(document)
            except InputError as error:
                self.report(error)
            else:
                yield document

    def by_engine(self, error: InputError) -> None:
        self._by_engine += 1
        self.report(error)

    def settle(self, sent: int) -> int:
        """How many of those sent to the engine were stored."""
        stored = sent - self._by_engine
        if self._unheard:
            raise InputError(f"{stored} stored, {len(self._unheard)} refused; the first: {self._unheard[0]}")
        return stored


def admit(engine: Engine, settings: Settings, document: Document) -> Outcome:
    """Add one document if neither the index nor what was admitted a moment ago has its duplicate."""
    batch = Batch([document], settings)
    [label], [fields] = batch.labels, batch.fields
    latest = {entry.document.id: entry for entry in engine.admitted() if entry.document.id != document.id}
    tokens: dict[str, set[str]] = {
        name: set(fields[name].split()) for name in ("grams", "keys") if name in fields
    }
    unseen = [
        entry
        for entry in latest.values()
        if _may_resemble(tokens, entry) and settings.tenant(entry.document) == label.tenant
    ]
    [original] = batch.duplicates(engine, settings, unseen)
    if original in latest and latest[original] not in unseen:
        engine.refresh()  # the search saw a text that has since been replaced
        [original] = batch.duplicates(engine, settings)
    return Outcome(document.id, original or engine.admit(Entry(document, fields), label.group))


def _may_resemble(tokens: Mapping[str, set[str]], entry: Entry) -> bool:
    if "grams" in tokens and "grams" in entry.fields:
        return 4 * len(tokens["grams"].intersection(entry.fields["grams"].split())) >= len(tokens["grams"])
    return not tokens["keys"].isdisjoint(entry.fields["keys"].split())


def rebuild(
    engine: Engine, settings: Settings, on_progress: Callable[[int, int], None], processes: int
) -> int:
    """Fingerprint every document again into a new index, which then takes the old one's place."""
    with engine.rebuild(settings.to_json()) as fresh:
        total, indexer = engine.count(Scope()), Indexer(None, settings)

        origins: deque[Mapping[str, Any]] = deque()

        def documents() -> Iterator[Document]:
            for entry in engine.scan(Scope()):
                origins.append(entry.fields)
                yield entry.document

        def restamped(entry: Entry) -> Entry:
            old = {**entry.fields, **origins.popleft()}
            return Entry(entry.document, stamped(entry.fields, old["added"], old.get("source")))

        def batches() -> Iterator[list[Entry]]:
            for entries in indexer.entries(documents(), processes):
                yield list(map(restamped, entries))
                on_progress(indexer.count, total)

        fresh.write(batches(), raise_error)
        if not fresh.count(Scope()) == total == engine.count(Scope()):
            raise EngineError("the index was written to during the rebuild, so it stays as it was")
    return total


def _is_other_or_unchanged(label: Label, leader: Label) -> bool:
    return label.id != leader.id or label.group == leader.group
