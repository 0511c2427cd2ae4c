"""Attaching in place: each of the user's documents gains an `esdup` object, and keeps all else.

An update would respell its numbers and raise its version. So the document is written back as it was read,
under the version that it has. The server refuses that after any newer write or delete.
"""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import starmap
from typing import Any, NoReturn

import orjson

from esdup.cluster.attachment import Attached, AttachOptions
from esdup.cluster.hazards import check_writable, refusal
from esdup.cluster.progress import Progress
from esdup.cluster.source import PAGE_DOCUMENTS, SourceShard, address
from esdup.cluster.splicing import spliced
from esdup.cluster.targets import Fingerprinted, SourceDocument, Target
from esdup.cluster.versions import VersionWatch
from esdup.documents import OnError, batches
from esdup.engines.base import Entry
from esdup.engines.server import ServerEngine
from esdup.engines.server.connection import Json
from esdup.engines.server.mapping import esdup_mapping
from esdup.engines.server.pipeline import Pipeline, refused
from esdup.engines.server.remote import RemoteIndex, json_lines
from esdup.engines.server.scroll import scroll
from esdup.errors import InputError, UsageError
from esdup.fingerprints.fields import digest
from esdup.settings import Settings

_Key = tuple[tuple[tuple[str, Any], ...], int]
"""A document's address, and the sequence number at which it was read."""

_Write = tuple[Json, str, Json]
"""A document as it was read, its `_source` as it was spelled, and the `esdup` object that it is to have."""


def recorded_settings(definitions: Mapping[str, Json]) -> Json:
    """Those of the oldest index that has any. A newer one may have taken stale ones from a template."""
    by_age = sorted(definitions.values(), key=lambda each: each["settings"].get("index.creation_date", ""))
    recorded = (each["mappings"].get("_meta", {}).get("esdup") for each in by_age)
    return next((each for each in recorded if isinstance(each, dict)), {})


