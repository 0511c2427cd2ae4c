"""Keeping a test set out of a corpus, and removing repeated paragraphs."""

import random

import pytest
from support.command import rows, run, write_records
from support.corpora import read_rows, write_shards
from support.prose import Prose

import esdup
from esdup.corpus.overlap import Passages
from esdup.corpus.paragraphs import digests, without_repeats
from esdup.text.normalise import normalise


def overlaps(tests, texts, sample=()):
    return Passages(tests, sample).overlaps(normalise(texts))


@pytest.mark.parametrize("seed", range(10))
def test_overlap_agrees_with_a_plain_scan(seed):
    chance = random.Random(seed)
    tokens = ["ab", "cd"] if seed % 3 == 0 else ["天", "地"] if seed % 3 == 1 else ["ab", "天"]
    tests, texts = ([chance.choices(tokens, (3, 1), k=30) for _ in range(count)] for count in (3, 60))

    def length(run):
        return sum(1 / 13 if token.isascii() else 1 / 20 for token in run) + 1e-9

    def passages(text):
        return {tuple(text[a:b]) for a in range(30) for b in range(a, 31) if length(text[a:b]) >= 1}

    known = set().union(*map(passages, tests))
    found = overlaps([" ".join(test) for test in tests], [" ".join(text) for text in texts])
    assert set(found) == {number for number, text in enumerate(texts) if passages(text) & known}


def test_overlap_disregards_form():
    test = "Why doesn't the well-known 1,200.5 ton ferry leave the harbour before dawn on Sundays?"
    typed = "WHY DOESN’T the <b>well known</b> １,２００.５ ton ferry\nleave the harbour, before dawn"
    chinese = "這艘渡輪每天清晨都從老碼頭出發，開往對岸的小鎮"
    found = overlaps(
        [test, chinese], [f"<p>Quiz.{typed}</p>", "他说这艘渡轮每天清晨都从老码头出发开往对岸的地方"]
    )
    assert {place: overlap.number for place, overlap in found.items()} == {0: 0, 1: 1}
    assert found[1].passage == "这艘渡轮每天清晨都从老码头出发开往对岸的"


def test_short_test_record_is_looked_for_whole():
    question = "Who first climbed the north face of the Eiger in winter?"
    texts = [f"Quiz night. {question} Nobody knew.", question.replace("winter", "summer"), question[:-8]]
    assert set(overlaps([question], texts)) == {0}


def test_prompt_of_many_test_records_is_no_overlap(prose):
    questions = [prose.text(2) for _ in range(12)]
    passages = Passages([prose.join(prose.footer, question) for question in questions])
    texts = [prose.join(prose.footer, prose.text(2)), prose.join(prose.text(2), questions[5])]
    assert {place: found.number for place, found in passages.overlaps(normalise(texts)).items()} == {1: 5}
    assert sum(passages.templates.values()) == 12


def test_long_passage_of_many_questions_is_an_overlap(prose):
    passage = prose.text(12)
    assert overlaps([prose.join(passage, prose.sentence()) for _ in range(12)], [passage])


def test_footer_of_the_corpus_is_no_overlap_but_a_wide_leak_is(prose):
    question, article = prose.text(2), prose.join(prose.text(8), prose.footer)
    corpus = [prose.join(prose.text(2), end) for end in (prose.footer, question) for _ in range(25)]
    assert set(overlaps([article, question], corpus, sample=corpus)) == set(range(25, 50))


def test_a_footer_is_no_overlap_even_where_it_is_most_of_a_short_test_record():
    prose = Prose("en", 6)
    leaked = prose.sentence() + " " + prose.sentence()
    tests = [prose.join(prose.text(10), prose.footer), prose.join(leaked, prose.footer)]
    corpus = [prose.join(prose.text(3), prose.footer) for _ in range(30)] + [leaked]
    assert set(overlaps(tests, corpus, sample=corpus)) == {30}


def test_set_phrase_is_no_overlap_but_a_passage_that_was_pasted_as_often_is():
    prose = Prose("zh", 5)
    phrase, pasted = (
        "深入贯彻落实全面建设社会主义现代化国家的战略部署",
        "渡轮每天清晨都从老码头出发开往对岸的那座小镇",
    )
    test = prose.join(prose.text(4), phrase, prose.text(4), pasted, prose.text(4))
    corpus = [
        f"{prose.text(2)}甲{words}乙" for words in (phrase, pasted, *[phrase[4:18]] * 3) for _ in range(10)
    ]
    passages = Passages([test], corpus)
    assert set(passages.overlaps(normalise(corpus))) == set(range(10, 20))
    assert passages.templates == {phrase: 1}
    assert set(overlaps([phrase], corpus, sample=corpus)) == set(range(10)), "it is all of the test record"
    assert overlaps([test], [test[test.index(phrase) :][:40]], sample=corpus), (
        "more than the phrase is shared"
    )


