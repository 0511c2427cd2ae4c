"""Skipping and grouping duplicates, in an index and in a collection."""

import asyncio
import subprocess
import sys

import pytest
from support.prose import Prose, verdicts

import esdup
from esdup import pipelines
from esdup.engines.base import Scope
from esdup.grouping import neighbours


def groups_of(index):
    """A server keeps them for its users' own searches."""
    found = {}
    for entry in index._engine.scan(Scope()):
        found.setdefault(entry.fields["group"], []).append(entry.document.id)
    return sorted(map(sorted, found.values()))


def chain(prose):
    """Each is a duplicate of the next, and the ends are not."""
    sentences = [prose.sentence() for _ in range(64)]
    return [prose.join(*sentences[start : start + 50]) for start in (0, 5, 14)]


def test_add_if_new(index, prose):
    text = prose.text()
    records = [("a", text), ("b", prose.edited(text)), ("a", text), ("c", text[:150]), ("d", ""), ("e", "")]
    records += [("f", "你好啊"), ("g", "你好啊啊"), ("h", "山河纪行第11集"), ("i", "山河纪行第12集")]
    outcomes = [index.add_if_new({"id": name, "text": body}) for name, body in records]
    assert {each.id: each.duplicate_of for each in outcomes if not each.added} == {"b": "a", "g": "f"}
    assert index.query(text).matches[0].id == "a"
    assert index.add_if_new({"id": "j", "text": prose.misread(text)}).duplicate_of == "a"


def test_a_replaced_text_is_nobodys_original(index, prose):
    first, second = prose.text(), prose.text()
    index.add([{"id": "a", "text": first}, {"id": "c", "text": second}])
    assert index.add_if_new({"id": "a", "text": prose.text()}).added
    assert index.add_if_new({"id": "b", "text": first}).added
    assert (
        index.add(
            [{"id": "c", "text": prose.text()}, {"id": "d", "text": second}], skip_duplicates=True
        ).count
        == 2
    )


def test_skip_duplicates(index, prose):
    stored, new = prose.text(), prose.text()
    index.add([{"id": "a", "text": stored}])
    records = [("a", stored), ("b", prose.edited(stored)), ("c", new), ("d", prose.edited(new)), ("c", new)]
    for _ in range(2):
        added = index.add(({"id": name, "text": text} for name, text in records), skip_duplicates=True)
        assert [(each.id, each.duplicate_of) for each in added.skipped] == [("b", "a"), ("d", "c")]
        assert index.status()["documents"] == 2