class InPlace(Target):
    is_written_back = True

    def __init__(
        self, engine: ServerEngine, source: str, wanted: Mapping[str, Any], options: AttachOptions
    ) -> None:
        super().__init__(engine, source, options)
        if self.saved and self.saved.hazard:
            raise UsageError(refusal(source, self.saved.hazard))
        self.source.shards()
        check_writable(engine.connection, self.source.definitions)
        if self.saved and not self._is_dry:
            # A killed run may have left fingerprints that are stored, but that no search sees yet.
            self.source.remote.refresh()
        before = Settings.from_json(recorded_settings(self.source.definitions))
        self._choose_fields(before.layout)
        self.settings = replace(before, layout=self.layout, **wanted)
        made_with = self.settings.to_json() | {"layout": self.layout | {"writable": None}}
        self.basis = digest(orjson.dumps([made_with, self.duplicates], option=orjson.OPT_SORT_KEYS))
        self.listed = {
            "version": True,
            "docvalue_fields": [{"field": "esdup.stamp"}, {"field": "esdup.group"}],
        }
        self._prepared: dict[str, Json] | None = None
        self._versions = VersionWatch()

    def prepare(self, shards: Sequence[SourceShard]) -> None:
        definitions = self.source.definitions
        if definitions is self._prepared or self._is_dry:
            return
        connection, ours = self.engine.connection, esdup_mapping(self.settings.to_json())
        check_writable(connection, definitions)
        known = {each["settings"]["index.uuid"] for each in (self._prepared or {}).values()}
        new = [name for name, each in definitions.items() if each["settings"]["index.uuid"] not in known]
        for name in new:
            if not self._is_read_only(name):
                self._check_sees_every_field(name)
        for name, definition in definitions.items():
            meta = definition["mappings"].get("_meta", {})
            mapped = definition["mappings"].get("properties", {}).get("esdup", {}).get("properties", {})
            is_missing = ours["properties"]["esdup"]["properties"].keys() - mapped.keys()
            if name not in new and "esdup" in meta and meta["esdup"] != ours["_meta"]["esdup"]:
                raise UsageError(f"another attach has changed the settings of {name!r}; start this one again")
            is_locked = definition["settings"].get("index.blocks.read_only") == "true"
            if (is_missing or meta.get("esdup") != ours["_meta"]["esdup"]) and not is_locked:
                # A server replaces `_meta` whole.
                addition = ours | {"_meta": meta | ours["_meta"]}
                connection.request("PUT", f"{RemoteIndex(connection, name).path}/_mapping", addition)
        self.engine.forget()
        self._prepared = definitions

    def outdated(self, shard: SourceShard, page: list[Json]) -> list[Json]:
        hits = [hit for hit, group in zip(page, self.groups_of(shard, page), strict=True) if group is None]
        if self._is_read_only(shard.index) and any(
            "esdup.stamp" not in hit.get("fields", {}) for hit in hits
        ):
            raise InputError(f"{shard.index!r} is read-only, and has documents that are not fingerprinted")
        return hits

    def groups_of(self, shard: SourceShard, page: list[Json]) -> list[str | None]:
        return [
            hit["fields"]["esdup.group"][0]
            if hit.get("fields", {}).get("esdup.stamp") == [self._stamp(shard, hit)]
            else None
            for hit in page
        ]

    def needs(self, change: SourceDocument) -> bool:
        present = change.hit["_source"].get("esdup")
        if not _is_ours(present) or any(key.startswith("esdup.") for key in change.hit["_source"]):
            raise InputError("it has its own `esdup` field")
        contents = self._made_from(change)
        if self._versions.is_reused(change.shard, change.hit, contents):
            self._refuse_reused_version(change.hit)
        is_changed = (present or {}).get("attached") != contents
        if is_changed and self._is_read_only(change.shard.index):
            raise InputError("its index is read-only")
        return is_changed

    def is_current(self, entry: Entry) -> bool:
        return str(entry.fields.get("attached")).startswith(self._text_digest(entry.document.text))

    def write(self, fingerprinted: Iterable[Fingerprinted], on_error: OnError) -> Attached:
        def marked(change: SourceDocument, fields: Mapping[str, Any]) -> _Write:
            marks = {"attached": self._made_from(change), "stamp": self._stamp(change.shard, change.hit)}
            return change.hit, change.raw, {**fields, **marks}

        return self._write_back((starmap(marked, batch) for batch in fingerprinted), on_error)

    def rename_groups(self, names: Mapping[str, str], on_error: OnError) -> None:
        def renamed(members: list[Json]) -> Iterator[_Write]:
            for hit, raw in self.source.read(members, raw=True):
                fields = hit["_source"].get("esdup", {})
                if fields.get("group") in names:
                    yield hit, raw, fields | {"group": names[fields["group"]]}

        members = scroll(
            self.source.remote, {"query": {"terms": {"esdup.group": list(names)}}, "_source": False}
        )
        self._write_back(map(renamed, batches(members, lambda _: 1, PAGE_DOCUMENTS)), on_error)

    def has_groups(self) -> bool:
        return self.source.remote.count({"exists": {"field": "esdup.stamp"}}) > 0

    def _write_back(self, writes: Iterable[Iterable[_Write]], on_error: OnError) -> Attached:
        done = Attached()

        def operation(hit: Json, raw: str, fields: Json) -> tuple[_Key, bytes]:
            action = address(hit) | {"version": hit["_version"], "version_type": "external_gte"}
            key = tuple(address(hit).items()), hit["_seq_no"]
            return key, json_lines({"index": action}) + spliced(raw, orjson.dumps(fields))

        def on_outcome(key: _Key, outcome: Json) -> None:
            if outcome["status"] in (404, 409):
                done.passed_over += 1
            elif "error" in outcome:
                on_error(refused(dict(key[0])["_id"], outcome))
            else:
                done.fingerprinted += 1

        operations = (dict(starmap(operation, batch)) for batch in writes)
        Pipeline(self.source.remote, self._send, on_outcome).run(operations, self.source.remote.refresh)
        return done

    def _send(self, operations: dict[_Key, bytes], cancel: threading.Event) -> list[Json]:
        """A server forgets a delete after a minute, so each try first makes sure that nothing has changed."""
        remote, keys = self.source.remote, {operation: key for key, operation in operations.items()}

        def are_unchanged(some: Sequence[bytes]) -> list[bool]:
            places = [dict(keys[each][0]) for each in some]
            self.source.check_same({place["_index"] for place in places})
            present = remote.get_at(places, _source="false")[0]
            return [now.get("_seq_no") == keys[each][1] for each, now in zip(some, present, strict=True)]

        return remote.bulk(list(operations.values()), cancel, only_if=are_unchanged)

    def _refuse_reused_version(self, hit: Json) -> NoReturn:
        hazard = (
            f"document {hit['_id']!r} was given new contents under its old version {hit['_version']}, with "
            "`external_gte`, and esdup could undo such a write (once every change has a new version, "
            f"delete {self.progress_index.name!r} to go on)"
        )
        progress = Progress(self.source.name, self.layout, self.duplicates, self.basis, hazard=hazard)
        self.progress_index.save(progress, refresh=True)
        raise UsageError(refusal(self.source.name, hazard))

    def _stamp(self, shard: SourceShard, hit: Json) -> str:
        """Any write but ours changes the version or drops the stamp, so a listing shows what is current."""
        return digest(f"{self.basis} {shard.key} {hit['_version']} {hit['_id']}".encode(errors="replace"))

    def _made_from(self, change: SourceDocument) -> str:
        document = change.document
        rest = orjson.dumps([document.id, document.title, document.meta], option=orjson.OPT_SORT_KEYS)
        return self._text_digest(document.text) + digest(rest)

    def _text_digest(self, text: str) -> str:
        return digest(self.basis.encode(), text.encode(errors="replace"))

    def _is_read_only(self, name: str) -> bool:
        """As lifecycle policies make last year's indexes."""
        settings = self.source.definitions[name]["settings"]
        return "true" in (settings.get("index.blocks.write"), settings.get("index.blocks.read_only"))

    def _check_sees_every_field(self, name: str) -> None:
        """Servers refuse any update, even of no document, from a user whose role hides fields."""
        target = {"_index": name, "_id": "esdup-probe", "routing": "esdup"}
        probe = json_lines({"update": target | {"if_seq_no": 2**62, "if_primary_term": 1}}, {"doc": {}})
        [outcome] = self.source.remote.bulk([probe])
        if outcome["status"] not in (404, 409):
            reason = "your role may hide some of its fields, which a write would then lose"
            raise UsageError(refusal(name, f"{reason} ({outcome['error'].get('reason')})"))


def _is_ours(present: Any) -> bool:
    """Where the mapping is not dynamic, a document may have an `esdup` field that no mapping shows."""
    if isinstance(present, dict):
        return present.keys() >= {"group", "added"} or not present
    return present is None