@pytest.fixture
def leaky(tmp_path):
    prose = Prose("zh", 3)
    tests = [prose.text(6) for _ in range(3)]
    texts = [
        tests[0],
        f"【转载】{tests[1]}",
        prose.text(3) + tests[2][30:60] + prose.text(3),
        *[prose.text(5)] * 2,
    ]
    write_records(
        tmp_path / "train.jsonl", [{"id": f"r{n}", "content": text} for n, text in enumerate(texts)]
    )
    write_records(
        tmp_path / "test.jsonl", [{"id": f"t{n}", "question": text} for n, text in enumerate(tests)]
    )
    return texts, tests


def test_against_drops_duplicates_and_says_of_what(leaky, tmp_path):
    done = run("dedupe", "train.jsonl", "--against", "test.jsonl", "--json", cwd=tmp_path)
    groups = [(row["group"], row["keep"]) for row in rows(done.stdout)]
    assert groups == [("t0", False), ("t1", False), ("r2", True), ("r3", True), ("r3", False)]
    assert [row.get("duplicate_in") for row in rows(done.stdout)] == ["test", "test", None, None, None]


def test_overlap_drops_shared_passages_too(leaky, tmp_path):
    texts, tests = leaky
    job = "--text-field content --against test.jsonl --overlap --output clean.jsonl"
    assert "3 dropped for the test set" in run("dedupe", "train.jsonl", *job.split(), cwd=tmp_path).stderr
    assert read_rows(tmp_path / "clean.jsonl") == [{"id": "r3", "content": texts[3]}]
    dropped = read_rows(tmp_path / "clean.dropped.jsonl")
    assert [(row["id"], row["duplicate_of"], row["duplicate_in"], row["relation"]) for row in dropped] == [
        ("r0", "t0", "test", "exact"),
        ("r1", "t1", "test", "near"),
        ("r2", "t2", "test", "overlap"),
        ("r4", "r3", "corpus", "exact"),
    ]
    assert dropped[2]["passage"] == tests[2][30:60].strip("。")
    assert esdup.drop_duplicates(texts, against=tests, overlap=True) == [texts[3]]


@pytest.mark.parametrize("content", ["", '{"text": ""}\n', '{"text": "one question"}\n{"text": \n'])
def test_test_set_that_is_empty_or_damaged_stops_the_job(leaky, tmp_path, content):
    (tmp_path / "test.jsonl").write_text(content)
    with pytest.raises(esdup.InputError, match="test set"):
        esdup.clean_corpus(
            tmp_path / "train.jsonl", tmp_path / "clean.jsonl", against=tmp_path / "test.jsonl"
        )
    assert not list(tmp_path.glob("clean*"))


def test_output_never_replaces_the_test_set(leaky, tmp_path):
    with pytest.raises(esdup.UsageError, match="among the inputs"):
        esdup.clean_corpus(tmp_path / "train.jsonl", tmp_path / "test.jsonl", against=tmp_path / "test.jsonl")


@pytest.mark.parametrize("partitions", [1, 3])
def test_repeated_paragraphs_keep_their_first_place(prose, tmp_path, partitions):
    own, quote = [prose.text(4) for _ in range(4)], prose.text(2)
    texts = [
        f"{own[0]}\n\n{prose.footer}",
        f"Yes.\n{quote}\n{own[1]}\n\n{prose.footer}\n",
        f"{own[0]}\n\n{prose.footer}",
        f"Yes.\n{prose.footer}\n{own[2]}\n{own[2]}\n{own[3]}",
        f"{own[3]}\n{quote}",
    ]
    shards = write_shards(tmp_path / "train", [{"id": n, "page": {"body": t}} for n, t in enumerate(texts)])
    reading = esdup.ReadOptions(text_field="page.body")
    cleaned = esdup.clean_corpus(
        shards, tmp_path / "clean", reading=reading, paragraphs=True, partitions=partitions
    )
    assert [row["page"]["body"] for row in read_rows(tmp_path / "clean")] == [
        texts[0],
        f"Yes.\n{quote}\n{own[1]}",
        f"Yes.\n{own[2]}\n{own[2]}\n{own[3]}",
    ]
    assert [row["relation"] for row in read_rows(tmp_path / "clean.dropped")] == ["exact", "paragraphs"]
    assert (cleaned.paragraphs, cleaned.emptied, cleaned.commonest[0]) == (4, 1, (prose.footer, 3, "0"))


def test_wrapped_sentence_is_not_cut_apart():
    first = "The board declared a\nquarterly dividend, payable in New\nYork in U.S.\nCurrency, of ten cents."
    second = first.replace("ten", "six")
    assert without_repeats(second, 1, dict.fromkeys(digests(first), 0)) == (second, [])


def test_paragraphs_need_one_string_to_rewrite(tmp_path):
    path = write_records(tmp_path / "a.jsonl", [{"question": "Which one?", "options": ["this", "that"]}])
    with pytest.raises(esdup.UsageError, match="one field"):
        esdup.clean_corpus(path, tmp_path / "b.jsonl", paragraphs=True)
