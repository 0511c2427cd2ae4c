"""The documents that an engine has returned for one query."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from esdup.documents import Document, checked_text
from esdup.engines.base import Entry, Scope
from esdup.fingerprints.tokens import KEY_CHARACTERS, KEY_WIDTH, key_numbers
from esdup.lazy import lazy
from esdup.text.hashing import ODD, Hashes, Places
from esdup.text.normalise import Text, normalise

_HEAVY = 50_000
"""A document of more characters than this is fetched only once, however many lookups it would answer."""

_SLOT_BITS = 15


@dataclass(frozen=True, slots=True)
class PlainText(Document):
    """A query that came as a bare string. Its id is only a label, and names no stored document."""

    def __post_init__(self) -> None:
        for name in ("text", "title"):
            object.__setattr__(self, name, checked_text(getattr(self, name)))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return PlainText, (self.id, self.text, self.title, self.meta)


class Candidate:
    """A fetched document. With `by_title`, its title stands for its text."""

    def __init__(self, entry: Entry, keys: Hashes, held: set[str], by_title: bool) -> None:
        self.entry = entry
        self.document = replace(entry.document, text=entry.document.title) if by_title else entry.document
        self.origin: Mapping[str, str] = entry.fields.get("origin", {})
        self.keys = keys
        """Its passage keys as numbers, in reading order."""
        self.held = held
        """Those that the query has too, as tokens."""
        self._text: Text | None = None

    @lazy
    def sorted_keys(self) -> Hashes:
        return np.sort(self.keys)

    @property
    def text(self) -> Text:
        return self._text or self.texts([self])[0]

    @property
    def is_heavy(self) -> bool:
        return len(self.document.text) > _HEAVY

    @staticmethod
    def texts(candidates: Sequence["Candidate"]) -> list[Text]:
        """The `text` of each, with all that are still raw normalised in one pass."""
        raw = [each for each in candidates if each._text is None]
        for each, text in zip(raw, normalise([each.document.text for each in raw]), strict=True):
            each._text = text
        return [each.text for each in candidates]


class Candidates:
    """Each document once, however often it is returned, and never the query itself."""

    def __init__(self, query: Document, keys: Iterable[str], scope: Scope, by_title: bool) -> None:
        self._query, self._keys, self._scope, self._by_title = query, set(keys), scope, by_title
        self._by_name: dict[tuple[str, ...], Candidate] = {}
        self._heavy: tuple[str, ...] = ()
        self.may_be_stored = not isinstance(query, PlainText)
        self.has_met_itself = False

    @property
    def scope(self) -> Scope:
        """Where to look next."""
        return replace(self._scope, exclude=self._scope.exclude + self._heavy) if self._heavy else self._scope

    def add(self, entries: Iterable[Entry]) -> list[Candidate]:
        names, new = [], {}
        for entry in entries:
            document = entry.document
            # Two files may number their records alike, so the id alone does not show that it is the query.
            if self.may_be_stored and (document.id, document.text) == (self._query.id, self._query.text):
                self.has_met_itself = True
                continue
            names.append(name := (document.id, *entry.fields.get("origin", {}).values()))
            if name not in self._by_name:
                new[name] = entry
        if new:
            self._by_name.update(zip(new, self._as_candidates(list(new.values())), strict=True))
            self._heavy += tuple(name[0] for name in new if self._by_name[name].is_heavy)
        return [self._by_name[name] for name in names]

    def _as_candidates(self, entries: Sequence[Entry]) -> Iterator[Candidate]:
        """The query has few of their thousands of keys, so only the likely ones are made into strings."""
        spelled = [entry.tokens("keys") for entry in entries]
        keys, starts = key_numbers(spelled)
        likely = self._may_be_asked.take(_slots(keys)).nonzero()[0]
        places, cuts = likely.tolist(), likely.searchsorted(starts).tolist()
        for number, (start, end) in enumerate(pairwise(starts.tolist())):
            tokens, firsts = spelled[number], places[cuts[number] : cuts[number + 1]]
            found = (tokens[(at := (first - start) * KEY_WIDTH) : at + KEY_CHARACTERS] for first in firsts)
            yield Candidate(entries[number], keys[start:end], self._keys.intersection(found), self._by_title)

    @lazy
    def _may_be_asked(self) -> NDArray[np.bool_]:
        """For each slot, whether one of the query's keys falls in it."""
        table = np.zeros(2**_SLOT_BITS, np.bool_)
        table[_slots(key_numbers([" ".join(self._keys)])[0])] = True
        return table


def _slots(keys: Hashes) -> Places:
    return (keys * ODD >> 64 - _SLOT_BITS).view(np.intp)
