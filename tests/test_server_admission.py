"""`admit` against rivals, and when replies are lost."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

import pytest
from support import faults
from support.entries import created, entry, ids, put, stored

from esdup.engines.server import ServerEngine
from esdup.engines.server.connection import connect
from esdup.errors import IndexMismatchError

TEXTS = 40


def admit_all(url, name, racer, barrier):
    with closing(ServerEngine(connect(url=url), name)) as engine:
        winners = []
        for number in range(TEXTS):
            barrier.wait(60)
            winners.append(engine.admit(entry(f"{racer}{number}", text=f"text {number}"), f"digest{number}"))
        return winners


def test_racing_processes_keep_exactly_one(server_engine, server_url, name):
    engine = created(server_engine())
    # Half of the races are for a claim that is stale.
    for number in range(0, TEXTS, 2):
        engine.admit(entry(f"gone{number}"), f"digest{number}")
    engine.delete(stored(engine))
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(3, context) as pool:
        barrier = manager.Barrier(3)
        runs = {racer: pool.submit(admit_all, server_url, name, racer, barrier) for racer in "abc"}
        winners = {racer: run.result() for racer, run in runs.items()}
    kept = sorted(stored(engine), key=lambda name: int(name[1:]))
    assert [int(name[1:]) for name in kept] == list(range(TEXTS))
    assert winners == {racer: [None if name[0] == racer else name for name in kept] for racer in "abc"}


def test_a_new_text_takes_two_writes_and_no_refresh(server_engine, proxy, name):
    engine = created(server_engine(proxy.url))
    engine.admit(entry("a"), "first")
    proxy.requests.clear()
    engine.admit(entry("b"), "second")
    assert [request.path for request in proxy.sent("POST")] == [
        f"/{name}/_bulk",
        f"/{name}-esdup-claims/_bulk",
    ]


@pytest.mark.parametrize("lost", range(3))
@pytest.mark.parametrize("earlier", [None, "earlier", "same"])
def test_a_lost_reply_changes_no_outcome(server_engine, proxy, earlier, lost):
    direct = created(server_engine(), *(entry(name, text=earlier) for name in "ab" if earlier))
    engine = server_engine(proxy.url)
    for name, winner in (("a", None), ("b", "a")):
        proxy.heal()
        proxy.fail(faults.drop_reply, "_bulk", after=lost + bool(earlier))
        assert engine.admit(entry(name, text="same"), "digest") == winner
    texts = {hit.document.id: hit.document.text for hit in direct.get(["a", "b"])}
    assert texts == {"a": "same"} | ({"b": earlier} if earlier else {})


def test_a_loser_does_not_take_back_what_another_wrote(server_engine, proxy):
    rival = created(server_engine())
    rival.admit(entry("a"), "digest")
    proxy.fail(faults.before(lambda: put(rival, entry("b", text="newer"))), "claims/_mget")
    assert server_engine(proxy.url).admit(entry("b"), "digest") == "a"
    assert rival.get(["b"])[0].document.text == "newer"


def test_a_claimant_that_returns_stops_a_takeover(server_engine, proxy):
    rival = created(server_engine())
    rival.admit(entry("a"), "digest")
    rival.delete(["a"])
    proxy.fail(faults.before(lambda: rival.admit(entry("a"), "digest")), "claims/_bulk", after=1)
    assert server_engine(proxy.url).admit(entry("b"), "digest") == "a"
    assert ids(rival.get(["a", "b"])) == ["a"]


def test_claims_hold_through_an_alias_and_a_rebuild(server_engine, http, name):
    engine = created(server_engine())
    http("PUT", f"/{name}/_alias/{name}-live")
    engine.admit(entry("a"), "digest")
    with engine.rebuild({"format": 2}) as new:
        put(new, entry("a"))
    assert server_engine(index=f"{name}-live").admit(entry("b"), "digest") == "a"


def test_an_index_in_the_way_of_the_claims_is_left_alone(server_engine, http, name):
    http("PUT", f"/{name}-esdup-claims")
    engine = created(server_engine())
    with pytest.raises(IndexMismatchError, match="did not create"):
        engine.admit(entry("a"), "digest")
    assert engine.get(["a"]) == []
