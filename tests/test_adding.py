"""Adding never loses a text: not by an id, a skip or a race."""

import asyncio
import json
import pickle
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.copies import notices, numbered, reposted
from support.prose import Prose, verdicts
from test_duplicates import QUESTION, by_grouping

import esdup
from esdup import pipelines
from esdup.indexing import skipping
from esdup.indexing.coalescing import Coalescer


def stored(index):
    return {record["id"]: record["text"] for record in index.export()}


def named(**texts):
    return [{"id": name, "text": text} for name, text in texts.items()]


def skips(index, **texts):
    return {each.id: each.duplicate_of for each in index.add(named(**texts), skip_duplicates=True).skipped}


@pytest.fixture
def texts():
    prose = Prose()
    return [prose.text() for _ in range(40)]


def test_each_add_counts_what_was_new_changed_and_unchanged(index):
    assert index.add(named(a="ferry", b="library", c="bridge")).to_json() == {
        "count": 3, "new": 3, "changed": 0, "unchanged": 0,
    }  # fmt: skip
    records = [
        *named(a="ferry", b="harbour", d="market", e="ferry"),
        {"id": "c", "text": "bridge", "site": 1},
    ]
    added = index.add(records, skip_duplicates=True)
    assert (added.new, added.changed, added.unchanged, len(added.skipped)) == (1, 2, 1, 1)


def test_an_outcome_shows_differences_and_conflicts(index):
    assert index.add_if_new({"id": "a", "text": QUESTION, "answer": "B"}).added
    assert index.add_if_new({"id": "b", "text": QUESTION, "answer": "C"}).to_json() == {
        "id": "b", "added": True, "duplicate_of": None, "conflict": "a",
    }  # fmt: skip
    outcome = index.add_if_new({"id": "c", "text": f"【转载】{QUESTION}", "answer": "B"})
    assert outcome.duplicate_of == "a" and "转载" in outcome.differences[0][0]


def test_a_replaced_text_is_nobodys_original(index, texts):
    index.add(named(a=texts[0], c=texts[1]))
    assert index.add_if_new({"id": "a", "text": texts[2]}).added
    assert index.add_if_new({"id": "b", "text": texts[0]}).added
    assert skips(index, c=texts[3], d=texts[1]) == {}


@pytest.mark.parametrize("is_stored", [True, False])
@pytest.mark.parametrize("between", [0, 30])
def test_a_renamed_text_survives_the_replacing_of_its_old_name(index, texts, monkeypatch, between, is_stored):
    monkeypatch.setattr(pipelines, "_BATCH_CHARACTERS", 500)
    first = named(report=texts[0])
    index.add(first if is_stored else [])
    records = [
        *named(archive=texts[0], spare=texts[0]),
        *numbered(texts[2 : 2 + between]),
        *named(report=texts[1]),
    ]
    added = index.add(records if is_stored else first + records, skip_duplicates=True)
    assert [(each.id, each.duplicate_of) for each in added.skipped] == [("spare", "archive")]
    assert stored(index).items() >= {"archive": texts[0], "report": texts[1]}.items()


def test_a_text_edited_into_a_copy_leaves_no_old_version(index, texts):
    index.add(named(a=texts[0], b=texts[1], c=texts[2]))
    assert skips(index, b=texts[0]) == {"b": "a"}
    assert index.add_if_new({"id": "c", "text": texts[0]}).duplicate_of == "a"
    assert stored(index) == {"a": texts[0]}


def test_two_texts_may_change_places(index, texts):
    index.add(named(a=texts[0], b=texts[1]))
    assert skips(index, a=texts[1], b=texts[0]) == {}
    assert stored(index) == {"a": texts[1], "b": texts[0]}


def test_sending_two_stored_copies_again_drops_neither(index, texts):
    index.add(named(a=texts[0], b=texts[0]))
    assert skips(index, c=texts[0], b=texts[0], a=reposted(texts[0])).keys() == {"c"}
    assert all(index.add_if_new(record).added for record in named(a=texts[0], b=texts[0]))
    assert stored(index).keys() == {"a", "b"}


def test_a_record_with_no_date_is_refused_under_within(index):
    index.add(named(undated="ferry"))
    with pytest.raises(esdup.InputError, match="needs one date"):
        index.add_if_new({"text": "ferry"}, within="1d")
    assert index.add_if_new({"text": "ferry", "date": "2026-01-01"}, within="1d").added


