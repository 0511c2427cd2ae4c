"""Kills, rival writers and failing servers."""

import random
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import opensearchpy.helpers
import pytest
from support import faults
from support.command import COMMAND, flags, run, run_until_killed, write_records
from support.prose import Prose, verdicts

import esdup

RECORDS = Prose().records(2000)
TEXT = RECORDS[0]["text"]


def stored(name, place):
    with esdup.Index(name, **place) as index:
        assert verdicts(index.query(TEXT)) == [("d0", "exact")]
        return {record["id"]: record["text"] for record in index.export()}


def kill_at_random(command, after_each):
    """Time a whole run, then kill later ones at moments spread over that time."""
    run("--help")  # the first command of all is slower
    started = time.monotonic()
    run(*command("trial"))
    whole, chance = time.monotonic() - started, random.Random(1)
    for low in (0.2, 0.5, 0.8):
        run_until_killed(*command("real"), seconds=whole * chance.uniform(low, low + 0.2))
        after_each()
    run(*command("real"))


@pytest.mark.parametrize("job", ["index", "reindex"])
def test_a_killed_run_loses_nothing_and_a_second_finishes(name, place, tmp_path, job):
    acknowledged = RECORDS if job == "reindex" else RECORDS[:50]
    for suffix in ("trial", "real"):
        with esdup.Index(f"{name}-{suffix}", **place, lean=True) as index:
            index.add(acknowledged)
    arguments = [write_records(tmp_path / "in.jsonl", RECORDS)] if job == "index" else []

    def check():
        assert stored(f"{name}-real", place).items() >= {r["id"]: r["text"] for r in acknowledged}.items()

    kill_at_random(lambda suffix: [job, *arguments, *flags(f"{name}-{suffix}", place)], check)
    assert stored(f"{name}-real", place) == stored(f"{name}-trial", place)


def test_a_killed_index_keeps_what_it_had_done(name, tmp_path):
    place, lines = {"data": tmp_path}, write_records(tmp_path / "in.jsonl", RECORDS * 3).read_bytes()
    esdup.Index(name, **place, lean=True).add([])
    with subprocess.Popen([*COMMAND, "index", "-", *flags(name, place)], stdin=subprocess.PIPE) as process:
        process.stdin.write(lines)
        process.stdin.flush()
        deadline = time.monotonic() + 60
        while not esdup.Index(name, **place).count() and time.monotonic() < deadline:
            time.sleep(0.1)
        process.kill()
    assert stored(name, place).items() <= {record["id"]: record["text"] for record in RECORDS}.items()


@pytest.mark.parametrize("is_registered", [True, False])
@pytest.mark.parametrize("job", ["add", "delete"])
def test_a_write_that_was_killed_just_before_its_commit_can_be_repeated(tmp_path, job, is_registered):
    """It has left all its files but the list of segments, and the next try names some of them alike."""

    def write(folder):
        with esdup.Index("texts", data=tmp_path / folder) as index:
            index.add(RECORDS[40:80]) if job == "add" else index.delete(["d40"])

    with esdup.Index("texts", data=tmp_path / "killed", lean=True) as index:
        index.add(RECORDS[:50])
    shutil.copytree(tmp_path / "killed", tmp_path / "whole")
    write("whole")
    unwritten = shutil.ignore_patterns("meta.json", "*postings*", *[] if is_registered else [".managed.json"])
    shutil.copytree(tmp_path / "whole", tmp_path / "killed", ignore=unwritten, dirs_exist_ok=True)
    write("killed")
    assert stored("texts", {"data": tmp_path / "killed"}) == stored("texts", {"data": tmp_path / "whole"})


