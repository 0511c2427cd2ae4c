"""The list of differences, and the verdict that follows from it."""

import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.articles import (
    ARTICLE_EN,
    ARTICLE_ZH,
    CHANGED_FACTS,
    HARMLESS_EDITS,
    LEASE,
    NEWS_EN,
    NEWS_ZH,
    SIGNATURE,
)

import esdup
from esdup.differences.comparison import Comparison
from esdup.differences.identity import identity
from esdup.differences.prefilter import plainly_differ
from esdup.matching.query import Query
from esdup.matching.verdict import judge_duplicate
from esdup.text.normalise import normalise


def listed(a, b):
    return [(each.kind, *each) for each in esdup.compare(a, b).differences]


def are_duplicates(a, b):
    """As `compare` and `dedupe` both say, in both directions."""
    ours, theirs = map(Query, normalise([a, b]))
    answers = {
        esdup.compare(a, b).relation.is_duplicate,
        esdup.compare(b, a).relation.is_duplicate,
        judge_duplicate(ours, theirs) is not None,
        judge_duplicate(theirs, ours) is not None,
    }
    [answer] = answers
    return answer


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("地铁三号线今日开通", "地铁3号线今日开通", ("form", "三", "3")),
        ("Ten ways to save", "10 ways to save", ("form", "Ten", "10")),
        ("It cost 1,200 pounds", "It cost 1200 pounds", ("form", "1,200", "1200")),
        ("【转载】图书馆延长开放时间", "图书馆延长开放时间", ("frame", "【转载】", "")),
        ("图书馆延长开放时间_晨光网", "图书馆延长开放时间", ("frame", "_晨光网", "")),
        ("The library extends its hours", "The libary extends its hours", ("slip", "library", "libary")),
        ("Library extends its hours", "Library extended its hours", ("slip", "extends", "extended")),
        ("图书馆延长开放时间", "图书官延长开放时间", ("slip", "图书馆", "图书官")),
        ("Library extends its hours", "Library publishes its hours", ("wording", "extends", "publishes")),
        ("Library opens at 9", "Library opens at 10", ("fact", "9", "10")),
    ],
)
def test_each_kind(a, b, expected):
    assert listed(a, b) == [expected]
    assert are_duplicates(a, b) == esdup.Kind(expected[0]).is_harmless


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (r"求 $\frac{1}{2}+\frac{\pi}{3}$ 的值", "求 1/2+π/3 的值"),
        (r"求 \(\sqrt{12}\times 10^{-3}\) 的值", "求 √(12)×10⁻³ 的值"),
        (r"若 $x_{1} \leqslant \tfrac{a+b}{2}$，求最大值", "若 x₁≤(a+b)/2，求最大值"),
        (r"在 $\triangle ABC$ 中, $\angle A=30^{\circ}$", "在△ABC中，∠A=30°"),
        ("求 x<sup>2</sup>+y<sup>2</sup> 的最小值", "求 $x^{2}+y^2$ 的最小值"),
        ("取 ½ 杯水，加热到沸腾", r"取 $\dfrac12$ 杯水，加热到沸腾"),
        (r"已知＄＼ｆｒａｃ｛１｝｛２｝ｘ＝３＄，求解", r"已知$\frac{1}{2}x=3$，求解"),
        (r"FIND THE EXACT VALUE OF $\FRAC{X}{2}$", r"Find the exact value of $\frac{x}{2}$"),
        ("全年产值增长6\r\n.1%", "全年产值增长6.1%"),
        ("会议定于2026-03-05举行", "会议定于2026年3月5日举行"),
        ("HOW TO SET UP A ROOF GARDEN", "How to set up a roof garden"),
        ("全年共接待读者20\n15人次", "全年共接待读者2015人次"),
        ("World Trade Organization (WTO) meets today", "World Trade Organization meets today"),
        ("手机内存怎么扩展", "怎么扩展手机内存"),
        ("The mill was built in 1834 by monks", "In 1834, the mill was built by monks"),
        ('看图写话<img src="q/1.png?utm_source=app">', '看图写话<img src="q/1.png">'),
        ("解释画线词：<u>学</u>而时习之", "解释画线词：学而时习之"),
    ],
)
def test_other_spellings_of_one_text(a, b):
    assert are_duplicates(a, b)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (r"求 $2^{x+1}$ 的值域", r"求 $2^{x}+1$ 的值域"),
        (r"求 $\frac{1}{2x}$ 的导数", r"求 $\frac{1}{2}x$ 的导数"),
        (r"求 $\sin\frac{x}{2}$ 的周期", r"求 $\frac{\sin x}{2}$ 的周期"),
        (r"求 $\log_{2}16$ 的值", r"求 $\log_{21}6$ 的值"),
        (r"求 $a_{n+1}$ 的通项", r"求 $a_{n}+1$ 的通项"),
        (r"求 $\sqrt[3]{8}$ 的值", r"求 $\sqrt{8}$ 的值"),
        (r"求 $\unheardof{x}$ 的值", r"求 $x$ 的值"),
        (r"求 $\vec{a}$ 的模", r"求 $a$ 的模"),
        ("求 <math><mfrac><mn>1</mn><mn>2</mn></mfrac></math> 的倒数", "求 12 的倒数"),
        ("求 (a+b)*c 的值", "求 a+b*c 的值"),
        ("求 f'(x) 的零点", "求 f(x) 的零点"),
        ("The plant makes 5 MW of power", "The plant makes 5 mW of power"),
        ("The score was 3:1 at half time", "The score was 3-1 or 31 at half time"),
        ("Install version 1.10 first", "Install version 1.1 first"),
        ("Your code is 0071", "Your code is 71"),
        ("Prices rose 5% in March", "Prices rose to 5% in March"),
        ("The train to Leeds is late", "The train in Leeds is late"),
        ("It costs $5 a month", "It costs 5 a month"),
        ("total = price - discount", "total = price * discount"),
        ("if count > limit: stop()", "if count < limit: stop()"),
        ("Vitamin A deficiency in children", "Vitamin deficiency in children"),
        ("Smith wins the final", "Smyth wins the final"),
        ("Treating hypertension in winter", "Treating hypotension in winter"),
        ("The dog bit the postman", "The postman bit the dog"),
        ("He can come tonight", "He can't come tonight"),
        ("北京到上海的高铁", "上海到北京的高铁"),
        ("三四天就能送到", "34天就能送到"),
        ("110，我要报警", "120，我要报警"),
        ("张伟获得冠军", "张玮获得冠军"),
        ("氯化钠的溶解度", "氯化铯的溶解度"),
        ("怎么设置 局域网", "怎么设置 无线网"),
        ("诗集 作者：张岚", "诗集 作者：李岩"),
        ("这家店的评价：★★★★★", "这家店的评价：★"),
        ("See https://shop.example/item?uid=5", "See https://shop.example/item?uid=6"),
        ('Get it <a href="https://a.example/1">here</a>', 'Get it <a href="https://a.example/2">here</a>'),
        ('如图，求面积<img src="q/1.png">', "如图，求面积"),
        ("解释加点的字：<b>学</b>而时习之", "解释加点的字：学而时<b>习</b>之"),
        ("哪个是水果？A. 苹果 B. 白菜 C. 土豆\n答案：A", "哪个是水果？A. 白菜 B. 苹果 C. 土豆\n答案：A"),
        (
            "Pick one. A. red B. blue C. both A and B D. green",
            "Pick one. A. red B. green C. both A and B D. blue",
        ),
    ],
)
def test_texts_that_only_look_alike(a, b):
    assert not are_duplicates(a, b)


