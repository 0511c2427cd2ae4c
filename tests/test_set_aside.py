"""What a query sets aside, and its shares by quotation and by section."""

import pytest
from support.essays import SUBJECTS
from support.prose import Prose, verdicts

import esdup
from esdup.matching.apparatus import apparatus
from esdup.matching.outline import headings, quotations
from esdup.text.normalise import normalise

PARTS = {
    "references": [
        "References\n"
        "Alder, R., & Finch, M. (2011). Winter clusters in small hives. Apiary Notes, 12(3), 41-58.\n"
        "Birch, T. (2016). The economy of the comb: stores, losses and\n"
        "the timing of spring. Northfield Press.\n"
        "Cole, S. (n.d.). Keeping bees on a roof. https://example.org/bees",
        "参考文献：\n[1] 林溪, 周岚. 城市湿地的调蓄作用[J]. 水环境通讯, 2018, 34(2): 15-21.\n"
        "[2] 何川. 芦苇湿地生态学[M]. 南京: 江岸出版社, 2009.\n"
        "[3] 苏禾. 内涝治理的成本分析[D]. 临江大学, 2020.",
        "[1] R. Alder, Winter clusters in small hives, Apiary Notes, vol. 12, 2011.\n"
        "[2] T. Birch, The economy of the comb, Northfield Press, 2016.\n"
        "[3] S. Cole and P. Dale, Keeping bees on a roof in a northern city, pp. 3-19, 2020.",
    ],
    "contents": [
        "Table of Contents\n1 Introduction and aims of the study 1\n2 Review of the earlier literature 4\n"
        "3 Materials and methods of measurement 11\n4 Results and general discussion 19\n"
        "5 Conclusions and further work 31",
        "第一章 绪论与研究背景…………1\n第二章 国内外研究现状…………5\n第三章 研究方法与数据来源…………12\n"
        "第四章 结果分析与讨论…………20\n第五章 结论与展望…………33",
    ],
    "declaration": [
        "I hereby declare that this thesis is the result of my own work. It has not been submitted for any "
        "other degree, and all help that I received is acknowledged in it.",
        "本人郑重声明：所呈交的论文是本人在导师指导下独立完成的。除文中已经注明的内容以外，本论文不含他人发表过的"
        "成果。本人愿意承担本声明的法律责任。",
    ],
}
BEES, CANALS, SLEEP = SUBJECTS["bees"], SUBJECTS["canals"], SUBJECTS["sleep"]


@pytest.fixture
def embedded(tmp_path):
    with esdup.Index(data=tmp_path) as index:
        yield index


def set_aside(result):
    return [(each["reason"], each["text"]) for each in result.to_json().get("set_aside", [])]


@pytest.mark.parametrize("copiers", [4, 30])
@pytest.mark.parametrize("sentences", [5, 20])
def test_a_much_copied_ending_is_still_copied(index, prose, copiers, sentences):
    ending = prose.text(sentences)
    index.add({"text": prose.join(prose.text(20), ending)} for _ in range(copiers))
    result = index.query(prose.join(prose.text(20), ending), top=50)
    assert (len(result.matches), result.set_aside) == (copiers, [])
    assert result.reused == pytest.approx(sentences / (20 + sentences), abs=0.03)


def test_a_much_copied_sentence_and_an_essay_on_privacy_are_no_boilerplate(embedded):
    prose = Prose("en")
    sentence = "A honeybee colony keeps its queen warm all winter by shivering in a cluster "
    sentence += "that never stops moving slowly upward."
    essay = prose.join(*(f"Privacy and copyright need permission {prose.sentence()}" for _ in range(6)))
    embedded.add({"text": prose.join(prose.text(), sentence, prose.text(), essay)} for _ in range(9))
    for copied in (sentence, essay):
        assert len(embedded.query(prose.join(prose.text(), copied)).matches) == 9


def test_the_fixed_clause_of_a_bulletin_is_a_stock_phrase(embedded):
    prose = Prose("en")
    clause = "the harbour office and the coast guard of the three northern districts"
    clause += " together reported for the night"

    def bulletin():
        return prose.join(prose.text(4), prose.sentence()[:-1], clause, prose.text(4))

    embedded.add({"text": bulletin()} for _ in range(6))
    result = embedded.query(bulletin())
    assert (result.matches, set_aside(result)) == ([], [("stock_phrase", clause)])


def test_a_footer_is_listed_and_the_copied_paragraph_above_it_counts(index, prose):
    paragraph = prose.text(6)
    index.add({"text": prose.join(prose.text(), paragraph, prose.footer)} for _ in range(6))
    result = index.query(prose.join(prose.text(6), paragraph, prose.footer))
    assert (len(result.matches), result.reused) == (6, pytest.approx(0.5, abs=0.05))
    assert set_aside(result) == [("boilerplate", prose.footer)]
    clean = prose.join(prose.text(), prose.footer)
    assert verdicts(index.query(clean)) == []
    counted = index.query(clean, count_all=True)
    assert (len(counted.matches), counted.set_aside) == (6, [])


