"""The one interface behind which every engine stands."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypedDict

from esdup.documents import Document, OnError

KEY_FIELDS = ("keys", "copy_keys")
"""Their tokens are as `spell_keys` writes them. A hit scores one for each that it holds, so that all
engines and shard counts rank alike."""

COUNTED_UP_TO = 40
"""An engine may count as one the tokens of a lookup that stand a multiple of this apart."""

RANKED_FIELDS = ("grams", "title_grams", "words")
"""A hit scores by BM25."""

RETURNED_FIELDS = ("keys", "group", "simhash", "added", "source", "file")

MAX_TOKENS = 900
"""In one lookup, all told. Servers refuse a query of more than 1,024 clauses."""

MAX_HITS = 10_000
"""The most that a server returns for one lookup."""


class EntryFields(TypedDict, total=False):
    """What is stored beside a document. Tokens are ASCII, each followed by a space."""

    keys: str
    """Tokens for its passages, in reading order."""
    copy_keys: str
    """Tokens that whole copies share: the exact key first."""
    grams: str
    title_grams: str
    """Tokens for the character n-grams of a short text, and of a title."""
    words: str
    tags: str
    """Tokens for the values in its metadata."""
    dates: list[int]
    """The dates in its metadata, each with its field's hash in one number of 63 bits."""
    simhash: str
    """In hexadecimal, for a short text."""
    group: str
    """On a server, the name that it shares with its duplicates."""
    added: int
    """When it was indexed, in seconds since 1970."""
    file: str
    """The file that it was read from."""
    source: str
    origin: dict[str, Any]
    attached: str
    """From `attach`: the user's index, the document's place there, and a digest of what was read."""


@dataclass(frozen=True, slots=True)
class Entry:
    """A document with its fingerprints. An entry that an engine finds has only the RETURNED_FIELDS."""

    document: Document
    fields: EntryFields

    def tokens(self, field: str) -> str:
        """Those of a key field or a ranked field, or "" if it has none."""
        return str(self.fields.get(field, ""))


@dataclass(frozen=True, slots=True)
class Scope:
    """The documents that a request may see. All conditions must hold; none means every document."""

    tags: tuple[str, ...] = ()
    """Each item is tokens between spaces, of which `tags` must hold one."""
    ranges: tuple[tuple[int, int], ...] = ()
    """For each (lowest, highest), `dates` must hold a number within it, both ends included."""
    exclude: tuple[str, ...] = ()
    """Ids to leave out."""


@dataclass(frozen=True, slots=True)
class Lookup:
    """A request for the `size` best documents that hold at least `least` of `tokens` in `field`."""

    field: str
    tokens: str
    size: int
    scope: Scope = Scope()
    least: int = 1
    required: tuple[str, ...] = ()
    """Each item is tokens between spaces, of which a ranked `field` must hold one. They do not score."""
    forbidden: str = ""
    """Tokens of which a ranked `field` must hold none."""


class Engine(Protocol):
    """One named index. Safe to share between threads. A failure raises, and never reads as no hits."""

    location: str
    """The folder or the address, free of credentials."""

    def settings(self) -> dict[str, Any] | None:
        """What `create` recorded, or None if there is no such index. Cheap enough to call for each query.

        Raises IndexMismatchError for an index that has no esdup settings.
        """

    def create(self, settings: Mapping[str, Any]) -> None:
        """Create the index, unless another client just did."""

    def write(self, batches: Iterable[Sequence[Entry]], on_error: OnError) -> None:
        """Add or replace by id; of two entries with one id the later wins.

        What was taken from `batches` is durable and searchable when this returns, and also when
        `batches` itself raises. `batches` may call the reading methods.
        """

    def exclusive(self, entries: Sequence[Entry] = ()) -> AbstractContextManager[Sequence[Entry]]:
        """A turn at deciding whether to add these entries, and adding them.

        No thread or process has a turn for similar entries at the same time. The block is given what earlier
        turns added, as far as it resembles these entries and `search` may not see it yet. On a server, a
        write in the block or its end raises TurnLostError if this process was silent until others went ahead.
        """

    def admit_all(self, entries: Sequence[Entry], on_error: OnError) -> None:
        """Add or replace durably, in a turn. `get` sees the entries at once, and `search` after `refresh`."""

    def refresh(self) -> None:
        """Make what this object has admitted searchable. Costs nothing when there is none."""

    def search(self, lookups: Sequence[Lookup]) -> list[list[Entry]]:
        """The hits of each lookup, best first."""

    def get(self, ids: Sequence[str]) -> list[Entry]:
        """The entries of those ids that exist."""

    def scan(self, scope: Scope) -> Iterator[Entry]:
        """Every entry in scope, streamed."""

    def count(self, scope: Scope) -> int: ...

    def delete(self, ids: Iterable[str]) -> int:
        """Delete documents, visibly at once, and say how many there were. `ids` may be fed by `scan`."""

    def rebuild(self, settings: Mapping[str, Any]) -> AbstractContextManager[Self]:
        """An empty index with these settings, which replaces this one only if the block succeeds."""

    def describe(self) -> dict[str, Any]:
        """`engine`, `location` (free of credentials) and, where it is known, `bytes` on disk."""

    def close(self) -> None:
        """Refresh, and release what this object opened."""
