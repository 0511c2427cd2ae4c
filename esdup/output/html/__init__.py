"""Reports as single HTML pages that work offline and print well."""

from collections.abc import Iterable

from esdup.outcomes import Member
from esdup.output.html.drafts import draft_of
from esdup.output.html.groups import Survey
from esdup.output.html.page import language_of, render
from esdup.results import Result

__all__ = ["dedupe_report", "query_report"]


def query_report(results: Iterable[Result], *, language: str | None = None) -> str:
    """A page that shows what each checked text reuses, under an overview if there are several.

    `language` is "zh" or "en" for the labels, or None to follow the checked texts.
    """
    drafts = [draft_of(result) for result in results]
    language = language or language_of(draft.opening for draft in drafts)
    return render("query", language, drafts=drafts)


def dedupe_report(
    members: Iterable[Member], *, language: str | None = None, min_size: int = 2, by: str | None = None
) -> str:
    """A page that shows the largest groups of at least `min_size` records, and a histogram of scores.

    `by` names the metadata field that says who posted a record. Neither the page nor the memory
    used grows with the number of members, and the page says what it leaves out.
    """
    survey = Survey(members, min_size=min_size, by=by)
    return render("dedupe", language or language_of(survey.openings), survey=survey)