@given(st.sampled_from([ARTICLE_EN, ARTICLE_ZH]), st.sampled_from(["", "news"]), st.data())
def test_a_changed_fact_among_any_harmless_edits_is_a_variant(article, news, data):
    edited = original = {ARTICLE_EN: NEWS_EN, ARTICLE_ZH: NEWS_ZH}[article] if news else article
    for old, new in data.draw(st.lists(st.sampled_from(HARMLESS_EDITS[article]), min_size=1, unique=True)):
        edited = edited.replace(old, new)
    assert esdup.compare(edited, original).relation == "near"
    changed = edited.replace(*data.draw(st.sampled_from(CHANGED_FACTS[article])))
    match = esdup.compare(changed, original)
    assert match.relation == "variant"
    assert "fact" in {each.kind for each in match.differences}
    for each in match.differences:
        assert (changed[slice(*each.query_span)], original[slice(*each.source_span)]) == each


def test_a_changed_figure_in_a_book(prose):
    start, end = prose.text(2000), prose.text(2000)
    assert listed(f"{start} 120 {end}", f"{start} 210 {end}") == [("fact", "120", "210")]


def test_the_allowance_for_wording_is_small():
    edited = ARTICLE_EN
    for old, new in [
        ("advised", "urged"), ("routine", "regular"), ("fear", "worry"), ("good", "fine"),
        ("found", "noticed"), ("follow", "watch"), ("badly", "seriously"), ("nearby", "around"),
        ("comfort", "ease"),
    ]:  # fmt: skip
        edited = edited.replace(old, new)
    assert {kind for kind, *_ in listed(edited, ARTICLE_EN)} == {"wording"}
    assert not are_duplicates(edited, ARTICLE_EN)


def test_a_word_replaced_throughout_is_another_subject():
    assert not are_duplicates(ARTICLE_EN.replace("office", "company"), ARTICLE_EN)


