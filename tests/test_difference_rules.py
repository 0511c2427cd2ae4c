"""A realistic pair for each rule of the verdict that the benchmark's pairs do not need.

Each pair gets the other verdict if its rule is switched off. A rule with no such pair is deleted.
"""

import pytest
from support.articles import ARTICLE_EN, ARTICLE_ZH, NEWS_EN, NEWS_ZH, SIGNATURE

from esdup.matching.query import Query
from esdup.matching.verdict import judge_duplicate
from esdup.text.normalise import normalise

TITLE, QUESTION = "Library extends its opening hours", "求函数的最小值并说明理由"
DISCLAIMER = (
    "\nThis message is confidential and meant only for the intended recipient. If it has reached you by"
    " mistake, please contact us and delete this email. We accept no liability for any loss that it may"
    " cause. You may not reprint this message without permission. To stop our newsletter, click here to"
    " unsubscribe. Our privacy policy and the terms of business are on this website for all readers."
)
RULES_ZH = (
    "承租人应当按月交纳租金。承租人不得转租房屋。出租人应当及时维修屋顶和墙面。" + ARTICLE_ZH[:120] + "。"
)
OPTIONS = "\nA. The ferry B. The bus C. The pier D. The shop"
SUMS = "求值：" + "，".join(rf"$\dfrac{{{n}}}{{{n + 4}}}\times\sqrt{{{n + 1}}}$" for n in range(2, 99))
TYPED_SUMS = "求值：" + "，".join(f"{n}/{n + 4}×√{n + 1}" for n in range(2, 99))


def edited(text, old, one, other=None):
    """Two texts that have `one` and `other` in place of `old`."""
    assert old in text
    return text.replace(old, one, 1), text.replace(old, old if other is None else other, 1)


def wrapped(text, width=40):
    return "\n".join(text[start : start + width] for start in range(0, len(text), width))


def in_the_middle(one, other=""):
    return edited(ARTICLE_EN, "Shop owners", f"{one}Shop owners", f"{other}Shop owners")


DIFFERENT = {
    "too many added sentences": in_the_middle(
        "The work is hard and the days are long for the people who do it. People who use the ferry want the "
        "office to keep the signs clear and simple. The plan is a good start for the town and its trade. "
    ),
    "a long question with options": edited(ARTICLE_EN + OPTIONS, "advised", "urged"),
    "a message above a disclaimer": edited(ARTICLE_EN[:300] + DISCLAIMER, "routine", "surprise"),
    "a long message above a signature": edited(ARTICLE_EN[:300] + SIGNATURE, "routine", "surprise"),
    "a value on a line of its own": (NEWS_EN + "\nApproved", NEWS_EN + "\nRejected"),
    "a clause of its own": edited(
        ARTICLE_EN * 3,
        "to leave home early and to follow the signs",
        "kindly bringing warm coats plus rubber boots whenever storms threaten",
        "simply booking seats online using mobile phones instead of waiting",
    ),
    "words that trade places": edited(
        ARTICLE_EN,
        "Shop owners",
        "Divers keep warning drivers, and owners",
        "Drivers keep warning divers, and owners",
    ),
    "an added sentence that obliges": in_the_middle("Passengers must leave home early. "),
    "an added line that obliges": in_the_middle("\nPassengers must leave home early\n"),
    "an added question": (ARTICLE_EN + "\nWhat should passengers follow?", ARTICLE_EN),
    "prose about a picture": edited(
        ARTICLE_ZH, "附近摊主", "文化站在门口张贴了戏台的照片，并说明这次修缮总共需要花费120万元。附近摊主"
    ),
    "a clause in the first line of wrapped news": edited(
        wrapped(NEWS_ZH), "老戏台将从下月起封闭修缮", "新剧场没有通过消防验收"
    ),
    "a denial before a sentence of news": edited(NEWS_ZH, "附近摊主", "文化站否认附近摊主"),
    "a denial before an English sentence": edited(NEWS_EN, "Shop owners", "Nobody believes that shop owners"),
    "a correction": (NEWS_EN + "\nCorrection: the west pier closes.", NEWS_EN),
    "a clause added to Chinese rules": edited(RULES_ZH, "出租人", "双方可协商续约。出租人"),
    "a small word before a figure": edited(
        ARTICLE_EN, "trade will fall", "trade will fall by 5%", "trade will fall 5%"
    ),
    "another noun": edited(ARTICLE_ZH, "木梁", "玻璃", "水泥"),
    "a negative prefix": edited(ARTICLE_EN, "good start", "legal start", "illegal start"),
    "another title of a work": edited(ARTICLE_ZH, "所有演出", "《寻找》的演出", "《等待》的演出"),
    "a phrase moved to another clause": (
        "In 1834 he married and left Leeds",
        "He married and left Leeds in 1834",
    ),
    "two words with one stem": ("They changed the plan at noon", "They changed the plane at noon"),
    "a list of figures": ("Winning numbers\n12\n34", "Winning numbers\n1234"),
    "a sharp": ("How to learn C# quickly", "How to learn C quickly"),
    "a grade with a minus": ("She got an A- in maths", "She got an A in maths"),
    "a comparison with a word": ("Alert when load > 5", "Alert when load 5"),
    "a formula that is also a word": ("How to test for NO in water", "How to test for no in water"),
    "capitals in a link": ("See https://s.example/aBc", "See https://s.example/abc"),
    "a matrix": (r"求 $\begin{vmatrix}1&2\end{vmatrix}$ 的值", r"求 $\begin{pmatrix}1&2\end{pmatrix}$ 的值"),
    "a fraction as a divisor": (r"求 $6\div\frac{2}{3}$ 的值", "求 6÷2/3 的值"),
    "another picture under a long text": (f'{ARTICLE_EN}<img src="1.png">', f'{ARTICLE_EN}<img src="2.png">'),
    "another link in Markdown": ("Get it [here](https://a.example/1)", "Get it [here](https://a.example/2)"),
}

