import math
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any

import jieba  # type: ignore[import-untyped]
import numpy as np
import pytest

import esdup
from esdup.learning import Learned, frequencies, learn
from esdup.learning.clauses import Clauses
from esdup.learning.repeats import EDGE, repeats
from esdup.text.normalise import normalise
from esdup.text.words import IDF_UNIT, Vocabulary

PEOPLE = ["老师", "学生", "邻居", "医生", "司机", "记者"]
VERBS = ["喜欢", "购买", "研究", "推荐", "寻找", "介绍"]
THINGS = ["茶叶", "家具", "地图", "相机", "自行车", "小说"]
ENDINGS = ["很久", "多年", "失败", "成功", "之后", "以来"]
PLAIN = ["".join(words) for words in product(PEOPLE, VERBS, THINGS, ENDINGS)]


def using(word: str, times: int) -> list[str]:
    return [f"{PEOPLE[n // 6]}{VERBS[n % 6]}{word}{ENDINGS[(n + n // 6) % 6]}" for n in range(times)]


def learned(folder: Path, texts: list[str], **options: Any) -> tuple[Learned, dict[str, int]]:
    result = learn(({"text": text} for text in texts), folder / "words.txt", **options)
    lines = (folder / "words.txt").read_text(encoding="utf-8").splitlines()
    return result, {word: int(count) for word, count in map(str.split, lines)}


def test_new_words_come_most_frequent_first_and_are_cut_whole(tmp_path: Path) -> None:
    result, counts = learned(tmp_path, PLAIN + using("岚铎", 12) + using("霧柚晶", 30))
    assert result == Learned(len(PLAIN) + 42, len(counts), ["雾柚晶", "岚铎"])

    tokenizer = jieba.Tokenizer()
    tokenizer.tmp_dir = str(tmp_path)
    with (tmp_path / "words.txt").open("rb") as file:
        tokenizer.load_userdict(file)
    ours = Vocabulary((tmp_path / "words.txt").read_text(encoding="utf-8")).segmenter
    sentence = ["商店", "出售", "雾柚晶", "和", "岚铎"]
    assert tokenizer.lcut("".join(sentence), HMM=False) == ours.cut("".join(sentence), False) == sentence


@pytest.mark.parametrize(
    "texts",
    [
        pytest.param(using("岚铎", 4), id="too rare"),
        pytest.param(using("岚铎", 1) * 50, id="copies"),
        pytest.param([f"{text}。本文由岚铎整理发布" for text in PLAIN[:50]], id="a footer"),
        pytest.param([f"第{number}期岚铎 {number} 号" for number in range(50)], id="a template"),
        pytest.param(using("的岚", 30), id="a particle"),
        pytest.param([f"{verb}岚铎茶叶" for verb in VERBS], id="one neighbour"),
    ],
)
def test_what_makes_no_word(tmp_path: Path, texts: list[str]) -> None:
    assert not {"岚铎", "的岚"} & set(learned(tmp_path, PLAIN + texts)[0].new_words)


def test_min_count_admits_a_rarer_word(tmp_path: Path) -> None:
    assert learned(tmp_path, PLAIN + using("岚铎", 4), min_count=4)[0].new_words == ["岚铎"]


def test_counts_are_documents_in_a_million(tmp_path: Path) -> None:
    texts = ["<b>Kettle</b> kettle ＫＥＴＴＬＥ 圖書館 2024"] * 5000 + ["teapot"] * 15_000 + ["", "?!"]
    result, counts = learned(tmp_path, texts)
    assert result.documents == 20_000
    assert list(counts) == ["teapot", "kettle", "图书馆"]
    assert list(counts.values()) == pytest.approx([750_000, 250_000, 250_000], rel=0.02)


def test_a_title_counts_but_does_not_run_into_the_text(tmp_path: Path) -> None:
    learn([{"title": "图书", "text": "馆"}], tmp_path / "words.txt")
    assert (tmp_path / "words.txt").read_text(encoding="utf-8").split()[::2] == ["图书", "馆"]


