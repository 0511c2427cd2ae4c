"""Relations, passages and measures of two texts."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.prose import Prose

import esdup
from esdup import measures
from esdup.text.normalise import normalise

CASES = [json.loads(line) for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines()]

NOTICE = (
    "各位住户：因供水管道检修，{}将于{}上午八点至下午五点停水。请提前储水，并在停水期间关好水龙头，以免恢复供水时跑水。"
    "恢复供水后如水质发黄，请先放水几分钟再使用。如有疑问，请联系物业的{}。给您带来不便，敬请谅解。"
)
LETTER = (
    "Dear {}, your order of {} oak shelves has left our workshop and should reach you within a week. Please "
    "look the parcel over when it arrives, and tell the driver about any damage before you sign for it. The "
    "fittings are taped to the inside of the lid, and the instructions are folded under the top board."
)
QUESTION = "一个长方形花坛长{}米，宽{}米，沿着花坛的四周每隔两米栽一棵树，"
QUESTION += "四个角上都要栽，请问一共需要准备多少棵树苗才能栽满一圈？"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_cases(case):
    assert esdup.compare(case["a"], case["b"]).relation in case["expect"]


@pytest.mark.parametrize(
    ("a", "b", "differences"),
    [
        ("特别企划：逆转之态 欧冠小百科", "特别企划：逆转之态 欧文小百科", [("欧冠", "欧文")]),
        ("本市明天最低气温-5度", "本市明天最低气温5度", [("-5", "5")]),
        ("山河纪行第三集高清完整版", "山河纪行第四集高清完整版", [("第三集", "第四集")]),
        ("山河纪行第二十七集高清版", "山河纪行第十七集高清版", [("第二十七集", "第十七集")]),
        ("如何评价纪录片《山河纪行》第二期？", "如何评价纪录片《山河纪行》？", [("第二期", "")]),
        ("今年有哪些键盘值得入手", "今年有哪些值得入手的风扇", [("键盘", ""), ("", "的风扇")]),
        ("父爱到底是什么", "爱到底是什么", [("父爱", "爱")]),
        ("计算2³+5的值是多少", "计算23+5的值是多少", [("2^3+5", "23+5")]),
        ("求|x-1|=3的所有实数解", "求x-1=3的所有实数解", [("|x-1|=3", "x-1=3")]),
        ("函数在区间[0,1]上的最大值", "函数在区间(0,1)上的最大值", [("[0,1]", "(0,1)")]),
        ("Council votes for the new stadium", "Council votes against the new stadium", [("for", "against")]),
        ("市长因涉嫌严重违纪被调查", "副市长因涉嫌严重违纪被调查", [("", "副")]),
        (
            NOTICE.format("东苑", "明天", "前台"),
            NOTICE.format("东苑", "明天", "前台").replace("上午", "下午"),
            [("上午", "下午")],
        ),
        ("今日金价大幅上涨引发抢购", "今日金价大幅下跌引发抢购", [("上涨", "下跌")]),
        ("The bridge will open in May", "The bridge will not open in May", [("", "not")]),
        ("Stretch before a long run", "Stretch after a long run", [("before", "after")]),
        ("Why vitamin C matters in winter", "Why vitamin D matters in winter", [("C", "D")]),
        ("Flights to Austria resume today", "Flights to Australia resume today", [("Austria", "Australia")]),
        (QUESTION.format(12, 8), QUESTION.format(14, 8), [("12", "14")]),
        (LETTER.format("Ashgrove Ltd", 4), LETTER.format("Birchwood Ltd", 4), [("Ashgrove", "Birchwood")]),
        (
            NOTICE.format("东苑", "3月5日", "张伟"),
            NOTICE.format("东苑", "3月5日", "李娜"),
            [("张伟", "李娜")],
        ),
    ],
)
def test_variants_list_their_differences(a, b, differences):
    match = esdup.compare(a, b)
    assert (match.relation, match.differences) == ("variant", differences)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("市图书馆周末延长开放时间", "【转载】市图书馆周末延长开放时间！"),
        ("市图书馆周末延长开放时间_晨光网", "市图书馆周末延长开放时间_河畔日报"),
        ("市图书馆周末延长开放时间", "市图书官周末延长开放时间"),
        ("地铁3号线今日正式开通运营", "地铁三号线今日正式开通运营"),
        ("Ten ways to save on groceries", "10 ways to save on groceries"),
        ("1. 已知x+2=5，求x的值。（5分）", "12. 已知x+2=5，求x的值。"),
        (
            QUESTION.format(12, 8) + "（编辑：张磊） 阅读 153",
            QUESTION.format(12, 8) + "（编辑：刘芳） 阅读 27",
        ),
        ("孩子们高兴地跑进了新教室", "孩子们高兴的跑进了新教室"),
        ("Library extends weekend opening hours", "The library extends its weekend opening hours"),
        ("Library extends weekend opening hours", "Libary extended weekend opening hours"),
    ],
)
def test_edits_that_leave_a_copy(a, b):
    assert esdup.compare(a, b).relation == esdup.compare(b, a).relation == "near"


def test_characters_that_both_scripts_have():
    assert esdup.compare("他笑著說已經瞭解批覆的內容", "他笑着说已经了解批复的内容").relation == "exact"


def test_a_long_article_with_one_corrected_figure_is_a_variant(prose):
    start, end = prose.text(15), prose.text(15)
    assert esdup.compare(f"{start} 120 {end}", f"{start} 210 {end}").relation == "variant"


def test_reports_with_other_figures_are_no_copies(prose):
    frame = "{} ".join(prose.sentence() for _ in range(9))
    match = esdup.compare(frame.format(*range(10, 18)), frame.format(*range(30, 38)) + prose.sentence())
    assert match.relation == "variant"
    assert match.differences[0] == ("10", "30")


@pytest.mark.parametrize("change", ["edited", "misread", "shuffled"])
def test_a_text_with_unknown_words_changed_is_a_variant_and_a_changed_passage_is_one_tight_passage(
    prose, change
):
    original = prose.text(8)
    changed = getattr(prose, change)(original)
    assert esdup.compare(changed, original).relation == "variant"
    before, source_before = prose.text(10), prose.text(30)
    match = esdup.compare(before + changed + prose.text(10), source_before + original + prose.text(5))
    [passage] = match.passages
    expected = len(before), len(before + changed), len(source_before), len(source_before + original)
    assert match.relation == "overlap"
    assert passage == pytest.approx(expected, abs=25)


def test_containment_both_ways(prose):
    part = prose.text(4)
    whole = prose.join(prose.text(), part, prose.text())
    assert (esdup.compare(part, whole).relation, esdup.compare(whole, part).relation) == (
        "excerpt",
        "includes",
    )


@given(
    st.sampled_from(["zh", "en"]),
    st.integers(0, 10**6),
    st.sampled_from(["{}", "<p>{}</p>\n", "&nbsp;{}\r\n"]),
)
def test_offsets_slice_to_the_shared_text(language, seed, wrapping):
    prose = Prose(language, seed)
    shared = prose.text(3)
    a = "😀".join(wrapping.format(part) for part in (prose.text(4), shared.upper(), prose.text(4)))
    b = prose.join(prose.text(5), shared, prose.text(2))
    [passage] = esdup.compare(a, b).passages
    ours, theirs, meant = normalise([a[slice(*passage[:2])], b[slice(*passage[2:])], shared])
    assert ours.letters == theirs.letters
    assert meant.letters in ours.letters
    assert len(ours.letters) <= len(meant.letters) + 6


def test_separate_copies_are_separate_passages(prose):
    first, second = prose.text(3), prose.text(3)
    match = esdup.compare(prose.join(second, prose.text(4), first), prose.join(first, prose.text(4), second))
    assert len(match.passages) == 2


def test_a_paragraph_at_the_end_of_a_book(prose):
    book, paragraph = prose.text(12_000), prose.text(4)
    [passage] = esdup.compare(prose.edited(paragraph), book + paragraph).passages
    assert passage.source_start >= len(book) - 4
    [passage] = esdup.compare(book + paragraph, paragraph).passages
    assert passage[:2] == (len(book), len(book + paragraph))


@pytest.mark.parametrize("unit", ["a", "哈哈", "All work and no play. "])
def test_repetitive_text(unit):
    text = unit * (400_000 // len(unit))
    match = esdup.compare(text, text + " end")
    assert (match.relation, len(match.passages)) == ("near", 1)


def test_two_posts_under_one_long_footer_are_no_copies(prose):
    a, b = (prose.join(prose.sentence(), prose.footer, prose.text(0)) for _ in range(2))
    assert not esdup.compare(a, b).relation.is_duplicate
    assert esdup.compare(a, b, ignore=[prose.footer]).relation == "none"


def test_a_word_above_a_known_kind_of_footer_is_all_that_a_page_says():
    footer = Prose().footer
    assert not esdup.compare("停水通知" + footer, "招聘启事" + footer).relation.is_duplicate
    assert esdup.compare("停水通知" + footer, "招聘启事" + footer, ignore=[footer]).relation == "none"


def test_a_page_is_a_copy_of_the_bare_article(prose):
    article = prose.text(3)
    assert esdup.compare(article, prose.join(article, prose.footer)).relation == "near"
    assert esdup.compare(article, prose.join(article, prose.text(6), prose.footer)).relation == "excerpt"


def test_a_question_with_other_figures_inside_a_paper():
    match = esdup.compare(
        QUESTION.format(14, 8), Prose().text() + QUESTION.format(12, 8) + Prose(seed=1).text()
    )
    assert (match.relation, match.differences) == ("variant", [("14", "12")])


def test_two_endings_are_own_text_unless_they_are_ignored(prose):
    article, endings = prose.text(12), [prose.text(2), prose.text(2)]
    a, b = (prose.join(article, ending) for ending in endings)
    assert {each.kind for each in esdup.compare(a, b).differences} == {"own_text"}
    assert esdup.compare(a, b, ignore=endings).relation == "near"


def test_a_duplicate_covers_only_what_it_shares(prose):
    article = prose.text(6)
    match = esdup.compare(article, prose.join(article, prose.footer))
    assert (match.relation, match.query_coverage) == ("near", 1)
    assert match.source_coverage < 0.8 < match.score


def test_measures():
    assert measures.lcs("你好啊", "你好啊啊") == (3, pytest.approx(0.857, abs=0.001))
    assert measures.edit("kitten", "sitting") == (3, pytest.approx(4 / 7))
    pairs = [("1011101", "1001001"), ("toned", "roses"), ("我今天吃的很饱", "看我今天吃的很饱")]
    assert [measures.hamming(*pair) for pair in pairs] == [2, 3, 8]
    assert measures.words("red green blue", "green blue grey pink") == (0.4, 0.6, 0.8)
    assert measures.cosine("ferry harbour", "harbour ferry") == pytest.approx(1)
    assert measures.cosine("多特蒙德战平利物浦", "韩军举行救援演习") == measures.cosine("", "") == 0
    assert measures.simhash("ferry harbour night", "Night, harbour, ferry!", bits=128) == 0
    assert 16 < measures.simhash("ferry", "garden") < measures.simhash("ferry", "garden", bits=128) < 90
