"""The aligner's NumPy kernels against plain versions of themselves."""

import random
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from support.essays import SUBJECTS
from support.prose import Prose

from esdup.matching import align, chains
from esdup.matching.query import covered
from esdup.matching.runs import SEED, Runs, Seeds
from esdup.matching.sentences import Sentences
from esdup.text.normalise import normalise


def streams(seed):
    """A text and a patchwork of its edited pieces among others."""
    prose = Prose("en" if seed % 2 else "zh", seed)
    pieces = [prose.text(prose.random.randint(1, 3)) for _ in range(4)]
    taken = [
        prose.edited(piece, prose.random.choice([0, 0.1, 0.4])) for piece in prose.random.sample(pieces, 3)
    ]
    draft = prose.join(*(prose.join(prose.text(prose.random.randint(0, 3)), piece) for piece in taken))
    return [text.stream for text in normalise([draft, prose.join(*pieces)])]


def rows(runs):
    return sorted(zip(*(each.tolist() for each in runs), strict=True))


def plain_runs(query, source):
    """Every stretch of at least a seed that is the same in both and can grow at neither end."""
    found = []
    for ours in range(len(query) - SEED + 1):
        theirs = -1
        while (theirs := source.find(query[ours : ours + SEED], theirs + 1)) >= 0:
            if not (ours and theirs and query[ours - 1] == source[theirs - 1]):
                pairs = zip(query[ours:] + b"<", source[theirs:] + b">", strict=False)
                found.append((ours, theirs, next(n for n, (a, b) in enumerate(pairs) if a != b)))
    return found


def plain_support(runs, evidence):
    """A run stays if its evidence and that of its neighbours, each by its nearness in both texts, is
    enough."""
    support = list(evidence)
    for one, (ours, theirs, length) in enumerate(runs):
        for other in range(one + 1, min(one + 1 + len(align._NEIGHBOURS), len(runs))):
            start, source_start, size = runs[other]
            apart = max(
                0, start - ours - length, source_start - theirs - length, theirs - source_start - size
            )
            nearness = max(0, 1 - apart / align._REACH)
            support[one] += nearness * evidence[other]
            support[other] += nearness * evidence[one]
    return [
        run for run, total in zip(runs, support, strict=True) if total >= min(align._SUPPORT, sum(evidence))
    ]


def plain_clusters(runs):
    for side in (0, 1):
        runs = sorted(runs, key=lambda run: run[side])
        cuts = [
            number
            for number in range(1, len(runs))
            if runs[number][side] - max(run[side] + run[2] for run in runs[:number])
            > max(align._GAP - min(runs[number][2], runs[number - 1][2]), align._GAP_WHEN_VERBATIM)
        ]
        if cuts:
            return [each for a, b in pairwise([0, *cuts, len(runs)]) for each in plain_clusters(runs[a:b])]
    return [sorted(runs)]


@pytest.mark.parametrize("seed", range(20))
def test_each_step_of_the_aligner(seed):
    query, source = streams(seed)
    runs, plain = Seeds(query).runs(source), plain_runs(query, source)
    assert rows(runs) == plain
    for side in (0, 1):
        assert align.matched(runs, side) == len({run[side] + n for run in plain for n in range(run[2])})

    runs = Runs(*np.array(plain).T)
    evidence = runs.length - align.CHANCE
    assert rows(align._supported(runs, evidence)[0]) == plain_support(plain, evidence.tolist())
    clusters = align._clusters(runs, evidence, np.arange(len(plain)), 0)
    assert sorted(rows(runs.pick(members)) for members in clusters) == sorted(plain_clusters(plain))

    in_blocks = [run for block in align.align(runs, 55) for run in rows(block.runs)]
    assert {run for run in plain if run[2] >= 60} <= set(in_blocks) <= set(plain)


@pytest.mark.parametrize("seed", range(20))
def test_covered_counts_each_position_once(seed):
    chance = random.Random(seed)
    spans = [sorted(chance.sample(range(60), 2)) for _ in range(chance.randint(0, 6))]
    edges, positions = sorted(chance.sample(range(70), 5)), {n for a, b in spans for n in range(a, b)}
    found = covered(*np.array(spans, np.intp).reshape(-1, 2).T, np.array(edges))
    assert found.tolist() == [len(positions & set(range(a, b))) for a, b in pairwise(edges)]


def test_sentence_products_are_those_of_plain_bags():
    def bags(sentences):
        found = [Counter() for _ in range(sentences.count)]
        for posting, number, weight in zip(
            sentences._postings.tolist(), sentences._numbers, sentences._values, strict=True
        ):
            found[number][posting >> 24] = weight
        return found

    for subject in SUBJECTS.values():
        ours, theirs = map(Sentences, normalise([subject.retold, subject.original]))
        plain = [
            [sum(weight * b[term] for term, weight in a.items()) for b in bags(theirs)] for a in bags(ours)
        ]
        assert ours.products(np.array([0, 2, 3]), theirs) == pytest.approx(np.array(plain)[[0, 2, 3]])


def test_chains_need_order_and_do_not_depend_on_the_batch(monkeypatch):
    prose = Prose("en")
    sentences = [prose.sentence() for _ in range(12)]
    drafts = [prose.edited(prose.join(*order), 0.4) for order in (sentences, sentences[::-1])]
    theirs, in_order, backwards = map(Sentences, normalise([prose.join(*sentences), *drafts]))
    [chain] = chains.chains(in_order, np.arange(12), theirs, 100)
    assert (chain.links[0][:2], chain.links[-1][2:4]) == ((0, 0), (12, 12))
    assert chains.chains(backwards, np.arange(12), theirs, 100) == []
    monkeypatch.setattr(chains, "_CELLS_AT_ONCE", 36)
    assert chains.chains(in_order, np.arange(12), theirs, 100) == [chain]


def test_wanted_sentences_have_the_vectors_that_they_have_in_the_whole_text():
    prose = Prose()
    sentences = [prose.sentence() for _ in range(8)]
    text, other = normalise([prose.join(*prose.random.choices(sentences, k=count)) for count in (60, 10)])
    whole, theirs = Sentences(text), Sentences(other)
    part = Sentences(text, only=(whole.edges[[0, 30]], whole.edges[[2, 33]]))
    assert part.wanted.tolist() == [0, 1, 30, 31, 32]
    assert part.products(part.wanted, theirs) == pytest.approx(whole.products(part.wanted, theirs))
    assert part.squares[part.wanted] == pytest.approx(whole.squares[part.wanted])
