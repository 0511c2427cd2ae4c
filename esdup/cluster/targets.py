"""What the two ways of attaching share: reading changed documents, and fingerprinting them in order."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from esdup.cluster.attachment import Attached, AttachOptions
from esdup.cluster.checkpoints import Checkpoint
from esdup.cluster.progress import ProgressIndex
from esdup.cluster.source import SourceIndex, SourceShard, Survey
from esdup.cluster.text_fields import check_field, chosen_layout
from esdup.documents import Document, OnError, checked_document
from esdup.duplicates.policy import DuplicateOptions, Policy
from esdup.engines.base import Entry, Lookup, Scope
from esdup.engines.server import ServerEngine
from esdup.engines.server.connection import Json
from esdup.engines.server.layouts import UserLayout, origin_of, unique_name
from esdup.indexing.indexer import Indexer
from esdup.settings import Settings


@dataclass(frozen=True, slots=True)
class SourceDocument:
    """A user's document as it was read."""

    shard: SourceShard
    hit: Json
    document: Document
    raw: str
    """Its `_source` as the user spelled it, where it is to be written back."""


Fingerprinted = Sequence[tuple[SourceDocument, Mapping[str, Any]]]


class Target(ABC):
    """Where the fingerprints of a source's documents go."""

    listed: Json
    """What a listing of the source's documents must show, for `outdated`."""
    is_written_back: bool
    layout: Json
    settings: Settings
    basis: str
    """A digest of all that the fingerprints depend on."""

    def __init__(self, engine: ServerEngine, source: str, options: AttachOptions) -> None:
        self.engine, self.source = engine, SourceIndex(engine.connection, source)
        self._options, self._is_dry = options, options.get("dry_run", False)
        self.progress_index = ProgressIndex(engine.connection, engine.original_name())
        self.saved = self.progress_index.load().get(source) if _has_settings(engine) else None
        """What the last run left, unless that was on an earlier index of this name."""
        self.duplicates = _given_duplicate_options(options) or (self.saved.duplicates if self.saved else {})

    @abstractmethod
    def prepare(self, shards: Sequence[SourceShard]) -> None:
        """Before each pass: refuse what is unsafe, and make room for the fingerprints of these shards."""

    @abstractmethod
    def outdated(self, shard: SourceShard, page: list[Json]) -> list[Json]:
        """Those of the listed documents that may have changed since they were fingerprinted.

        Raises InputError if none of them can be.
        """

    def needs(self, change: SourceDocument) -> bool:
        """Whether a document that was read is to be fingerprinted. Raises InputError if it must not be."""
        return True

    @abstractmethod
    def is_current(self, entry: Entry) -> bool:
        """Whether a stored entry's group can be trusted, so that others may join it."""

    @abstractmethod
    def write(self, fingerprinted: Iterable[Fingerprinted], on_error: OnError) -> Attached:
        """Store the fingerprints, and make them searchable."""

    @abstractmethod
    def has_groups(self) -> bool:
        """Whether anything was fingerprinted earlier. If not, grouping need ask the server nothing."""

    @abstractmethod
    def groups_of(self, shard: SourceShard, page: list[Json]) -> list[str | None]:
        """The group of each listed document, or None if its fingerprints are out of date."""

    @abstractmethod
    def rename_groups(self, names: Mapping[str, str], on_error: OnError) -> None:
        """Move the members of each of these groups to another."""

    def remove_deleted(
        self,
        surveys: Mapping[SourceShard, Survey],
        checkpoints: dict[SourceShard, Checkpoint],
        refused: Mapping[SourceShard, set[int]],
    ) -> int:
        """After each pass: drop what deleted documents left behind, and say how many they were."""
        return 0

    @cached_property
    def policy(self) -> Policy:
        return Policy.of(self.duplicates, self.settings.tenant_field)

    def document(self, hit: Json) -> Document:
        """The document within the limits, and free of what JSON cannot hold."""
        found = UserLayout(**self.layout).document(hit["_id"], hit.get("_source", {}))
        document = checked_document(found.id, found.text, found.title, found.meta)
        self.policy.check(document)
        return document

    def earlier(self, hidden_groups: Container[str] = ()) -> "CurrentEntries":
        return CurrentEntries(self, hidden_groups)

    def fingerprinted(
        self, changes: Iterable[SourceDocument], processes: int, earlier: "CurrentEntries | None"
    ) -> Iterator[Fingerprinted]:
        """The changes with their fields. They are grouped among themselves, and with what `earlier` holds."""
        waiting: deque[SourceDocument] = deque()

        def documents() -> Iterator[Document]:
            for change in changes:
                waiting.append(change)
                name = unique_name(change.document.id, origin_of(change.hit), self.source.name)
                yield replace(change.document, id=name)

        for entries in Indexer(earlier, self.settings, policy=self.policy).entries(documents(), processes):
            yield [(waiting.popleft(), entry.fields) for entry in entries]

    def _choose_fields(self, recorded: Mapping[str, Any] | None) -> None:
        title_field = self._options.get("title_field")
        self.layout = chosen_layout(self._options.get("text_fields"), title_field, recorded)
        checked_before = UserLayout(**recorded).paths if recorded else []
        for path in [*self.layout["text_fields"], *filter(None, [title_field])]:
            if path not in checked_before:
                check_field(self.source.remote, path)


def _has_settings(engine: ServerEngine) -> bool:
    engine.forget()
    return any("esdup" in mapping.get("_meta", {}) for mapping in engine.mappings().values())


def _given_duplicate_options(options: Mapping[str, Any]) -> Json:
    """Checked, and as JSON can hold them."""
    given = {name: options[name] for name in DuplicateOptions.__optional_keys__ & options.keys()}
    policy = Policy.of(given)
    given |= {"ignore": list(policy.ignore) or None, "within": policy.within and f"{policy.within}s"}
    return {name: given[name] for name in sorted(given) if given[name] is not None}


class CurrentEntries:
    """The engine as grouping must see it: every document under a name of its own, and none out of date."""

    def __init__(self, target: Target, hidden_groups: Container[str]) -> None:
        self._target, self._hidden_groups = target, hidden_groups
        self.groups_shown: set[str] = set()

    def count(self, scope: Scope) -> int:
        return self._target.engine.count(scope)

    def search(self, lookups: Sequence[Lookup]) -> list[list[Entry]]:
        answers = [
            list(map(self._renamed, filter(self._is_shown, hits)))
            for hits in self._target.engine.search(lookups)
        ]
        self.groups_shown.update(entry.fields["group"] for hits in answers for entry in hits)
        return answers

    def _is_shown(self, entry: Entry) -> bool:
        return self._target.is_current(entry) and entry.fields["group"] not in self._hidden_groups

    def _renamed(self, entry: Entry) -> Entry:
        source = entry.fields.get("source", self._target.source.name)
        name = unique_name(entry.document.id, entry.fields.get("origin", {}), source)
        return Entry(replace(entry.document, id=name), entry.fields)
