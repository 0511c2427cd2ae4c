"""The dedupe page, read as markup."""

import pytest
from support.prose import Prose
from support.reports import member, texts

import esdup
from esdup.output.html import dedupe_report, groups


def test_groups_come_least_alike_first_with_posters_and_changes():
    members = [
        member("a", "a", 4),
        member("b1", "b", 3, "Dry logs for hire", 0.8, author="x"),
        member("alone", "alone", 1),
        member("b", "b", 3, "Dry logs for sale", author=0),
        *(member(f"a{number}", "a", 4) for number in range(3)),
        member("b2", "b", 3, "Dry logs for sale", author="x"),
    ]
    page = dedupe_report(iter(members), by="author")
    assert texts(page, ".totals dd") == ["8", "3", "5", "2"]
    assert texts(page, ".group h2, .size") == ["Dry logs for sale", "× 3", "text", "× 4"]
    assert texts(page, ".chip") == ["x × 2", "0 × 1"]
    assert texts(page, "ins, del") == ["hire", "sale"]
    assert texts(dedupe_report(members, min_size=4), ".size") == ["× 4"]


def test_records_that_differ_only_far_down_do_not_read_the_same():
    start = Prose("en").text(200)
    members = [
        member("a", "a", 3, f"{start} Paid in June."),
        member("b", "a", 3, f"{start} Paid in July.", 0.99),
        member("c", "a", 3, f"{start} Paid in June."),
    ]
    page = dedupe_report(members)
    assert texts(page, "ins, del") == ["July", "June"]
    assert texts(page, ".byline:has(.same) .id") == ["c"]
    assert max(map(len, texts(page, ".versions .prose"))) < 300


def test_the_histogram_counts_dropped_records_by_score():
    copies = [member(str(n), "a", 5, score=score) for n, score in enumerate([1, 0.999, 0.97, 0.97])]
    page = dedupe_report([member("a", "a", 5), *copies])
    assert texts(page, ".histogram tbody tr") == ["1.00 1 1", "0.99 1 2", "0.98 0 2", "0.97 2 4"]
    assert texts(page, ".score") == ["Score 0.97", "Score 0.97", "Score 0.99", "Score 1.00"]


def test_the_advice_on_the_threshold_is_true():
    sale = "Cheap firewood delivered to your door this weekend for 40 pounds"
    posts = [sale, sale.upper(), sale.replace("delivered", "deliverd"), sale.replace("40", "90")]
    records = [{"id": number, "text": text} for number, text in enumerate(posts)]

    def dropped(**options):
        return esdup.dedupe(records, **options).dropped

    page = dedupe_report(esdup.dedupe(records))
    rows = [row.split() for row in texts(page, ".histogram tbody tr")]
    assert {total for *_, total in rows} == {"1", "2"}
    assert [dropped(threshold=float(score)) for score, *_ in rows] == [int(total) for *_, total in rows]
    assert "A lower threshold drops no more" in page
    assert dropped(threshold=0.1) == dropped() == 2
    assert "--measure lcs --threshold 0.8" in texts(page, ".advice code")
    assert dropped(measure="lcs", threshold=0.8) == 3
    assert "drops no more" not in dedupe_report(esdup.dedupe(records, measure="lcs"), measure="lcs")


def test_the_page_says_what_it_leaves_out(monkeypatch: pytest.MonkeyPatch):
    for name, limit in {"RECORDS": 3, "DROPPED": 2, "CHARACTERS": 3, "POSTERS": 1}.items():
        monkeypatch.setattr(groups, name, limit)
    sizes = {"a": 2, "b": 2, "c": 5, "d": 2}
    members = [
        member(f"{name}{n or ''}", name, size, name * (4 + n), 1 - n / 100, author=n)
        for n in range(5)
        for name, size in sizes.items()
        if n < size
    ]
    page = dedupe_report(members, by="author", unread=["posts.csv, row 7: no text"])
    assert texts(page, ".id") == ["c", "c4", "c3", "a", "a1"]
    assert "the 2 least alike of 4 groups" in page
    assert "the 2 least alike of 4 dropped" in page
    assert "more to compare than fits here" in page
    assert "by no one named: 4" in page
    assert texts(page, ".unread li") == ["posts.csv, row 7: no text"]
