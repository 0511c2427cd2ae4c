"""Words that tell what a stretch of folded text is for, where its shape alone cannot."""

import re

from esdup.results import Span

# Every alternative starts with a plain character, which lets the regex engine skip most of a text.
_ABOUT_THE_PAGE = re.compile(
    "版权|转载|免责|声明|本站|本网|侵权|授权|编辑部|订阅|扫码|二维码|公众号|关注我们|点击|首页|登录"
    "|注册|联系我们|备案|仅供|出处|未经|答题|作答|考生|本题|小题|本卷|试卷|选项|满分|注意事项|准考证"
    r"|阅读下列|copyright|rights? reserved|disclaimer|liabilit|permission|reprint|subscri|newsletter"
    r"|cookie|privacy|terms of|contact us|follow us|write to us|this (?:site|website|article|e-?mail)|click"
    r"|log ?in\b|sign (?:in|up)|answer sheet|each question|following question|all question"
    r"|marks\b(?<!\w.{5})|best answer"
)
_WEIGHT_PER_CUE = 150

_ASKS = re.compile(r"\?|(?<![要需请追寻力谋诉])求|多少|计算|证明|\b(?:find|solve|calculate|prove|evaluate)\b")

_ASIDES = [
    (hints.split("|"), re.compile(pattern))
    for hints, pattern in (
        # Credits and counters
        (
            "编|记者|通讯员|作者|来源|校对|审核|摄影",
            r"(?:编辑|责编|记者|通讯员|作者|来源|校对|审核|摄影)[: /]+[^,.;)\]]{1,14}",
        ),
        ("发布|发表|更新", r"(?:发布|发表|更新)(?:时间|日期|于)[\d :/.年月日-]+"),
        ("阅读|浏览|点击|评论", r"(?:阅读|浏览|点击|评论)[量数]?[: (]*\d+"),
        ("ing by |en by |posted by |to by ", r"\b(?:reporting|editing|written|posted|photo) by [\w' ]{1,30}"),
        ("published|updated|posted", r"\b(?:published|updated|posted)(?::| on| (?=\d))[^.]{1,30}"),
        ("source: ", r"\bsource: [^.]{1,30}"),
        (" views| comments", r"\b\d[\d,]* (?:views|comments)\b"),
        # A question's marks
        ("(", r"\(\d{1,2} ?(?:分|marks?|points?)\)"),
    )
]
"""Patterns, each with strings of which every match holds one. Those are found far faster."""

_DATELINE_OR_NUMBER = re.compile(r"\W*+\w{1,12}(?:讯|电|消息)\b| *+\d{1,3}[.,)](?!\d)")
_SITE = re.compile(r"[ |_(\[【-]\w{0,8}?(?:网|新闻|[日晚时]报|\w+ (?:news|times|post))\w{0,4}\W*$")
_LONGEST_SITE = 60

NEGATION = re.compile(r"[不没未无非别勿否莫]|(?<![a-z])(?:no|not|non|never|none|cannot|without)(?![a-z])|n't")
NOT_NEGATION = re.compile(
    r"(\w)[不没]\1|[是能与]否|非常|无论|不[仅但过管少断久]|未来|周未|[特分区级类性识个告差]别|别[人的]"
)

TURNS_A_STORY = re.compile(
    "辟谣|谣言|取消|延期|推迟|暂停|撤回|撤销|失败|副|den(?:y|ies|ied)|cancel|postpone|delay|hoax|fake|deputy|former|vice"
)
"""Added to a title, one of these makes it another story."""

_OPPOSITES = """
上/下 涨/跌 涨/降 升/降 升/跌 增/减 增/降 大/小 多/少 高/低 长/短 买/卖 进/出 开/关 开/闭
前/后 胜/负 盈/亏 对/错 男/女 正确/错误 支持/反对 同意/拒绝 批准/驳回 通过/否决 增加/减少
增长/下降 提高/降低 延长/缩短 成功/失败 允许/禁止 他/她
for/against on/off in/out to/from up/down over/under above/below before/after more/less more/fewer he/she
his/her true/false correct/incorrect right/wrong maximum/minimum most/least largest/smallest highest/lowest
profit/loss accepted/rejected approved/rejected approved/denied increase/decrease rise/fall rose/fell
raise/cut raised/cut raised/lowered higher/lower buy/sell win/lose won/lost open/closed passed/failed
guilty/innocent
"""
_OPPOSED = [pair.split("/")[::step] for pair in _OPPOSITES.split() for step in (1, -1)]
OPPOSITES = {word: {b for a, b in _OPPOSED if a == word} for word, _ in _OPPOSED}

_DIGITS = dict(zip("零〇一二两三四五六七八九", (0, 0, 1, 2, 2, 3, 4, 5, 6, 7, 8, 9), strict=True))
_UNITS = {"十": 10, "百": 100, "千": 1000}
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
_VALUES = {
    word: str(first + step * number)
    for words, first, step in (
        (f"{_SMALL} seventeen eighteen nineteen", 0, 1),
        (_TENS, 20, 10),
        (_ORDINALS, 1, 1),
    )
    for number, word in enumerate(words.split())
}
_FIGURE = re.compile(
    rf"\d+(?:[.:]\d+)*|[{''.join([*_DIGITS, *_UNITS])}]+|[万亿半甲乙丙丁]"
    rf"|\b(?:{'|'.join(_VALUES)}|hundred|thousand|[mb]illion|half|twice|i[ivx]|iii)\b"
)


def is_about_the_page(folded: str, weight: int) -> bool:
    """Whether it speaks of the site or the exam, as footers, menus and instructions do."""
    return len(_ABOUT_THE_PAGE.findall(folded)) * _WEIGHT_PER_CUE >= max(weight, 1)


def asks_something(folded: str) -> bool:
    return _ASKS.search(folded) is not None


def asides(folded: str) -> list[Span]:
    """Credits, counters and labels, which change from one posting of a text to the next."""
    found = [_DATELINE_OR_NUMBER.match(folded), _SITE.search(folded, len(folded.rstrip()) - _LONGEST_SITE)]
    for hints, pattern in _ASIDES:
        if any(map(folded.__contains__, hints)):
            found += pattern.finditer(folded)
    return [each.span() for each in found if each]


def figures(folded: str) -> list[str]:
    """The numbers in order, spelled alike: 三, 03 and three are all 3."""
    return [_VALUES.get(each) or _in_digits(each) for each in _FIGURE.findall(folded.replace(",", ""))]


def is_only_figures(folded: str) -> bool:
    return not any(map(str.isalpha, _FIGURE.sub("", folded)))


def _in_digits(figure: str) -> str:
    if figure[0] not in _DIGITS and figure[0] not in _UNITS:
        return figure.lstrip("0") or "0"
    total = number = 0
    for character in figure[:40]:
        if character in _UNITS:
            total, number = total + (number or 1) * _UNITS[character], 0
        else:
            number = 10 * number + _DIGITS[character]
    return str(total + number)
