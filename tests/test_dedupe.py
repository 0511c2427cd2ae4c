"""Grouping a collection, and the stages that do it."""

import random

import numpy as np
import pytest
from support.copies import notices, numbered, reposted
from support.prose import Prose
from test_duplicates import QUESTION, by_dedupe

import esdup
from esdup import pipelines
from esdup.documents import Document
from esdup.duplicates import candidates, choosing, grouping, judging
from esdup.duplicates.choosing import choose
from esdup.duplicates.describing import RECORD, describe
from esdup.duplicates.policy import Policy
from esdup.duplicates.sketches import jaccard, shingles
from esdup.text.normalise import normalise


@pytest.fixture
def verdicts(monkeypatch):
    """Grows by one for each pair that is judged."""
    made, verdict = [], judging.Judge.verdict
    monkeypatch.setattr(judging.Judge, "verdict", lambda *given: made.append(given[1:]) or verdict(*given))
    return made


def test_one_of_each_group_is_kept(prose):
    text = prose.text()
    records = [
        {"id": "a", "text": text, "Date": "2026-01-02"},
        {"id": "b", "text": "", "Date": "1901-01-01"},
        {"id": "c", "text": reposted(text), "Date": "2025年12月31日"},
        {"id": "d", "text": "", "Date": "2026-01-01"},
        {"id": "e", "text": f"<p>{text}</p>", "Date": "Feb 1, 2026"},
    ]
    for keep, kept in {"first": "a", "longest": "c", "newest": "e"}.items():
        members = esdup.dedupe(records, keep=keep)
        assert [member.group for member in members] == [kept, "b", kept, "d", kept]
        assert {member.id for member in members if member.keep} == {kept, "b", "d"}


@pytest.mark.parametrize("options", [{"keep": "newest"}, {"within": "3d"}], ids=str)
def test_an_unclear_date_is_refused(options):
    with pytest.raises(esdup.InputError, match="not a clear date"):
        esdup.dedupe([{"text": "a", "date": "01/02/2026"}], **options)


@pytest.mark.parametrize(
    "options", [{"keep": "best"}, {"within": "soon"}, {"within": 3}, {"top": 1}], ids=str
)
def test_a_wrong_option_is_refused(options):
    with pytest.raises(esdup.UsageError):
        esdup.dedupe([], **options)


def test_a_member_shows_what_its_drop_loses():
    title = "图书馆周末延长开放时间"
    members = esdup.dedupe([title, f"【转载】{title}", f"<p>【转载】{title}</p>"])
    assert members[0].to_json().keys() == {"id", "group", "keep"}
    for member in members[1:]:
        [difference] = member.differences
        assert "转载" in member.document.text[slice(*difference.query_span)]
        assert member.to_json()["difference_kinds"] == ["frame"]


def test_another_answer_key_is_a_conflict():
    answers = [None, "B", "A", None, "A"]
    members = esdup.dedupe({"id": n, "text": QUESTION, "answer": answer} for n, answer in enumerate(answers))
    assert [member.group for member in members] == ["0", "0", "2", "0", "2"]
    assert members.conflicts == [2]
    assert members[2].to_json() == {"id": "2", "group": "2", "keep": True, "conflict": "0"}


def test_two_groups_never_share_a_name():
    members = esdup.dedupe(
        {"id": 1, "text": text} for text in ("night ferry", "seed library", "seed library!")
    )
    assert [member.group for member in members] == ["1", "1#2", "1#2"]
    assert list(members.json_rows()) == [member.to_json() for member in members]


def test_copies_among_many_records_on_one_template_cost_few_verdicts(verdicts):
    texts = notices(5000)
    copied = range(0, 5000, 10)
    found = by_dedupe(
        numbered([*texts, *(texts[n] for n in copied), *(f"【转载】{texts[n + 1]}" for n in copied)])
    )
    assert [found.pop(str(5000 + place)) for place in range(500)] == list(map(str, copied))
    assert all(int(original) == (int(name) - 5500) * 10 + 1 for name, original in found.items())
    assert len(found) >= 490 and len(verdicts) < 1000


@pytest.mark.parametrize("variants", [0, 3])
def test_many_different_copies_of_one_text_cost_few_verdicts_each(verdicts, variants):
    text = Prose().text()
    texts = [
        *(f"{number + 2}万人{text}" for number in range(variants)),
        *(reposted(text, n) for n in range(300)),
    ]
    members = esdup.dedupe(texts + texts[-1:] * 5000)
    assert sum(member.keep for member in members) == variants + 1
    assert len(verdicts) < 600


def test_a_text_that_recurs_for_months_is_kept_once_in_each_period():
    text = Prose().text()
    records = [{"text": reposted(text, day), "date": 1_700_000_000 + day * 86_400} for day in range(60)]
    assert [n for n, member in enumerate(esdup.dedupe(records, within="3d")) if member.keep] == [
        *range(0, 60, 4)
    ]


def test_chains_do_not_form_under_a_measure():
    texts = ["abcdefghij", "abcdefghxy", "abcdefuvxy", "abcdefuvxz"]
    assert by_dedupe(numbered(texts), measure="lcs", threshold=0.8) == {"1": "0", "3": "2"}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_batches_and_workers_change_nothing(tmp_path, monkeypatch):
    prose = Prose()
    texts = [prose.text() for _ in range(20)] + notices(60)
    for number in range(120):
        text = prose.random.choice(texts[:80])
        texts.append(
            prose.random.choice([text, prose.edited(text), f"【转载】{text}", reposted(text, number)])
        )
    records = numbered(texts)
    whole = by_dedupe(records)
    monkeypatch.setattr(pipelines, "_BATCH_CHARACTERS", 2000)
    monkeypatch.setattr(grouping, "ROWS_TOGETHER", 1)
    assert by_dedupe(records, processes=2) == whole and len(whole) > 60
    with esdup.Index(data=tmp_path, lean=True, processes=2) as index:
        skipped = index.add(records, skip_duplicates=True).skipped
    assert {outcome.id: outcome.duplicate_of for outcome in skipped} == whole


