"""Adding, querying and looking after an index, on both engines."""

import time
from datetime import date, timedelta

import pytest
from support.copies import reposted
from support.prose import Prose, verdicts
from test_compare import CASES, QUESTION

import esdup
from esdup import measures, settings


def test_each_relation(index, prose):
    records = prose.records(20)
    assert index.add(records).count == 20
    text = records[3]["text"]
    part = text[len(text) // 3 : 2 * len(text) // 3]
    queries = {
        "exact": f"<p>{text.upper()}</p>",
        "near": reposted(text),
        "variant": prose.edited(text),
        "excerpt": part,
        "includes": prose.join(prose.text(), text),
        "overlap": prose.join(prose.text(), part),
    }
    results = list(index.query_many([*queries.values(), prose.text(), "", "？！"]))
    assert list(map(verdicts, results)) == [*([("d3", relation)] for relation in queries), [], [], []]
    assert [result.reused for result in results] == pytest.approx([1, 1, 1, 1, 0.5, 0.25, 0, 0, 0], abs=0.06)


@pytest.mark.parametrize("options", [{}, {"topic": True}, {"measure": "lcs"}], ids=str)
def test_offsets_index_each_text_as_it_was_given(index, prose, options):
    text = prose.text(2)
    index.add([{"text": f"<div><p>{text}</p></div>"}])
    for query in (f"  {text}", f"<b>{text}</b>"):
        [match] = index.query(query, **options).matches
        [passage] = match.passages
        assert query[slice(*passage[:2])] == match.source.text[slice(*passage[2:])] != ""


def test_the_duplicates_among_the_cases(index):
    cases = [
        case
        for case in CASES
        if case["expect"][0] in ("exact", "near", "excerpt", "variant") and len(case["expect"]) < 3
    ]
    index.add({"id": case["id"], "text": case["b"]} for case in cases)
    for case in cases:
        assert dict(verdicts(index.query(case["a"])))[case["id"]] in case["expect"]


def test_a_known_id_is_replaced(index, prose):
    old, new = prose.text(), prose.text()
    index.add([{"id": 7, "text": old}])
    assert index.add([{"id": "7", "text": prose.text()}, {"id": 7.0, "text": new}]).repeated_ids == 1
    assert (verdicts(index.query(old)), verdicts(index.query(new))) == ([], [("7", "exact")])
    assert index.status()["documents"] == 1


def test_a_draft_from_thirty_sources(index, prose):
    paragraphs = [prose.text(3) for _ in range(30)]
    index.add(
        {"id": n, "text": prose.join(prose.text(), part, prose.text())} for n, part in enumerate(paragraphs)
    )
    draft = prose.join(*paragraphs)
    assert {match.id for match in index.query(draft, top=30).matches} == set(map(str, range(30)))
    few = index.query(draft, top=2)
    assert (len(few.matches), few.reused) == (2, pytest.approx(1, abs=0.01))


def test_books(index, prose):
    paragraph, book = prose.text(4), prose.text(4000)
    index.add(
        [{"id": "book", "text": book + paragraph}, {"id": "lender", "text": prose.text() + book[-400:]}]
    )
    assert verdicts(index.query(paragraph)) == [("book", "excerpt")]
    assert [match.id for match in index.query(book).matches] == ["book", "lender"]


@pytest.mark.parametrize("body", [1, 10])
def test_a_footer_proves_nothing_in_a_small_library(index, prose, body):
    texts = [prose.text(body) for _ in range(30)]
    index.add({"id": n, "text": prose.join(text, prose.footer)} for n, text in enumerate(texts))
    assert verdicts(index.query(prose.join(prose.text(body), prose.footer))) == []
    assert verdicts(index.query(prose.footer)) == verdicts(index.query(prose.footer[20:-20])) == []
    query = prose.join(texts[17], prose.text(body), prose.footer)
    result = index.query(query)
    assert [match.id for match in result.matches] == ["17"]
    assert result.reused == pytest.approx(len(texts[17]) / (len(query) - len(prose.footer)), abs=0.06)
    assert result.boilerplate[-1] == pytest.approx((query.index(prose.footer), len(query)), abs=4)
    assert index.add_if_new({"text": prose.join(prose.text(body), prose.footer)}).added


def test_a_disclaimer_that_dwarfs_its_pages(index):
    prose = Prose()
    disclaimer = "".join(f"本站声明{prose.sentence()}" for _ in range(30))
    pages = [{"text": prose.text(2) + disclaimer} for _ in range(12)]
    assert all(index.add_if_new(page).added for page in pages)
    assert not index.query(prose.text(2) + disclaimer).matches
    assert esdup.dedupe(pages).dropped == 0


def test_a_sentence_is_found_beside_a_footer_that_outweighs_it(index, prose):
    sentence = prose.sentence()
    index.add({"text": prose.join(prose.text(), prose.footer)} for _ in range(60))
    index.add([{"id": "source", "text": prose.join(prose.text(), sentence, prose.text())}])
    assert verdicts(index.query(prose.join(sentence, prose.footer))) == [("source", "excerpt")]


def test_text_that_is_stored_many_times_is_no_boilerplate(index, prose):
    article, paragraph = prose.text(12), prose.text(5)
    index.add({"id": f"copy{n}", "text": prose.join(article, prose.word())} for n in range(2000))
    index.add(
        {"id": f"paper{n}", "text": prose.join(prose.text(), paragraph, prose.text())} for n in range(40)
    )
    for query, relation in [
        (prose.edited(article), "variant"),
        (article[:150], "excerpt"),
        (paragraph, "excerpt"),
    ]:
        assert [match.relation for match in index.query(query).matches] == [relation] * 10
    both = index.query(prose.join(article, paragraph), top=30)
    assert both.reused == pytest.approx(1, abs=0.02)


def test_a_common_question_is_reuse_and_a_common_instruction_is_not(index):
    prose, question = Prose(), QUESTION.format(12, 8)
    instruction = (
        "二、选择题：本题共四小题，每小题五分。在每小题给出的选项中，有多项符合题目要求，全部选对的得五分，"
    )
    instruction += "部分选对的得两分，有选错的不得分。请把答案涂在答题卡上，写在本试卷上的答案无效。"
    index.add({"text": prose.text() + instruction + prose.text() + question} for _ in range(6))
    assert not index.query(prose.text(2) + instruction + prose.text(2)).matches
    assert len(index.query(prose.text(2) + question + prose.text(2)).matches) == 6


def test_an_article_under_many_different_comments_is_found(index, prose):
    article = prose.text(7)
    index.add({"text": prose.join(article, prose.text(4))} for _ in range(6))
    assert len(index.query(article).matches) == len(index.query(prose.text() + article).matches) == 6


def test_ignored_text(index, prose):
    index.add([{"text": prose.join(prose.text(), prose.footer)}])
    query = prose.join(prose.text(), prose.footer)
    assert index.query(query).matches
    assert not index.query(query, ignore=[prose.footer]).matches


def test_titles_of_long_documents(index):
    index.add([{"id": "a", "title": "图书馆周末延长开放时间", "text": Prose().text()}])
    assert verdicts(index.query("【转载】图书馆周末延长开放时间", field="title")) == [("a", "near")]
    assert verdicts(index.query("【转载】图书馆周末延长开放时间")) == []


@pytest.mark.parametrize("measure", ["lcs", "cosine", "edit", "hamming", "words"])
def test_a_measure_ranks_and_cuts_alone(index, measure):
    query = "night ferry timetable for the winter"
    texts = [
        query + " season",
        "night ferry timetable for the summer",
        "night bus fares",
        "seed library opens",
    ]
    index.add({"id": text, "text": text} for text in texts)
    scores = {text: esdup.compare(query, text).to_json()[measure] for text in texts}
    found = index.query(query, measure=measure, threshold=0.5).matches
    assert [(m.score, m.id) for m in found] == sorted(
        ((s, t) for t, s in scores.items() if s >= 0.5), reverse=True
    )
    assert len(found) == 2


def test_every_document_within_simhash_distance_three_is_found(index):
    prose = Prose("en")
    words = [prose.word() for _ in range(300)]
    # Shuffled, so that they share no passage key and only the bands can find them.
    texts = [" ".join(prose.random.sample(words, 300 - dropped)) for dropped in range(60)]
    index.add({"id": n, "text": text} for n, text in enumerate(texts))
    close = {str(n) for n, text in enumerate(texts) if measures.simhash(" ".join(words), text) <= 3}
    assert {match.id for match in index.query(" ".join(words), measure="simhash", top=60).matches} == close
    assert 3 < len(close) < 60


def test_filters_apply_before_the_list_is_cut(index, prose):
    text = prose.text()
    index.add({"id": n, "text": text, "site": {"name": "a"}, "day": "2026-01-01"} for n in range(40))
    index.add([{"id": "b", "text": reposted(text), "site": {"name": ["b", 7]}, "day": "2026/2/1 18:00"}])
    for wanted in (
        {"site.name": "b"},
        {"site.name": ["7", "c"]},
        {"day": {"gt": "2026-01-01", "lte": date(2026, 2, 1)}},
    ):
        assert verdicts(index.query(text, filter=wanted)) == [("b", "near")]
    assert not index.query(text, filter={"site.name": "b"}, exclude=["b"]).matches
    index.add([{"text": "x", "day": "01/02/2026"}])
    with pytest.raises(esdup.UsageError, match="either of two days"):
        index.query(text, filter={"day": {"gte": "2026-01-01"}})


def test_delete(index):
    index.add(
        {"id": n, "text": f"text {n}", "site": n % 2, "day": f"200{n}-01-01" if n < 2 else date.today()}
        for n in range(6)
    )
    for nothing in ({}, {"filter": {}}, {"filter": {"site": []}}, {"older_than": timedelta(0)}):
        with pytest.raises(esdup.UsageError):
            index.delete(**nothing)
    assert index.delete(["*", "9"]) == index.delete([]) == index.delete(filter={"site": "*"}) == 0
    assert index.delete(older_than=timedelta(days=1)) == 0
    assert index.delete(older_than=timedelta(days=30), date_field="day") == 2
    assert (index.delete(filter={"site": 1}), index.delete([2])) == (2, 1)
    time.sleep(1.1)  # times of indexing are whole seconds
    assert index.delete(older_than="0.1s") == 1


def test_odd_records_come_back_whole(index, prose):
    text = prose.text()
    records = [
        {"id": "长" * 3000, "text": f"\0\x1b[2J{text}", "value": 1},
        {"id": "b", "text": "", "value": {"a": [1, "x", None]}, "_id": "x", "a..b": 2.5},
        {"id": "c/d?e", "title": "t", "text": "\U0001f600", "value": "one"},
    ]
    index.add(records)
    exported = [{key: value for key, value in each.items() if key != "_esdup"} for each in index.export()]
    assert sorted(exported, key=lambda record: record["id"]) == sorted(
        records, key=lambda record: record["id"]
    )
    [match] = index.query(f"\ud800{text}").matches
    assert (match.id, match.passages[0].query_end) == ("长" * 3000, len(text) + 1)


def test_good_records_are_kept_beside_bad_ones(index, monkeypatch):
    monkeypatch.setattr(esdup.limits, "DOCUMENT_BYTES", 100)
    with pytest.raises(esdup.InputError, match=r'2 stored, 3 refused.*no "text"'):
        index.add([{"text": "a"}, {"colour": "b"}, 7, {"text": "长" * 40}, {"text": "d"}])
    assert index.status()["documents"] == 2


def test_what_came_before_a_failing_source_is_kept(index):
    def records():
        yield from Prose().records(5)
        raise ConnectionError

    with pytest.raises(ConnectionError):
        index.add(records())
    assert index.status()["documents"] == 5


def test_a_missing_index_is_never_no_match(index):
    for call in (lambda: index.query("a"), lambda: index.search("a"), index.status, lambda: index.get("a")):
        with pytest.raises(esdup.IndexMissingError):
            call()


@pytest.mark.parametrize(("constant", "value"), [("FORMAT", 0), ("_PROBE", "other libraries")])
def test_other_fingerprints_are_refused_until_a_reindex(name, place, monkeypatch, constant, value):
    with monkeypatch.context() as patch, esdup.Index(name, **place) as old:
        patch.setattr(settings, constant, value)
        old.add([{"id": "a", "text": "图书馆周末延长开放时间", "site": "x"}])
    with esdup.Index(name, **place) as index:
        with pytest.raises(esdup.IndexMismatchError, match="esdup reindex"):
            index.query("a")
        assert index.reindex() == 1
        assert verdicts(index.query("图书馆周末延长开放时间", filter={"site": "x"})) == [("a", "exact")]


def test_reindex_changes_settings_and_keeps_the_rest(name, place, tmp_path):
    (tmp_path / "words.txt").write_text("云杉谷 20\n", encoding="utf-8")
    with esdup.Index(name, lean=True, **place) as index:
        index.add([{"id": "a", "text": "云杉谷的秋天"}])
        for search in (index.search, lambda text: index.query(text, topic=True)):
            with pytest.raises(esdup.UsageError, match="reindex --no-lean"):
                search("秋天")
        with pytest.raises(esdup.InputError, match="tenant"):
            index.reindex(tenant_field="site")
        time.sleep(2.1)
        index.reindex(lean=False, dictionary=tmp_path / "words.txt")
    with esdup.Index(name, **place) as other:
        assert other.query("去云杉谷", topic=True).matches[0].terms == ["云杉谷"]
        assert other.delete(older_than=timedelta(seconds=1)) == 1
    with (
        pytest.raises(esdup.IndexMismatchError, match="lean"),
        esdup.Index(name, lean=True, **place) as stale,
    ):
        stale.query("a")


def test_every_engine_and_shard_count_gives_the_same_answers(server_url, http, name, tmp_path, prose):
    template = {"index_patterns": [f"{name}-3"], "template": {"settings": {"number_of_shards": 3}}}
    http("PUT", f"/_index_template/{name}", template)
    records = [
        {**record, "text": record["text"] + prose.footer * (n % 2)}
        for n, record in enumerate(prose.records(60))
    ]
    texts = [record["text"] for record in records]
    changes = [
        prose.edited,
        prose.misread,
        lambda text: text[50:300],
        lambda text: prose.text(3) + prose.footer,
    ]
    queries = [
        prose.random.choice(changes)(text) + prose.random.choice(["", texts[0][:300]]) for text in texts
    ]
    answers = []
    for suffix, place in (("1", {"url": server_url}), ("3", {"url": server_url}), ("0", {"data": tmp_path})):
        with esdup.Index(f"{name}-{suffix}", **place) as index:
            index.add(records)
            answers.append([verdicts(result) for result in index.query_many(queries)])
    http("DELETE", f"/_index_template/{name}")
    assert answers[0] == answers[1] == answers[2]
    assert sum(map(bool, answers[0])) > 40


@pytest.mark.parametrize("lean", [False, True])
def test_a_whole_copy_is_found_among_many_documents_that_contain_it(name, place, prose, lean):
    text = prose.text(20)
    with esdup.Index(name, lean=lean, **place) as index:
        index.add({"id": n, "text": prose.join(prose.text(30), text, prose.text(30))} for n in range(40))
        index.add([{"id": "copy", "text": text}])
        assert verdicts(index.query(text))[0] == ("copy", "exact")
        assert index.add_if_new({"text": text}).duplicate_of == "copy"
        assert index.query(text, measure="simhash").matches[0].id == "copy"


def test_a_filter_finds_its_few_among_many_holders(index, prose):
    text = prose.text()
    index.add({"id": n, "text": text, "site": "big" if n < 295 else "small"} for n in range(300))
    found = index.query(text, filter={"site": "small"}).matches
    assert sorted(match.id for match in found) == list(map(str, range(295, 300)))
