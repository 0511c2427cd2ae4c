"""No copy reads as clean: rewrites, much-copied text, disguises, and shares that can be trusted."""

import pickle

import pytest
from support.essays import SUBJECTS
from support.prose import Prose, verdicts

import esdup
from esdup.results import Trick

BEES, WETLAND = SUBJECTS["bees"], SUBJECTS["湿地"]


@pytest.fixture
def embedded(tmp_path):
    """For what no engine has a part in."""
    with esdup.Index(data=tmp_path) as index:
        yield index


def test_rewrites_are_found_and_honest_texts_are_not(index):
    index.add({"id": name, "text": subject.original} for name, subject in SUBJECTS.items())
    for name, subject in SUBJECTS.items():
        for rewrite in (subject.synonyms, subject.retold):
            result = index.query(rewrite)
            assert [match.id for match in result.matches] == [name], rewrite
            assert result.reused > 0.7, rewrite
            assert all(passage.reworded for passage in result.matches[0].passages), rewrite
        assert not index.query(subject.honest).matches, name


@pytest.mark.parametrize(("subject", "language"), [(BEES, "en"), (WETLAND, "zh")], ids=["en", "zh"])
def test_a_rewrite_inside_a_long_draft_has_its_offsets_in_a_long_source(index, subject, language):
    prose = Prose(language)
    source = "\n".join([prose.text(40), subject.original, prose.text(40)])
    draft = "\n".join([prose.text(60), subject.retold, prose.text(60)])
    index.add(
        [{"id": "source", "text": source}, {"id": "honest", "text": subject.honest}, *prose.records(20)]
    )
    [match] = index.query(draft).matches
    [passage] = match.passages
    assert (match.id, match.relation, passage.reworded) == ("source", "overlap", True)
    start, end, source_start, source_end = passage
    assert (draft[start:end], source[source_start:source_end]) == (subject.retold, subject.original)
    assert match.to_json()["passages"][0]["reworded"] is True
    assert pickle.loads(pickle.dumps(match)) == match
    assert pickle.loads(pickle.dumps(match)).passages[0].reworded


def test_a_copied_passage_is_not_marked_and_keeps_its_four_keys(embedded, prose):
    paragraph = prose.text(4)
    embedded.add([{"text": prose.join(prose.text(), paragraph)}])
    [match] = embedded.query(prose.join(prose.text(), paragraph, prose.text())).matches
    assert [esdup.Passage(**each).reworded for each in match.to_json()["passages"]] == [False]


@pytest.mark.parametrize("subject", [BEES, WETLAND], ids=["en", "zh"])
def test_copies_and_other_rewrites_of_a_source_do_not_hide_a_rewrite(embedded, subject):
    embedded.add(
        {"id": n, "text": text} for n, text in enumerate([subject.original] * 2 + [subject.synonyms])
    )
    assert embedded.query(subject.retold).reused > 0.7


def test_a_lean_index_says_that_it_does_not_look_for_rewrites(tmp_path, embedded):
    with esdup.Index("lean", data=tmp_path, lean=True) as lean:
        for each in (lean, embedded):
            each.add([{"text": BEES.original}])
        assert lean.query(BEES.retold).to_json()["not_searched"] == ["rewrites"]
    assert "not_searched" not in embedded.query(BEES.retold).to_json()


def test_compare_follows_a_rewrite_to_its_ends():
    for subject in SUBJECTS.values():
        assert esdup.compare(subject.retold, subject.original).query_coverage > 0.7
        assert not esdup.compare(subject.honest, subject.original).passages


@pytest.mark.parametrize("top", [1, 10, 100])
def test_reused_does_not_depend_on_top(index, top):
    prose = Prose()
    passages = [prose.text(2) for _ in range(100)]
    index.add(
        {"id": n, "text": prose.text(3) + passage + prose.text(3)} for n, passage in enumerate(passages)
    )
    draft = "".join(passages)
    result = index.query(draft, top=top)
    assert (result.reused, len(result.matches), len(result.unlisted)) == (1, top, 100 - top)
    assert all([draft[a:b] for a, b in each.spans] == [passages[int(each.id)]] for each in result.unlisted)


def test_a_lean_index_finds_every_source_of_a_patchwork_of_sentences(tmp_path):
    prose = Prose("en")
    passages = [prose.text(2) for _ in range(150)]
    with esdup.Index(data=tmp_path, lean=True) as lean:
        lean.add({"text": prose.join(prose.text(3), passage, prose.text(3))} for passage in passages)
        assert lean.query(prose.join(*passages), top=1).reused > 0.99


