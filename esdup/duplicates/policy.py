"""What the user counts as a duplicate, and which record of a group is kept."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal, Self, TypedDict

from esdup import dates
from esdup.documents import Document
from esdup.errors import InputError, UsageError, refuse_unknown_options
from esdup.fingerprints.metadata import values
from esdup.matching import plain_measures
from esdup.records.names import folded
from esdup.settings import Settings

Keep = Literal["first", "longest", "newest"]

_USUAL_DATE_FIELD = re.compile(
    r"date|time|datetime|timestamp|(?:created|published|posted|updated)(?:[_ ]at)?"
    r"|(?:发布|发帖|创建|更新)?(?:时间|日期)",
    re.I,
)


class DuplicateOptions(TypedDict, total=False):
    """What counts as a duplicate, wherever records are dropped, skipped, grouped or folded."""

    measure: str | None
    """A plain measure, which decides in place of the default verdict."""
    threshold: float | None
    """The least score."""
    within: str | timedelta | None
    """The longest time between two duplicates' dates, such as "3d"."""
    date_field: str | None
    """The field with the date, if it has no usual name."""
    ignore: Iterable[str]
    """Texts to disregard, such as a signature."""


@dataclass(frozen=True, kw_only=True)
class Policy:
    """The options, checked. `Policy.of` makes one."""

    measure: str | None = None
    least_score: float = 0.0
    within: int | None = None
    """In seconds."""
    date_field: str | None = None
    ignore: tuple[str, ...] = ()
    tenant_field: str | None = None
    keep: Keep = "first"

    @classmethod
    def of(cls, options: Mapping[str, Any], tenant_field: str | None = None, keep: Keep = "first") -> Self:
        """`options` are `DuplicateOptions`."""
        refuse_unknown_options(options, DuplicateOptions.__optional_keys__, "this call")
        if keep not in ("first", "longest", "newest"):
            raise UsageError(f'keep must be "first", "longest" or "newest", not {keep!r}')
        ignore = options.get("ignore") or ()
        measure = options.get("measure")
        return cls(
            measure=measure,
            least_score=max(0.0, plain_measures.least_score(measure, options.get("threshold"))),
            within=_seconds(options.get("within")),
            date_field=options.get("date_field"),
            ignore=(ignore,) if isinstance(ignore, str) else tuple(ignore),
            tenant_field=tenant_field,
            keep=keep,
        )

    @property
    def needs_dates(self) -> bool:
        return self.within is not None or self.keep == "newest"

    def as_spelled_in(self, document: Document) -> Self:
        """With the tenant field's name as this document, a collection's first, spells it."""
        names = _named(self.tenant_field, dict(values(document.meta))) if self.tenant_field else []
        return replace(self, tenant_field=names[0]) if len(names) == 1 else self

    def check(self, document: Document) -> None:
        """Refuse a document that lacks the tenant or the date that this policy needs."""
        self.tenant(document)
        if self.needs_dates:
            self.date(document)

    def accepts(self, document: Document) -> bool:
        """A stored document with no date is within no time of another, and so is no candidate."""
        try:
            self.check(document)
        except InputError:
            return False
        return True

    def tenant(self, document: Document) -> str:
        return Settings(tenant_field=self.tenant_field).tenant(document) if self.tenant_field else ""

    def date(self, document: Document) -> tuple[str, int]:
        """The name of the document's date field, and its date in seconds since 1970."""
        fields = dict(values(document.meta))
        if self.date_field:
            names = _named(self.date_field, fields)
        else:
            names = list(filter(_USUAL_DATE_FIELD.fullmatch, fields))
        if len(names) != 1:
            choices = ", ".join(names or document.meta) or "none"
            raise InputError(
                f"record {document.id!r} needs one date; name the date field (it has: {choices})"
            )
        name, value = names[0], fields[names[0]]
        if (seconds := dates.seconds(value)) is None:
            raise InputError(
                f"record {document.id!r}: {name} {value!r} is not a clear date; write it as 2026-01-31"
            )
        return name, seconds


def _named(wanted: str, names: Iterable[str]) -> list[str]:
    """The field of this name, or else those that differ from it only in case or spacing."""
    return [wanted] if wanted in names else [name for name in names if folded(name) == folded(wanted)]


def _seconds(within: object) -> int | None:
    if within is None:
        return None
    if isinstance(within, str):
        within = dates.duration(within)
    if not isinstance(within, timedelta) or within < timedelta(seconds=1):
        raise UsageError('within must be a length of time, such as "3d", of at least a second')
    return int(within.total_seconds())