@pytest.mark.parametrize(
    "adding",
    [
        "sum(index.add_if_new(record).added for record in records)",
        "index.add(records, skip_duplicates=True).count",
    ],
)
def test_two_processes_keep_one_of_each_text(index, name, place, adding):
    script = f"""
import esdup, sys
with esdup.Index({name!r}, **{ {key: str(value) for key, value in place.items()}!r}) as index:
    index.add([]), print(flush=True), input()
    records = [dict(id=sys.argv[1] + str(n), text="notice %d" % n) for n in range(40)]
    print({adding})
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    racers = [subprocess.Popen([sys.executable, "-c", script, prefix], **pipes) for prefix in "ab"]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        print(file=racer.stdin, flush=True)
    assert sum(int(racer.communicate()[0]) for racer in racers) == index.status()["documents"] == 40


@pytest.mark.parametrize("at_once", [True, False])
def test_groups_hold_only_duplicates_of_their_first(server_url, name, prose, at_once):
    index = esdup.Index(name, url=server_url)
    texts = [*chain(prose), "山河纪行第11集", "山河纪行第12集", "山河纪行 第11集！", "", ""]
    records = [{"id": number, "text": text} for number, text in enumerate(texts)]
    for _ in range(2):
        for some in [records] if at_once else [[record] for record in records]:
            index.add(some)
        assert groups_of(index) == [["0", "1"], ["2"], ["3", "5"], ["4"], ["6"], ["7"]]
    index.add([{"id": 0, "text": prose.text()}])
    assert ["0"] in groups_of(index)


def test_nothing_crosses_tenants(name, place, prose):
    text = prose.text()
    with esdup.Index(name, tenant_field="site", **place) as index:
        index.add({"id": key, "text": text, "site": key[0]} for key in ("a1", "b1", "a2"))
        assert "data" in place or groups_of(index) == [["a1", "a2"], ["b1"]]
        assert [member.group for member in index.dedupe()] == ["a1", "a1", "b1"]
        assert verdicts(index.query(text, filter={"site": "b"})) == [("b1", "exact")]
        assert verdicts(index.query({"text": text, "site": "b"})) == [("b1", "exact")]
        assert [
            index.add_if_new({"id": key, "text": text, "site": key[0]}).added for key in ("c1", "d1", "c2")
        ] == [True, True, False]
        assert (
            index.add([{"text": text, "site": "e"}, {"text": text, "site": "f"}], skip_duplicates=True).count
            == 2
        )
        for call in (
            lambda: index.query(text),
            lambda: index.search("a"),
            lambda: index.add_if_new({"text": text}),
        ):
            with pytest.raises(esdup.EsdupError, match="tenant"):
                call()


def test_dedupe_keeps_one_of_each_group(prose):
    text = prose.text()
    records = [
        {"id": "a", "text": text, "Date": "2026-01-02"},
        {"id": "b", "text": "", "Date": "2026-01-01"},
        {"id": "c", "text": prose.join(text, prose.word()), "Date": "2025年12月31日"},
        {"id": "d", "text": "", "Date": "2026-01-01"},
        {"id": "e", "text": text.upper(), "Date": "Feb 1, 2026"},
    ]
    for keep, kept in {"first": "a", "longest": "c", "newest": "e"}.items():
        members = esdup.dedupe(records, keep=keep)
        assert [member.group for member in members] == [kept, "b", kept, "d", kept]
        assert {member.id for member in members if member.keep} == {kept, "b", "d"}
    with pytest.raises(esdup.InputError, match="not a clear date"):
        esdup.dedupe([{"text": "a", "date": "01/02/2026"}], keep="newest")


def test_dedupe_joins_no_chain_template_or_variant(prose):
    texts = [*chain(prose), prose.footer, *(prose.join(prose.sentence(), prose.footer) for _ in range(20))]
    texts += [f"山河纪行第{number}集" for number in range(50)]
    members = esdup.dedupe({"id": number, "text": text} for number, text in enumerate(texts))
    assert [(member.id, member.group) for member in members if not member.keep] == [("1", "0")]


def test_dedupe_finds_copies_across_batches_as_its_table_grows(monkeypatch):
    monkeypatch.setattr(neighbours, "_FIRST_SLOTS", 2**10)
    prose = Prose()
    titles = [prose.sentence() for _ in range(6000)]
    members = esdup.dedupe(
        {"id": n, "text": text} for n, text in enumerate(titles + [f"转：{t}" for t in titles[::20]])
    )
    groups = [int(member.group) for member in members]
    assert groups[:6000] == list(range(6000))
    assert sum(map(int.__eq__, groups[6000:], range(0, 6000, 20))) >= 0.99 * 300


def test_two_groups_never_share_a_name():
    members = esdup.dedupe(
        {"id": 1, "text": text} for text in ("night ferry", "seed library", "Seed library")
    )
    assert [member.group for member in members] == ["1", "1#2", "1#2"]


def test_a_plain_rule_groups_what_the_default_keeps_apart():
    records = [
        {"text": text} for text in ("山河纪行第11集", "山河纪行第12集", "山河记行之第13集", "今天天气不错")
    ]
    assert [member.size for member in esdup.dedupe(records)] == [1, 1, 1, 1]
    assert [member.size for member in esdup.dedupe(records, measure="lcs", threshold=0.7)] == [3, 3, 3, 1]


def test_fold_hits(prose):
    text = prose.text()
    hits = [
        {"_id": n, "_source": {"a": {"b": body}}}
        for n, body in enumerate([text, prose.text(), prose.edited(text)])
    ]
    folded = esdup.fold_hits(hits, text_field="a.b")
    assert [(hit["_id"], hit["duplicates"]) for hit in folded] == [(0, [hits[2]]), (1, [])]
    with pytest.raises(esdup.UsageError):
        esdup.fold_hits(hits)


def test_async_index_has_the_same_api(name, place, prose):
    records = prose.records(3)

    async def stream():
        for record in records:
            yield record

    async def use():
        async with esdup.AsyncIndex(name, **place) as index:
            assert (await index.add(stream())).count == 3
            text = prose.text()
            outcomes = await asyncio.gather(
                *(index.add_if_new({"id": n, "text": prose.edited(text, 0.02)}) for n in range(4))
            )
            assert sum(outcome.added for outcome in outcomes) == 1
            return [
                verdicts(result) async for result in index.query_many(record["text"] for record in records)
            ]

    assert asyncio.run(use()) == [[(record["id"], "exact")] for record in records]
    assert {method for method in vars(esdup.Index) if method[0] != "_"} <= vars(esdup.AsyncIndex).keys()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_workers_group_and_skip_as_one_process_does(tmp_path, prose, monkeypatch):
    monkeypatch.setattr(pipelines, "_BATCH_CHARACTERS", 4000)
    texts = [prose.text() for _ in range(20)] + chain(prose)
    for _ in range(100):
        texts.append(prose.random.choice([prose.edited, str])(prose.random.choice(texts)))
    records = [{"id": number, "text": text} for number, text in enumerate(texts)]

    def outcomes(processes):
        with esdup.Index(f"by{processes}", data=tmp_path, processes=processes) as index:
            skipped = index.add(records, skip_duplicates=True).skipped
        return skipped, [(each.group, each.score) for each in esdup.dedupe(records, processes=processes)]

    alone = outcomes(0)
    assert outcomes(2) == alone and len(alone[0]) > 50