def test_a_tiny_corpus_keeps_idfs_in_scale(tmp_path: Path) -> None:
    learned(tmp_path, ["lanterns kettles", "lanterns", "lanterns"])
    words = Vocabulary((tmp_path / "words.txt").read_text()).words(normalise(["lanterns kettles teapots"]))
    assert words.idfs / IDF_UNIT == pytest.approx([90 / 13, (math.log(3) + 80) / 11, 8], abs=0.1)


def test_the_cap_keeps_new_words_and_then_the_commonest(tmp_path: Path) -> None:
    result, counts = learned(tmp_path, PLAIN + using("岚铎", 12) + ["老师"] * 9, max_words=2)
    assert list(counts) == ["老师", "岚铎"]
    assert result.words == 2


def test_rare_words_are_forgotten_to_bound_memory(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(frequencies, "_TRACKED_WORDS", 4)
    assert list(learned(tmp_path, ["oak elm ash", "oak elm fir", "oak yew"])[1]) == ["oak", "elm"]


def test_the_order_of_records_does_not_matter(tmp_path: Path) -> None:
    texts = PLAIN + using("岚铎", 12)
    assert list(learned(tmp_path, texts)[1].items()) == list(learned(tmp_path, texts[::-1])[1].items())


def test_a_sample_of_clauses_is_bounded_and_ignores_order() -> None:
    samples = []
    for texts in (PLAIN, PLAIN[::-1]):
        clauses = Clauses(capacity=2000)
        for start in range(0, len(texts), 100):
            clauses.add(normalise(texts[start : start + 100]))
        samples.append(set(clauses.drain()))
    assert samples[0] == samples[1] < set(PLAIN)
    assert 800 < sum(map(len, samples[0])) <= 2000


def test_progress_ends_at_the_total(tmp_path: Path) -> None:
    calls: list[tuple[int, int]] = []
    learned(tmp_path, ["oak", "elm"], on_progress=lambda done, total: calls.append((done, total)))
    assert calls == [(0, 2), (2, 2)]


@pytest.mark.parametrize("texts", [[], ["", "。。"], ["12 34"]])
def test_an_empty_corpus_is_refused_and_the_old_file_stays(tmp_path: Path, texts: list[str]) -> None:
    (tmp_path / "words.txt").write_text("oak 5\n")
    with pytest.raises(esdup.InputError, match="nothing to learn"):
        learned(tmp_path, texts)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["oak 5\n"]


def test_wrong_arguments_are_refused(tmp_path: Path) -> None:
    with pytest.raises(esdup.UsageError, match="folder that exists"):
        learned(tmp_path / "missing", ["oak"])
    with pytest.raises(esdup.UsageError, match="min_count"):
        learned(tmp_path, ["oak"], min_count=1)


def test_repeats_agree_with_plain_counting() -> None:
    tokens = [EDGE, *np.random.default_rng(0).integers(0, 5, 600).tolist(), EDGE]
    total = len(tokens) - tokens.count(EDGE)

    def places(run: tuple[int, ...]) -> list[int]:
        return [place for place in range(len(tokens)) if tuple(tokens[place : place + len(run)]) == run]

    def entropy(neighbours: list[int]) -> float:
        counts = Counter(tokens[place] if tokens[place] != EDGE else -1 - place for place in neighbours)
        return -sum(n / len(neighbours) * math.log(n / len(neighbours)) for n in counts.values())

    for length, found in enumerate(repeats(np.array(tokens, np.int32), 4, 3), 2):
        runs = [run for run in product(range(1, 5), repeat=length) if len(places(run)) >= 3]
        assert list(map(tuple, found.segments.tolist())) == runs
        for run, count, cohesion, variety in zip(runs, *found[1:], strict=True):
            chance = max(len(places(run[:cut])) * len(places(run[cut:])) for cut in range(1, length)) / total
            assert count == len(places(run))
            assert cohesion == pytest.approx(math.log(count / chance) / math.log(total / count))
            sides = ([place + side for place in places(run)] for side in (-1, length))
            assert variety == pytest.approx(min(map(entropy, sides)))
