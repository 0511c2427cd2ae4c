"""Keeping in step with indexes that others write to."""

import random
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import faults
from support.command import COMMAND
from support.prose import Prose, verdicts
from support.sources import folded_ids, groups, hits, sources, store, wait_until

import esdup
from esdup.cluster.checkpoints import Checkpoint

PROSE = Prose("en", 17)
STORIES = [PROSE.text(6) for _ in range(60)]
FIRST, SECOND = STORIES[:2]


def repost(story, number):
    """A near copy, which has a digest of its own."""
    return f"{story}\n（阅读量：{number}）"


@pytest.fixture(params=["beside", "in place"])
def in_place(request):
    return request.param == "in place"


@pytest.fixture
def target(name, in_place):
    return name if in_place else f"{name}.dup"


@pytest.fixture
def attach(name, target, in_place, server_url):
    def run(url=server_url, **options):
        with esdup.Index(target, url=url, timeout=options.pop("timeout", 60)) as index:
            return index.attach(name, in_place=in_place, text_fields=["body"], **options)

    return run


@given(st.permutations(range(12)), st.lists(st.integers(0, 12), max_size=4))
def test_writes_that_show_out_of_order_are_each_read_once(order, cuts):
    checkpoint, read = Checkpoint(), []
    for cut in [*sorted(cuts), 12]:
        unread = [
            number
            for number in sorted(order[:cut])
            if number > checkpoint.seq_no
            or any(first <= number <= last for first, last, _ in checkpoint.gaps)
        ]
        checkpoint, read = checkpoint.advanced(unread, 1), read + unread
    assert (sorted(read), checkpoint) == (list(range(12)), Checkpoint(11, [], 1))


def test_a_new_primary_makes_the_last_writes_unread():
    assert Checkpoint(50_000, [], 1).advanced([50_001], 2).seq_no < 49_000


def test_the_cost_of_a_run_follows_the_changes(attach, http, name, target, proxy, in_place):
    http("PUT", f"/{name}", {"settings": {"number_of_shards": 2}})
    store(http, name, **{f"d{n}": {"body": PROSE.sentence()} for n in range(1_200)})
    assert attach().fingerprinted == 1_200
    assert attach(proxy.url) == esdup.Attached(0, 1_200, 0)
    assert not proxy.sent("POST .*(_mget|scroll)$") and proxy.hits_returned <= 2

    store(http, name, d7={"body": FIRST}, new={"body": FIRST})
    for key in ("d3", "d1100"):
        http("DELETE", f"/{name}/_doc/{key}?refresh=true")
    assert attach(proxy.url) == esdup.Attached(2, 1_197, 0 if in_place else 2)
    assert proxy.hits_returned < 200
    assert [group for group in folded_ids(http, target) if len(group) > 1] == [["d7", "new"]]
    assert http("GET", f"/{target}/_count")["count"] == 1_199


def test_a_write_that_shows_late_is_not_missed(attach, http, name, target, proxy):
    store(http, name, a={"body": FIRST}, b={"body": SECOND}, c={"body": STORIES[2]})

    def hide_b(request, forward):
        reply = forward(request)
        for each in reply.body["responses"]:
            each["hits"]["hits"] = [hit for hit in each["hits"]["hits"] if hit["_id"] != "b"]
        return reply

    proxy.fail(hide_b, "_msearch", after=1)
    assert attach(proxy.url).fingerprinted == 3


def test_query_and_status_say_how_far_behind_the_index_is(attach, http, name, target, server_url):
    http("PUT", f"/{name}-1", {"aliases": {name: {}}})
    store(http, name, a={"body": FIRST})
    attach()
    http("PUT", f"/{name}-2", {"aliases": {name: {}}})
    store(http, f"{name}-2", **{f"n{n}": {"body": story} for n, story in enumerate(STORIES[1:6])})
    with esdup.Index(target, url=server_url) as index:
        result = index.query(SECOND)
        assert (result.matches, result.behind, index.status()["behind"]) == ([], 5, 5)
        attach()
        assert (index.status()["behind"], index.query(SECOND).behind) == (0, 0)
    with esdup.Index(f"{name}.plain", url=server_url) as index:
        index.add([{"text": FIRST}])
        assert index.status()["behind"] is None


