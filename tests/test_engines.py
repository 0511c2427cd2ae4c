"""The contract of `Engine`, which the embedded store and a server must both keep."""

from contextlib import ExitStack, closing

import pytest
from support.entries import SETTINGS, created, entry, found, ids, numbered, put, stored

from esdup.documents import Document, raise_error
from esdup.engines.base import KEY_FIELDS, MAX_HITS, MAX_TOKENS, RANKED_FIELDS, Entry, Lookup, Scope
from esdup.engines.embedded import EmbeddedEngine
from esdup.engines.server import ServerEngine
from esdup.engines.server.connection import connect
from esdup.errors import IndexMissingError


@pytest.fixture
def open_engine(name, place):
    def make():
        if "url" in place:
            return ServerEngine(connect(**place), name)
        return EmbeddedEngine(place["data"], name)

    with ExitStack() as stack:
        yield lambda: stack.enter_context(closing(make()))


@pytest.fixture
def engine(open_engine):
    return created(open_engine())


def test_a_missing_index_has_no_settings_and_is_never_read_as_empty(open_engine):
    engine = open_engine()
    assert engine.settings() is None
    for call in (
        lambda: found(engine, "common"),
        lambda: engine.get(["a"]),
        lambda: stored(engine),
        lambda: engine.count(Scope()),
        lambda: engine.delete(["a"]),
        lambda: put(engine, entry("a")),
    ):
        with pytest.raises(IndexMissingError):
            call()
    assert engine.settings() is None


def test_the_first_create_sets_the_settings(open_engine):
    settings = SETTINGS | {"dictionary": "词" + "Ab0/" * 100_000}
    first, second = open_engine(), open_engine()
    assert second.settings() is None
    first.create(settings)
    second.create({"format": 2})
    assert first.settings() == second.settings() == settings


def test_an_empty_index(engine):
    engine.write([[], []], raise_error)
    assert (found(engine, "common"), stored(engine), engine.count(Scope())) == ([], [], 0)
    assert (engine.search([]), engine.get([]), engine.delete([])) == ([], [], 0)


def test_a_document_comes_back_whole_with_only_the_small_fields(engine):
    meta = {"z": 1, "a.b": None, "": [], "a": {"b": [1, "x", {}], "esdup": 2.5}, "big": 2**64 - 1}
    document = Document("a", "中文 \x00\x1b[0m \U0001f600\u2028\n", "标题", meta)
    small = {"keys": "key01 key02 ", "group": "group1", "simhash": "00ff"}
    large = {"tags": "tag001", "dates": [5], "grams": "gram01", "title_grams": "gram02", "words": "word01"}
    put(engine, Entry(document, small | large), Entry(Document("b", "", meta={"z": "now text"}), small))
    expected = Entry(document, small)
    assert engine.get(["a"]) == [expected]
    assert engine.search([Lookup("words", "word01", 5)]) == [[expected]]
    assert engine.search([Lookup("words", "word01", 5)] * 30) == [[expected]] * 30
    [scanned] = engine.scan(Scope(tags=("tag001",)))
    assert (scanned, list(scanned.document.meta)) == (expected, list(meta))


def test_any_string_is_an_id(engine):
    names = ["7", "07", "A", "a", "..", "a/b?c#d %20", "_all", "*", "中" * 171, "x" * 8192, "x" * 8191 + "y"]
    put(engine, *map(entry, names))
    assert sorted(ids(engine.get([*names, "absent"]))) == stored(engine) == sorted(names)
    assert found(engine, "common", scope=Scope(exclude=tuple(names[:-1]))) == names[-1:]
    assert engine.delete(names[1:]) == len(names) - 1
    assert stored(engine) == ["7"]


def test_the_later_of_two_entries_with_one_id_wins(engine):
    put(engine, entry("a", "before"))
    batches = [[entry("a", f"key{n}00"), entry("b", "first0"), entry("b", f"key{n}00")] for n in range(9)]
    engine.write(batches, raise_error)
    assert sorted(found(engine, "key800")) == stored(engine) == ["a", "b"]
    assert found(engine, "before first0 key000 key700") == []


