"""Reports as single HTML pages that work offline and print well."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from esdup.outcomes import Member
from esdup.output.html.clusters import pictures_of
from esdup.output.html.drafts import DraftLayout, layout_of
from esdup.output.html.groups import Summary
from esdup.output.html.page import Names, language_of, render
from esdup.results import Result

if TYPE_CHECKING:
    from esdup.classes import ClassResult

__all__ = ["class_report", "dedupe_report", "query_report"]

_CLASSMATES = 20
"""The most classmates whose passages are set beside one essay. The others still count, and are named."""


def query_report(
    results: Iterable[Result], *, language: str | None = None, unread: Iterable[str] = ()
) -> str:
    """A page that shows what each checked text reuses, under an overview if there are several.

    `language` is "zh" or "en" for the labels, or None to follow the checked texts. `unread` has a
    message for each file that could not be checked.
    """
    drafts = [layout_of(result) for result in results]
    documents = [draft.result.document for draft in drafts]
    names = Names(documents + [source.match.source for draft in drafts for source in draft.sources])
    return render("query", language or _language(drafts), names, drafts=drafts, unread=list(unread))


def class_report(checked: "ClassResult", *, language: str | None = None, unread: Iterable[str] = ()) -> str:
    """A page with a class's clusters, pairs and shared passages, which lead to each essay's own report."""
    drafts = [layout_of(result, most_sources=_CLASSMATES) for result in checked.results]
    names = Names([result.document for result in checked.results], by_title=False)
    return render(
        "class",
        language or _language(drafts),
        names,
        drafts=drafts,
        unread=list(unread),
        checked=checked,
        numbers={result.query: number for number, result in enumerate(checked.results, 1)},
        pictures=pictures_of(checked),
    )


def dedupe_report(
    members: Iterable[Member],
    *,
    language: str | None = None,
    min_size: int = 2,
    by: str | None = None,
    measure: str | None = None,
    unread: Iterable[str] = (),
) -> str:
    """A page of the groups of at least `min_size` records, least alike first, with what each drop loses.

    `by` names the metadata field that says who posted a record, and `measure` the one that the run went
    by, if any. Past what a browser can hold, the page keeps the least alike, and says so.
    """
    summary = Summary(members if isinstance(members, Sequence) else list(members), min_size=min_size, by=by)
    language = language or language_of(summary.openings)
    return render(
        "dedupe", language, Names(summary.documents()), summary=summary, measure=measure, unread=list(unread)
    )


def _language(drafts: Sequence[DraftLayout]) -> str:
    return language_of(draft.opening for draft in drafts)
