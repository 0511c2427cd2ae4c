"""Near copies, and records on one template."""

import random


def reposted(text, number=0):
    """The text with a credit, which is another one for each number."""
    if text.isascii():
        return f"{text}\nSource: {_name(number, 'bdklmnprst', 'aeiou').title()} News"
    return f"{text}\n（责任编辑：{_name(number, '赵钱孙李周吴郑王冯陈', '伟芳娜敏静')}）"


def _name(number, firsts, seconds):
    return "".join(firsts[digit % 10] + seconds[digit // 10] for digit in (number % 50, number // 50 % 50))


def notices(count, seed=0):
    """All different, and no two of them duplicates."""
    chosen = random.Random(seed)
    cities = ["北京", "上海", "广州", "深圳", "杭州", "南京", "武汉", "成都"]
    return [
        f"尊敬的用户，您的订单{number}已于{chosen.randint(1, 12)}月{chosen.randint(1, 28)}日"
        f"从{chosen.choice(cities)}发出，请注意查收。"
        for number in chosen.sample(range(10**7, 10**8), count)
    ]


def numbered(texts, **meta):
    return [{"id": str(number), "text": text, **meta} for number, text in enumerate(texts)]
