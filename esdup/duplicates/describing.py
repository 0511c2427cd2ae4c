"""The stages that read every record: its digest and its sketch, and for some, a second sketch."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple, TypeVar

import numpy as np
from xxhash import xxh3_64_hexdigest, xxh3_64_intdigest, xxh3_128_digest

from esdup.differences.identity import identity
from esdup.documents import Document
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import Shingles, Table, shingles, sketch
from esdup.errors import InputError
from esdup.fingerprints.grams import SHORT
from esdup.matching.boilerplate import Ignored
from esdup.matching.query import Query
from esdup.text.hashing import Hashes, Places, distinct_values, is_among, is_new, mix, owners_of
from esdup.text.normalise import Text, normalise

RECORD = np.dtype(
    [
        ("number", np.int64),
        ("digest", np.uint64, 2),  # equal only for exact copies of one tenant
        ("date", np.int64),  # in seconds, and 0 unless the policy needs it
        ("answer", np.uint64),  # a hash of a question's answer key, or 0
    ]
)

Numbers = TypeVar("Numbers", int, Places)

_POSITION_BITS, _MOST_MERIT = 30, 2**33 - 1
_DAYS_BEFORE_1970 = 2**20

_COMMAND, _LONGEST_QUESTION = re.compile(r"\\[A-Za-z]+"), 2000
"""In a text of more weight than this, the commands are a small part, and are left in."""

_TEMPLATE_HOLDERS = 3
"""A shingle that this many of a crowd's first members have is part of its template."""

_HOLDER_BITS = 20
"""A shingle's hash gives up this many bits to its holder's number, so that one sort orders both."""


class Described(NamedTuple):
    records: Table
    """A RECORD for each document, in order."""
    sketches: Table


def describe(
    documents: Sequence[Document], positions: Places, policy: Policy, texts: Sequence[Text] | None = None
) -> Described:
    """Any batch of documents, with their positions in the input and, if the caller has them, their texts."""
    texts = normalise([document.text for document in documents]) if texts is None else texts
    records = _records(documents, positions, texts, policy)
    return Described(records, sketches_of(documents, records["number"], policy, texts))


def sketches_of(
    documents: Sequence[Document], numbers: Places, policy: Policy, texts: Sequence[Text]
) -> Table:
    texts = _as_sketched(texts, policy)
    return sketch(shingles(texts), numbers, _salts(documents, policy), texts)


def copy_names(
    documents: Sequence[Document], texts: Sequence[Text], policy: Policy, records: Table | None = None
) -> list[str]:
    """A name for each document, which it shares only with exact copies that have its answer key and date.

    `records` spares some work if the documents have been described.
    """
    records = _records(documents, np.arange(len(texts)), texts, policy) if records is None else records
    rows = zip(documents, map(identity, texts), records[["answer", "date"]].tolist(), strict=True)
    return [
        xxh3_64_hexdigest(_digest(document, same, policy) + b"%d %d" % rest if same else document.id.encode())
        for document, same, rest in rows
    ]


def positions_of(numbers: Numbers, policy: Policy) -> Numbers:
    """Where the records with these numbers stood in the input."""
    return numbers if policy.keep == "first" else numbers & 2**_POSITION_BITS - 1


def first_copies(records: Table) -> Places:
    """For each record, the lowest number with its digest. Takes all the records of some digests."""
    high, low = records["digest"].T
    order = np.lexsort((records["number"], low, high))
    is_first = is_new(high[order]) | is_new(low[order]) | ~has_text(records)[order]
    firsts = np.empty(len(records), np.int64)
    firsts[order] = records["number"][order[is_first]][is_first.cumsum() - 1]
    return firsts


def has_text(records: Table) -> Table:
    """A record with no letter or digit is nobody's copy."""
    return np.asarray(records["digest"].any(axis=1))


def sketch_blanks(crowds: Table, documents: Mapping[int, Document], policy: Policy) -> Table:
    """Sketch what records have beside their crowd's template: the blanks, or the text above a footer.

    Takes any of the crowded HOLDERS rows, and the documents of their `number` and their `first`.
    """
    names = list(documents)
    texts = _as_sketched(normalise([documents[name].text for name in names]), policy)
    text_of = dict(zip(names, texts, strict=True))
    members: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for number, first in zip(crowds["number"].tolist(), crowds["first"].tolist(), strict=True):
        members[tuple(first)].append(number)

    # All crowds go through NumPy together, each one's shingles salted with its place in `members`.
    numbers = [number for some in members.values() for number in some]
    witnesses = [number for first in members for number in first]
    theirs, ours = shingles([text_of[n] for n in witnesses]), shingles([text_of[n] for n in numbers])
    crowd_salts = mix(np.arange(len(members), dtype=np.uint64))
    witness_salts = crowd_salts.repeat([len(first) for first in members])
    own_salts = crowd_salts.repeat([len(some) for some in members.values()])
    template = _held_by_several(_salted(theirs, witness_salts), owners_of(theirs.starts))
    blanks = ours.where(~is_among(_salted(ours, own_salts), template))
    salts = _salts([documents[number] for number in numbers], policy)
    return sketch(blanks, np.array(numbers, np.int64), salts, [text_of[n] for n in numbers], of_blanks=True)


