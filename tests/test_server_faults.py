"""Each fault ends in a bounded retry or a clear error, never in a lost document or in "no hits"."""

import math
import signal
import threading
import time

import pytest
from support import faults
from support.entries import SETTINGS, as_keys, created, entry, found, ids, numbered, put, stored

from esdup.documents import raise_error
from esdup.engines.base import Lookup, Scope
from esdup.errors import EngineError, IndexMissingError, InputError

PASSING = {
    **{str(code): faults.status(code) for code in (429, 502, 503, 504)},
    "drop-request": faults.drop_request,
    "drop-reply": faults.drop_reply,
}
READS = {
    "_search": lambda engine: found(engine, "common"),
    "_msearch": lambda engine: ids(engine.search([Lookup("keys", as_keys("common"), 5)] * 2)[-1]),
    "_count": lambda engine: ["a"] * engine.count(Scope()),
    "_search$": stored,
}


@pytest.fixture
def engine(server_engine, proxy):
    return created(server_engine(proxy.url))


@pytest.fixture
def impatient(server_engine, proxy):
    created(server_engine(), entry("a"))
    engine = server_engine(proxy.url, timeout=0.5)
    engine.settings()
    return engine


@pytest.mark.parametrize("fault", PASSING)
def test_every_request_is_retried(engine, proxy, fault):
    for pattern in ("_mapping", "_bulk", "_refresh", "_search", "_msearch", "_mget", "_count"):
        proxy.fail(PASSING[fault], pattern)
    put(engine, entry("a"))
    assert [read(engine) for read in READS.values()] == [["a"]] * 4
    assert ids(engine.get(["a"])) == ["a"]
    assert len(proxy.sent("_bulk")) == len(proxy.sent("_mget")) == 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (faults.status(429), "HTTP 429.*gave up"),
        (faults.reject_items, "queue is full.*gave up"),
        (faults.drop_request, "cannot reach.*gave up"),
        (faults.stall(2), "did not answer in time.*gave up"),
        (faults.status(500), "HTTP 500: injected: by the test$"),
        (faults.status(403), "HTTP 403: injected: by the test$"),
    ],
)
def test_a_lasting_fault_ends_a_write(impatient, proxy, fault, message):
    proxy.fail(fault, "_bulk", times=math.inf)
    started = time.monotonic()
    with pytest.raises(EngineError, match=message):
        impatient.write((numbered(1, start) for start in range(10_000)), raise_error)
    assert time.monotonic() - started < 5
    assert len(proxy.sent("_bulk")) < 20


def test_a_stall_is_retried(server_engine, proxy):
    engine = created(server_engine(), entry("a"))
    proxy.fail(faults.stall(5), "_search")
    assert found(server_engine(proxy.url, timeout=1), "common") == stored(engine)


