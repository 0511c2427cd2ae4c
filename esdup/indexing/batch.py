"""Documents with their fingerprints, and the check of those against an index."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from esdup.documents import Document
from esdup.engines.base import Engine, Entry, Scope
from esdup.fingerprints.fields import digest
from esdup.fingerprints.sketch import BANDS, Sketches, band_keys, sketch
from esdup.fingerprints.tokens import spell_keys
from esdup.grouping.groups import Label
from esdup.lazy import lazy
from esdup.matching.boilerplate import Ignored
from esdup.searching import candidates
from esdup.searching.screening import screen
from esdup.settings import Settings
from esdup.text.normalise import Text, normalise

_SHORT_HITS = 8


class Fingerprints(NamedTuple):
    sketches: Sketches
    fields: list[dict[str, Any]]


def fingerprint(
    documents: Sequence[Document], settings: Settings, texts: Sequence[Text] = ()
) -> Fingerprints:
    """As if each document led a group of its own. Only leaders keep their `twins`."""
    texts = texts or normalise([document.text for document in documents])
    tenants = [settings.tenant(document) for document in documents]
    sketches, fields = sketch(texts, tenants), settings.fingerprinter.fields(documents, texts)
    twins = spell_keys(
        band_keys(sketches.values).ravel(), sketches.owners.searchsorted(range(len(texts) + 1)) * BANDS
    )
    for document, text, tenant, row, tokens in zip(documents, texts, tenants, fields, twins, strict=True):
        # Named after the text, so that exact copies share a group even if no run sees both.
        row["group"] = digest(tenant.encode(), text.identity if text.weight else b"\0" + document.id.encode())
        row["twins"] = tokens
    return Fingerprints(sketches, fields)


class Batch:
    """Documents with their fingerprints."""

    def __init__(
        self, documents: Sequence[Document], settings: Settings, prints: Fingerprints | None = None
    ) -> None:
        self.documents = documents
        self.sketches, self.fields = prints or fingerprint(documents, settings, self._texts)
        self.labels = [
            Label(document.id, document.text, settings.tenant(document), row["group"])
            for document, row in zip(documents, self.fields, strict=True)
        ]

    @lazy
    def _texts(self) -> list[Text]:
        return normalise([document.text for document in self.documents])

    def duplicates(
        self, engine: Engine, settings: Settings, unseen: Sequence[Entry] = ()
    ) -> list[str | None]:
        """For each document, the id of its best duplicate in the index or in the newer `unseen`."""
        scopes = [Scope(settings.tenant_tags(label.tenant), exclude=(label.id,)) for label in self.labels]
        wholes = [partial(str, row.get("wholes", "")) for row in self.fields]
        hunts = candidates.plan(self._texts, wholes, scopes, top=1, short_hits=_SHORT_HITS, only_wholes=True)
        for hunt in hunts:
            hunt.suggest(unseen)
        candidates.run(engine, hunts)
        originals = []
        for hunt in hunts:
            screen(hunt, Ignored(), only_wholes=True)
            found = [each for each in hunt.candidates.values() if each.verdict.relation.is_duplicate]
            originals.append(min(found, key=lambda each: each.rank).document.id if found else None)
        return originals