def test_what_was_taken_is_kept_when_the_batches_raise(engine, open_engine):
    def batches():
        yield [entry("a")]
        assert found(engine, "absent") == []
        yield [entry("b")]
        raise LookupError("the reader broke")

    with pytest.raises(LookupError, match="the reader broke"):
        engine.write(batches(), raise_error)
    assert stored(open_engine()) == ["a", "b"]


@pytest.mark.parametrize("field", KEY_FIELDS)
def test_counted_fields_rank_by_tokens_held_however_common(engine, field):
    padding = " ".join(f"pad{n:03}" for n in range(300))
    held = {"three": f"usual1 usual2 usual3 {padding}", "two": "rare01 rare02", "one": "rare03"}
    others = {f"other{n}": f"usual{n % 3 + 1}" for n in range(60)}
    put(engine, *(entry(name, **{field: tokens}) for name, tokens in (others | held).items()))
    query = "usual1 usual2 usual3 rare01 rare02 rare03"
    assert found(engine, query, field, size=2) == ["three", "two"]
    assert found(engine, query, field, least=2) == ["three", "two"]
    assert found(engine, query, field, least=3) == ["three"]
    assert found(engine, query, field, least=4) == []
    assert found(engine, "rare03", field, least=2) == []


@pytest.mark.parametrize("field", RANKED_FIELDS)
def test_ranked_fields_favour_rare_tokens_and_short_documents(engine, field):
    held = {"long": "rare01 " + " ".join(f"pad{n:03}" for n in range(6)), "short": "rare01 pad000"}
    others = {f"other{n}": "usual1 usual2" for n in range(60)}
    put(engine, *(entry(name, **{field: tokens}) for name, tokens in (others | held).items()))
    assert found(engine, "usual1 usual2 rare01", field, size=2) == ["short", "long"]


def test_tokens_match_whole_by_case_and_in_their_own_field(engine):
    put(engine, entry("a", "Ab_c9 012345"), entry("b", "ab_c9", words="Ab_c9 Ab", copy_keys="Ab_c9"))
    assert found(engine, "Ab_c9") == found(engine, "012345") == ["a"]
    assert found(engine, "Ab", "words") == found(engine, "Ab_c9", "copy_keys") == ["b"]
    assert found(engine, "A ab b_c9", "words") == found(engine, "Ab_c8") == found(engine, "") == []


def test_required_and_forbidden_tokens(engine):
    words = {"a": "apples pears0", "b": "apples plums0", "c": "pears0 plums0", "d": "apples pears0 plums0"}
    put(engine, *(entry(name, words=tokens) for name, tokens in words.items()))
    assert found(engine, "apples", "words", forbidden="plums0 absent") == ["a"]
    assert found(engine, "apples", "words", required=("pears0", "plums0 absent")) == ["d"]
    assert found(engine, "apples", "words", required=("pears0",)) == ["a", "d"]


@pytest.mark.parametrize(
    ("scope", "expected"),
    [
        (Scope(), "abcd"),
        (Scope(tags=("site_1",)), "ab"),
        (Scope(tags=("site_1 site_2",)), "abc"),
        (Scope(tags=("site_1", "lang_1")), "a"),
        (Scope(tags=("absent",)), ""),
        (Scope(ranges=((10, 20),)), "ab"),
        (Scope(ranges=((11, 19),)), ""),
        (Scope(ranges=((10, 20), (2**62 + 1, 2**63 - 1))), "b"),
        (Scope(ranges=((2**62, 2**62),)), "c"),
        (Scope(exclude=("a", "absent")), "bcd"),
        (Scope(("lang_1",), ((0, 2**62),), ("a",)), "c"),
    ],
)
def test_a_scope_bounds_search_scan_and_count(engine, scope, expected):
    put(
        engine,
        entry("a", tags="site_1 lang_1", dates=[10]),
        entry("b", tags="site_1", dates=[20, 2**62 + 1]),
        entry("c", tags="site_2 lang_1", dates=[2**62]),
        entry("d", dates=[]),
    )
    assert sorted(found(engine, "common", scope=scope)) == sorted(ids(engine.scan(scope))) == list(expected)
    assert engine.count(scope) == len(expected)


