"""JSON Lines, JSON, CSV and Excel."""

import datetime
import gzip
import json
import random

import pytest
import xlsxwriter

from esdup.documents import Document
from esdup.errors import InputError
from esdup.reading import ReadOptions, read, read_pairs, read_rows


@pytest.fixture
def load(tmp_path):
    """Save content under a name, and give its documents and the messages for what was refused."""

    def save_and_read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        errors = []
        documents = list(read([path], ReadOptions(**options), on_error=errors.append))
        return documents, [str(error).removeprefix(f"{tmp_path}/") for error in errors]

    return save_and_read


def texts(documents):
    return [document.text for document in documents]


RECORDS = [{"id": 1, "text": "明天有雨"}, {"id": 2, "text": "<b>a, b</b> &amp;"}]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
TABLE = 'id,text\n1,明天有雨\n2,"<b>a, b</b> &amp;"\n'
LAYOUTS = [
    ("a.jsonl", LINES),
    ("a.jsonl", "\ufeff\n" + LINES.replace("\n", "\r\n\r\n")),
    ("a.jsonl", LINES.encode("utf-16")),
    ("a.JSONL.gz", gzip.compress(LINES.encode())),
    ("a.jsonl", json.dumps(RECORDS, indent=2)),
    ("a.json", LINES),
    ("a.json", json.dumps(RECORDS)),
    ("a.json", "".join(json.dumps(record, indent=2) + "\n" for record in RECORDS)),
    ("a.json", json.dumps({"message": "ok", "title": "Export", "data": {"items": RECORDS}})),
    ("a.csv", TABLE),
    ("a.csv", TABLE.encode("gbk")),
    ("a.csv", TABLE.replace("\n", "\r")),
    ("a.csv", TABLE.replace("id,text", "ID , Content")),
    ("a.csv", TABLE.replace("id,text", "编号,正文")),
    ("a.csv", TABLE.replace("\n", ",\n") + ",,\n\n"),
    ("a.csv", "Posts of May\nTitle,Export\n\n" + TABLE),
    ("a.csv", TABLE.replace("\n2", "\nid,text\n2")),
    ("a.csv", 'id, text\n1, 明天有雨\n2, "<b>a, b</b> &amp;"\n'),
    ("a.csv", "sep=^\nid^text\n1^明天有雨\n2^<b>a, b</b> &amp;\n"),
    ("a.csv", 'id;text\n1;明天有雨\n2;"<b>a, b</b> &amp;"\n'),
    ("a.csv", "Exported by,Ann\nid,text" + TABLE.removeprefix("id,text")),
    ("a.csv", "Description,Posts of May\n\n" + TABLE),
    ("a.csv", "Questions\n" + TABLE),
    ("a.csv", f"```csv\n{TABLE}```\n"),
    ("a.xls", TABLE.replace("id,text", "id\ttext").replace("1,", "1\t").replace("2,", "2\t").encode("gbk")),
    (
        "a.xls",
        "<html><table><tr><td colspan=2>May<tr><th>id<th>text<tr><td>1<td>明天有雨"
        "<tr><td>2<td>&lt;b>a, b&lt;/b> &amp;amp;</table>",
    ),
    (
        "a.xls",
        "<Workbook><Table><Row><Cell><Data>id</Data></Cell><Cell><Data>text</Data></Cell></Row>"
        "<Row><Cell><Data>1</Data></Cell><Cell><Data>明天有雨</Data></Cell></Row><Row><Cell><Data>2</Data></Cell>"
        "<Cell><Data>&lt;b>a, b&lt;/b> &amp;amp;</Data></Cell></Row></Table></Workbook>",
    ),
    ("a.tsv", "id\ttext\n1\t明天有雨\n2\t<b>a, b</b> &amp;".encode("utf-16")),
]


@pytest.mark.parametrize(("name", "content"), LAYOUTS, ids=range(len(LAYOUTS)))
def test_every_layout_gives_the_same_documents(load, name, content):
    assert load(name, content) == ([Document("1", "明天有雨"), Document("2", "<b>a, b</b> &amp;")], [])


