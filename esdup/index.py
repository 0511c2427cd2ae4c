"""The entry class: one named index, on a server or embedded."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from esdup.cluster import Attached, Attachment, AttachOptions, PreparedTemplate
from esdup.dates import duration
from esdup.documents import (
    Document,
    Record,
    TextField,
    as_document,
    as_documents,
    batches,
    checked_id,
    checked_text,
    exported_settings,
)
from esdup.engines import ServerOptions, names_server, open_engine
from esdup.engines.base import Scope
from esdup.errors import IndexMismatchError, IndexMissingError, InputError, UsageError
from esdup.fingerprints.metadata import ADDED
from esdup.indexing.coalescing import Coalescer
from esdup.outcomes import Added, Outcome
from esdup.pipelines import ahead, can_fork
from esdup.results import Hit, Result
from esdup.searching.filters import Filter, to_scope
from esdup.searching.finder import Fetched, Finder, PlainText, QueryOptions
from esdup.settings import Settings

if TYPE_CHECKING:
    from esdup.duplicates.collection import DedupeOptions, Members
    from esdup.duplicates.policy import Policy
    from esdup.indexing.adding import AddOptions, IfNewOptions
    from esdup.indexing.prepared import Preparer
    from esdup.reading.frames import Records

_QUERY_OVERHEAD, _QUERY_BATCH = 2_000, 100_000
_LONGEST_AGE = timedelta(days=700_000)


class Index:
    """An index on the server at `url` or behind `client`, or else embedded in the folder `data`.

    The first write creates it, with `lean` (no topic or keyword search), `dictionary` (a file from
    `esdup learn`) and `tenant_field` (the metadata field whose values nothing may cross). Later they
    may be left out. Long jobs use threads, or on Linux fork `processes` workers if that is given.
    One object can be shared between threads.
    """

    def __init__(
        self,
        name: str = "esdup",
        *,
        data: str | os.PathLike[str] = ".esdup",
        lean: bool | None = None,
        dictionary: str | os.PathLike[str] | None = None,
        tenant_field: str | None = None,
        processes: int = 0,
        **server: Unpack[ServerOptions],
    ) -> None:
        self.name = name
        self._processes = processes if server.get("client") is None else 0
        self._wanted = _chosen(lean, dictionary, tenant_field)
        self._engine = open_engine(name, Path(data), server)
        self._is_on_server = names_server(server)
        self._attachment = Attachment(self._engine if self._is_on_server else None, name)
        self._coalescer = Coalescer()
        self._reopening: dict[str, Any] = dict(
            server, lean=lean, dictionary=dictionary, tenant_field=tenant_field
        )
        self._checked: tuple[dict[str, Any], Settings] | None = None

    def add(self, records: "Records", **options: Unpack["AddOptions"]) -> Added:
        """Add or replace by id. All is durable and searchable when this returns.

        With `skip_duplicates`, duplicates are left out, and listed in the answer or given to `on_skip`.
        `DuplicateOptions` say what counts as one, there and in a server's groups. `replace` says when a
        record may erase another text that has its id. Refused records go to `on_error`; with none, the good
        records are still added and then an InputError tells of the rest.
        """
        from esdup.indexing import adding
        from esdup.reading.frames import records_in

        records = records_in(records)
        first = list(islice(records, 1))
        policy = adding.policy_in(options, adding.AddOptions.__optional_keys__)
        preparer = self._preparer(policy, exported_settings(first[0]) if first else None)
        return adding.add(self._engine, preparer, chain(first, records), options, self._processes)

    def add_if_new(self, record: Record, **options: Unpack["IfNewOptions"]) -> Outcome:
        """Add the record unless it duplicates another document, even one that was added a moment ago.

        A record that duplicates the document with its own id is an update, and is added. Calls from several
        threads share their requests.
        """
        [outcome] = self.add_each_if_new([record], **options)
        return outcome

    def add_each_if_new(self, records: Iterable[Record], **options: Unpack["IfNewOptions"]) -> list[Outcome]:
        """As `add_if_new` for each in turn, but faster. If one is refused, none may be added."""
        from esdup.indexing import adding

        def admit(documents: Sequence[Document], policy: "Policy") -> list[Outcome]:
            return adding.add_if_new(self._engine, self._preparer(policy), documents)

        documents = list(as_documents(records, options.get("text_field")))
        policy = self._preparer(adding.policy_in(options, adding.IfNewOptions.__optional_keys__)).policy
        for document in documents:
            policy.check(document)
        return self._coalescer.run(documents, policy, admit) if documents else []

    def prune(self) -> int:
        """Delete the documents whose files are no longer on this machine. Says how many."""
        from esdup.indexing.replacing import prune

        self._settings()
        return prune(self._engine)

    def query(
        self,
        text: str | Record,
        *,
        filter: Filter | None = None,
        exclude: Iterable[str] = (),
        text_field: TextField = None,
        **options: Unpack[QueryOptions],
    ) -> Result:
        """Find what a text or record copies.

        `top` (10) and `threshold` cut the list. `measure` ranks by one plain measure. `topic` adds documents
        on the same subject, with `stop_words` in place of the built-in ones. `field="title"` compares titles.
        `ignore` lists texts that are to cause no match. `filter` and `exclude` (ids) narrow the index.
        """
        [result] = self.query_many([text], filter=filter, exclude=exclude, text_field=text_field, **options)
        return result

    def query_many(
        self,
        texts: Iterable[str | Record],
        *,
        filter: Filter | None = None,
        exclude: Iterable[str] = (),
        text_field: TextField = None,
        **options: Unpack[QueryOptions],
    ) -> Iterator[Result]:
        """As `query` for each, in order and streamed, but faster. A string's id is its number, from 1."""
        settings = self._settings()
        self._engine.refresh()
        finder = Finder(self._engine, settings, options)
        scope = to_scope(filter, self._engine, _ids(exclude))
        documents = (
            PlainText(str(number), checked_text(text))
            if isinstance(text, str)
            else as_document(text, text_field)
            for number, text in enumerate([texts] if isinstance(texts, str) else texts, 1)
        )

        def fetch(batch: list[Document]) -> Fetched:
            return finder.fetch(batch, [_in_tenant(scope, settings, filter, document) for document in batch])

        work = batches(documents, lambda document: len(document.text) + _QUERY_OVERHEAD, _QUERY_BATCH)
        if can_fork(self._processes):
            done = ahead(lambda batch: finder.results(fetch(batch)), work, self._processes)
            results = (result for _, some in done for result in some)
        else:  # threads that judged would only fight over the GIL, so they just fetch
            results = (result for _, fetched in ahead(fetch, work) for result in finder.results(fetched))
        behind = self._attachment.behind()
        return (replace(result, behind=behind) for result in results) if behind else results

    def search(self, expression: str, *, top: int = 10, filter: Filter | None = None) -> list[Hit]:
        """Keyword search, best first: `+must -not "a phrase" optional`."""
        from esdup.searching.keywords import search

        settings = self._settings()
        settings.require_words("keyword search")
        scope = _in_tenant(self._scope(filter), settings, filter, Document("", ""))
        return search(self._engine, settings.fingerprinter.vocabulary, checked_text(expression), scope, top)

    def count(self, *, filter: Filter | None = None) -> int:
        return self._engine.count(self._scope(filter))

    def get(self, id: str | int) -> Document | None:
        return next((entry.document for entry in self._engine.get(_ids([id]))), None)

    def export(self, *, filter: Filter | None = None) -> Iterator[dict[str, Any]]:
        """Every record, in no set order, as `add` takes it. Works whatever the index's format."""
        entries, settings = self._engine.scan(self._scope(filter)), Settings.from_json(self._stored())
        return (
            entry.document.to_record(
                added=entry.fields.get("added"),
                tenant_field=settings.tenant_field,
                dictionary=settings.dictionary if number == 0 else "",
            )
            for number, entry in enumerate(entries)
        )

    def delete(
        self,
        ids: Iterable[str | int] | None = None,
        *,
        filter: Filter | None = None,
        older_than: timedelta | str | None = None,
        date_field: str | None = None,
    ) -> int:
        """Delete by ids, or by a filter and an age, and say how many were deleted.

        The age is a `timedelta` or a string such as "30d". It counts from indexing, or from `date_field`.
        """
        if (ids is None) == (not filter and older_than is None):
            raise UsageError("say what to delete: either ids, or a filter or an age")
        self._settings()
        if ids is not None:
            return self._engine.delete(_ids(ids))
        scope = self._scope(filter)
        if older_than is not None:
            age = duration(older_than) if isinstance(older_than, str) else older_than
            if age <= timedelta(0):
                raise UsageError("the age must be more than zero")
            limit = datetime.now(UTC) - min(age, _LONGEST_AGE)
            scope = replace(
                scope, ranges=scope.ranges + self._scope({date_field or ADDED: {"lt": limit}}).ranges
            )
        return self._engine.delete(entry.document.id for entry in self._engine.scan(scope))

    def dedupe(self, *, filter: Filter | None = None, **options: Unpack["DedupeOptions"]) -> "Members":
        """`esdup.dedupe` of the index's documents, taken in order of id. The index is not changed."""
        from esdup.duplicates.collection import dedupe, in_order_of_id

        options["tenant_field"] = self._settings().tenant_field or options.get("tenant_field")
        return dedupe(
            in_order_of_id(entry.document for entry in self._engine.scan(self._scope(filter))), **options
        )

    def attach(self, source: str, **options: Unpack[AttachOptions]) -> Attached:
        """Bring this index in step with the user's index `source` on the same server, which is only read.

        With `in_place`, `source` is this index itself, and its own documents get an `esdup` object.
        """
        return self._attachment.run(
            source, self._wanted, lambda create: self._settings(create=create), self._processes, **options
        )

    def prepare_template(
        self,
        *,
        text_fields: Sequence[str] | None = None,
        title_field: str | None = None,
        dry_run: bool = False,
    ) -> PreparedTemplate:
        """Add esdup's mapping to the template that makes the next index behind this alias of the user's."""
        return self._attachment.prepare_template(
            self._wanted, text_fields=text_fields, title_field=title_field, dry_run=dry_run
        )

    def reindex(
        self,
        *,
        lean: bool | None = None,
        dictionary: str | os.PathLike[str] | None = None,
        tenant_field: str | None = None,
        on_progress: Callable[[int, int], None] = lambda _done, _total: None,
    ) -> int:
        """Rebuild from the stored text, and switch over only on success. "" removes a setting."""
        from esdup.indexing.rebuilding import rebuild

        settings = replace(Settings.from_json(self._stored()), **_chosen(lean, dictionary, tenant_field))
        count = rebuild(self._engine, settings, on_progress, self._processes, grouped=self._is_on_server)
        self._wanted = {}
        return count

    def status(self) -> dict[str, Any]:
        stored = self._stored()
        facts = {"index": self.name, "documents": self.count()} | self._engine.describe()
        shown = {name: stored.get(name) for name in ("format", "lean", "tenant_field")}
        return (
            facts
            | shown
            | {"dictionary": "dictionary" in stored, "behind": self._attachment.behind(fresh=True)}
        )

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Index({self.name!r})"

    def __reduce__(self) -> tuple[Callable[[str], "Index"], tuple[str]]:
        """So that a cluster's workers can open the same index."""
        if not self._is_on_server or self._reopening.get("client") is not None:
            raise UsageError("a cluster's workers can write only to a server; give --url")
        return partial(Index, **self._reopening), (self.name,)

    def _preparer(self, policy: "Policy", exported: Mapping[str, Any] | None = None) -> "Preparer":
        """Creates the index if need be, with the settings that its first record was `exported` with."""
        from esdup.indexing.prepared import Preparer

        if exported and self._engine.settings() is None:
            self._engine.create(Settings(**{**exported, **self._wanted}).to_json())
        settings, exported_with = self._settings(create=True), (exported or {}).get("tenant_field")
        if exported_with and "tenant_field" not in self._wanted and settings.tenant_field != exported_with:
            raise UsageError(
                f"these records have their tenants in {exported_with!r}, and index {self.name!r} does not; "
                "name the tenant field to use"
            )
        return Preparer(settings, replace(policy, tenant_field=settings.tenant_field), self._is_on_server)

    def _scope(self, filter: Filter | None) -> Scope:
        self._engine.refresh()
        return to_scope(filter, self._engine)

    def _stored(self) -> dict[str, Any]:
        stored = self._engine.settings()
        if stored is None:
            raise IndexMissingError(
                f"there is no index {self.name!r} at {self._engine.location}; `esdup index` creates it"
            )
        return stored

    def _settings(self, *, create: bool = False) -> Settings:
        if (stored := self._engine.settings()) is None:
            if create:
                self._engine.create(Settings(**self._wanted).to_json())
            stored = self._stored()
        checked = self._checked
        if checked is None or checked[0] != stored:
            settings = Settings.from_json(stored)
            settings.check(stored, self.name)
            for name, value in self._wanted.items():
                if getattr(settings, name) != value:
                    raise IndexMismatchError(
                        f"index {self.name!r} has another setting of {name}; `esdup reindex` changes it"
                    )
            checked = self._checked = stored, settings
        return checked[1]


def _chosen(
    lean: bool | None, dictionary: str | os.PathLike[str] | None, tenant_field: str | None
) -> dict[str, Any]:
    """The settings that the user has given."""
    chosen: dict[str, Any] = {} if lean is None else {"lean": lean}
    if dictionary is not None:
        from esdup.reading import read_text

        chosen["dictionary"] = read_text(dictionary) if dictionary else ""
    return chosen if tenant_field is None else chosen | {"tenant_field": tenant_field or None}


def _ids(ids: Iterable[str | int]) -> list[str]:
    return [checked_id(each) for each in ([ids] if isinstance(ids, str | int) else ids)]


def _in_tenant(scope: Scope, settings: Settings, filter: Filter | None, document: Document) -> Scope:
    """On an index with tenants, a query must name its own, in the filter or in its record."""
    field = settings.tenant_field
    if field is None or (field in (filter or {}) and field not in document.meta):
        return scope
    try:
        return replace(scope, tags=scope.tags + settings.tenant_tags(settings.tenant(document)))
    except InputError:
        raise UsageError(f"this index has tenants, so name one with a filter on {field!r}") from None