def test_large_lookups_scans_and_deletes(engine):
    entries = numbered(2_300)
    put(engine, *entries)
    tokens = " ".join(f"k{n:05}" for n in range(MAX_TOKENS))
    assert sorted(found(engine, tokens, size=MAX_HITS)) == ids(entries[:MAX_TOKENS])
    lookups = [Lookup("keys", f"{n:05}", 3) for n in range(2_200, 2_400)]
    assert list(map(ids, engine.search(lookups))) == [[name] for name in ids(entries[2_200:])] + [[]] * 100
    assert sorted(ids(engine.get(ids(entries)))) == stored(engine) == ids(entries)
    assert engine.delete(hit.document.id for hit in engine.scan(Scope(exclude=("00007",)))) == 2_299
    assert stored(engine) == found(engine, "common") == ["00007"]


def test_delete_counts_what_there_was(engine):
    put(engine, entry("a"), entry("b"))
    assert engine.delete(["a", "a", "absent"]) == 1
    assert (engine.get(["a"]), found(engine, "common")) == ([], ["b"])


def admit(engine, *entries):
    with engine.exclusive(entries):
        engine.admit_all(entries, raise_error)


def test_an_admitted_entry_can_be_got_at_once_and_found_after_a_refresh(engine):
    put(engine, entry("a", "before", text="earlier"))
    admit(engine, entry("a"), entry("b"))
    assert sorted(hit.document.text for hit in engine.get(["a", "b"])) == ["text of a", "text of b"]
    engine.refresh()
    assert (sorted(found(engine, "common")), found(engine, "before")) == (["a", "b"], [])
    assert (stored(engine), engine.count(Scope())) == (["a", "b"], 2)


def test_a_later_write_or_delete_wins_over_an_admitted_entry(engine):
    admit(engine, entry("a"), entry("b"))
    put(engine, entry("a", "after"))
    assert engine.delete(["b"]) == 1
    assert (stored(engine), found(engine, "common"), found(engine, "after")) == (["a"], [], ["a"])


def test_close_makes_admitted_entries_searchable(engine, open_engine):
    admit(engine, entry("a"))
    engine.close()
    assert found(open_engine(), "common") == ["a"]


def test_rebuild_switches_over_only_at_the_end(engine, open_engine):
    put(engine, entry("a", "key000"))
    for number in (1, 2):
        with engine.rebuild({"format": number}) as new:
            assert (new.settings(), stored(new)) == ({"format": number}, [])
            new.write(([entry(name, f"key00{number}")] for name in stored(engine)), raise_error)
            assert found(engine, f"key00{number - 1}") == ["a"]
        for reader in (engine, open_engine()):
            assert reader.settings() == {"format": number}
            assert (found(reader, f"key00{number}"), found(reader, f"key00{number - 1}")) == (["a"], [])
    put(engine, entry("b"))
    assert stored(engine) == ["a", "b"]


def test_a_failed_rebuild_changes_nothing(engine):
    put(engine, entry("a"))
    with pytest.raises(LookupError), engine.rebuild({"format": 2}) as new:
        put(new, entry("b"))
        raise LookupError
    assert (engine.settings(), stored(engine)) == (SETTINGS, ["a"])


def test_describe(engine, place):
    put(engine, entry("a"))
    facts = engine.describe()
    assert facts["engine"] == ("server" if "url" in place else "embedded")
    assert facts["location"].startswith(str(place.get("url") or place["data"]))
    assert facts["bytes"] > 0