def test_bad_json_lines_are_named_and_the_rest_kept(load):
    lines = ['{"text": "cut', '{"text": "一"}', "[1]", '{"title": "t"}', '{"text": {}}', '{"text": ""}']
    documents, errors = load("a.jsonl", "\n".join(lines))
    assert texts(documents) == ["一", ""]
    assert [error.partition(":")[0] for error in errors] == [f"a.jsonl, line {n}" for n in (1, 3, 4, 5)]


@pytest.mark.parametrize(("name", "line"), [("a.jsonl", b'{"text": "%s"}\n'), ("a.txt", b"%s\n")])
def test_bad_bytes_cost_one_line(load, name, line):
    documents, errors = load(name, line % b"a" + line % b"\xff" + line % b"c", encoding="utf-8", lines=True)
    assert texts(documents) == ["a", "c"]
    assert errors[0].startswith(f"{name}, line 2: ") and "--encoding" in errors[0]


def test_records_before_the_cut_in_a_gzip_file_are_kept(load):
    lines = "".join(f'{{"text": "{number:0999}"}}\n' for number in range(200))
    documents, errors = load("a.jsonl.gz", gzip.compress(lines.encode())[:-8])
    kept = [int(document.text) for document in documents]
    assert kept == list(range(len(kept))) and len(kept) >= 200 - 33  # the last read, of 32 KB, is lost
    assert "cut short" in errors[-1]


def test_json_that_python_writes(load):
    documents, _ = load("a.jsonl", '{"id": 123456789012345678901, "text": "a\\ud800\\u0000", "n": NaN}')
    assert documents == [Document("123456789012345678901", "a\ufffd\0", meta={"n": None})]


def test_one_json_record_is_not_taken_for_its_comments(load):
    assert texts(load("a.json", '{"正文": "post", "comments": [{"text": "reply"}]}')[0]) == ["post"]


def test_json_array_of_strings(load):
    assert texts(load("a.json", '["one", "two"]')[0]) == ["one", "two"]


def test_dotted_paths(load):
    record = {"post": {"body": "words", "likes": 3}, "keys": ["k"]}
    documents, _ = load("a.jsonl", json.dumps(record), text_field="post.body", id_field="keys.0")
    assert documents == [Document("k", "words", meta={"post": {"likes": 3}, "keys": ["k"]})]


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "content,body\na,b\n", {}, 'could be "content" or "body"'),
        ("a.csv", "Export\nfoo;bar\na;b\nc;d\n", {}, '--text-field. The columns are: "foo", "bar"'),
        ("a.csv", "id,text\n1,a\n", {"id_field": "key"}, 'no column "key"; choose with --id-field'),
        ("a.csv", "text\na\n", {"text_field": "txt"}, 'no column "txt"'),
        ("a.json", '{"title": "t", "rows": [{"foo": "a"}]}', {}, 'The columns are: "foo"'),
        ("a.json", '{"a": [{"text": ""}], "b": [{"text": ""}]}', {}, "several lists of records"),
        ("a.json", '[\n{"text": "a"},\n?]', {}, "line 3 is not valid JSON"),
        ("a.jsonl", '{"a": {"b": "c"}}', {"text_field": "a.x"}, 'line 1: there is no field "a.x"'),
        ("a.xlsx", "id,text\n", {}, "not a readable Excel workbook"),
    ],
)
def test_unclear_files_name_the_cause(load, name, content, options, message):
    documents, errors = load(name, content, **options)
    assert not documents and len(errors) == 1 and message in errors[0]


@pytest.mark.parametrize("header", ["", "标题\n", "Hot posts\nTitle\n", "# May\n# Forum\ntitle\n"])
def test_one_column(load, header):
    documents, errors = load("a.csv", header + "Rain due\nRain, again\n\nRain due\ncontent\n")
    assert (texts(documents), errors) == (["Rain due", "Rain, again", "Rain due", "content"], [])
    assert documents[0].id == documents[2].id != documents[1].id