def test_a_repost_with_its_own_headline_caption_and_credits():
    repost = (
        "原标题：老戏台下月封闭修缮\n"
        + NEWS_ZH.replace("本报青溪", "新华社青溪").replace("修缮期间", "戏台现状。受访者供图\n修缮期间")
        + "\n来源：青溪日报\n责任编辑：小林\n相关阅读：\n2025年古建筑修缮名单公布"
    )
    assert {kind for kind, *_ in listed(repost, NEWS_ZH)} == {"frame"}
    assert are_duplicates(repost, NEWS_ZH)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (NEWS_ZH, NEWS_ZH.replace("5月12日", "6月12日")),
        (NEWS_ZH, NEWS_ZH + "更正：此前报道有误。"),
        (NEWS_ZH, NEWS_ZH.replace("修缮期间", "已有3人受伤。修缮期间")),
        (ARTICLE_EN, ARTICLE_EN + " The east pier was sold to Norgin."),
        (ARTICLE_EN + " What is the main idea?", ARTICLE_EN + " What is the best title?"),
        (ARTICLE_EN + " Is the plan good?", ARTICLE_EN + " Is the plan simple?"),
        ("Summarise this text.\n" + ARTICLE_EN, "Translate this text.\n" + ARTICLE_EN),
        ("Report on the pier\n" + ARTICLE_EN, "Report on the market\n" + ARTICLE_EN),
        (ARTICLE_EN + " Then Morrow thanked Norgin.", ARTICLE_EN + " Then Norgin thanked Morrow."),
        (NEWS_ZH + "工匠感谢摊主。", NEWS_ZH + "摊主感谢工匠。"),
        (ARTICLE_EN + " Divers help drivers.", ARTICLE_EN + " Drivers help divers."),
        (LEASE, LEASE.replace("Any dispute", "Pets are welcome. Any dispute")),
        (LEASE, LEASE + " The landlord accepts no liability for loss of privacy."),
        (LEASE, LEASE.replace("The landlord shall repair", "The tenant shall repair")),
        (LEASE + "\nTenant: Ann Vale", LEASE + "\nTenant: Bob Reed"),
        ("Your results are ready." + SIGNATURE, "Your letter is ready." + SIGNATURE),
        ("Please call us." + SIGNATURE, "Thanks for your visit." + SIGNATURE),
        ("Hi Ann,\nYour results are ready." + SIGNATURE, "Hi Ann,\nYour glasses are ready." + SIGNATURE),
    ],
    ids=range(18),
)
def test_long_texts_that_differ_in_what_they_are_for(a, b):
    assert not are_duplicates(a, b)


def test_a_moved_sentence_is_wording():
    sentence = "The office advised passengers to leave home early and to follow the signs. "
    moved = ARTICLE_EN.replace(sentence, "").replace("When the work ends", sentence + "When the work ends")
    assert {kind for kind, *_ in listed(moved, ARTICLE_EN)} == {"wording"}
    assert are_duplicates(moved, ARTICLE_EN)


def test_common_text_is_excused_only_as_a_footer():
    def with_common(ours, theirs):
        texts = normalise([ARTICLE_EN + ours, ARTICLE_EN + theirs])
        [body] = normalise([ARTICLE_EN])
        return judge_duplicate(*(Query(text, [(body.weight, text.weight)]) for text in texts))

    footers = (
        " Harbour Post is owned by its 40 writers and printed in Tarn.",
        " Brought to you by Norgin, the friendly local bank since 1901.",
    )
    assert not are_duplicates(ARTICLE_EN + footers[0], ARTICLE_EN + footers[1])
    assert with_common(*footers).relation == "near"
    questions = (
        " What is the main idea of the passage that you have read?",
        " Which title would suit this story best, and why is that so?",
    )
    assert with_common(*questions) is None


def test_differences_survive_pickling():
    [difference] = esdup.compare("涨了3.5%", "涨了35%").differences
    copy = pickle.loads(pickle.dumps(difference))
    assert (copy, copy.kind, copy.query_span, copy.source_span) == (("3.5", "35"), "fact", (2, 5), (2, 4))


PIECES = [
    *"的了不是图书馆官三十万 \n.,()-/*$^_{}<>!'|1205xXaA²₂½①",
    *[
        r"\frac",
        r"\sqrt",
        "the ",
        "CO",
        "library ",
        "libary ",
        "A. ",
        "B. ",
        "C. ",
        "<u>",
        "</u>",
        "【转载】",
        "www.a.example/",
    ],
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14)


@given(TEXTS, TEXTS, TEXTS, TEXTS)
def test_the_quick_tests_agree_with_the_list(before, ours, theirs, after):
    a, b = ("".join(before + middle[:2] + after) for middle in (ours, theirs))
    one, other = normalise([a, b])
    comparison = Comparison(one, other)
    for each in comparison.differences:
        assert 0 <= each.query_span[0] <= each.query_span[1] <= len(a)
        assert 0 <= each.source_span[0] <= each.source_span[1] <= len(b)
    if identity(one) and identity(one) == identity(other):
        assert comparison.is_duplicate
    if plainly_differ(one, other):
        assert not comparison.is_duplicate
    if comparison.is_duplicate:
        assert all(each.kind.is_harmless for each in comparison.differences)
