"""Find the passages that a query reuses from a source, and how much of each text they cover."""

from collections.abc import Iterator

import numpy as np

from esdup.matching.align import CHANCE, Block, align, matched
from esdup.matching.findings import BEST_INEXACT, UNRELATED, Verdict
from esdup.matching.query import Query, covered, total, union
from esdup.matching.runs import Runs
from esdup.matching.sentences import sentence_edges
from esdup.matching.strength import IN_LIBRARY, is_strong
from esdup.results import Passage, Relation, RewordedPassage, Span
from esdup.text.normalise import Text

EVIDENCE = 55.0
"""What a passage needs: about 20 Chinese characters or 12 words verbatim, and more if reworded."""

_IF_INSIDE = np.array([20.0, 100, 1000]), np.array([10.0, 48, 255])
"""A text that lies inside the other needs less. Here are three weights of such a text, and what each
needs."""

WHOLE = 0.75
"""A text of which passages cover this share lies inside the other."""

_VERBATIM = 0.82
"""A passage with less than this share in exact runs is reworded. Typing and OCR errors leave more."""

_EDITED = 0.72
"""With this share in exact runs, a passage is so close that a sentence with no runs is surely not part of
it."""

_SHARED_SENTENCE = 0.25
"""A sentence inside a passage is shared if it has this share in exact runs. Chance gives less."""

CONDENSED = 1.25
"""A passage stands for at most this many times its own weight of the source. A summary leaves the rest
out."""


def find_reuse(query: Query, source: Text, *, in_library: bool = False) -> Verdict:
    """`excerpt`, `includes`, `overlap` or UNRELATED. A source picked out of a library needs more evidence."""
    verdict = _by_passages(query, source, in_library)
    # Stock phrases can make a new sentence, which is then copied whole.
    has_common_text = (query.masked or query.stock) and query.weight > 0
    if verdict is UNRELATED and has_common_text and query.text.stream in source.stream:
        return _by_passages(Query(query.text, seeds=query.seeds), source, in_library)
    return verdict


def relation_by(query_coverage: float, source_coverage: float) -> Relation:
    if query_coverage >= WHOLE:
        return Relation.EXCERPT
    return Relation.INCLUDES if source_coverage >= WHOLE else Relation.OVERLAP


def _by_passages(query: Query, source: Text, in_library: bool) -> Verdict:
    text, runs = query.text, query.seeds.runs(source.stream)
    source_weight = source.weight
    if query.masked and len(runs.length):
        before, runs = matched(runs, 1), runs.within(*query.free)
        source_weight -= min(before - matched(runs, 1), text.weight - query.weight)
    if_inside = float(np.interp(min(query.weight, source_weight), *_IF_INSIDE))
    least = min(if_inside, EVIDENCE)
    weighed = [(block, _without_stock(block, query)) for block in align(runs, least)]
    blocks = [block for block, telling in weighed if telling.evidence >= least]
    if not blocks:
        return UNRELATED

    def has_enough(needed: float) -> bool:
        telling = (block for _, block in weighed if block.evidence >= least)
        return any(
            is_strong(b, text, source, needed) if in_library else b.evidence >= needed for b in telling
        )

    is_sure = has_enough(IN_LIBRARY if in_library else EVIDENCE)
    if not (is_sure or has_enough(if_inside)):
        return UNRELATED
    parts = [list(_passages(block, text)) for block in blocks]
    passages = [passage for some in parts for passage in some]
    spans = [passage[:2] for passage in passages]
    ours = query.share(spans)
    shared = total(union([span for block in blocks for span in _shared_sentences(block, source, 1)]))
    theirs = min(1.0, min(shared, CONDENSED * total(spans)) / max(1, source_weight))
    if not is_sure and max(ours, theirs) < WHOLE:
        return UNRELATED
    if not in_library:
        # With one source in view, a block reads better whole. Its coverage still counts only what is shared.
        passages = [type(some[0])(*block[:4]) for block, some in zip(blocks, parts, strict=True) if some]
    in_runs = matched(_runs_of(blocks), 0) / query.weight
    return Verdict(relation_by(ours, theirs), min((ours + in_runs) / 2, BEST_INEXACT), ours, theirs, passages)


def _without_stock(block: Block, query: Query) -> Block:
    """The block with only the runs, and the share of its evidence, that lie outside stock phrases."""
    if not query.stock:
        return block
    runs = block.runs.within(*query.distinctive)
    after, before = (int(each.length.sum()) - CHANCE * len(each.length) for each in (runs, block.runs))
    return block._replace(runs=runs, evidence=block.evidence * after / before)


def _passages(block: Block, text: Text) -> Iterator[Passage]:
    """Copied sentences with the writer's own between them are several passages. A loose rewording stays
    whole."""
    spans = _shared_sentences(block, text, 0)
    parts = (
        [block.runs] if spans == [block[:2]] else [block.runs.within(*np.array([span]).T) for span in spans]
    )
    in_runs = sum(matched(runs, 0) for runs in parts)
    if not spans or in_runs < _EDITED * total(spans):
        yield RewordedPassage(*block[:4])
        return
    kind = Passage if in_runs >= _VERBATIM * total(spans) else RewordedPassage
    for runs in parts:
        if len(runs.length):
            yield kind(
                *(int(edge) for starts in runs[:2] for edge in (starts.min(), (starts + runs.length).max()))
            )


def _shared_sentences(block: Block, text: Text, side: int) -> list[Span]:
    """The block's span of the query (side 0) or source (side 1), less the sentences that the other lacks."""
    runs = block.runs
    start, end = (block.source_start, block.source_end) if side else (block.query_start, block.query_end)
    if end - start - matched(runs, side) < EVIDENCE / 2:
        return [(start, end)]
    edges = sentence_edges(text, start, end)
    is_shared = covered(runs[side], runs[side] + runs.length, edges) >= _SHARED_SENTENCE * np.diff(edges)
    return union(list(zip(edges[:-1][is_shared].tolist(), edges[1:][is_shared].tolist(), strict=True)))


def _runs_of(blocks: list[Block]) -> Runs:
    return blocks[0].runs if len(blocks) == 1 else Runs(*np.concatenate([b.runs for b in blocks], axis=1))