@pytest.mark.parametrize(
    "adding",
    [
        "sum(index.add_if_new(record).added for record in records)",
        "index.add(records, skip_duplicates=True).count",
        "index.add(records + others, skip_duplicates=True).count - len(others)",
    ],
    ids=["singly", "together", "in bulk"],
)
def test_two_processes_keep_one_of_each_edited_copy(index, name, place, texts, adding):
    script = f"""
import esdup, json, sys
with esdup.Index({name!r}, **{ {key: str(value) for key, value in place.items()}!r}) as index:
    index.add([]), print(flush=True)
    records, others = json.loads(input()), [dict(text="%s %d" % (sys.argv[1], n)) for n in range(99)]
    print({adding})
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [
        subprocess.Popen([sys.executable, "-c", script, prefix], **pipes) for prefix in ("ferry", "bridge")
    ]
    for racer in racers:
        racer.stdout.readline()
    for own, racer in enumerate(racers):
        records = [{"id": f"{own}-{n}", "text": reposted(text, own)} for n, text in enumerate(texts[:25])]
        print(json.dumps(records), file=racer.stdin, flush=True)
    assert sum(int(racer.communicate()[0]) for racer in racers) == 25
    assert sum("-" in name for name in stored(index)) == 25


def test_concurrent_calls_share_one_admission_and_not_their_refusals():
    coalescer, batches, go_on = Coalescer(), [], threading.Event()

    def admit(documents, _policy):
        batches.append(documents)
        go_on.wait()
        if "bad" in documents:
            raise esdup.InputError("refused")
        return [document.upper() for document in documents]

    with ThreadPoolExecutor(4) as pool:
        calls = [pool.submit(coalescer.run, [each], None, admit) for each in ("a", "b", "bad", "c")]
        while len(coalescer._queue) + sum(map(len, batches)) < 4:
            time.sleep(0.001)
        go_on.set()
    assert [call.exception() is None and call.result() for call in calls] == [["A"], ["B"], False, ["C"]]
    assert max(map(len, batches)) >= 2


def test_a_group_outlives_its_first_document(server_url, name, texts):
    with esdup.Index(name, url=server_url) as index:
        records = numbered([reposted(texts[0], number) for number in range(14)])
        assert set(by_grouping(index, 4, records[:12]).values()) == {"0"}
        index.add(named(**{"0": texts[1]}))
        index.add(records[12:])
        assert by_grouping(index, 1, records[1:]) == {str(number): "1" for number in range(2, 14)}
        assert by_grouping(index, 1, [{"id": "0", "text": texts[1]}, records[1]]) == {}


def test_nothing_crosses_tenants(name, place, texts):
    text = texts[0]
    records = [{"id": key, "text": text, "site": key[0]} for key in ("a1", "b1", "a2")]
    with esdup.Index(name, tenant_field="site", **place) as index:
        index.add(records)
        assert [member.group for member in index.dedupe()] == ["a1", "a1", "b1"]
        assert verdicts(index.query(text, filter={"site": "b"})) == [("b1", "exact")]
        assert verdicts(index.query({"text": text, "site": "b"})) == [("b1", "exact")]
        outcomes = [index.add_if_new({"id": key, "text": text, "site": key[0]}) for key in ("c1", "d1", "c2")]
        assert [outcome.duplicate_of for outcome in outcomes] == [None, None, "c1"]
        assert index.add(({"text": text, "site": site} for site in "ef"), skip_duplicates=True).count == 2
        for call in (index.query, index.search, lambda text: index.add_if_new({"text": text})):
            with pytest.raises(esdup.EsdupError, match="tenant"):
                call(text)


def test_no_group_crosses_tenants(server_url, name, texts):
    records = [
        {"id": key, "text": reposted(texts[0], int(key[1])), "site": key[0]} for key in ("a1", "b1", "a2")
    ]
    with esdup.Index(name, url=server_url, tenant_field="site") as index:
        assert by_grouping(index, 2, records) == {"a2": "a1"}
        with pickle.loads(pickle.dumps(index)) as reopened:
            assert reopened.status()["tenant_field"] == "site"


def test_exported_records_keep_their_tenants(tmp_path):
    with esdup.Index("a", data=tmp_path, tenant_field="site") as old, esdup.Index("b", data=tmp_path) as new:
        old.add({"text": "ferry", "site": site} for site in "xy")
        assert new.add(old.export(), skip_duplicates=True).count == 2
        assert new.status()["tenant_field"] == "site"


def test_async_index_has_the_same_api(name, place, texts):
    async def stream():
        for record in numbered(texts[:3]):
            yield record

    async def use():
        async with esdup.AsyncIndex(name, **place) as index:
            assert (await index.add(stream())).count == 3
            calls = (index.add_if_new({"text": reposted(texts[3], number)}) for number in range(8))
            assert sum(outcome.added for outcome in await asyncio.gather(*calls)) == 1
            return [verdicts(result) async for result in index.query_many(texts[:3])]

    assert asyncio.run(use()) == [[(name, "exact")] for name in "012"]
    assert {method for method in vars(esdup.Index) if method[0] != "_"} <= vars(esdup.AsyncIndex).keys()


def test_a_copy_is_found_in_a_stored_crowd(index, texts):
    templated = notices(200)
    index.add(numbered([*templated, *(reposted(texts[0], number) for number in range(30))]))
    assert index.add_if_new({"text": f"【转载】{templated[150]}"}).duplicate_of == "150"
    assert not index.add_if_new({"text": reposted(texts[0], 31)}).added
    assert index.add_if_new({"text": notices(1, seed=1)[0]}).added


def test_a_run_that_repeats_a_record_still_knows_its_text(index, texts, monkeypatch):
    monkeypatch.setattr(pipelines, "_BATCH_CHARACTERS", 300)
    monkeypatch.setattr(skipping, "_TOGETHER", 2)
    first, others = named(a=texts[0]), numbered(texts[1:7])
    records = [*first, *others[:3], *first, *others[3:], *named(b=reposted(texts[0]))]
    assert [each.id for each in index.add(records, skip_duplicates=True).skipped] == ["b"]


def test_nothing_is_skipped_for_a_record_that_the_server_refuses(server_url, http, name, texts):
    mapping = esdup.mapping()
    mapping["properties"] |= {"text": {"type": "text"}, "year": {"type": "integer"}}
    http("PUT", f"/{name}", {"mappings": mapping})
    records = [
        {"id": key, "text": texts[0], "year": year} for key, year in zip("abc", ["soon", 1, 2], strict=True)
    ]
    with esdup.Index(name, url=server_url) as index:
        added = index.add(records, skip_duplicates=True, on_error=lambda _: None)
        assert (added.count, added.skipped) == (1, [esdup.Outcome("c", "b")])


def test_options_that_would_do_nothing_are_refused(tmp_path):
    with esdup.Index(data=tmp_path) as index, pytest.raises(esdup.UsageError, match="only when skipping"):
        index.add(["ferry"], measure="lcs")
