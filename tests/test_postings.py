"""The embedded engine's postings against a plain dictionary."""

import random

import pytest
from support.entries import created, entry, found, put

from esdup.engines.base import Scope
from esdup.engines.embedded import EmbeddedEngine, postings

KEYS = [f"key{number:03}" for number in range(60)]


def files(folder):
    return list(folder.rglob("*.postings"))


@pytest.mark.parametrize("seed", range(4))
def test_lookups_agree_with_a_plain_count_through_spills_merges_and_deletes(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(postings, "_IN_MEMORY", 40)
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


def test_the_postings_of_deleted_documents_are_dropped(tmp_path):
    engine = created(EmbeddedEngine(tmp_path, "index"), *(entry(str(n), " ".join(KEYS)) for n in range(50)))
    engine.delete(map(str, range(1, 50)))
    assert [file.stat().st_size for file in files(tmp_path)] == [8 * len(KEYS)]


def test_a_reader_outlives_the_files_that_it_opened(tmp_path):
    writer, reader = created(EmbeddedEngine(tmp_path, "index")), EmbeddedEngine(tmp_path, "index")
    for number in range(12):
        put(writer, entry(str(number)))
        assert len(found(reader, "common", size=20)) == number + 1
