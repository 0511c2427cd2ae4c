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
    fields: list[dict[str, Any]]
    sketches: Sketches | None = None
    """Only for documents that are to be grouped."""


class Batch:
    """Documents with their fingerprints, which are made here unless a worker has made them."""

    def __init__(
        self,
        documents: Sequence[Document],
        settings: Settings,
        prints: Fingerprints | None = None,
        *,
        grouped: bool = True,
    ) -> None:
        self.documents, self.tenants = documents, [settings.tenant(document) for document in documents]
        self.fields, self.sketches = prints or self._fingerprints(settings, grouped)

    @lazy
    def texts(self) -> list[Text]:
        return normalise([document.text for document in self.documents])

    @lazy
    def digests(self) -> list[str]:
        """Equal for exact copies of one tenant. Text with nothing to match on is nobody's copy."""
        return [
            digest(tenant.encode(), text.identity if text.weight else b"\0" + document.id.encode())
            for document, text, tenant in zip(self.documents, self.texts, self.tenants, strict=True)
        ]

    @property
    def labels(self) -> list[Label]:
        return [
            Label(document.id, document.text, tenant, row["group"])
            for document, tenant, row in zip(self.documents, self.tenants, self.fields, strict=True)
        ]

    def duplicates(
        self, engine: Engine, settings: Settings, unseen: Sequence[Entry] = ()
    ) -> list[str | None]:
        """For each document, the id of its best duplicate in the index or in the newer `unseen`."""
        scopes = [
            Scope(settings.tenant_tags(tenant), exclude=(document.id,))
            for document, tenant in zip(self.documents, self.tenants, strict=True)
        ]
        wholes = [partial(str, row.get("wholes", "")) for row in self.fields]
        hunts = candidates.plan(self.texts, wholes, scopes, top=1, short_hits=_SHORT_HITS, only_wholes=True)
        for hunt in hunts:
            hunt.suggest(unseen)
        candidates.run(engine, hunts)
        originals = []
        for hunt in hunts:
            screen(hunt, Ignored(), only_wholes=True)
            found = [each for each in hunt.candidates.values() if each.verdict.relation.is_duplicate]
            originals.append(min(found, key=lambda each: each.rank).document.id if found else None)
        return originals

    def _fingerprints(self, settings: Settings, grouped: bool) -> Fingerprints:
        """As if each document led a group of its own. Only leaders keep their `twins`."""
        fields = settings.fingerprinter.fields(self.documents, self.texts)
        if not grouped:
            return Fingerprints(fields)
        sketches = sketch(self.texts, self.tenants)
        bounds = sketches.owners.searchsorted(range(len(fields) + 1)) * BANDS
        twins = spell_keys(band_keys(sketches.values).ravel(), bounds)
        for row, name, tokens in zip(fields, self.digests, twins, strict=True):
            # Named after the text, so that exact copies share a group even if no run sees both.
            row["group"], row["twins"] = name, tokens
        return Fingerprints(fields, sketches)


def fingerprint(documents: Sequence[Document], settings: Settings, grouped: bool) -> Fingerprints:
    batch = Batch(documents, settings, grouped=grouped)
    return Fingerprints(batch.fields, batch.sketches)
