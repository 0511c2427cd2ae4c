"""Every way of dropping, skipping, grouping or folding duplicates gives the same groups."""

import gc
from functools import partial

import numpy as np
import pytest
from support.copies import notices, numbered, reposted
from support.prose import Prose

import esdup
from esdup import pipelines
from esdup.documents import Document
from esdup.duplicates.candidates import PAIRED
from esdup.duplicates.memory import _KeyedRows
from esdup.duplicates.policy import Policy
from esdup.duplicates.stream import Labelled, Stream
from esdup.engines.base import Scope

QUESTION = "下列哪一种气体能使澄清的石灰水变浑浊？\nA. 氧气\nB. 二氧化碳\nC. 氮气\nD. 氢气"


def by_dedupe(records, **options):
    return {member.id: member.group for member in esdup.dedupe(records, **options) if not member.keep}


def by_folding(records, **options):
    hits = esdup.fold_hits([{"_id": record["id"], "_source": record} for record in records], **options)
    return {copy["_id"]: hit["_id"] for hit in hits for copy in hit["duplicates"]}


def by_fields(records, **options):
    actions = esdup.with_fields(({"_id": record["id"], "_source": record} for record in records), **options)
    return _copies(records, {action["_id"]: action["_source"]["esdup"]["group"] for action in actions})


def by_skipping(index, parts, records, **options):
    added = [index.add(some, skip_duplicates=True, **options) for some in _cut(records, parts)]
    return {outcome.id: outcome.duplicate_of for each in added for outcome in each.skipped}


def by_adding_if_new(index, records, **options):
    outcomes = [index.add_if_new(record, **options) for record in records]
    return {outcome.id: outcome.duplicate_of for outcome in outcomes if not outcome.added}


def by_grouping(index, parts, records, **options):
    for some in _cut(records, parts):
        index.add(some, **options)
    return _copies(
        records, {entry.document.id: entry.fields["group"] for entry in index._engine.scan(Scope())}
    )


