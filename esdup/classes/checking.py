"""Check each essay of a class against all the others, through an index that lasts only for the call."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice
from tempfile import TemporaryDirectory

from esdup.classes.assignment import find_assignment
from esdup.classes.mirroring import mirrored
from esdup.classes.results import ClassResult
from esdup.classes.sharing import clusters_of, pairs_of, passages_of
from esdup.documents import Document, Record, as_document, checked_text
from esdup.errors import InputError
from esdup.index import Index
from esdup.text.normalise import normalise

MOST_ESSAYS = 2000
"""Every two essays that share a passage are aligned, so the worst case grows with the square of this."""


def check_class(
    essays: Iterable[Record],
    *,
    assignment: str | Iterable[str] = (),
    count_all: bool = False,
    processes: int = 0,
    on_progress: Callable[[int, int], None] = lambda _done, _total: None,
) -> ClassResult:
    """Find who shares which passages with whom. It finds what `Index.query` finds, reworded or not.

    The texts in `assignment` are set aside. With none, the assignment is recognised where pupils have
    pasted it in. `count_all` sets aside nothing but what is given. An essay whose id is taken gets
    `#2`, `#3` and so on. `on_progress` gets how many essays are checked, and their total.
    """
    documents = _with_distinct_ids(map(as_document, islice(essays, MOST_ESSAYS + 1)))
    if len(documents) < 2:
        raise InputError(f"a class needs at least two essays to compare, and this has {len(documents)}")
    if len(documents) > MOST_ESSAYS:
        raise InputError(f"a class may have {MOST_ESSAYS:,} essays; for more, index them and query them")
    texts = normalise([document.text for document in documents])
    given = [checked_text(text) for text in ([assignment] if isinstance(assignment, str) else assignment)]
    set_aside = given if given or count_all else find_assignment(texts)

    results = []
    with TemporaryDirectory(prefix="esdup-") as folder, Index(data=folder, processes=processes) as index:
        index.add(documents)
        # In a library, what many documents end with is a footer. In a class it was copied.
        for result in index.query_many(
            documents, top=len(documents), ignore=set_aside, count_all=count_all, count_common=True
        ):
            results.append(replace(result, already_indexed=False))
            on_progress(len(results), len(documents))
    results = mirrored(results, texts)
    pairs = pairs_of(results)
    return ClassResult(results, pairs, clusters_of(pairs), passages_of(results, texts), set_aside)


def _with_distinct_ids(documents: Iterable[Document]) -> list[Document]:
    """Two essays under one id must not replace each other, as they would in an index."""
    distinct: dict[str, Document] = {}
    repeats: Counter[str] = Counter()
    for document in documents:
        name = document.id
        while name in distinct:
            repeats[document.id] += 1
            name = f"{document.id}#{repeats[document.id] + 1}"
        distinct[name] = replace(document, id=name)
    return list(distinct.values())
