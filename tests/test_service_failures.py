"""The service under races, signals, overload and a failed engine."""

import http.client
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import psutil
import pytest
from support import faults
from support.command import flags, run
from support.prose import Prose
from support.service import Service, wait_until

import esdup
from esdup.service import jobs
from esdup.service.workers import Worker, WorkerJob

TEXT = Prose(seed=1).text()


@contextmanager
def frozen(*workers):
    """A stopped worker is one whose job takes as long as the test wants."""
    for worker in workers:
        worker.suspend()
    try:
        yield
    finally:
        for worker in workers:
            worker.resume()


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service("--data", tmp_path_factory.mktemp("data"), "--max-waiting", 3) as started:
        assert started.refusal("POST", "/v1/query", {"text": TEXT}) == (404, "index_missing")
        [started.reader] = started.workers()
        started("POST", "/v1/documents", {"id": "1", "text": TEXT})
        others = started.workers()
        started.upload("query", ("a.txt", TEXT))
        [started.uploader] = set(started.workers()) - set(others)
        yield started


def test_racers_keep_one_and_what_was_acknowledged_survives_kill_9(name, place):
    prose = Prose("en", seed=2)
    texts = [prose.text() for _ in range(3)]
    racers = [
        {"id": f"{n}-{copy}", "text": text + "!" * copy} for n, text in enumerate(texts) for copy in range(8)
    ]
    with Service(*flags(name, place)) as service:
        [reader] = service.workers()
        service(
            "POST", "/v1/documents", [{"id": "plain", "text": TEXT}, {"id": "gone", "text": prose.text()}]
        )
        service("DELETE", "/v1/documents/gone")
        with ThreadPoolExecutor(24) as pool:
            outcomes = list(pool.map(lambda each: service("POST", "/v1/documents?if_new=true", each), racers))
        kept = [each["id"] for each in outcomes if each["added"]]
        assert [each.partition("-")[0] for each in kept] == ["0", "1", "2"]
        assert {each["duplicate_of"] for each in outcomes} == {None, *kept}
        assert service.found(texts[0]) == kept[:1]
        [writer] = set(service.workers()) - {reader}
        for process in (writer, service.process):
            process.kill()
        service.process.wait()
        wait_until(lambda: not reader.is_running() or reader.status() == psutil.STATUS_ZOMBIE)
    with esdup.Index(name, **place) as index:
        assert all(map(index.get, ["plain", *kept]))
        assert index.get("gone") is None


def test_sigterm_finishes_the_requests_in_flight(tmp_path):
    with Service("--data", tmp_path) as service, ThreadPoolExecutor() as pool:
        [worker] = service.workers()
        with frozen(worker):
            asked = [pool.submit(service, "POST", "/v1/compare", {"a": TEXT, "b": TEXT}) for _ in range(3)]
            wait_until(lambda: service.metric('esdup_waiting_requests{lane="reads"}') == 2)
            # A supervisor may signal every process, and not only the first.
            for process in (worker, service.process):
                process.send_signal(signal.SIGTERM)
            with pytest.raises(TimeoutError):
                asked[0].result(0.3)
        assert [each.result()["relation"] for each in asked] == ["exact"] * 3
        assert service.process.wait(60) == 0
        assert not worker.is_running()


def test_a_full_queue_refuses_at_once_and_recovers(service):
    with ThreadPoolExecutor() as pool:
        with frozen(service.reader):
            asked = [pool.submit(service.found, TEXT) for _ in range(4)]
            wait_until(lambda: service.metric('esdup_waiting_requests{lane="reads"}') == 3)
            assert service.refusal("POST", "/v1/query", {"text": TEXT}) == (429, "busy")
            assert service("POST", "/v1/documents?if_new=true", {"text": TEXT})["duplicate_of"] == "1"
            assert len(service("POST", "/v1/query", [{"text": ""}] * 300)) == 300  # not a small request
        assert [each.result() for each in asked] == [["1"]] * 4
    assert service.found(TEXT) == ["1"]


def test_a_slow_upload_stalls_nothing_else(service):
    body = json.dumps({"text": TEXT}).encode()
    with (
        closing(http.client.HTTPConnection(urlsplit(service.url).netloc)) as dawdler,
        ThreadPoolExecutor() as pool,
    ):
        headers = {"Content-Type": "application/json", "Content-Length": len(body)}
        dawdler.request("POST", "/v1/query", body[:10], headers)
        with frozen(service.uploader):
            slow = pool.submit(service.upload, "query", ("slow.txt", TEXT))
            wait_until(lambda: service.metric('esdup_busy_workers{lane="uploads"}'))
            assert service.found(TEXT) == ["1"]
            assert service("POST", "/v1/documents?if_new=true", {"text": TEXT})["duplicate_of"] == "1"
            assert service.upload("query", ("quick.txt", TEXT))["results"][0]["reused"] == 1
        assert slow.result()["results"][0]["reused"] == 1
        dawdler.send(body[10:])
        assert dawdler.getresponse().status == 200


def test_a_killed_worker_fails_its_request_and_is_replaced(service):
    others = set(service.workers()) - {service.reader}
    with ThreadPoolExecutor() as pool:
        service.reader.suspend()
        asked = pool.submit(service.refusal, "POST", "/v1/query", {"text": TEXT})
        wait_until(lambda: service.metric('esdup_busy_workers{lane="reads"}'))
        service.reader.kill()
        assert asked.result() == (503, "worker_failed")
    assert service.found(TEXT) == ["1"]
    [service.reader] = set(service.workers()) - others


def test_a_job_past_its_time_is_stopped(tmp_path):
    before = psutil.Process().children()
    [answer] = Worker({"data": tmp_path}).run([WorkerJob(jobs.health)], seconds=0.001)
    assert (answer.status, "stopped after" in answer.message) == (503, True)
    assert not [
        each
        for each in psutil.Process().children()
        if each not in before and "spawn_main" in str(each.cmdline())
    ]


def test_a_failed_engine_is_a_503_and_never_no_match(name, proxy):
    address = proxy.url.replace("://", "://user:hidden-password@")
    with Service("--index", name, "--url", address, "--timeout", 1) as service:
        service("POST", "/v1/documents", {"id": "1", "text": TEXT})
        proxy.fail(faults.status(500), times=float("inf"))
        for method, path, body in [
            ("POST", "/v1/query", {"text": TEXT}),
            ("POST", "/v1/documents?if_new=true", {"text": TEXT}),
            ("GET", "/v1/documents/1", None),
            ("GET", "/v1/search?q=ferry", None),
            ("GET", "/health", None),
        ]:
            error = service(method, path, body, status=503)["error"]
            assert (error["code"], "hidden-password" in error["message"]) == ("engine_failed", False)
        proxy.heal()
        assert (service.found(TEXT), service("GET", "/health")) == (["1"], {"status": "ok"})
        assert "hidden-password" not in service.log


def test_a_port_in_use_is_named(service, tmp_path):
    done = run("serve", "--data", tmp_path, "--port", urlsplit(service.url).port, status=2)
    assert "cannot listen" in done.stderr
