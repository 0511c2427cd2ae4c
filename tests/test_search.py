"""Topic and keyword search, on both engines."""

import pytest

import esdup

TEXTS = {
    "pool": "The database keeps a connection pool, and MySQL closes each idle connection after an hour.",
    "apart": "A MySQL database has no connection to the pool behind the hotel.",
    "oracle": "We moved the database from Oracle to <b>MySQL</b> and kept the connection pool.",
    "cpp": "Reading files in C++ (and why AND/OR matter).",
    "zh": "数据库连接池满了以后，新的请求只能排队。",
    "zh-oracle": "甲骨文的資料與數據庫課程下週開始。",
    "garden": "屋顶菜园用雨水浇灌，住户轮流照看番茄和黄瓜。",
}


@pytest.fixture
def library(index):
    index.add({"id": name, "text": text, "site": name[:2]} for name, text in TEXTS.items())
    return index


def test_keywords(library):
    expected = {
        '+database +mysql -oracle "connection pool"': ["pool", "apart"],
        '+"connection pool" -"from oracle"': ["pool"],
        "+数据库 -甲骨文": ["zh"],
        "＋数据 ＋“连接池”": ["zh"],
        "+c++": ["cpp"],
        "hotel^2 text:x (a* OR": ["apart", "cpp", "pool"],
        "+data": [],
        "* ?": [],
    }
    for expression, ids in expected.items():
        assert [hit.id for hit in library.search(expression)] == ids, expression
    assert [hit.id for hit in library.search("database", filter={"site": "or"})] == ["oracle"]
    with pytest.raises(esdup.UsageError):
        library.search("-oracle")


def test_snippets_mark_the_terms_as_written(library):
    marked = [
        [hit.snippet[slice(*span)] for span in hit.highlights] for hit in library.search("+数据库 +甲骨文")
    ]
    assert marked == [["甲骨文", "數據庫"]]


def test_a_phrase_is_found_behind_many_documents_with_only_its_words(index):
    index.add({"text": f"pool connection {number}"} for number in range(200))
    index.add([{"id": "phrase", "text": "a long note that ends with the words connection pool"}])
    assert [hit.id for hit in index.search('"connection pool"')] == ["phrase"]


def test_topics_are_reported_only_when_asked_for(library):
    query = "黄瓜和番茄怕旱，最好收集雨水。"
    assert not library.query(query).matches
    [match] = library.query(query, topic=True).matches
    assert (match.id, match.relation, match.passages) == ("garden", "topic", [])
    assert set(match.terms) == {"黄瓜", "番茄", "雨水"}
    assert not library.query(query, topic=True, stop_words=["黄瓜", "番茄", "雨水", "和"]).matches
    assert library.query("The size of a connection pool", topic=True).matches[0].terms[0] == "connection pool"


def test_a_footer_makes_no_topic(index, prose):
    index.add({"text": prose.join(prose.text(), prose.footer)} for _ in range(10))
    assert not index.query(prose.join("seed library.", prose.footer), topic=True).matches


def test_phrases_lie_between_stop_words():
    text = "The driver raises a timeout error when idle worker threads are slow to reconnect"
    found = esdup.phrases(text, stop_words=["the", "a", "when", "are", "to"])
    assert found == ["driver raises", "timeout error", "idle worker threads", "slow", "reconnect"]
    assert esdup.phrases("屋顶菜园的滴灌系统在夏天，很省水") == ["屋顶菜园", "滴灌系统", "夏天", "省水"]
