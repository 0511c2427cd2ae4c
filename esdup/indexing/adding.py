"""`Index.add` and `Index.add_if_new`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from esdup.documents import Document, OnError, Record, TextField
from esdup.duplicates.policy import DuplicateOptions, Policy
from esdup.engines.base import Engine
from esdup.errors import InputError, UsageError
from esdup.indexing.admitting import Admitter
from esdup.indexing.indexer import Indexer
from esdup.indexing.prepared import Preparer
from esdup.indexing.refusals import Refusals
from esdup.indexing.replacing import Ledger, Replace
from esdup.indexing.skipping import Skipper
from esdup.outcomes import Added, Outcome


class IfNewOptions(DuplicateOptions, total=False):
    """See `Index.add_if_new`."""

    text_field: TextField


class AddOptions(IfNewOptions, total=False):
    """See `Index.add`."""

    skip_duplicates: bool
    replace: Replace
    on_skip: Callable[[Outcome], None] | None
    on_error: OnError | None


def policy_in(options: Mapping[str, Any], known: frozenset[str]) -> Policy:
    """From a call's options, which may be any of those `known`."""
    own = known - DuplicateOptions.__optional_keys__
    return Policy.of({name: value for name, value in options.items() if name not in own})


def add(
    engine: Engine, preparer: Preparer, records: Iterable[Record], options: AddOptions, processes: int
) -> Added:
    refusals, is_skipping = Refusals(options.get("on_error")), options.get("skip_duplicates", False)
    policy = preparer.policy
    if (policy.measure or policy.least_score or policy.within or policy.ignore) and not (
        is_skipping or preparer.is_grouped
    ):
        raise UsageError(
            "an embedded index has no groups, so these options apply only when skipping duplicates"
        )
    ledger = Ledger(engine, options.get("replace", "always"), refusals.report)
    checked = refusals.accepted(records, policy, options.get("text_field"))
    documents, skipper = ledger.accepted(checked), Skipper(engine, preparer, refusals.by_engine)
    skipped: list[Outcome] = []
    if is_skipping:
        try:
            skipper.add(documents, processes)
            engine.refresh()
        finally:
            for outcome in skipper.skipped():
                (options.get("on_skip") or skipped.append)(outcome)
    else:
        indexer = Indexer(engine, preparer.settings, policy=policy, grouped=preparer.is_grouped)
        engine.write(indexer.entries(documents, processes), refusals.by_engine)
    new, changed, unchanged = ledger.counts(skipper.positions)
    count = refusals.stored_of(new + changed + unchanged)
    # An engine does not say which record it refused. One that is unchanged was taken before.
    changed = min(changed, max(0, count - unchanged))
    new = max(0, count - changed - unchanged)
    return Added(count, skipped, ledger.repeated_ids, new, changed, count - new - changed, skipper.conflicts)


def add_if_new(engine: Engine, preparer: Preparer, documents: Sequence[Document]) -> list[Outcome]:
    """Good records are stored beside one that the engine refuses, and then an InputError tells of it."""
    errors: list[InputError] = []
    admitted = Admitter(engine, preparer, errors.append).admit(preparer.one(documents))
    if errors:
        raise errors[0]
    return admitted.outcomes
