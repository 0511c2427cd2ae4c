"""Adding a document only if no process has added its twin, without waiting for a refresh.

Search cannot see a new document, but creating and getting by id are immediate. So a document is
written first, and then its digest is claimed as an id in a side index. A claim therefore always names
a document that was written, and whoever finds the digest claimed takes their own document back.
"""

import secrets
from collections.abc import Callable, Iterator, Mapping

import xxhash

from esdup.engines.base import Entry
from esdup.engines.server import mapping
from esdup.engines.server.layouts import NATIVE, Layout
from esdup.engines.server.pipeline import refused
from esdup.engines.server.remote import Json, RemoteIndex, json_lines
from esdup.errors import EngineError, IndexMismatchError, IndexMissingError

ROUNDS = 20
"""Each lost round means that another writer got on, so this is reached only if something is broken."""

_REPLY = "error,items.*.status,items.*.error,items.*._seq_no,items.*._primary_term"


class Admission:
    def __init__(self, index: RemoteIndex, claims: RemoteIndex, layout: Layout) -> None:
        _prepare(claims)
        self._index, self._claims, self._layout = index, claims, layout

    def admit(self, entry: Entry, digest: str) -> str | None:
        """Store the entry and return None, or leave the index as it was and return the id of its twin."""
        undo = self._write(entry)
        winner = self._claim(_claimant(entry.document.id, entry.document.text), NATIVE.stored_id(digest))
        if winner is not None:
            undo()
        return winner

    def losers(self, digests: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """Claim the digests of documents that are written already. Gives each that lost, with its twin."""
        texts = self._texts(list(digests))
        wanted = [(digest, _claimant(name, texts[name])) for name, digest in digests.items() if name in texts]
        outcomes = self._claims.bulk(
            [json_lines({"create": {"_id": digest}}, ours) for digest, ours in wanted]
        )
        contested = [claim for claim, outcome in zip(wanted, outcomes, strict=True) if "error" in outcome]
        for (digest, ours), held in zip(
            contested, self._claims.get([digest for digest, _ in contested]), strict=True
        ):
            if not (held and held["_source"] == ours) and (winner := self._claim(ours, digest)):
                yield ours["id"], winner

    def _write(self, entry: Entry) -> Callable[[], None]:
        """Write the document, and return what takes that back unless someone has written over it since."""
        name, source = self._layout.stored_id(entry.document.id), self._layout.source(entry)
        # After a lost reply, this tells our own write from an equal document that was there before.
        source["esdup"]["admission"] = mark = secrets.token_urlsafe(9)
        earlier = None
        for _ in range(ROUNDS):
            if written := _swap(self._index, name, earlier, source):
                break
            [written] = self._index.get([name])
            fields = written["_source"].get("esdup", {}) if written else {}
            if fields.get("admission") == mark:
                break
            if written and {**written["_source"], "esdup": {**fields, "admission": mark}} == source:
                return lambda: None
            earlier = written
        else:
            raise EngineError(f"document {name!r} keeps being changed by other writers")

        def undo() -> None:
            _swap(self._index, name, written, earlier["_source"] if earlier else None)
            # A periodic refresh may have just shown the document to searches.
            self._index.refresh()

        return undo

    def _claim(self, ours: Json, digest: str) -> str | None:
        held = None
        for _ in range(ROUNDS):
            # A claim in our own name is written again too, which stops a rival who has just found it stale.
            if _swap(self._claims, digest, held, ours):
                return None
            [held] = self._claims.get([digest])
            if held and (claimant := held["_source"]["id"]) != ours["id"]:
                text = self._texts([claimant]).get(claimant)
                if text is not None and _text_hash(text) == held["_source"]["text"]:
                    return str(claimant)
        raise EngineError(f"the claim for document {ours['id']!r} keeps being changed by other writers")

    def _texts(self, names: list[str]) -> dict[str, str]:
        """The present text of each of these documents that exists."""
        layout = self._layout
        hits = filter(None, self._index.get([layout.stored_id(name) for name in names]))
        return {entry.document.id: entry.document.text for entry in map(layout.entry, hits)}


def _prepare(claims: RemoteIndex) -> None:
    try:
        mappings = claims.mappings()
    except IndexMissingError:
        claims.create({"mappings": mapping.load("claims")})
        mappings = claims.mappings()
    if not all("esdup_claims" in found.get("_meta", {}) for found in mappings.values()):
        raise IndexMismatchError(f"esdup needs the name {claims.name!r}, but did not create that index")


def _swap(index: RemoteIndex, name: str, expected: Json | None, source: Json | None) -> Json | None:
    """Replace the `expected` version by `source`, None being no document. Returns the new version if so."""
    if expected is None:
        operation = json_lines({"create": {"_id": name}}, source)
    else:
        target = {"_id": name, "if_seq_no": expected["_seq_no"], "if_primary_term": expected["_primary_term"]}
        operation = json_lines({"index": target}, source) if source else json_lines({"delete": target})
    [outcome] = index.bulk([operation], filter_path=_REPLY)
    if outcome["status"] in (400, 413):
        raise refused(name, outcome)
    return outcome if outcome["status"] < 300 else None


def _claimant(name: str, text: str) -> Json:
    return {"id": name, "text": _text_hash(text)}


def _text_hash(text: str) -> str:
    return xxhash.xxh3_128_hexdigest(text.encode(errors="surrogatepass"))
