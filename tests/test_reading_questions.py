"""Which fields are a record's text, through files and through Python alike."""

import datetime
import json
import random

import pytest

import esdup
from esdup.documents import Document, as_document, as_documents, exported_tenant_field
from esdup.errors import InputError
from esdup.reading import MemoryFile, ReadOptions, read


def from_file(records, **options):
    data = "".join(json.dumps(record) + "\n" for record in records).encode()
    return list(read([MemoryFile("a.jsonl", data)], ReadOptions(**options)))


def from_python(records, text_field=None):
    return list(as_documents(records, text_field))


either_way = pytest.mark.parametrize("load", [from_file, from_python])
MAMMAL = "Which is a mammal?\nA. trout\nB. otter"
STEM = {"question": "Which is a mammal?"}


@either_way
@pytest.mark.parametrize(
    ("record", "text"),
    [
        (STEM | {"A": "trout", "B": "otter", "C": None}, MAMMAL),
        (STEM | {"Option 2": "otter", "Option 1": "trout"}, MAMMAL),
        ({"题目": "Which is a mammal?", "选项A": "A、trout", "选项B": "B、otter"}, MAMMAL),
        ({"text": "Which is a mammal?", "options": ["(A) trout", "(B) otter"]}, MAMMAL),
        (STEM | {"choices": {"text": ["trout", "otter"], "label": ["A", "B"]}}, MAMMAL),
        (STEM | {"choices": [{"label": "A", "text": "trout"}, {"label": "B", "text": "otter"}]}, MAMMAL),
        (STEM | {"options": {"B": "otter", "A": "trout"}}, MAMMAL),
        (STEM | {"options": "['trout', 'otter']"}, MAMMAL),
        (STEM | {"options": ["A. Lincoln", "Grant"]}, "Which is a mammal?\nA. A. Lincoln\nB. Grant"),
        (STEM | {"options": ["trout", "otter"], "article": "Rivers."}, f"Rivers.\n{MAMMAL}"),
        (STEM | {"context": "Rivers.", "summary": "easy"}, "Rivers.\nWhich is a mammal?"),
        (STEM | {"image": "1.png"}, 'Which is a mammal?\n<img src="1.png">'),
        ({"text": "Rain.", "context": "web", "image": "1.png"}, "Rain."),
        ({"text": ["One.", 2]}, "One.\n2"),
        ({"messages": [{"role": "user", "content": [{"text": "Hi"}], "id": 7}]}, "user: Hi"),
    ],
)
def test_the_text_of_a_record(load, record, text):
    assert [document.text for document in load([record])] == [text]


@either_way
def test_several_text_fields(load):
    records = [{"task": "Translate."}, {"task": "Translate.", "input": {"en": "Thanks", "n": 1}}]
    documents = load(records, text_field=["task", "input.en"])
    assert [document.text for document in documents] == ["Translate.", "Translate.\nThanks"]
    assert documents[1].meta == {"input": {"n": 1}}
    with pytest.raises(InputError, match="inptu"):
        load(records, text_field=["task", "inptu"])


def test_text_fields_repeat_on_the_command_line(tmp_path):
    from click.testing import CliRunner

    from esdup.cli.collections import dedupe

    rows = ["task,input", "Translate.,Good morning", "Translate.,Thank you", "Shorten.,Thank you"]
    (tmp_path / "a.csv").write_text("\n".join([*rows, rows[1]]))
    fields = ["--text-field", "task", "--text-field", "input"]
    CliRunner().invoke(dedupe, [str(tmp_path / "a.csv"), *fields, "--output", str(tmp_path / "kept.csv")])
    assert (tmp_path / "kept.csv").read_text("utf-8-sig").splitlines() == rows


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"answer": "B"}, ("otter",)),
        ({"正确答案": " b "}, ("otter",)),
        ({"answer": "B. otter"}, ("otter",)),
        ({"answer": "otter"}, ("otter",)),
        ({"answer": None, "label": 1}, ("otter",)),
        ({"answer": ["B", "A"]}, ("otter", "trout")),
        ({"answer": "E"}, ("E",)),
        ({"source": "B"}, ()),
    ],
)
def test_an_answer_key_names_its_option(fields, key):
    assert as_document({"text": MAMMAL, **fields}).answer_key == key


@either_way
@pytest.mark.parametrize("title", ["title", "headline"])
def test_titles_tell_placeholder_bodies_apart(load, title):
    titles = ["Barley on tidal land", "Otters in town rivers", "Barley on tidal land"]
    records = [{"id": n, title: each, "abstract": "[No abstract available]"} for n, each in enumerate(titles)]
    assert [document.distinguishing_title for document in load(records)] == titles


@pytest.mark.parametrize(
    ("document", "counts"),
    [
        (Document("/notes/a.txt", "Rain is due.", "a"), False),
        (Document("a.txt", "Rain is due.", "a"), False),
        (Document("1", "Rain is due. " * 30, "Weather"), False),
        (Document("1", MAMMAL, "Question 3"), False),
        (Document("1", "Rivers. " * 99 + "\nA. yes\nB. no\nC. at times", "Do otters swim?"), True),
        (Document("Otter", "Page not found.", "Otter"), True),
        (Document("https://wiki.example/Otter", "Page not found.", "Otter"), True),
    ],
)
def test_when_a_title_counts(document, counts):
    assert document.distinguishing_title == (document.title if counts else "")


@either_way
def test_an_exported_record_reads_back_as_it_was(load):
    rng = random.Random(1)
    names = ["subject", "Title", "content", "question", "options", "A", "B", "image", "doc_id", "site", "n"]
    documents = [
        Document(str(n), "Rain.", rng.choice(["", "May"]), dict.fromkeys(rng.sample(names, n % 5), "x"))
        for n in range(200)
    ]
    assert load([document.to_record() for document in documents]) == documents
    plain = Document("1", "Rain.", meta={"site": "a"})
    assert plain.to_record() == {"id": "1", "text": "Rain.", "site": "a"}
    assert exported_tenant_field(plain.to_record(tenant_field="site")) == "site"


def test_a_document_built_in_python_is_checked(tmp_path):
    with esdup.Index("a", data=tmp_path) as index:
        index.add([Document(7, "Rain \ud800", None, {"day": datetime.date(2026, 3, 5), 1: {2}})])
        assert index.get(7) == Document("7", "Rain \ufffd", "", {"day": "2026-03-05", "1": "{2}"})
    for wrong in [Document("a", b"bytes"), Document(["a"], "Rain"), Document("a", "Rain", meta=[1])]:
        with pytest.raises(InputError, match="must be a"):
            as_document(wrong)