def test_one_id_in_two_indexes_is_two_documents(attach, http, name, target, server_url, in_place):
    definition = {"settings": {"number_of_shards": 3}, "mappings": {"_routing": {"required": True}}}
    for month, body in (("01", FIRST), ("02", repost(FIRST, 2)), ("03", SECOND)):
        http("PUT", f"/{name}-{month}", definition | {"aliases": {name: {}}})
        store(http, f"{name}-{month}", f"routing=user/{month}", a={"body": body})
    assert attach().fingerprinted == 3
    assert groups(http, target) == [[(f"{name}-01", "a"), (f"{name}-02", "a")], [(f"{name}-03", "a")]]
    with esdup.Index(target, url=server_url) as index:
        if not in_place:
            index.reindex()
        found = [match.to_json() for match in index.query(FIRST).matches]
        assert [(each["id"], each["_index"], each["_routing"]) for each in found] == [
            ("a", f"{name}-{month}", f"user/{month}") for month in ("01", "02")
        ]
        assert (index.get("a").id, index.query(FIRST, exclude=["a"]).matches) == ("a", [])
        http("DELETE", f"/{name}-01")
        assert attach() == esdup.Attached(0, 2, 0 if in_place else 1)
        assert verdicts(index.query(FIRST)) == [("a", "near")]


def test_the_users_rules_for_duplicates_are_kept_for_later_runs(attach, http, name, target):
    store(
        http,
        name,
        **{key: {"body": FIRST, "date": f"2026-{day}"} for key, day in (("a", "01-01"), ("b", "06-01"))},
    )
    attach()
    assert folded_ids(http, target) == [["a", "b"]]
    attach(within="3d")
    store(http, name, c={"body": FIRST, "date": "2026-06-02"}, undated={"body": SECOND})
    errors = []
    assert (attach(on_error=errors.append).fingerprinted, len(errors)) == (1, 1)
    http("DELETE", f"/{name}/_doc/undated?refresh=true")
    assert folded_ids(http, target) == [["a"], ["b", "c"]]


def test_a_filtered_alias_shows_only_its_own_documents(http, name, server_url):
    store(http, f"{name}-all", a={"body": FIRST, "public": True}, b={"body": SECOND, "public": False})
    http("PUT", f"/{name}-all/_alias/{name}", {"filter": {"term": {"public": True}}})
    with esdup.Index(f"{name}.dup", url=server_url) as index:
        assert index.attach(name, text_fields=["body"]).fingerprinted == 1
        store(http, f"{name}-all", a={"body": FIRST, "public": False})
        assert (index.attach(name).deleted, index.count()) == (1, 0)


def test_a_data_stream_with_a_pipeline_works_through_an_index_beside_it(http, name, server_url, put_template):
    http("PUT", f"/_ingest/pipeline/{name}", {"processors": []})
    put_template({"settings": {"default_pipeline": name}}, data_stream={})
    stream = f"{name}-app"
    try:
        with esdup.Index(f"{stream}-dup", url=server_url) as index:
            for body in (FIRST, repost(FIRST, 1)):
                http("PUT", f"/{stream}/_create/a?refresh=true", {"@timestamp": "2026-01-01", "body": body})
                assert index.attach(stream, text_fields=["body"]).fingerprinted == 1
                http("POST", f"/{stream}/_rollover")
            assert {match.index for match in index.query(FIRST).matches} == {
                h["_index"] for h in hits(http, stream)
            }
            assert folded_ids(http, index.name) == [["a", "a"]]
        with (
            esdup.Index(stream, url=server_url) as index,
            pytest.raises(esdup.UsageError, match="data stream"),
        ):
            index.attach(stream, in_place=True, text_fields=["body"])
    finally:
        # Elasticsearch's test build cannot delete a data stream, nor then its pipeline.
        http("DELETE", f"/_data_stream/{stream}", check=False)
        http("DELETE", f"/_ingest/pipeline/{name}", check=False)


def test_copies_that_were_lost_or_went_bad_are_put_right(http, name, server_url):
    store(
        http, name, **{key: {"body": story, "site": "x"} for key, story in zip("abc", STORIES, strict=False)}
    )
    with esdup.Index(f"{name}.dup", url=server_url, tenant_field="site") as index:
        index.attach(name, text_fields=["body"])
        index.delete(["a"])
        store(http, name, b={"body": SECOND})
        http("DELETE", f"/{name}/_doc/c?refresh=true")
        errors = []
        index.attach(name, on_error=errors.append)
        assert ([record["id"] for record in index.export()], len(errors)) == (["a"], 1)


@pytest.mark.parametrize("together", [False, True], ids=["in turn", "at once"])
def test_slices_share_a_first_run(attach, http, name, target, together):
    store(
        http,
        name,
        **{f"{n}-{copy}": {"body": repost(STORIES[n], copy)} for n in range(20) for copy in range(3)},
    )
    with ThreadPoolExecutor(3 if together else 1) as machines:
        counts = list(machines.map(lambda share: attach(slice=(share, 3)).fingerprinted, (1, 2, 3)))
    assert sum(counts) == 60 and min(counts) > 5
    assert attach().fingerprinted == 0
    assert folded_ids(http, target) == sorted([f"{n}-{copy}" for copy in range(3)] for n in range(20))


