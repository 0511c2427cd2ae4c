"""The embedded engine's postings against a plain dictionary."""

import random

import numpy as np
import pytest
from support.entries import created, entry, found, put

from esdup.engines.base import Scope
from esdup.engines.embedded import EmbeddedEngine, blocks, postings

KEYS = [f"key{number:03}" for number in range(60)]


def files(folder):
    return list(folder.rglob("*.postings"))


@pytest.mark.parametrize("seed", range(4))
def test_lookups_agree_with_a_plain_count_through_spills_merges_and_deletes(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(postings, "_IN_MEMORY", 40)
    monkeypatch.setattr(blocks, "_BLOCK", 7)
    rng, engine, held = random.Random(seed), created(EmbeddedEngine(tmp_path, "index")), {}
    for _ in range(15):
        if rng.random() < 0.3:
            doomed = rng.sample(sorted(held), len(held) * rng.randrange(4) // 3)
            assert engine.delete(doomed) == len(doomed)
            held = {name: keys for name, keys in held.items() if name not in doomed}
        else:
            batches = [[] for _ in range(rng.choice([1, 1, 8]))]
            for batch in batches * 4:
                batch.append((str(rng.randrange(80)), rng.choices(KEYS, k=rng.randrange(1, 12))))
            engine.write(([entry(name, " ".join(keys)) for name, keys in batch] for batch in batches), None)
            for name, keys in (pair for batch in batches for pair in batch):
                held.pop(name, None)
                held[name] = set(keys)
        asked, least, hidden = set(rng.sample(KEYS, 20)), rng.randint(1, 3), tuple(held)[:9]
        counts = {name: len(keys & asked) for name, keys in held.items() if name not in hidden}
        best = sorted((name for name in counts if counts[name] >= least), key=lambda name: -counts[name])
        assert found(engine, " ".join(asked), size=7, least=least, scope=Scope(exclude=hidden)) == best[:7]
    assert len(files(tmp_path)) <= 4


def test_a_long_run_leaves_one_file(tmp_path, monkeypatch):
    monkeypatch.setattr(postings, "_IN_MEMORY", 40)
    engine = created(EmbeddedEngine(tmp_path, "index"))
    sizes = [200, 20, 2]  # so unequal that a merge would not be worth its cost otherwise
    engine.write(([entry(f"{size}-{n}", " ".join(KEYS)) for n in range(size)] for size in sizes), None)
    assert len(files(tmp_path)) == 1
    assert len(found(engine, KEYS[0], size=300)) == sum(sizes)


def test_the_postings_of_deleted_documents_are_dropped(tmp_path):
    engine = created(EmbeddedEngine(tmp_path, "index"), *(entry(str(n), " ".join(KEYS)) for n in range(50)))
    engine.delete(map(str, range(1, 50)))
    assert [file.stat().st_size for file in files(tmp_path)] == [8 * (len(KEYS) + 1)]  # and one checksum


def test_a_changed_bit_raises_in_the_lookups_that_depend_on_it_and_in_a_merge(tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK", 4)
    rng = random.Random(0)
    writer = postings.PostingsWriter(tmp_path)
    writer.add([entry(str(number), " ".join([KEYS[0], *rng.sample(KEYS, 3)])) for number in range(20)])
    writer.publish()
    [path], asked = files(tmp_path), KEYS[:5]
    sound, raised = path.read_bytes(), 0
    right = {key: postings.Postings(tmp_path).holders("keys", key, 1)[0].tolist() for key in asked}
    for place in range(0, len(sound), 3):
        path.write_bytes(sound[:place] + bytes([sound[place] ^ 1 << rng.randrange(8)]) + sound[place + 1 :])
        for key in asked:
            try:
                assert postings.Postings(tmp_path).holders("keys", key, 1)[0].tolist() == right[key]
            except ValueError:
                raised += 1
    assert 0 < raised < len(asked) * len(sound) / 3 / 4
    with pytest.raises(ValueError, match="checksums"):
        postings.Postings(tmp_path).merge(1, lambda first: np.array([0]))


def test_a_reader_outlives_the_files_that_it_opened(tmp_path):
    writer, reader = created(EmbeddedEngine(tmp_path, "index")), EmbeddedEngine(tmp_path, "index")
    for number in range(12):
        put(writer, entry(str(number)))
        assert len(found(reader, "common", size=20)) == number + 1
