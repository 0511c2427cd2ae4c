"""The embedded store between readers, writers and rebuilds, and its journal beside its commits."""

import random
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.entries import SETTINGS, as_keys, created, entry, found, ids, numbered, put, stored

from esdup.documents import raise_error
from esdup.engines.base import Lookup, Scope
from esdup.engines.embedded import EmbeddedEngine, files, writer
from esdup.errors import EngineError, IndexMismatchError

TOKENS = [f"t{number:04}" for number in range(25)]


@pytest.fixture
def open_engine(tmp_path):
    return lambda name="index", **options: EmbeddedEngine(tmp_path, name, **options)


@pytest.fixture
def engine(open_engine):
    return created(open_engine())


def admit(engine, *entries):
    engine.admit_all(entries, raise_error)


@pytest.mark.parametrize("seed", range(3))
def test_entries_in_the_journal_are_found_as_committed_ones_are(open_engine, seed):
    rng = random.Random(seed)

    def some(count):
        return " ".join(rng.sample(TOKENS, count))

    entries = [
        entry(str(rng.randrange(40)), some(6), words=some(6), tags=some(2), dates=[rng.randrange(9)])
        for _ in range(70)
    ]
    committed, mixed = (
        created(open_engine("committed"), *entries),
        created(open_engine("mixed"), *entries[:40]),
    )
    for one in entries[40:]:
        admit(mixed, one)
    reader = open_engine("mixed")
    assert reader.get(["7", "absent"]) == committed.get(["7"])
    for _ in range(40):
        scope = Scope((some(12),) * rng.randrange(2), ((2, 7),) * rng.randrange(2), (str(rng.randrange(40)),))
        assert reader.count(scope) == committed.count(scope)
        assert sorted(reader.scan(scope), key=str) == sorted(committed.scan(scope), key=str)
        by_keys = [Lookup("keys", as_keys(some(8)), 5, scope, rng.randint(1, 3))]
        assert reader.search(by_keys) == committed.search(by_keys)
        by_words = [Lookup("words", some(8), 50, scope, rng.randint(1, 3), (some(15),), some(2))]
        assert sorted(ids(*reader.search(by_words))) == sorted(ids(*committed.search(by_words)))


def test_the_journal_ranks_by_bm25_and_never_crowds_out_a_committed_hit(engine):
    put(engine, entry("committed", words="usual1 usual2 rare01"))
    admit(engine, *(entry(f"other{n}", words="usual1 usual2") for n in range(30)))
    admit(engine, entry("long", words="rare01 pad001 pad002 pad003"), entry("short", words="rare01"))
    hits = found(engine, "usual1 usual2 rare01", "words", size=2)
    assert [name for name in hits if name != "committed"] == ["short", "long"]
    assert "committed" in hits


def test_a_reader_of_the_journal_neither_waits_nor_writes(engine, open_engine, tmp_path):
    admit(engine, entry("a"))
    with engine.exclusive():
        reader = open_engine(timeout=0.01)
        reader.refresh()
        assert (found(reader, "common"), stored(reader)) == (["a"], ["a"])
        reader.close()
        with pytest.raises(EngineError, match="still writing"):
            admit(reader, entry("b"))
    assert not list(tmp_path.rglob("*.store"))


def test_the_journal_is_committed_before_it_grows_large(engine, tmp_path):
    for start in range(0, 900, 100):
        admit(engine, *numbered(100, start))
    admit(engine, entry("book", text="x" * 5_000_000))
    admit(engine, entry("last"))
    assert (tmp_path / "index/journal.jsonl").stat().st_size < 1000
    assert engine.count(Scope()) == 902


def test_a_small_write_to_a_larger_index_needs_no_commit(engine, open_engine, tmp_path):
    put(engine, *numbered(50))
    before = sorted(tmp_path.rglob("*.store"))
    put(engine, entry("00007", "new00"))
    assert (sorted(tmp_path.rglob("*.store")), found(open_engine(), "new00 k00007")) == (before, ["00007"])
    engine.write([[entry("00007", "new01")], numbered(50, 50), [entry("00007", "new02")]], raise_error)
    assert (found(engine, "new00 new01"), found(engine, "new02")) == ([], ["00007"])
    assert engine.count(Scope()) == 100


