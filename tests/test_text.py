"""Normalising, the way back to offsets, and words."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from esdup import dates
from esdup.errors import InputError
from esdup.matching.profiles import profiles
from esdup.matching.topics import StopWords, Topic
from esdup.text.idf import jieba_idf
from esdup.text.markup import visible
from esdup.text.normalise import normalise
from esdup.text.wordlists import package_file
from esdup.text.words import Vocabulary, hash_strings, vocabulary

PIECES = [
    "<p>",
    "</b>",
    "&amp;",
    "&#x4e2d;",
    "\\n",
    "\u200b",
    "ﬁ",
    "e\u0301",
    "圖",
    "Ａ",
    " ",
    "x<3",
    "Ж",
    "𠀀",
    "\0",
    ".",
]
messy = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=25).map("".join)


def words(text, known=None):
    [form] = normalise([text])
    found = (known or vocabulary()).words([form])
    return [
        form.folded[start:end].replace(" ", "") for start, end in zip(found.starts, found.ends, strict=True)
    ]


@pytest.mark.parametrize(
    ("text", "seen"),
    [
        ("<p class='a'>one <b>t</b>wo</p>", "\none two\n"),
        ("a<script>if (a<b) {}</script><!-- <p> -->b<style>p {}</style>", "ab"),
        ("x<3 and y>2, a<b and c>d", "x<3 and y>2, a<b and c>d"),
        ("<Acme Corp> and <Time Inc> &amp; <IBM>", "<Acme Corp> and <Time Inc> & <IBM>"),
        ("&lt;p&gt;&amp;nbsp;&#20013;&bogus; R&D", "<p>\xa0中&bogus; R&D"),
        (r"one\ntwo\t\u4e2d\ud83d\ude00 \"a\" a\/b", 'one\ntwo\t中😀 "a" a/b'),
        (r"2\times3\neq\triangle", r"2\times3\neq\triangle"),
        ("o\u00adf\u200bﬁce 1½ Straße", "office 1½ Straße"),
        ("[site](https://example.org/a)", "[site]"),
        (unicodedata.normalize("NFD", "café 한글 が"), "café 한글 が"),
    ],
)
def test_what_a_reader_sees(text, seen):
    assert visible(text) == seen


@pytest.mark.parametrize("opening", ["<!--", "<script>", "<a ", "&amp;", "](http://a", "\u0301", "<p x='"])
def test_unclosed_markup_keeps_the_text_after_it(opening):
    assert visible(opening * 100_000 + " end").endswith(" end")


@given(st.lists(messy, max_size=4))
def test_a_batch_gives_what_each_text_gives_alone(texts):
    def forms(text):
        return text.folded, text.letters, text.sentences

    assert list(map(forms, normalise(texts))) == [forms(normalise([text])[0]) for text in texts]


@given(messy, st.data())
def test_a_span_of_the_stream_leads_back_to_the_same_letters(raw, data):
    [text] = normalise([raw])
    assert text.weights[-1] == text.weight
    edges = st.sampled_from(sorted(set(text.weights.tolist())))
    start, end = sorted([data.draw(edges), data.draw(edges)])
    if start < end:
        span = text.folded_span(start, end)
        piece = raw[slice(*text.offsets.raw_span(*span))]
        # Cut out of `\nu`, the very same characters would read as an escape.
        is_verbatim = piece == text.shown[slice(*span)]
        assert is_verbatim or text.stream[start:end] in normalise([piece])[0].stream


def test_words_ignore_wraps_and_split_scripts():
    assert words("圖書\n館的USB4接口, well-known") == ["图书馆", "的", "usb4", "接口", "well", "known"]


def test_a_word_hashes_alike_alone_and_in_a_text():
    listed = ["图书馆", "a", "abcd", "abcde", "internationalisation", "internationalization"]
    hashes = vocabulary().words(normalise([" , ".join(listed)])).hashes.tolist()
    assert hashes == hash_strings(listed).tolist()
    assert len(set(hashes)) == len(listed)


def test_a_dictionary_adds_words_and_their_idfs():
    known = Vocabulary("云杉谷 20 ns\n\nferry 500000\n")
    assert words("云杉谷很美", known)[0] == "云杉谷"
    assert known.words(normalise(["ferry 云杉谷"])).idfs.tolist() == [6, 87]
    with pytest.raises(InputError, match="line 2"):
        Vocabulary("a 1\nb 0.5 c d")


@pytest.mark.parametrize(
    "spelling",
    ["2026-03-05T14:30:00Z", "2026-03-05T22:30+08:00", "2026/3/5 14:30", "2026年3月5日 14:30",
     "5 Mar 2026 14:30", "March 5, 2026 2:30 PM", "Thu, 05 Mar 2026 15:30:00 +0100",
     1772721000, "1772721000000"],
)  # fmt: skip
def test_dates_as_people_spell_them(spelling):
    assert dates.seconds(spelling) == 1772721000


@pytest.mark.parametrize(
    "value", ["05/03/2026", "2026-13-01", "yesterday", 42, True, float("nan"), "12 Foo 2026"]
)
def test_what_is_no_sure_date(value):
    assert dates.seconds(value) is None


def test_the_idf_table_is_the_same_parsed_cached_and_from_a_damaged_cache(tmp_path, monkeypatch):
    words, idfs = zip(
        *map(str.split, package_file("jieba", "analyse/idf.txt").read_text("utf-8").splitlines()), strict=True
    )
    expected, cache = hash_strings(words).tolist(), tmp_path / "esdup" / "idf"

    def is_right():
        hashes, found = jieba_idf()
        return hashes.tolist() == expected and abs(found - list(map(float, idfs))).max() < 1e-4

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert is_right() and is_right()
    whole = cache.read_bytes()
    for damaged in (b"", whole[:-12], whole[:99] + b"?" + whole[100:]):
        cache.write_bytes(damaged)
        assert is_right() and cache.read_bytes() == whole
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    assert is_right()


@given(st.lists(st.text("ab 的图书馆，。'-", max_size=40), min_size=1, max_size=5))
def test_topics_and_bags_do_not_depend_on_the_batch(raw):
    together = profiles(normalise(raw), vocabulary())
    for text, profile, topic in zip(raw, together, Topic.of_each(together, StopWords()), strict=True):
        [alone] = profiles(normalise([text]), vocabulary())
        own = Topic.of(alone, StopWords())
        assert topic.phrases == own.phrases
        assert topic.score(own) == pytest.approx(1 if own.phrases else 0)
        assert topic.shared_terms(own) == own.shared_terms(topic)
        assert profile.bag.tf_idfs == pytest.approx(alone.bag.tf_idfs)


def test_a_word_that_a_dictionary_finds_in_every_document_is_no_stop_word():
    [profile] = profiles(normalise(["the ferry contract"]), Vocabulary("contract 1000000"))
    assert Topic.of(profile, StopWords()).phrases == ["ferry contract"]
