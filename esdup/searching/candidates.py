"""The documents that an engine has returned for one query."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from esdup.documents import Document, checked_text
from esdup.engines.base import Entry, Scope
from esdup.lazy import lazy
from esdup.text.normalise import Text, normalise

_HEAVY = 50_000
"""A document of more characters than this is fetched only once, however many lookups it would answer."""


class PlainText(Document):
    """A query that came as a bare string. Its id is only a label, and names no stored document."""

    __slots__ = ()

    def __init__(self, id: str, text: str, title: str = "") -> None:
        super().__init__(id, checked_text(text), checked_text(title))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return PlainText, (self.id, self.text, self.title)


class Candidate:
    """A fetched document. With `by_title`, its title stands for its text."""

    def __init__(self, entry: Entry, asked: set[str], by_title: bool) -> None:
        self.entry = entry
        self.document = replace(entry.document, text=entry.document.title) if by_title else entry.document
        self.origin: Mapping[str, str] = entry.fields.get("origin", {})
        self._asked = asked
        self._text: Text | None = None

    @lazy
    def keys(self) -> list[str]:
        """Its passage keys, in reading order."""
        keys: list[str] = self.entry.fields.get("keys", "").split()
        return keys

    @lazy
    def held(self) -> set[str]:
        """Those that the query has too."""
        return self._asked.intersection(self.keys)

    @lazy
    def key_set(self) -> set[str]:
        return set(self.keys)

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
        found = []
        for entry in entries:
            document = entry.document
            # Two files may number their records alike, so the id alone does not show that it is the query.
            if self.may_be_stored and (document.id, document.text) == (self._query.id, self._query.text):
                self.has_met_itself = True
                continue
            name = document.id, *entry.fields.get("origin", {}).values()
            if name not in self._by_name:
                self._by_name[name] = Candidate(entry, self._keys, self._by_title)
                self._heavy += (document.id,) if self._by_name[name].is_heavy else ()
            found.append(self._by_name[name])
        return found
