"""Each NumPy kernel against a plain version of itself, and the guarantees that the keys give."""

import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import LCSseq, Levenshtein
from support.prose import Prose

from esdup.fingerprints.fields import exact_keys
from esdup.fingerprints.grams import gram_tokens
from esdup.fingerprints.passages import GUARANTEE, SHINGLE, WINDOW, passage_keys, shingle_hashes
from esdup.fingerprints.simhash import DISTANCE, bands, simhashes
from esdup.fingerprints.tokens import numerals, spell, spell_distinct, spell_keys
from esdup.matching.runs import SEED, Seeds
from esdup.text import distances
from esdup.text.hashing import mix
from esdup.text.normalise import normalise
from esdup.text.words import vocabulary

letters = st.text("abcdefghij图书馆", max_size=150)


def keys_of(text, **options):
    return set(passage_keys(normalise([text]), **options).hashes.tolist())


@given(st.text("abcdefghij图书馆", min_size=96, max_size=300))
def test_winnowing_keeps_the_lowest_hash_of_every_window(text):
    stream = normalise([text])[0].stream
    hashes = [shingle_hashes(stream[at : at + SHINGLE])[0] for at in range(len(stream) - SHINGLE + 1)]
    lowest = [min(hashes[at : at + WINDOW]) for at in range(len(hashes) - WINDOW + 1)]
    assert keys_of(text) == set(mix(np.array(lowest)).tolist())
    assert keys_of(text) <= keys_of(text, for_query=True)


@given(letters, letters, letters, st.text("klmnopqrst", min_size=GUARANTEE, max_size=GUARANTEE))
def test_a_long_enough_shared_stretch_shares_a_key(before, after, other, shared):
    assert keys_of(before + shared + after) & keys_of(other + shared, for_query=True)


def test_a_short_sentence_is_a_key():
    prose = Prose()
    assert keys_of("屋顶也能种出好菜") & keys_of(f"{prose.text()}屋顶也能种出好菜！{prose.text()}")


@given(st.lists(st.text("ab c.图书馆。", max_size=400), min_size=1, max_size=4))
def test_keys_do_not_depend_on_the_batch(raw):
    def each(texts):
        keys = passage_keys(texts)
        passages = [part.tolist() for part in np.split(keys.hashes, keys.bounds[1:-1])]
        signatures = simhashes(vocabulary().words(texts)).tolist()
        return list(zip(passages, gram_tokens(texts), exact_keys(texts), signatures, strict=True))

    texts = normalise(raw)
    assert each(texts) == [each([text])[0] for text in texts]


def test_simhash_is_the_weighted_vote(prose):
    for sentences in (1, 30):
        words = vocabulary().words(normalise([prose.text(sentences)]))
        pairs = list(zip(words.hashes.tolist(), words.idfs.tolist(), strict=True))
        votes = [sum(weight if key >> bit & 1 else -weight for key, weight in pairs) for bit in range(64)]
        assert simhashes(words).tolist() == [sum(1 << bit for bit, vote in enumerate(votes) if vote > 0)]


@given(st.integers(0, 2**64 - 1), st.sets(st.integers(0, 63), max_size=DISTANCE))
def test_close_simhashes_share_a_band(value, flipped):
    ours, theirs = bands(np.array([value, value ^ sum(1 << bit for bit in flipped)], np.uint64))
    assert set(ours.tolist()) & set(theirs.tolist())


@given(st.binary(max_size=60), st.binary(max_size=60), st.binary(min_size=SEED, max_size=40))
def test_runs_are_exact_and_find_what_is_shared(before, after, shared):
    query, source = before + shared, shared + after
    runs = list(zip(*(part.tolist() for part in Seeds(query).runs(source)), strict=True))
    assert runs
    assert all(
        query[ours : ours + length] == source[theirs : theirs + length] for ours, theirs, length in runs
    )


def test_distances_in_pieces_are_close_bounds(prose, monkeypatch):
    a = prose.text(400)
    b = prose.text(20) + prose.edited(a)
    monkeypatch.setattr(distances, "EXACT_UP_TO", 10**6)
    assert 0.995 * LCSseq.similarity(a, b) <= distances.lcs_length(a, b) <= LCSseq.similarity(a, b)
    assert Levenshtein.distance(a, b) <= distances.edit_distance(a, b) <= 1.02 * Levenshtein.distance(a, b)


def test_tokens_are_distinct_and_need_no_escaping():
    hashes = mix(np.arange(20_000, dtype=np.uint64))
    [keys] = spell_keys(hashes, np.array([0, len(hashes)]))
    ranks = spell(numerals(np.arange(300_000)))
    for tokens, count in ((keys, len(hashes)), (ranks, 300_000)):
        assert len(set(tokens.split(" ")[:-1])) == count and json.dumps(tokens) == f'"{tokens}"'
    assert [len(ranks.split()[rank]) for rank in (63, 64, 4095, 4096, 2**18)] == [1, 2, 2, 3, 4]


@given(st.lists(st.lists(st.integers(0, 5000), max_size=9), min_size=1, max_size=5))
def test_each_text_gets_its_own_tokens_once(numbers):
    tokens = numerals(np.array([number for some in numbers for number in some], np.intp))
    owners = np.arange(len(numbers)).repeat(list(map(len, numbers)))
    assert [sorted(each.split()) for each in spell_distinct(tokens, owners, len(numbers))] == [
        sorted(spell(numerals(np.array(sorted(set(some)), np.intp))).split()) for some in numbers
    ]
