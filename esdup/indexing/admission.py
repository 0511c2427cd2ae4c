"""Check one document, then add it."""

from collections.abc import Mapping

from esdup.documents import Document
from esdup.engines.base import Engine, Entry
from esdup.indexing.batch import Batch
from esdup.results import Outcome
from esdup.settings import Settings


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