def test_following_rides_out_a_failure_longer_than_the_timeout(
    attach, http, name, target, proxy, monkeypatch, caplog
):
    monkeypatch.setattr("esdup.cluster.following._PAUSE_AFTER_FAILURE", 0.1)
    store(http, name, a={"body": FIRST})
    stop, passes = threading.Event(), []
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(
            attach, proxy.url, timeout=1.5, follow=True, interval=0.1, stop=stop, on_pass=passes.append
        )
        try:
            wait_until(lambda: passes or run.done())
            proxy.fail(faults.drop_request, times=1e9)
            store(http, name, b={"body": FIRST})
            caplog.clear()
            wait_until(lambda: run.done() or "gave up" in caplog.text)
            proxy.heal()
            wait_until(lambda: run.done() or sum(each.fingerprinted for each in passes) == 2)
        finally:
            stop.set()
    assert (run.result().fingerprinted, folded_ids(http, target)) == (2, [["a", "b"]])


class Writer(threading.Thread):
    """Adds, replaces, updates and deletes its own documents, and remembers what was acknowledged."""

    def __init__(self, http, alias, number):
        super().__init__()
        self.http, self.alias, self.number, self.random = http, alias, number, random.Random(number)
        self.documents, self.writes, self.failure, self.stop = {}, 0, None, threading.Event()

    def run(self):
        try:
            while not self.stop.wait(0.01):
                self.write()
                self.writes += 1
        except Exception as error:
            self.failure = error

    def write(self):
        body = {"body": repost(self.random.choice(STORIES), self.writes), "price": self.writes + 0.5}
        action = (
            self.random.choice(["add", "add", "replace", "update", "delete"]) if self.documents else "add"
        )
        if action == "add":
            index, id, version = self.alias, f"w{self.number}-{self.writes}", 0
        else:
            index, id = self.random.choice(list(self.documents))
            version = self.documents.pop((index, id))[0]
        # Odd writers number their own versions, so that one raised by esdup would refuse their next write.
        query = f"?version={version + 1}&version_type=external" if self.number % 2 else ""
        if action == "delete":
            self.http("DELETE", f"/{index}/_doc/{id}{query}")
            return
        if action == "update" and not query:
            reply = self.http("POST", f"/{index}/_update/{id}?retry_on_conflict=3", {"doc": body})
        else:
            reply = self.http("PUT", f"/{index}/_doc/{id}{query}", body)
        self.documents[reply["_index"], id] = version + 1, body


@contextmanager
def following(*arguments):
    command = [*COMMAND, "attach", *arguments, "--follow", "--interval", "0.2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "now following" in (line := process.stderr.readline()), line + process.stderr.read()
            yield
            assert process.poll() is None, process.stderr.read()
        finally:
            process.kill()


def test_following_writers_across_a_rollover_and_a_kill(
    http, name, target, in_place, server_url, put_template
):
    settings = {"number_of_shards": 2, "refresh_interval": "200ms"}
    put_template({"settings": settings, "mappings": {"properties": {"body": {"type": "text"}}}})
    http("PUT", f"/{name}-000001", {"aliases": {name: {"is_write_index": True}}})
    arguments = [
        name,
        "--text-field",
        "body",
        "--url",
        server_url,
        "--index",
        target,
        *["--in-place"] * in_place,
    ]
    writers = [Writer(http, name, number) for number in range(2)]

    def let_them_write():
        wanted = [writer.writes + 40 for writer in writers]
        wait_until(lambda: all(w.failure or w.writes > n for w, n in zip(writers, wanted, strict=True)))

    for writer in writers:
        writer.start()
    try:
        with following(*arguments):
            let_them_write()
            http("POST", f"/{name}/_rollover")
            let_them_write()
        with following(*arguments), esdup.Index(target, url=server_url) as index:
            let_them_write()
            for writer in writers:
                writer.stop.set()
                writer.join()
            http("POST", f"/{name}/_refresh")
            wait_until(lambda: index.status()["behind"] == 0)
    finally:
        for writer in writers:
            writer.stop.set()

    assert [writer.failure for writer in writers] == [None, None]
    stored = hits(http, name, version=True, _source={"excludes": ["esdup"]})
    assert {(hit["_index"], hit["_id"]): (hit["_version"], hit["_source"]) for hit in stored} == (
        writers[0].documents | writers[1].documents
    )
    with esdup.Index(f"{name}.fresh", url=server_url) as fresh:
        fresh.attach(name, text_fields=["body"])
    assert groups(http, target) == groups(http, fresh.name)
    assert len(groups(http, target)) == len(
        {each["body"].split("\n")[0] for each in sources(http, name).values()}
    )
