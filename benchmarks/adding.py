"""Time `dedupe` on templated records, and `add_if_new` from many callers at once.

The corpus folder is as for run.py.
"""

import argparse
import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import urllib3
from harness import heading, records, row, workspace
from peers import MoreLikeThis

import esdup

CALLERS = 16
CITIES = ["北京", "上海", "广州", "深圳", "杭州", "南京", "武汉", "成都", "西安", "重庆"]


def templates(chosen):
    def name():
        return chosen.choice("赵钱孙李周吴郑王冯陈") + "".join(
            chosen.choices("伟芳娜敏静丽强磊军洋勇艳杰", k=2)
        )

    def day():
        return f"{chosen.randint(1, 12)}月{chosen.randint(1, 28)}日"

    return {
        "four blanks": lambda _: (
            f"尊敬的{name()}，您的订单{chosen.randrange(10**8)}已于{day()}从{chosen.choice(CITIES)}发出，请注意查收。"
        ),
        "one running number": lambda n: (
            f"Your order {100_000 + n} has shipped and will arrive within three days."
        ),
        "blanks with few values": lambda _: (
            f"{chosen.choice(CITIES)}市{day()}天气预报：最高气温{chosen.randrange(40)}度"
        ),
    }


def seconds(work, *arguments):
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def templated(titles):
    heading("dedupe", "Seconds", "Times the titles")
    texts = [title["text"] for title in titles]
    esdup.dedupe(texts[:5000])  # loads the tables
    row(f"{len(texts):,} titles", plain := seconds(esdup.dedupe, texts), 1)
    for label, make in templates(random.Random(0)).items():
        taken = seconds(esdup.dedupe, list(map(make, range(len(texts)))))
        row(f"a template, {label}", taken, taken / plain)


def at_once(url, stored, new):
    def calls_a_second(call):
        """The first fifth is not timed, since a server compiles its code as it goes."""
        warming, timed = new[: len(new) // 5], new[len(new) // 5 :]
        with ThreadPoolExecutor(CALLERS) as pool:
            list(pool.map(call, warming))
            return len(timed) / seconds(lambda: list(pool.map(call, timed)))

    heading(f"{len(new):,} titles from {CALLERS} threads", "Calls a second", "Times more_like_this")
    with workspace(url) as (folder, prefix):
        peer = MoreLikeThis(stored, f"{url}/{prefix}-peer")
        peer.http = urllib3.PoolManager(maxsize=CALLERS)
        theirs = calls_a_second(peer.check_then_add)
        row("more_like_this, then index", round(theirs), 1)
        for engine, place in (("server", {"url": url}), ("embedded", {"data": folder})):
            with esdup.Index(f"{prefix}-titles", **place) as index:
                index.add(stored)
                ours = calls_a_second(index.add_if_new)
            row(f"add_if_new, {engine}", round(ours), ours / theirs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--url", help="a server, for add_if_new")
    parser.add_argument("--size", type=int, default=100_000, help="how many titles")
    given = parser.parse_args()
    titles = list(islice(records(given.corpus / "library-titles.jsonl.gz"), given.size))
    templated(titles)
    if given.url:
        at_once(given.url, titles[: -len(titles) // 20], titles[-len(titles) // 20 :])


if __name__ == "__main__":
    main()
