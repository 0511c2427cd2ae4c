"""The options of a query, as given and as checked."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypedDict

from esdup.engines.base import MAX_HITS
from esdup.errors import UsageError, refuse_unknown_options
from esdup.matching import plain_measures
from esdup.matching.boilerplate import Ignored
from esdup.matching.topics import StopWords
from esdup.settings import Settings


class QueryOptions(TypedDict, total=False):
    """See `Index.query`."""

    top: int
    threshold: float | None
    measure: str | None
    topic: bool
    field: Literal["text", "title"]
    ignore: Iterable[str]
    stop_words: Iterable[str] | None
    count_all: bool
    count_common: bool


@dataclass(frozen=True)
class Options:
    top: int
    least_score: float
    measure: str | None
    topic: bool
    by_title: bool
    ignored: Ignored
    stop_words: StopWords | None
    """Set when candidates are to come by the whole query's words too."""
    count_all: bool
    """Nothing is set aside but `ignored`."""
    count_common: bool
    """Nothing is set aside only because many documents open or end with it, as a class's essays may."""

    @classmethod
    def checked(cls, given: QueryOptions, settings: Settings) -> "Options":
        refuse_unknown_options(given, QueryOptions.__optional_keys__, "a query")
        top, measure, topic = given.get("top", 10), given.get("measure"), given.get("topic", False)
        least_score = plain_measures.least_score(measure, given.get("threshold"))
        if not 1 <= top <= MAX_HITS:
            raise UsageError(f"top must lie between 1 and {MAX_HITS}")
        if given.get("field", "text") not in ("text", "title"):
            raise UsageError('field must be "text" or "title"')
        if topic and measure:
            raise UsageError("a measure ranks alone, so it cannot be combined with a topic search")
        if topic:
            settings.require_words("topic search")
        by_words = topic or (measure in ("cosine", "words") and not settings.lean)
        return cls(
            top=top,
            least_score=least_score,
            measure=measure,
            topic=topic,
            by_title=given.get("field") == "title",
            ignored=Ignored(given.get("ignore", ())),
            stop_words=StopWords(given.get("stop_words")) if by_words else None,
            count_all=given.get("count_all", False),
            count_common=given.get("count_common", False),
        )
