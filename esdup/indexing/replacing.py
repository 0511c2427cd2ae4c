"""What a record does to the document that has its id, and what becomes of those whose files are gone."""

from array import array
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import numpy as np
import orjson

from esdup.documents import Document, OnError
from esdup.engines.base import Engine, Entry, Scope
from esdup.errors import InputError, UsageError
from esdup.matching.query import Query
from esdup.matching.verdict import judge
from esdup.pipelines import document_batches
from esdup.results import Relation
from esdup.spool import Spool
from esdup.text.distances import lcs_ratio
from esdup.text.normalise import normalise

Replace = Literal["always", "same_file", "edited"]
"""When a record may replace another text with its id: always; if it is from the same file or is an edit of
that text; or only if it is an edit."""

_EDITED_LCS = 0.6
"""Unrelated texts in one language reach about 0.45."""

_EDITS = (Relation.EXACT, Relation.NEAR, Relation.VARIANT, Relation.EXCERPT, Relation.INCLUDES)


class Change(IntEnum):
    NEW, CHANGED, UNCHANGED = range(3)


class _Replaced(NamedTuple):
    text: str
    file: str


class Ledger:
    """Compares each record of a run with the document that it would replace, stored or earlier in the run."""

    def __init__(self, engine: Engine, replace: Replace, on_refusal: OnError) -> None:
        if replace not in get_args(Replace):
            raise UsageError(f'replace must be "always", "same_file" or "edited", not {replace!r}')
        self._engine, self._replace, self._on_refusal = engine, replace, on_refusal
        self._changes, self._contents = bytearray(), array("q")
        """For each accepted record, its `Change` and a hash of its contents."""
        self._positions: dict[int, int] = {}
        """For the hash of each id, the position of its latest record."""
        self._texts: Spool[tuple[str, str]] = Spool()

    @property
    def repeated_ids(self) -> int:
        return len(self._changes) - len(self._positions)

    def counts(self, skipped: Iterable[int] = ()) -> list[int]:
        """How many of the accepted records made each `Change`, but for those at these positions."""
        changes = np.delete(np.frombuffer(bytes(self._changes), np.uint8), list(skipped))
        counts: list[int] = np.bincount(changes, minlength=len(Change)).tolist()
        return counts

    def accepted(self, documents: Iterable[Document]) -> Iterator[Document]:
        is_empty = not self._engine.count(Scope())
        for batch in document_batches(documents, lambda document: document):
            names = [] if is_empty else [each.id for each in batch if hash(each.id) not in self._positions]
            stored = {entry.document.id: entry for entry in self._engine.get(names)} if names else {}
            yield from (document for document in batch if self._accept(document, stored.get(document.id)))

    def _accept(self, document: Document, stored: Entry | None) -> bool:
        content, position = _content(document), self._positions.get(hash(document.id))
        if position is not None:
            change = Change.UNCHANGED if self._contents[position] == content else Change.CHANGED
        elif stored:
            change = Change.UNCHANGED if _content(stored.document) == content else Change.CHANGED
        else:
            change = Change.NEW
        if self._replace != "always":
            if change is Change.CHANGED and self._refuses(document, self._earlier(position, stored)):
                return False
            self._texts.append((document.text, document.file))
        self._positions[hash(document.id)] = len(self._changes)
        self._changes.append(change)
        self._contents.append(content)
        return True

    def _earlier(self, position: int | None, stored: Entry | None) -> _Replaced:
        if position is not None:
            return _Replaced(*self._texts[position])
        assert stored is not None
        return _Replaced(stored.document.text, stored.fields.get("file", ""))

    def _refuses(self, document: Document, earlier: _Replaced) -> bool:
        # A whole file's id is its path, so it is the same file even if the index does not say so.
        is_same_file = document.file in (earlier.file, document.id)
        if (is_same_file and self._replace == "same_file") or _is_edit(document.text, earlier.text):
            return False
        ours, theirs = (f" from {file}" if file else "" for file in (document.file, earlier.file))
        self._on_refusal(
            InputError(
                f"record {document.id!r}{ours} would erase an unrelated text{theirs} with the same id; "
                "give it another id, or use --replace"
            )
        )
        return True


def prune(engine: Engine) -> int:
    """Delete the documents that were read from local files which no longer exist, and say how many."""

    @cache
    def is_gone(file: str) -> bool:
        if not Path(file).is_absolute():
            return False
        try:
            Path(file).stat()
        except (FileNotFoundError, NotADirectoryError):
            return True
        except OSError:  # a file that may not be looked at is not gone
            pass
        return False

    gone = [entry.document.id for entry in engine.scan(Scope()) if is_gone(entry.fields.get("file", ""))]
    return engine.delete(gone) if gone else 0


def _content(document: Document) -> int:
    meta = orjson.dumps(document.meta, option=orjson.OPT_SORT_KEYS) if document.meta else b""
    return hash((document.text, document.title, meta))


def _is_edit(text: str, earlier: str) -> bool:
    if text == earlier:
        return True
    ours, theirs = normalise([text, earlier])
    if not theirs.weight or (ours.weight and lcs_ratio(ours.letters, theirs.letters) >= _EDITED_LCS):
        return True
    return judge(Query(ours), theirs).relation in _EDITS