def test_a_journal_that_a_crash_left_behind_a_rebuild_is_not_read_again(engine, tmp_path):
    admit(engine, entry("a", "old00"))
    left = (journal := tmp_path / "index/journal.jsonl").read_bytes()
    with engine.rebuild(SETTINGS) as fresh:
        put(fresh, entry("a", "new00"))
    journal.write_bytes(left)
    assert (found(engine, "old00"), found(engine, "new00")) == ([], ["a"])
    admit(engine, entry("b", "new00"))
    assert (found(engine, "old00"), found(engine, "new00")) == ([], ["a", "b"])


def test_a_long_write_commits_even_while_its_input_stalls(engine, open_engine, monkeypatch):
    monkeypatch.setattr(writer, "SHORTEST_INTERVAL", 0.01)
    reader = open_engine()

    def batches():
        for name in "ab":
            yield [entry(name), entry("again", f"key0{name}")]
            deadline = time.monotonic() + 30
            while name not in found(reader, "common"):
                assert time.monotonic() < deadline
                time.sleep(0.01)

    engine.write(batches(), raise_error)
    assert (stored(reader), found(reader, "key0a"), found(reader, "key0b")) == (
        ["a", "again", "b"],
        [],
        ["again"],
    )


CHURN = """
import sys
from pathlib import Path
from support.entries import SETTINGS, entry, put
from esdup.engines.embedded import EmbeddedEngine
engine = EmbeddedEngine(Path(sys.argv[1]), "index")
for number in range(6):
    engine.admit_all([entry("steady"), entry(f"a{number}", "other")], None)
    put(engine, entry("steady"))
    engine.delete([f"a{number}"])
    engine.admit_all([entry("steady")], None)
    with engine.rebuild(SETTINGS) as fresh:
        put(fresh, entry("steady"))
"""


def test_readers_never_fail_or_miss_while_another_process_writes_and_rebuilds(engine, open_engine, tmp_path):
    put(engine, entry("steady"))

    def read(is_fresh):
        while process.poll() is None:
            reader = open_engine() if is_fresh else engine
            assert reader.settings() == SETTINGS
            assert found(reader, "common") == ids(reader.get(["steady"])) == ["steady"]
            assert stored(reader).count("steady") == 1
            assert reader.describe()["bytes"] > 0
            time.sleep(0.002)

    command = [sys.executable, "-c", CHURN, tmp_path]
    with subprocess.Popen(command, cwd=Path(__file__).parent) as process, ThreadPoolExecutor() as pool:
        list(pool.map(read, [True, False, False]))
    assert process.returncode == 0


def test_entries_made_for_settings_that_a_rebuild_replaced_are_refused(engine, open_engine):
    assert engine.settings() == SETTINGS
    with open_engine().rebuild(SETTINGS | {"lean": True}):
        pass
    with pytest.raises(IndexMismatchError, match="rebuilt meanwhile"):
        put(engine, entry("a"))
    assert stored(engine) == []


def test_exclusive_keeps_out_other_threads_and_other_openers(engine, open_engine):
    def add_unless_there(number):
        mine = engine if number % 2 else open_engine()
        start.wait()
        with mine.exclusive():
            if not found(mine, "common"):
                time.sleep(0.02)
                admit(mine, entry(str(number)))

    start = threading.Barrier(6)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(add_unless_there, range(6)))
    assert engine.count(Scope()) == 1


def test_files_that_are_open_elsewhere_are_waited_for_as_windows_demands(engine, monkeypatch, tmp_path):
    def busy_at_first(method):
        refusals = {}

        def call(path, *arguments, **options):
            refusals[path] = (refusals.get(path, 0) + 1) % 3
            if refusals[path] and path.name in ("temporary", "index.json", "journal.jsonl") and path.exists():
                raise PermissionError(13, "Access is denied")
            return method(path, *arguments, **options)

        return call

    monkeypatch.setattr(files, "OPEN_FILES_BLOCK", True)
    for name in ("replace", "unlink", "read_bytes"):
        monkeypatch.setattr(Path, name, busy_at_first(getattr(Path, name)))
    monkeypatch.setattr(shutil, "rmtree", lambda *_, **__: None)
    admit(engine, entry("a"))
    put(engine, entry("b"))
    with engine.rebuild(SETTINGS) as fresh:
        put(fresh, *map(entry, stored(engine)))
    assert sorted(found(engine, "common")) == ["a", "b"]