def _cut(records, parts):
    size = -(-len(records) // parts)
    return [records[start : start + size] for start in range(0, len(records), size)]


def _copies(records, groups):
    firsts = {}
    originals = {record["id"]: firsts.setdefault(groups[record["id"]], record["id"]) for record in records}
    return {name: original for name, original in originals.items() if name != original}


@pytest.fixture(
    params=[
        *("dedupe", "fold_hits", "with_fields", "skip", "skip in parts", "add_if_new"),
        *(
            pytest.param(f"{way} on a server", marks=pytest.mark.server)
            for way in ("skip", "skip in parts", "add_if_new", "group", "group in parts")
        ),
    ]
)
def copies(request, name, tmp_path, monkeypatch):
    """`copies(records, **options)` gives each duplicate's id with its original's, in one of the ways."""
    monkeypatch.setattr(pipelines, "_BATCH_CHARACTERS", 1500)
    way, _, server = request.param.partition(" on ")
    place = {"url": request.getfixturevalue("server_url")} if server else {"data": tmp_path}
    with esdup.Index(name, lean=True, **place) as index:
        yield {
            "dedupe": by_dedupe,
            "fold_hits": by_folding,
            "with_fields": by_fields,
            "skip": partial(by_skipping, index, 1),
            "skip in parts": partial(by_skipping, index, 3),
            "add_if_new": partial(by_adding_if_new, index),
            "group": partial(by_grouping, index, 1),
            "group in parts": partial(by_grouping, index, 3),
        }[way]


def test_the_default(copies):
    zh, en, templated = Prose("zh"), Prose("en"), notices(30)
    article, story, footer = zh.text(), en.text(), zh.text(3)
    originals = {
        "article": article,
        "story": story,
        "title": "图书馆周末延长开放时间",
        "notice": templated[20],
        "last notice": templated[29],
    }
    others = [
        *templated[:20],
        *(zh.text(4) + footer for _ in range(6)),
        *("", "", "？！", "山河纪行第11集", "山河纪行第12集", article[:150], zh.edited(article)),
        *("mean of 1, 2, 34", "mean of 12, 3, 4"),
    ]
    duplicates = {
        "repost": ("article", reposted(article)),
        "another repost": ("article", reposted(article, 1)),
        "repost again": ("article", reposted(article)),
        "under a common footer": ("article", article + footer),
        "in markup": ("story", f"<p>{story}</p>"),
        "with a credit": ("story", reposted(story)),
        "in another script": ("title", "圖書館週末延長開放時間！"),
        "with a label": ("title", "【转载】图书馆周末延长开放时间"),
        "same notice": ("notice", templated[20]),
        "forwarded notice": ("last notice", f"【转载】{templated[29]}"),
    }
    records = [
        *numbered(others),
        *({"id": name, "text": text} for name, text in originals.items()),
        *({"id": name, "text": text} for name, (_, text) in duplicates.items()),
    ]
    assert copies(records) == {name: original for name, (original, _) in duplicates.items()}


def test_a_plain_measure(copies):
    records = numbered(["山河纪行第11集", "今天天气不错", "山河纪行第12集", "山河记行之第13集"])
    assert copies(records, measure="lcs", threshold=0.7) == {"2": "0", "3": "0"}


def test_a_threshold(copies):
    records = numbered(
        ["图书馆周末延长开放时间", "【转载】图书馆周末延长开放时间", "图书馆周末延长开放时间。"]
    )
    assert copies(records, threshold=1) == {"2": "0"}


def test_within(copies):
    title = "图书馆周末延长开放时间"
    days = [
        (title, 1),
        (title, 3),
        (title, 5),
        (f"【转载】{title}", 7),
        (f"【转载】{title}", 20),
        (title, 21),
    ]
    records = [{"id": str(day), "text": text, "seen": f"2026-03-{day:02}"} for text, day in days]
    assert copies(records, within="3d", date_field="seen") == {"3": "1", "7": "5", "21": "20"}


def test_ignore(copies):
    prose = Prose()
    message, signature, other_signature = prose.sentence(), prose.text(3), prose.text(3)
    records = numbered(
        [message + signature, prose.sentence() + signature, message + other_signature, message]
    )
    assert copies(records, ignore=[signature, other_signature]) == {"2": "0", "3": "0"}


def test_titles_and_answer_keys_keep_records_apart(copies):
    titles = [f"关于{Prose(seed=number).sentence()}" for number in range(12)]
    records = [
        {"id": f"t{n}", "title": title, "text": "暂无摘要"} for n, title in enumerate([*titles, titles[10]])
    ]
    answers = ["B", "A", "二氧化碳", "A"]
    records += [{"id": f"q{n}", "text": QUESTION, "answer": answer} for n, answer in enumerate(answers)]
    assert copies(records) == {"t12": "t10", "q2": "q0", "q3": "q1"}


def test_a_grouped_batch_is_freed_without_the_garbage_collector():
    """The command line collects seldom, so a cycle would hold on to the texts of many batches."""
    prose = Prose()
    texts = [prose.text(8) for _ in range(20)]
    documents = [Document(str(n), text) for n, text in enumerate([*texts, *map(reposted, texts, range(20))])]

    def copies_found():
        stream, found = Stream(Policy()), []
        for batch in (documents[:25], documents[25:]):
            found += stream.sort(list(map(Labelled, batch)), None)
            stream.remember()
        return sum(map(bool, found))

    copies_found()  # loads the word lists
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        assert copies_found() == 20
        gc.collect()
        assert not [each for each in gc.garbage if type(each).__module__.startswith("esdup")]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()


def test_remembered_rows_come_back_by_their_keys_the_first_ones_first():
    chance, dtype = np.random.default_rng(0), np.dtype([("number", np.int64), ("keys", np.uint64, 3)])
    rows = np.zeros(600, dtype)
    rows["number"], rows["keys"] = np.arange(600), chance.integers(0, 70, (600, 3)) * 3 + np.arange(3)
    table = _KeyedRows(dtype, lambda some: some["keys"])
    for part in np.split(rows, np.sort(chance.integers(0, 600, 40))):
        table.add(part)
        asked = chance.integers(0, 250, 5).astype(np.uint64)
        firsts = (np.flatnonzero((table.rows["keys"] == key).any(axis=1))[:PAIRED] for key in asked)
        assert table.holding(asked)["number"].tolist() == sorted(set(np.concatenate(list(firsts)).tolist()))