@pytest.mark.parametrize("phrase", ["the tide comes in and ", "潮水涨了又落，", "ha "])
def test_an_exact_copy_of_repetitive_text(index, phrase):
    index.add([{"id": "same", "text": phrase * 25}, {"id": "long", "text": phrase * 400}])
    assert verdicts(index.query(phrase * 25))[0] == ("same", "exact")
    assert verdicts(index.query(phrase * 400))[0] == ("long", "exact")
    assert index.query(phrase * 400 + Prose().sentence()).reused > 0.8 or len(phrase) < 5


def test_an_exact_copy_is_never_crowded_out(index):
    notice = (
        "Flat {} on floor {} will have no water on the morning of day {}, while the pipes are replaced. " * 3
    )
    texts = [notice.format(*[n % 7, n // 7 % 7, n // 49] * 3) for n in range(343)]
    index.add({"id": n, "text": text} for n, text in enumerate(texts))
    for number in (0, 171, 342):
        assert verdicts(index.query(texts[number], top=1)) == [(str(number), "exact")]


def test_a_document_is_not_its_own_source(index, prose):
    records = prose.records(3)
    index.add([*records, {"id": "twin", "text": records[2]["text"]}, {"id": "1", "text": BEES.original}])
    results = list(index.query_many(records))
    assert [verdicts(result) for result in results] == [[], [], [("twin", "exact")]]
    assert all(result.to_json()["already_indexed"] for result in results)
    # A bare string is numbered 1, and another file may use the same ids.
    assert verdicts(index.query(BEES.original)) == [("1", "exact")]
    other = index.query({"id": "d0", "text": prose.join(records[0]["text"], prose.text())})
    assert (verdicts(other), other.already_indexed) == ([("d0", "includes")], False)


@pytest.mark.parametrize("share_edited", [0, 0.08])
def test_coverage_counts_only_what_is_shared(prose, share_edited):
    sentences = [prose.sentence() for _ in range(24)]
    source, half = prose.join(*sentences), prose.edited(prose.join(*sentences[::2]), share_edited)
    match = esdup.compare(prose.join(prose.text(20), half, prose.text(20)), source)
    assert (match.relation, match.source_coverage) == ("overlap", pytest.approx(0.5, abs=0.07))
    woven = prose.join(
        *(prose.join(prose.edited(each, share_edited), prose.sentence()) for each in sentences)
    )
    assert esdup.compare(woven, source).query_coverage == pytest.approx(0.5, abs=0.07)


DISGUISES = {
    "cyrillic": (BEES, str.maketrans("aeopcxyHATI", "аеорсхуНАТІ"), [Trick.LOOK_ALIKE]),
    "greek": (BEES, str.maketrans("oav", "οαν"), [Trick.LOOK_ALIKE]),
    "filler for a space": (BEES, {32: "\u3164"}, [Trick.INVISIBLE]),
    "filler in words": (BEES, {ord("e"): "e\u3164", ord("t"): "t\U000e0020"}, [Trick.INVISIBLE]),
    "zero width": (WETLAND, {ord("水"): "水\u200b", ord("的"): "\uffa0的"}, [Trick.INVISIBLE]),
    "radicals": (WETLAND, str.maketrans("风水一雨大片面气生力", "⻛⽔⼀⾬⼤⽚⾯⽓⽣⼒"), []),
    "soft hyphens": (BEES, {ord("e"): "e\xad"}, []),
}


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguise_hides_nothing_and_is_reported(embedded, disguise):
    subject, table, tricks = DISGUISES[disguise]
    embedded.add([{"id": "source", "text": subject.original}])
    opening = "Notes of my own go first. " * 20
    result = embedded.query(opening + subject.original.translate(table))
    assert (verdicts(result), result.matches[0].source_coverage) == ([("source", "includes")], 1)
    assert [each.trick for each in result.disguises] == tricks
    assert all(each.start >= len(opening) and each.characters > 5 for each in result.disguises)


def test_real_russian_and_formulae_are_no_disguise(embedded):
    russian = "Роса на траве, а с нею и сор: хор поёт оперу у реки. "
    russian += "Концерт снимали на iPhone и Canon, а не на плёнку."
    embedded.add([{"id": "ru", "text": russian}, {"id": "formula", "text": "Show that sinα + ρgh = TNFα"}])
    assert (verdicts(plain := embedded.query(russian)), plain.disguises) == ([("ru", "exact")], [])
    latinised = embedded.query(russian.translate(str.maketrans("аеорс", "aeopc")))
    assert (verdicts(latinised), len(latinised.disguises)) == ([("ru", "exact")], 1)
    assert esdup.compare("сор", "cop").relation == "none"
    assert not embedded.query("Show that sina + pgh = TNFa").matches[0].relation.is_duplicate
