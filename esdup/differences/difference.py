"""One thing that differs between two texts, as users see it."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import Any, Self

from esdup.lazy import lazy


class Kind(StrEnum):
    """What sort of difference it is, from the most harmless to the least."""

    FORM = "form"
    """Another way to write the same thing: 三 for 3, a tracking parameter, the order of options."""
    FRAME = "frame"
    """What surrounds the content: a credit, a caption, a site's name, a question's number."""
    SLIP = "slip"
    """A typing or OCR error that makes a non-word, a particle, or an inflection."""
    WORDING = "wording"
    """An ordinary word or sentence that was changed, added, dropped or moved."""
    FACT = "fact"
    """Another figure, name, negation, sign, option, picture or link, or any word that esdup does not know."""
    OWN_TEXT = "own_text"
    """A message, question or clause, where each text has one that the other lacks."""
    UNCLASSIFIED = "unclassified"
    """One of a much edited text's many differences, in a query's result. `compare` classifies them."""

    @property
    def is_harmless(self) -> bool:
        """Whether any number of these leave two texts duplicates, whatever their length."""
        return self in (Kind.FORM, Kind.FRAME, Kind.SLIP)


class Difference(tuple[str, str]):
    """The pair (query's words, source's words), either of which may be empty, with its kind and place.

    The spans are offsets into the two texts as they were given, like those of a passage.
    """

    kind: Kind
    query_span: tuple[int, int]
    source_span: tuple[int, int]

    def __new__(
        cls, query: str, source: str, kind: Kind, query_span: tuple[int, int], source_span: tuple[int, int]
    ) -> Self:
        made = super().__new__(cls, (query, source))
        made.kind, made.query_span, made.source_span = kind, query_span, source_span
        return made

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (*self, self.kind, self.query_span, self.source_span)


class ListedWhenRead(Sequence[Difference]):
    """Differences that are worked out only if someone reads them. It compares and pickles as a list does."""

    def __init__(self, list_them: Callable[[], list[Difference]]) -> None:
        self._list_them = list_them

    @lazy
    def _listed(self) -> list[Difference]:
        return self._list_them()

    def __getitem__(self, place: Any) -> Any:
        return self._listed[place]

    def __iter__(self) -> Iterator[Difference]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and self._listed == list(other)

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self._listed,)

    def __repr__(self) -> str:
        return repr(self._listed)
