"""Check one document, then add it."""

from esdup.documents import Document
from esdup.engines.base import Engine, Entry
from esdup.indexing.batch import Batch
from esdup.outcomes import Outcome
from esdup.settings import Settings


class Admitter:
    """Adds a document unless the index, or what was admitted a moment ago, has its duplicate.

    Threads must take turns.
    """

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._split: dict[str, frozenset[str]] = {}
        """The token strings of the admitted entries, as sets."""

    def admit(self, settings: Settings, document: Document) -> Outcome:
        engine, batch = self._engine, Batch([document], settings, grouped=self._engine.is_grouped)
        [tenant], entry = batch.tenants, Entry(document, batch.fields[0])
        latest = {each.document.id: each for each in engine.admitted()}
        latest.pop(document.id, None)
        alike = self._alike(entry, list(latest.values()))
        unseen = [each for each in alike if settings.tenant(each.document) == tenant]
        [original] = batch.duplicates(engine, settings, unseen)
        if original in latest and latest[original] not in unseen:
            engine.refresh()  # the search saw a text that has since been replaced
            [original] = batch.duplicates(engine, settings)
        return Outcome(document.id, original or engine.admit(entry, batch.digests[0]))

    def _alike(self, entry: Entry, others: list[Entry]) -> list[Entry]:
        """Those that share a quarter of its grams, or where either has none, a key."""
        grams, keys = (set(entry.fields.get(name, "").split()) for name in ("grams", "keys"))
        known, self._split, alike = self._split, {}, []
        for other in others:
            is_by_grams = grams and "grams" in other.fields
            tokens = other.fields["grams" if is_by_grams else "keys"]
            theirs = self._split[tokens] = known.get(tokens) or frozenset(tokens.split())
            if 4 * len(grams & theirs) >= len(grams) if is_by_grams else not keys.isdisjoint(theirs):
                alike.append(other)
        return alike