@pytest.mark.parametrize("in_place", [False, True])
def test_a_killed_attach_resumes(name, server_url, http, in_place):
    actions = [
        {"_index": f"{name}-{s}", "_id": r["id"], "text": r["text"]}
        for s in ("trial", "real")
        for r in RECORDS
    ]
    opensearchpy.helpers.bulk(opensearchpy.OpenSearch(server_url), actions, refresh=True)
    ending = "" if in_place else "-copy"

    def command(suffix):
        return [
            "attach",
            f"{name}-{suffix}",
            "--lean",
            *["--in-place"] * in_place,
            *flags(f"{name}-{suffix}{ending}", {"url": server_url}),
        ]

    def check():
        assert http("GET", f"/{name}-real/_count")["count"] == len(RECORDS)

    kill_at_random(command, check)
    assert stored(f"{name}-real{ending}", {"url": server_url}) == {r["id"]: r["text"] for r in RECORDS}
    assert "fingerprinted 0 documents" in run(*command("real")).stderr


def test_an_acknowledged_add_if_new_outlives_a_kill(name, tmp_path):
    script = f"""
import esdup, os
assert esdup.Index({name!r}, data={str(tmp_path)!r}).add_if_new({RECORDS[0]!a}).added
os._exit(9)"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    with (tmp_path / name / "journal.jsonl").open("ab") as journal:
        journal.write(b'0123456789abcdef [{"id": "cut sho')
    assert esdup.Index(name, data=tmp_path).add_if_new(RECORDS[1]).added
    assert stored(name, {"data": tmp_path}).keys() == {"d0", "d1"}


@pytest.mark.parametrize("fault", [faults.status(503), faults.fail_shard, faults.drop_reply])
def test_a_failing_server_is_never_no_match(name, proxy, fault):
    with esdup.Index(name, url=proxy.url, timeout=1) as index:
        index.add(RECORDS[:5])
        proxy.fail(fault, "search", times=float("inf"))
        for call in (
            lambda: index.query(TEXT),
            lambda: index.add_if_new({"text": TEXT}),
            lambda: index.search(TEXT[:2]),
        ):
            with pytest.raises(esdup.EngineError):
                call()


def test_readers_work_and_a_second_writer_is_told_while_one_writes(name, tmp_path):
    place = {"data": tmp_path}
    esdup.Index(name, **place).add(RECORDS[:1])
    is_writing, may_finish = threading.Event(), threading.Event()

    def slowly():
        yield RECORDS[1]
        is_writing.set()
        may_finish.wait(60)

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(esdup.Index(name, **place).add, slowly())
        is_writing.wait(60)
        assert "exact" in run("query", "--text", TEXT, *flags(name, place)).stdout
        refused = run("delete", "d0", "--timeout", 0.2, *flags(name, place), status=3)
        assert "another process is still writing" in refused.stderr
        waiting = pool.submit(esdup.Index(name, **place).add, RECORDS[2:3])
        may_finish.set()
    assert writing.result().count == waiting.result().count == 1
    assert stored(name, place).keys() == {"d0", "d1", "d2"}


def test_one_index_serves_many_threads(index):
    index.add(RECORDS[:1])

    def work(record):
        index.add([record]) if int(record["id"][1:]) % 4 == 0 else index.add_if_new(record)
        return verdicts(index.query(record["text"]))

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, RECORDS[1:25])) == [[(record["id"], "exact")] for record in RECORDS[1:25]]


def test_a_twenty_megabyte_book_works_in_bounded_memory(name, place, tmp_path):
    prose = Prose()
    chapters = [prose.text(300) for _ in range(30)]
    turns = [
        str.maketrans({chr(code): chr(code + turn) for code in range(0x4E00, 0x9F00)}) for turn in range(30)
    ]
    book = "\n".join(chapter.translate(turn) for turn in turns for chapter in chapters)
    assert len(book.encode()) > 20 * 10**6
    (tmp_path / "book.txt").write_text(book, encoding="utf-8")
    capped = {}
    if sys.platform == "linux":  # no other system enforces this limit
        import resource

        capped["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30, 3 * 2**30))
    run("index", tmp_path / "book.txt", *flags(name, place), **capped)
    assert "excerpt" in run("query", "--text", book[-200:], *flags(name, place), **capped).stdout