SAME = {
    "an ordinary word added": edited(ARTICLE_EN, "a free bus", "a free local bus"),
    "a repost with no picture": (f'{ARTICLE_EN}<img src="pier.png">', ARTICLE_EN),
    "a disclaimer above an article": (DISCLAIMER + "\n" + ARTICLE_EN, ARTICLE_EN),
    "a digit read for a letter": (TITLE.replace("hours", "h0urs"), TITLE),
    "two letters read for one": ("The rnodern library opens", "The modern library opens"),
    "an exclamation mark after a figure": ("地铁票价涨到5！", "地铁票价涨到5"),
    "many formulae, typed": (SUMS, TYPED_SUMS),
    "prices, which are no formula": ("Was $5, now only $ 4 {sale}", "Was $5 now only $4 {sale}"),
    "a set, in LaTeX": (r"求集合 $\{x \mid x>0\}$ 的补集", "求集合 {x|x>0} 的补集"),
    "a shortened Chinese number": ("月薪一万五够不够用", "月薪15000够不够用"),
    "a Chinese number with a zero": ("全村共有一百零五户", "全村共有105户"),
    "a bracketed number": ("(12) " + QUESTION, QUESTION),
    "a numbered question": ("第3题 " + QUESTION, QUESTION),
    "a number before a year": ("3.2020年全县人口是多少", "2020年全县人口是多少"),
    "a question's type": ("【单选题】" + QUESTION, QUESTION),
    "an English question's number": ("Q4. Name the longest river", "Name the longest river"),
    "an English question's marks": ("Name the longest river [2 marks]", "Name the longest river"),
    "a label with a colon": ("转载：图书馆延长开放时间", "图书馆延长开放时间"),
    "a label after a title": ("图书馆延长开放时间(组图)", "图书馆延长开放时间"),
    "a counter": (TITLE + " 1,204 views", TITLE),
    "a newspaper's name": (TITLE + " | The Harbour Times", TITLE),
    "a site's name": (TITLE + " - YouTube", TITLE),
    "a byline": ("By Ann Vale\n" + ARTICLE_EN, ARTICLE_EN),
    "a date of posting": ("Published 5 March 2026\n" + ARTICLE_EN, ARTICLE_EN),
    "a Chinese date of posting": ("发布时间：2026-03-05\n" + ARTICLE_ZH, ARTICLE_ZH),
    "an agency's dateline": ("LEEDS, March 5 (Reuters) - " + ARTICLE_EN, ARTICLE_EN),
    "an English caption": in_the_middle("\nFile photo of the pier in 1999\n"),
}


def verdicts(a, b):
    ours, theirs = map(Query, normalise([a, b]))
    return {judge_duplicate(ours, theirs) is not None, judge_duplicate(theirs, ours) is not None}


@pytest.mark.parametrize("name", DIFFERENT)
def test_a_rule_keeps_different_records_apart(name):
    assert verdicts(*DIFFERENT[name]) == {False}


@pytest.mark.parametrize("name", SAME)
def test_a_rule_excuses_a_harmless_difference(name):
    assert verdicts(*SAME[name]) == {True}