def test_only_rejected_items_are_sent_again(engine, proxy):
    proxy.fail(faults.reject_items, "_bulk", times=2)
    proxy.fail(faults.reject_items, "_msearch")
    put(engine, *numbered(8))
    hits = engine.search([Lookup("keys", f"{n:05}", 5) for n in range(8)])
    assert list(map(ids, hits)) == [[name] for name in ids(numbered(8))]
    assert [len(request.operations) for request in proxy.sent("_bulk")] == [8, 4, 2]
    assert [len(request.lines) // 2 for request in proxy.sent("_msearch")] == [8, 4]


@pytest.mark.parametrize("pattern", READS)
@pytest.mark.parametrize(
    ("fault", "message"), [(faults.fail_shard, "1 of 2 shards"), (faults.time_out, "timed out")]
)
def test_partial_results_are_never_no_hits(impatient, proxy, pattern, fault, message):
    proxy.fail(fault, pattern)
    assert READS[pattern](impatient) == ["a"]
    proxy.fail(fault, pattern, times=math.inf)
    with pytest.raises(EngineError, match=message):
        READS[pattern](impatient)


def test_requests_that_are_too_large_are_split(engine, proxy):
    proxy.max_bytes = 100_000
    entries, errors = numbered(100, padding=5_000), []
    engine.write([[*entries, entry("huge", text="x" * 100_000)]], errors.append)
    assert list(map(str, errors)) == [
        "document 'huge' was refused: the server answered HTTP 413: the request is too large"
    ]
    proxy.max_bytes = 2_000
    assert list(map(ids, engine.search([Lookup("keys", "00007", 5)] * 40))) == [["00007"]] * 40
    assert stored(engine) == ids(entries)


def test_a_refused_document_does_not_stop_the_others(engine):
    entries, errors = [entry("a"), entry("bad", dates=["soon"]), entry("b")], []
    engine.write([entries], errors.append)
    assert [str(error)[:26] for error in errors] == ["document 'bad' was refused"]
    assert stored(engine) == ["a", "b"]
    with pytest.raises(InputError, match="'bad' was refused"):
        put(engine, entry("c"), entries[1])
    assert stored(engine) == ["a", "b", "c"]


def test_a_server_that_lags_gets_two_requests_at_once_and_one_refresh_follows(engine, proxy):
    both = threading.Barrier(2, timeout=20)
    proxy.fail(faults.before(both.wait), "_bulk", times=2)
    engine.write((numbered(2, start) for start in range(0, 60, 2)), raise_error)
    assert (len(proxy.sent("_bulk")), len(proxy.sent("_refresh")), engine.count(Scope())) == (30, 1, 60)


def test_a_batch_is_cut_by_bytes(engine, proxy):
    put(engine, *numbered(10, padding=2**20))
    assert sorted(len(request.operations) for request in proxy.sent("_bulk")) == [2, 4, 4]


@pytest.mark.parametrize("fault", [faults.before(lambda: time.sleep(0.3)), faults.reject_items])
def test_a_delayed_entry_does_not_overwrite_a_later_one(engine, proxy, fault):
    proxy.fail(fault, "_bulk")
    engine.write([[entry("a", text="first")], [entry("a", text="second")]], raise_error)
    assert engine.get(["a"])[0].document.text == "second"


@pytest.mark.parametrize("later", ["write", "delete"])
def test_a_request_that_the_server_applies_late_undoes_nothing(engine, proxy, later):
    held = []
    proxy.fail(lambda request, forward: held.append(lambda: forward(request)), "_bulk")
    put(engine, entry("a", text="first"))
    put(engine, entry("a", text="second")) if later == "write" else engine.delete(["a"])
    held[0]()
    assert [each.document.text for each in engine.get(["a"])] == (["second"] if later == "write" else [])


def test_a_delete_is_remembered_for_longer_than_a_request_can_be_under_way(engine, http, name):
    def remembered():
        [index] = http("GET", f"/{name}/_settings").values()
        return index["settings"]["index"].get("gc_deletes")

    assert remembered() == "1h"
    for present, rebuilt in (
        (None, "1h"),
        ("2h", "2h"),
    ):  # as the last release made it, and the user's choice
        http("PUT", f"/{name}/_settings", {"index.gc_deletes": present})
        with engine.rebuild(SETTINGS):
            pass
        assert remembered() == rebuilt


def test_a_server_that_refuses_that_setting_gets_an_index_without_it(server_engine, proxy):
    reason = "Settings [index.gc_deletes] are not available when running in serverless mode"
    proxy.fail(lambda *_: faults.error(400, "illegal_argument_exception", reason), "PUT")
    assert stored(created(server_engine(proxy.url), entry("a"))) == ["a"]
    assert [b"gc_deletes" in request.body for request in proxy.sent("PUT")] == [True, False]


def test_a_machine_whose_clock_is_behind_still_writes(engine, monkeypatch):
    put(engine, entry("a", text="first"), entry("b"), entry("c"))
    engine.delete(["b"])
    monkeypatch.setattr(time, "time_ns", lambda: 10**9)
    put(engine, entry("a", text="second"), entry("b"))
    assert (engine.delete(["c"]), stored(engine), engine.get(["a"])[0].document.text) == (
        1,
        ["a", "b"],
        "second",
    )


def test_ctrl_c_does_not_wait_for_a_stalled_server(engine, proxy):
    interrupt = threading.Timer(0.3, signal.pthread_kill, (threading.get_ident(), signal.SIGINT))
    proxy.fail(faults.before(interrupt.start), "_bulk")
    proxy.fail(faults.stall(30), "_bulk", times=math.inf)
    handler, started = signal.signal(signal.SIGINT, signal.default_int_handler), time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        engine.write((numbered(1, start) for start in range(100)), raise_error)
    signal.signal(signal.SIGINT, handler)
    assert time.monotonic() - started < 6


def lose_cursor(request, forward):
    return faults.error(404, "search_context_missing_exception", "no such context")


@pytest.mark.parametrize("fault", [faults.drop_reply, faults.fail_shard, lose_cursor])
def test_a_scan_that_loses_a_page_still_gives_each_entry_once(engine, proxy, fault):
    put(engine, *(entries := numbered(1_200)))
    proxy.fail(fault, "POST /_search/scroll")
    assert stored(engine) == ids(entries)
    proxy.fail(lose_cursor, "POST /_search/scroll", times=math.inf)
    with pytest.raises(EngineError, match="could not read all"):
        stored(engine)


def test_a_write_does_not_bring_back_a_deleted_index(engine, http, name):
    put(engine, entry("a"))
    http("DELETE", f"/{name}")
    with pytest.raises(IndexMissingError, match=name):
        put(engine, entry("b"))
    assert http.indexes(name) == []


def test_an_index_deleted_during_a_write_is_noticed(engine, proxy, http, name):
    proxy.fail(faults.before(lambda: http("DELETE", f"/{name}")), "_bulk")
    with pytest.raises(EngineError, match="deleted or rebuilt while"):
        put(engine, entry("a"))


def test_a_write_block_is_a_failure_and_not_a_bad_record(engine, http, name):
    http("PUT", f"/{name}/_settings", {"index.blocks.write": True})
    with pytest.raises(EngineError, match="blocked"):
        engine.write([[entry("a")]], lambda error: None)
