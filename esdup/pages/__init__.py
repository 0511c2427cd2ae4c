"""Find the article in a web page, whether that is a saved file or a record's text."""

import re

_PAGE_START = re.compile(
    r"[\s\ufeff]*+(?:<\?xml[^>]*+>\s*+|<!--.*?-->\s*+){0,9}+<(?:!doctype\s+html|html|head|body)[\s>]",
    re.DOTALL | re.IGNORECASE,
)
_TITLE = re.compile(r"<title\b[^<>]*+>([^<]*+)", re.IGNORECASE)


def is_page(text: str) -> bool:
    """Whether a text is a whole web page, rather than plain text or a fragment of HTML."""
    return _PAGE_START.match(text) is not None


def article_in_place(text: str) -> str:
    """A whole page with all but its article blanked out, and any other text as it is.

    The length stays the same, so an offset into the result is an offset into the page.
    """
    if not is_page(text):
        return text
    from esdup.pages.blanking import blank_all_but_article

    return blank_all_but_article(text)


def title_and_article(page: str) -> tuple[str, str]:
    """A whole page's title, and the words of its article. Both are cheap once `article_in_place` has run."""
    import html

    title = _TITLE.search(page)
    words = re.sub(r"<[^<>]*+>|\0", "", article_in_place(page)).split()
    return " ".join(html.unescape(title[1]).split()) if title else "", " ".join(words)