def test_a_sketch_estimates_the_jaccard_similarity(prose):
    texts = [prose.text(sentences) for sentences in (1, 10) for _ in range(30)]
    texts += [prose.misread(text, prose.random.uniform(0, 0.2)) for text in texts]
    found = shingles(normalise(texts))
    sets = {
        owner: set(some.tolist())
        for owner, some in zip(found.owners, np.split(found.hashes, found.starts[1:-1]), strict=True)
    }
    _, sketches = describe([Document("", text) for text in texts], np.arange(120), Policy())
    signatures = sketches["signature"][sketches["number"].argsort()]
    exact = [len(sets[n] & sets[n + 60]) / len(sets[n] | sets[n + 60]) for n in range(60)]
    errors = jaccard(signatures[:60], signatures[60:]) - exact
    assert abs(errors.mean()) < 0.03 and errors.std() < 0.1


def test_buckets_pair_their_first_members():
    chosen, rows = random.Random(0), np.zeros(400, candidates.BAND_ROW)
    rows["key"], rows["size"] = [chosen.randrange(90) for _ in rows], 10
    rows["number"] = chosen.sample(range(10**12), len(rows))
    buckets = [sorted(rows["number"][rows["key"] == key].tolist())[: candidates.PAIRED] for key in range(90)]
    plain = {(later, earlier) for some in buckets for later in some for earlier in some if earlier < later}
    assert set(candidates.bucket(rows, Policy()).pairs[["later", "earlier"]].tolist()) == plain


@pytest.mark.parametrize("within", [None, 5])
def test_choosing_is_keeping_each_record_that_duplicates_no_kept_one(within):
    chosen, records = random.Random(0), np.zeros(300, RECORD)
    records["number"], records["date"] = range(300), [chosen.randrange(-20, 20) for _ in records]
    texts = [chosen.randrange(100) for _ in records]
    firsts = np.array(list(map(texts.index, texts)))
    linked = {tuple(sorted(chosen.sample(sorted(set(firsts.tolist())), 2), reverse=True)) for _ in range(80)}
    kept, plain = [], []
    for number in range(300):
        for other in kept:
            ours, theirs = sorted(firsts[[number, other]].tolist(), reverse=True)
            is_close = not within or abs(records["date"][number] - records["date"][other]) <= within
            if is_close and (ours == theirs or (ours, theirs) in linked):
                plain.append((number, other))
                break
        else:
            kept.append(number)
    matches = np.array([(*pair, 0.9, False) for pair in linked], judging.MATCH)
    assert choose(records, firsts, matches, Policy(within=within))[["number", "original"]].tolist() == plain


def test_choosing_is_linear_for_a_text_with_many_exact_and_many_edited_copies(monkeypatch):
    records, firsts = np.zeros(2000, RECORD), np.append(np.arange(1000), np.zeros(1000, int))
    records["number"] = range(2000)
    matches = np.array([(number, 0, 0.9, False) for number in range(1, 1000)], judging.MATCH)
    tried, find = [], choosing._KeptRecords.find
    monkeypatch.setattr(choosing._KeptRecords, "find", lambda *given: tried.extend(given[1]) or find(*given))
    assert choose(records, firsts, matches, Policy())["original"].tolist() == [0] * 1999
    assert len(tried) < 4000


def test_fold_hits_reads_a_dotted_path():
    hits = [{"_id": n, "_source": {"a": {"b": body}}} for n, body in enumerate(["ferry", "library", "ferry"])]
    folded = esdup.fold_hits(hits, text_field="a.b")
    assert [(hit["_id"], hit["duplicates"]) for hit in folded] == [(0, [hits[2]]), (1, [])]
    with pytest.raises(esdup.UsageError):
        esdup.fold_hits(hits)


def test_the_date_and_tenant_fields_may_be_spelled_in_another_case():
    records = [{"text": "ferry", "Site": site, "SEEN": "2026-01-01"} for site in "aba"]
    members = esdup.dedupe(records, tenant_field="site", within="1d", date_field="seen")
    assert [member.keep for member in members] == [True, True, False]


@pytest.mark.parametrize("holders", [5, 40])
def test_a_common_footer_neither_joins_articles_nor_parts_copies(holders):
    prose = Prose()
    footers, articles = [prose.text(3), prose.text(3)], [prose.text(8) for _ in range(2 * holders)]
    texts = [article + footers[number % 2] for number, article in enumerate(articles)]
    found = by_dedupe(numbered([*texts, articles[2] + footers[1], articles[3]]))
    assert found == {str(len(texts)): "2", str(len(texts) + 1): "3"}


def test_long_copies_that_differ_only_in_spacing_are_exact():
    text = Prose("en").text(30)
    copies = [text.replace(". ", ".\n\n"), text.replace(" ", "  "), f"  {text}\n"]
    members = esdup.dedupe([text, *copies])
    assert [(member.keep, member.relation) for member in members][1:] == [(False, "exact")] * 3
    assert esdup.drop_duplicates(copies, against=[text]) == []