def test_a_data_row_is_never_the_header(load):
    rng = random.Random(1)
    posts = ["My parcel never arrived", "ok", "How do I reset my password", "Thanks", "退款"]
    for _ in range(150):
        rows = [
            [
                rng.choice(posts),
                rng.choice(["question", "complaint"]),
                rng.choice(["body", "title", "footer"]),
            ]
            for _ in range(rng.randint(6, 12))
        ]
        lines = [",".join(row) + "\n" * rng.choice([1, 1, 2]) for row in rows]
        documents, errors = load("a.csv", "".join(["text,type,field\n", *lines]))
        assert (texts(documents), errors) == ([row[0] for row in rows], [])
        documents, [error] = load("a.csv", "".join([",tweet,type,field\n", *(f"7,{line}" for line in lines)]))
        assert not documents and '"tweet", "type"' in error


def test_columns_by_number_when_there_is_no_header(load):
    documents, _ = load("a.csv", "7,one,ann\n8,two,bob\n", text_field="2", id_field="1")
    assert documents == [Document("7", "one", meta={"3": "ann"}), Document("8", "two", meta={"3": "bob"})]


def test_no_column_is_lost(load):
    documents, _ = load(
        "a.csv", "id,url,title,text,n,n,, m \n1,u,t,x,2,3,4,5\n", text_field="title", id_field="url"
    )
    meta = {"original_id": "1", "original_text": "x", "n": "2", "n (6)": "3", "column 7": "4", "m": "5"}
    assert documents == [Document("u", "t", meta=meta)]


def test_broken_csv_rows_cost_one_line_each(load):
    documents, errors = load("a.csv", 'id,text\n1,"a\r\nb"\n2,c,d\n3,"open\n4,e\n5\n6,\n')
    assert texts(documents) == ["a\r\nb", "e", ""]
    assert [error.partition(":")[0] for error in errors] == [f"a.csv, line {n}" for n in (4, 5, 7)]


def test_tsv_without_quoting(load):
    documents, _ = load("a.tsv", 'id\ttext\n1\t"Stop" he said\n2\t"Open\n3\tlast\n')
    assert texts(documents) == ['"Stop" he said', '"Open', "last"]


def test_rows_are_as_they_stood(tmp_path):
    (tmp_path / "a.csv").write_text("作者,标题,code\n张三,明天有雨,007\n", encoding="utf-8")
    [(document, row)] = read_rows([tmp_path / "a.csv"])
    assert list(row.items()) == [("作者", "张三"), ("标题", "明天有雨"), ("code", "007")]
    assert (document.text, document.title) == ("明天有雨", "")


def test_excel_sheets(tmp_path):
    path, day = tmp_path / "a.xlsx", datetime.date(2024, 3, 15)
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as workbook:
        workbook.add_worksheet("Notes").write("A1", "Exported in May")
        sheet = workbook.add_worksheet("May")
        sheet.write("B2", "Posts")
        for cell, row in {"B3": ["ID", "正文", "day"], "B4": [7, 2024, day], "B6": [True, "bad id"]}.items():
            sheet.write_row(cell, row)
        workbook.add_worksheet("Empty")
        workbook.add_worksheet("June").write_column("A1", ["title", "明天有雨"])
        workbook.add_worksheet("Old").hide()
    errors, skipped = [], []
    rows = list(read_rows([path], on_error=errors.append, on_skip=skipped.append))
    assert rows[0] == (Document("7", "2024", meta={"day": "2024-03-15"}), {"ID": 7, "正文": 2024, "day": day})
    assert [row for _, row in rows[1:]] == [{"title": "明天有雨"}]
    assert sorted(skipped) == [f'{path}, sheet "Notes"', f'{path}, sheet "Old"']
    assert [str(error).partition(": ")[0] for error in errors] == [f'{path}, sheet "May", row 6']


def test_pairs(tmp_path):
    path, errors = tmp_path / "pairs.jsonl", []
    path.write_text('{"id": 9, "a": " <p>x", "b": ""}\n{"a": "x"}\n\n{"a": "y", "b": "z"}\n')
    assert list(read_pairs(path, on_error=errors.append)) == [("9", " <p>x", ""), ("4", "y", "z")]
    assert len(errors) == 1
    with pytest.raises(InputError, match="line 2"):
        list(read_pairs(path))