@lru_cache(maxsize=8)
def ignored(policy: Policy) -> Ignored:
    return Ignored(policy.ignore)


def without_ignored(texts: Sequence[Text], policy: Policy) -> Sequence[Text]:
    """What is left of each text beside those that the user said to ignore. Where nothing is, the whole."""
    if not policy.ignore:
        return texts
    queries = [Query(text, ignored(policy).spans(text)) for text in texts]
    cut = {number: query for number, query in enumerate(queries) if query.masked and query.weight}
    rests = normalise(
        [
            "\n".join(
                q.text.folded_between(start, end) for start, end in zip(*q.free, strict=True) if start < end
            )
            for q in cut.values()
        ]
    )
    rest_of = dict(zip(cut, rests, strict=True))
    return [rest_of.get(number, text) for number, text in enumerate(texts)]


def _records(
    documents: Sequence[Document], positions: Places, texts: Sequence[Text], policy: Policy
) -> Table:
    records = np.zeros(len(documents), RECORD)
    if policy.needs_dates:
        records["date"] = [policy.date(document)[1] for document in documents]
    records["number"] = _numbers(positions, texts, records["date"], policy)
    records["answer"] = [_answer(document) if document.meta else 0 for document in documents]
    digests = b"".join(map(_digest, documents, map(_quick_identity, texts), repeat(policy)))
    records["digest"] = np.frombuffer(digests, "<u8").reshape(-1, 2)
    return records


def _as_sketched(texts: Sequence[Text], policy: Policy) -> Sequence[Text]:
    """Without what is ignored, and without the names of LaTeX's commands, which vary with the typist."""
    texts = list(without_ignored(texts, policy))
    typeset = [n for n, text in enumerate(texts) if text.weight <= _LONGEST_QUESTION and "\\" in text.shown]
    for number, bare in zip(
        typeset, normalise([_COMMAND.sub(" ", texts[n].shown) for n in typeset]), strict=True
    ):
        texts[number] = bare if bare.weight else texts[number]
    return texts


def _numbers(positions: Places, texts: Sequence[Text], dates: Places, policy: Policy) -> Places:
    """The high bits put the longest or the newest record first, and the low bits hold its position."""
    if policy.keep == "first":
        return positions
    if positions.max(initial=0) >> _POSITION_BITS:
        raise InputError(f"at most {2**_POSITION_BITS:,} records can be ordered by the {policy.keep}")
    if policy.keep == "longest":
        merits = np.array([text.weight for text in texts], np.int64)
    else:
        merits = np.where(dates < 0, dates // 86_400, dates) + _DAYS_BEFORE_1970
    return np.asarray((_MOST_MERIT - merits.clip(0, _MOST_MERIT)) << _POSITION_BITS | positions)


def _quick_identity(text: Text) -> bytes:
    """As `identity`, but long texts must agree in their spacing too, which spares a fifth of `describe`.

    Those that do not still have the same sketch, and are then judged to be exact copies.
    """
    return identity(text) if text.weight <= SHORT else text.raw.strip().encode()


def _digest(document: Document, same: bytes, policy: Policy) -> bytes:
    """`same` is what the text shares with its exact copies.

    Records whose titles tell them apart are no exact copies; the verdict decides whether they are near.
    """
    if not same:
        return bytes(16)
    title = document.distinguishing_title.casefold()
    return xxh3_128_digest(f"{policy.tenant(document)}\0{title}\0".encode() + same)


def _answer(document: Document) -> int:
    if not (answers := document.answer_key):
        return 0
    spelled = sorted(identity(text) or text.raw.strip().encode() for text in normalise(answers))
    return xxh3_64_intdigest(b"\0".join(spelled))


def _salts(documents: Sequence[Document], policy: Policy) -> Hashes:
    if not policy.tenant_field:
        return np.zeros(len(documents), np.uint64)
    return np.array([xxh3_64_intdigest(policy.tenant(each).encode()) for each in documents], np.uint64)


def _salted(found: Shingles, salts: Hashes) -> Hashes:
    """With their top bits left free for `_held_by_several`."""
    salted: Hashes = found.hashes + salts[found.owners].repeat(np.diff(found.starts))
    return salted >> np.uint64(_HOLDER_BITS)


def _held_by_several(hashes: Hashes, holders: Places) -> Hashes:
    """In ascending order."""
    postings = distinct_values(hashes << _HOLDER_BITS | holders.view(np.uint64))
    hashes = postings >> _HOLDER_BITS
    later = hashes[_TEMPLATE_HOLDERS - 1 :]
    return distinct_values(later[later == hashes[: len(later)]])
