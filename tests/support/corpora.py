"""A small corpus with something for every stage of grouping, and ways to write and compare corpora."""

import random

from support.command import rows, write_records
from support.prose import Prose


def mixed_records(seed=0):
    """Exact copies, reposts and reposts of those, a template, a footer, a crowd, and conflicting answers."""
    chance, zh, en = random.Random(seed), Prose("zh", seed), Prose("en", seed)
    texts = ["", "", "……"]
    for _ in range(12):
        article, title = zh.text(6), zh.sentence()
        texts += [
            article,
            f"【转载】{article}",
            f"{article}（责任编辑：小林）",
            f"{article}（责任编辑：小林）",
        ]
        texts += [title, title, f"{en.text(4)} {en.footer}", en.text(3).upper()]
    texts += [f"Order {number} has left our warehouse and is on its way to you" for number in range(30)] * 2
    story = zh.text(5)
    texts += [f"{story}（责任编辑：{zh.word()}）" for _ in range(20)]
    texts += ["Which river is the longest in Asia?\nA. Yangtze\nB. Mekong"] * 4
    chance.shuffle(texts)
    return [
        {
            "id": f"r{number}",
            "text": text,
            "date": f"2026-03-{chance.randint(1, 9):02}",
            "site": chance.choice("ab"),
            "answer": chance.choice("AB") if text.startswith("Which") else "",
        }
        for number, text in enumerate(texts)
    ]


def write_shards(folder, records, count=3):
    folder.mkdir()
    size = -(-len(records) // count)
    for number in range(count):
        write_records(folder / f"{number}.jsonl", records[number * size :][:size])
    return folder


def read_rows(path):
    """Of a JSON Lines file, or of a folder of them."""
    files = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    return [row for file in files for row in rows(file.read_text("utf-8"))]


def outcomes(members):
    return [(m.id, m.group, m.keep, m.size, m.relation, m.score, m.conflict, m.differences) for m in members]
