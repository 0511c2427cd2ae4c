"""Writers' turns on a server: against rivals, when replies are lost, and when a writer dies."""

import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import faults
from support.copies import numbered, reposted
from support.prose import Prose
from support.sources import wait_until

import esdup
from esdup.engines.server import turns

TEXT, OTHER = Prose().text(), Prose(seed=1).text()


@pytest.fixture
def direct(name, server_url, http):
    """An index that no refresh helps."""
    with esdup.Index(name, url=server_url, lean=True) as index:
        index.add([])
        http("PUT", f"/{name}/_settings", {"refresh_interval": "-1"})
        yield index


@pytest.fixture
def proxied(direct, name, proxy):
    with esdup.Index(name, url=proxy.url) as index:
        yield index


def queue(http, name):
    return http("GET", f"/{name}-esdup-claims/_doc/queue")["_source"]


def test_a_new_text_takes_no_refresh_and_no_wait(proxied, proxy, name, monkeypatch):
    monkeypatch.setattr(turns, "_LINGER_SECONDS", 0.5)
    proxied.add_if_new({"text": OTHER})
    proxy.requests.clear()
    proxied.add_if_new({"text": TEXT})
    side = f"{name}-esdup-claims"
    assert [each.path for each in proxy.sent("POST") if not each.path.endswith("/_count")] == [
        f"/{name}/_mget", f"/{side}/_bulk", f"/{name}/_msearch", f"/{name}/_bulk",
    ]  # fmt: skip


def test_the_last_ticket_is_marked_as_done_with_no_further_call(direct, http, name):
    direct.add_if_new({"text": TEXT})
    wait_until(lambda: "done" in queue(http, name).values())


@pytest.mark.parametrize("lost", range(3))
def test_a_lost_reply_changes_no_outcome(direct, proxied, proxy, lost):
    for number, original in enumerate([None, "0"]):
        proxy.heal()
        proxy.fail(faults.drop_reply, "_bulk", after=lost)
        assert proxied.add_if_new({"id": number, "text": reposted(TEXT, number)}).duplicate_of == original
    assert (direct.get(0).text, direct.get(1)) == (reposted(TEXT), None)


def test_only_the_writer_of_a_similar_text_waits(direct, proxied, proxy, name, monkeypatch):
    monkeypatch.setattr(turns, "BEAT_SECONDS", 0.1)
    monkeypatch.setattr(turns, "SILENT_SECONDS", 1.5)
    has_decided, go_on = threading.Event(), threading.Event()
    proxy.fail(faults.before(lambda: (has_decided.set(), go_on.wait())), f"{name}/_bulk")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(proxied.add_if_new, {"id": "a", "text": TEXT})
        try:
            assert has_decided.wait(30)
            assert direct.add_if_new({"text": OTHER}).added
            second = pool.submit(direct.add_if_new, {"id": "b", "text": reposted(TEXT)})
            time.sleep(2)  # longer than a silent writer is waited for
            assert not second.done()
        finally:
            go_on.set()
    assert (first.result().added, second.result().duplicate_of) == (True, "a")


@pytest.mark.parametrize("has_written", [False, True])
def test_a_killed_writer_leaves_no_extra_copy_and_loses_none(direct, http, name, monkeypatch, has_written):
    direct.add_if_new({"id": "a", "text": TEXT})
    wait_until(lambda: "done" in queue(http, name).values())
    monkeypatch.setattr(turns, "BEAT_SECONDS", 0.05)
    monkeypatch.setattr(turns, "SILENT_SECONDS", 0.8)
    left = {key: 0 if value == "done" else value for key, value in queue(http, name).items()}
    http("PUT", f"/{name}-esdup-claims/_doc/queue", left)
    if not has_written:
        direct.delete(["a"])
    assert direct.add_if_new({"id": "b", "text": reposted(TEXT)}).added is not has_written
    assert direct.count() == 1


@pytest.mark.parametrize("moment", ["_msearch", "_bulk"], ids=["while deciding", "while writing"])
def test_a_suspended_writer_leaves_no_extra_copy(direct, proxied, proxy, name, monkeypatch, moment):
    monkeypatch.setattr(turns, "BEAT_SECONDS", 0.05)
    monkeypatch.setattr(turns, "SILENT_SECONDS", 0.8)
    rivals = []

    def suspend(request, forward):
        reply = forward(request) if moment == "_msearch" else None
        proxy.fail(faults.status(503), "claims/_bulk", times=math.inf)
        rivals.append(direct.add_if_new({"id": "b", "text": reposted(TEXT)}))
        proxy.heal()
        return reply or forward(request)

    proxy.fail(suspend, f"{name}/{moment}")
    assert (proxied.add_if_new({"id": "a", "text": TEXT}).duplicate_of, rivals[0].added) == ("b", True)
    assert [record["id"] for record in direct.export()] == ["b"]
    assert bool(proxy.sent(f"{name}/_bulk")) == (moment == "_bulk")


def test_a_run_that_skips_sees_what_another_writer_has_not_refreshed(direct, proxied):
    direct.add_if_new({"id": "a", "text": TEXT})
    added = proxied.add([{"id": "b", "text": reposted(TEXT)}], skip_duplicates=True)
    assert (added.count, added.skipped) == (0, [esdup.Outcome("b", "a")])


def test_two_writers_that_each_copy_the_other_do_not_both_give_way(direct, proxied, proxy, name):
    direct.add(numbered([TEXT, OTHER]))
    with ThreadPoolExecutor() as pool:
        rivals = []

        def start_rival():
            rivals.append(pool.submit(direct.add_if_new, {"id": 1, "text": TEXT}))
            time.sleep(0.3)

        proxy.fail(faults.before(start_rival), f"{name}/_bulk")
        assert proxied.add_if_new({"id": 0, "text": OTHER}).duplicate_of == "1"
    assert rivals[0].result().added and direct.get(1).text == TEXT


def test_the_queue_stays_short_and_forgets_nothing(direct, proxied, http, name, monkeypatch):
    monkeypatch.setattr(turns, "_MOST_TICKETS", 4)
    texts = [Prose(seed=seed).text() for seed in range(10)]
    assert all(direct.add_if_new({"text": text}).added for text in texts)
    wait_until(lambda: len(queue(http, name)) < 2 * len(texts))
    assert not any(proxied.add_if_new({"text": reposted(text)}).added for text in reversed(texts))


def test_turns_hold_through_an_alias_and_a_rebuild(direct, server_url, http, name):
    http("PUT", f"/{name}/_alias/{name}-live")
    direct.reindex()
    direct.add_if_new({"id": "a", "text": TEXT})
    with esdup.Index(f"{name}-live", url=server_url) as live:
        assert live.add_if_new({"text": reposted(TEXT)}).duplicate_of == "a"


def test_an_index_in_the_way_of_the_queue_is_left_alone(direct, http, name):
    http("PUT", f"/{name}-esdup-claims")
    with pytest.raises(esdup.IndexMismatchError, match="did not create"):
        direct.add_if_new({"id": "a", "text": TEXT})
    assert direct.get("a") is None