def test_a_short_sign_off_needs_no_telling_words(embedded, prose):
    sign_off = prose.text(2).replace("求", "")
    embedded.add({"text": prose.join(prose.text(), sign_off)} for _ in range(12))
    result = embedded.query(prose.join(prose.text(), sign_off))
    assert (result.matches, set_aside(result)) == ([], [("boilerplate", sign_off)])
    assert embedded.query(prose.join(prose.text(), sign_off), count_common=True).matches


def test_ignored_text_has_its_own_reason_and_is_never_counted(embedded, prose):
    embedded.add({"text": prose.join(prose.text(), prose.footer)} for _ in range(6))
    for count_all in (False, True):
        result = embedded.query(
            prose.join(prose.text(), prose.footer), ignore=[prose.footer], count_all=count_all
        )
        assert (result.matches, set_aside(result)) == ([], [("ignored", prose.footer)])


@pytest.mark.parametrize(
    ("reason", "part"), [(reason, part) for reason in PARTS for part in PARTS[reason]], ids=range(7)
)
def test_what_honest_papers_share_is_set_aside(embedded, reason, part):
    embedded.add([{"id": "paper", "text": "\n\n".join([BEES.original, part, CANALS.original])}])
    draft = "\n\n".join([SLEEP.original, part, SLEEP.honest])
    result = embedded.query(draft)
    assert (result.matches, set_aside(result)) == ([], [(reason, part)])
    assert verdicts(embedded.query(draft, count_all=True)) == [("paper", "overlap")]
    copied = embedded.query("\n".join([part, CANALS.original]))
    assert (verdicts(copied), copied.reused) == ([("paper", "excerpt")], 1)


@pytest.mark.parametrize("heading", ["References", "Contents", "参考文献"])
def test_a_heading_hides_no_prose(heading):
    cited = "Stores matter most (Alder, 2011). Birch (2016) found the same in 2015, as did others.\n"
    assert apparatus(normalise([f"{heading}\n{cited * 3}{BEES.original}\n{CANALS.original}"])[0]) == []


def test_shares_with_and_without_quotations_and_by_section(embedded):
    embedded.add({"text": subject.original} for subject in (BEES, CANALS))
    draft = f"{SLEEP.honest}\n\n1 Bees\n\nOne keeper writes: “{BEES.original}”\n\n"
    draft += f"2 Canals\n\n{CANALS.original}\n\nConclusion\n\n{SLEEP.original}"
    result = embedded.query(draft)
    assert [draft[slice(*span)].strip("“”") for span in result.quotations] == [BEES.original]
    assert result.reused == pytest.approx((len(BEES.original) + len(CANALS.original)) / len(draft), abs=0.02)
    assert result.reused_without_quotations == pytest.approx(len(CANALS.original) / len(draft), abs=0.02)
    shares = [(s.title, round(s.reused, 1), round(s.reused_without_quotations, 1)) for s in result.sections]
    assert shares == [("", 0, 0), ("1 Bees", 1, 0), ("2 Canals", 1, 1), ("Conclusion", 0, 0)]
    assert all(draft[section.start : section.end].startswith(section.title) for section in result.sections)
    assert result.to_json().keys() >= {"reused_without_quotations", "quotations", "sections"}


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ('He said "the ferry leaves at midnight" and "no" to the rest of them "again".', 24),
        ("他说：「渡轮在半夜开出」。", 21),
        ("It’s the ‘ferry’s last winter at sea’ and the crew’s too.", 21),
        ("<p>So:</p><blockquote>the ferry leaves at midnight</blockquote>", 24),
        ("So:\n> the ferry leaves at midnight\nAnd on.", 24),
        ('An open "mark quotes nothing at all\n\nin the next paragraph" either.', 0),
        ('A 12" pipe joins the long copper one to a 9" pipe.', 0),
    ],
)
def test_marked_quotations(text, quoted):
    assert sum(end - start for start, end in quotations(normalise([text])[0])) == quoted


def test_headings():
    def titles(text):
        return [heading.title for heading in headings(normalise([text])[0])]

    body = SUBJECTS["湿地"].original
    assert titles(f"摘要\n{body}\n一、研究背景\n{body}\n第二章 方法\n{body}") == [
        "摘要",
        "一、研究背景",
        "第二章 方法",
    ]
    assert titles(f"<h2>Aims</h2><p>{body}</p><h2>Results</h2><p>{body}</p>") == ["Aims", "Results"]
    assert titles(f"# Aims\n{body}\n## Results\n{body}") == ["Aims", "Results"]
    assert (
        titles(f"A title\n{body}") == titles("\n".join(body[n : n + 30] for n in range(0, 120, 30)) * 3) == []
    )


def test_compare_sets_a_shared_reference_list_aside():
    a, b = (f"{Prose('en', seed).text()}\n{PARTS['references'][0]}" for seed in (1, 2))
    result = esdup.compare_documents(esdup.Document("a", a), esdup.Document("b", b))
    assert (result.matches[0].relation, [each.reason for each in result.set_aside]) == (
        "none",
        ["references"],
    )
    assert esdup.compare(a, b, count_all=True).relation == "overlap"
