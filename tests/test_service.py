"""The HTTP API gives what the command line gives."""

import csv
import io
import json
import re
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
import xlsxwriter
from support.command import rows, run
from support.prose import Prose
from support.service import EXAMPLES, Service, document_path
from support.sources import timeless

import esdup

DRAFT = (EXAMPLES / "draft.txt").read_text("utf-8")
POSTS = EXAMPLES / "posts.csv"
ESSAYS = sorted((EXAMPLES / "class").iterdir())


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with esdup.Index(data=folder) as index:
        index.add(esdup.read([EXAMPLES / "library"]))
    return folder


@pytest.fixture(scope="module")
def service(data):
    with Service("--data", data) as started:
        yield started


def test_the_json_is_that_of_the_command_line(service, data):
    def printed(*arguments):
        return rows(run(*arguments, "--json").stdout)[0]

    answer = service("POST", "/v1/query", {"text": DRAFT, "top": 2})
    assert len(answer["matches"]) == 2
    assert answer == printed("query", "--text", DRAFT, "--top", 2, "--data", data)
    found = service("GET", "/v1/search", fields={"q": "+ferry -garden"})
    assert found["matches"]
    assert found == printed("search", "+ferry -garden", "--data", data)
    pair = {"a": "山河纪行第11集", "b": "山河纪行第12集"}
    assert service("POST", "/v1/compare", pair) == printed(
        "compare", "--text", pair["a"], "--text", pair["b"]
    )


def test_each_query_of_a_batch_has_its_own_options(service):
    batch = [{"text": DRAFT, "top": 1, "id": 7}, {"text": "nothing like it"}, {"text": DRAFT}]
    answers = service("POST", "/v1/query", batch)
    assert [(each["query"], len(each["matches"])) for each in answers] == [("7", 1), ("text", 0), ("text", 3)]
    assert service("POST", "/v1/query", []) == []


def test_concurrent_requests_get_their_own_answers_and_errors(service):
    records = Prose("en", seed=1).records(24, 3)
    service("POST", "/v1/documents", records)

    def ask(number):
        response = service.send("POST", "/v1/query", {"text": records[number]["text"], "top": number % 4})
        return json.loads(response.data)["matches"][0]["id"] if response.status == 200 else response.status

    with ThreadPoolExecutor(24) as pool:
        answers = list(pool.map(ask, range(24)))
    assert answers == [record["id"] if number % 4 else 422 for number, record in enumerate(records)]


@pytest.mark.parametrize(
    "name", ["https://example.org/a?b=1#c", "/papers/期中 100%.docx", "a/../b", "two\nlines\n"]
)
def test_a_document_comes_back_and_can_be_removed_whatever_its_id(service, name):
    record = {"id": name, "title": "T", "text": Prose(seed=2).text(), "site": {"name": "a"}}
    assert service("POST", "/v1/documents", record)["ids"] == [name]
    assert service("GET", document_path(name)) == record
    assert service.found(record["text"], filter={"site.name": "a"}) == [name]
    assert service.found(record["text"], filter={"site.name": "b"}) == []
    assert service.found(record["text"], exclude=[name]) == []
    assert service("DELETE", document_path(name)) == {"deleted": 1}
    assert service.refusal("GET", document_path(name)) == (404, "not_found")
    assert service.refusal("DELETE", document_path(name)) == (404, "not_found")


def test_a_text_is_not_its_own_match_only_if_its_id_says_so(service):
    text = Prose(seed=5).text()
    service("POST", "/v1/documents", {"id": "homework.txt", "text": text})
    assert service("POST", "/v1/query", {"id": "homework.txt", "text": text})["already_indexed"]
    assert service.found(text) == service.found(text, title="Homework") == ["homework.txt"]
    assert service.upload("query", ("homework.txt", text))["results"][0]["reused"] == 1


def test_if_new_answers_for_each_record(service):
    texts = ["市图书馆周末延长开放时间", "【转载】市图书馆周末延长开放时间", "市图书馆周末缩短开放时间"]
    records = [{"id": f"new-{number}", "text": text} for number, text in enumerate(texts)]
    outcomes = service("POST", "/v1/documents?if_new=true", records)
    assert [(each["added"], each["duplicate_of"]) for each in outcomes] == [
        (True, None),
        (False, "new-0"),
        (True, None),
    ]
    assert service("POST", "/v1/documents?if_new=true", {"text": texts[2]})["duplicate_of"] == "new-2"


def test_one_bad_record_stores_none(service):
    error = service("POST", "/v1/documents", [{"id": "good", "text": "kept?"}, {"id": "bad"}], status=422)[
        "error"
    ]
    assert re.match("record 2: .*nothing was stored", error["message"])
    assert service.refusal("GET", document_path("good")) == (404, "not_found")


def test_fields_and_fold(service):
    made = service("POST", "/v1/fields", {"text": DRAFT, "meta": {"site": "a"}})
    assert timeless(made) == timeless(esdup.fields(DRAFT, meta={"site": "a"}))
    assert made["added"] == pytest.approx(time.time(), abs=60)
    several = [
        {"text": DRAFT},
        {"text": "Night ferry", "lean": True},
        {"text": DRAFT + " Ends.", "title": "T"},
    ]
    made = service("POST", "/v1/fields", several)
    assert list(map(timeless, made)) == [timeless(esdup.fields(**each)) for each in several]
    texts = ["Night ferry returns in spring", "Night ferry fares rise", "NIGHT FERRY RETURNS IN SPRING!"]
    hits = [{"_id": str(number), "_source": {"body": text, "n": 2**70}} for number, text in enumerate(texts)]
    folded = service("POST", "/v1/fold", {"hits": hits, "text_field": "body"})["hits"]
    assert folded == [{**hits[0], "duplicates": [hits[2]]}, {**hits[1], "duplicates": []}]


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("POST", "/v1/query", '{"text": "a", "treshold": 1}', 422, "body.treshold"),
        ("POST", "/v1/query", '[{"text": "a"}, {}]', 422, "body.1.text"),
        ("POST", "/v1/query", '{"text": "a", "measure": "guess"}', 422, "measure"),
        ("POST", "/v1/query", '{"text": "a", "filter": {"day": {"gte": "soon"}}}', 422, "not a date"),
        ("POST", "/v1/query", '{"text": ', 400, "not JSON"),
        ("POST", "/v1/query", "[" * 100_000, 400, "parsing"),
        ("POST", "/v1/documents", '{"text": "a", "m": ' + "[" * 700 + "]" * 700 + "}", 422, "deeply"),
        ("POST", "/v1/documents?ifnew=true", '{"text": "a"}', 422, "ifnew"),
        ("POST", "/v1/documents", '{"\\ud800": 1}', 422, ""),
        ("POST", "/v1/files/query", "{}", 415, "multipart/form-data"),
        ("GET", "/v1/search?q=a&filter=site", None, 422, "filter"),
        ("PUT", "/v1/query", "{}", 405, "Not Allowed"),
        ("GET", "/page/..%2Fapp.py", None, 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_are_json_and_name_their_cause(service, method, path, body, status, words):
    error = service(method, path, body=body, headers={"Content-Type": "application/json"}, status=status)[
        "error"
    ]
    assert words in error["message"]


def test_uploads_are_checked_and_not_kept(service, data):
    before = service("GET", "/v1/status")["documents"]
    secret = "A sentence that appears nowhere else: quokka-7731."
    files = [
        ("稿件.txt", (DRAFT + secret).encode("gb18030")),
        ("稿件.txt", b"short"),
        ("photo.png", b"\x89PNG\0\0"),
    ]
    answer = service.upload("query", *files, top="2")
    assert [(each["query"], len(each["matches"])) for each in answer["results"]] == [
        ("稿件.txt", 2),
        ("稿件 (2).txt", 0),
    ]
    assert [message.split(":")[0] for message in answer["refused"]] == ["photo.png"]
    assert service("GET", "/v1/status")["documents"] == before
    assert not [path for path in data.rglob("*") if path.is_file() and b"quokka" in path.read_bytes()]
    assert "quokka" not in service.log


def test_an_upload_with_nothing_to_check_is_no_clean_result(service):
    assert (
        "broken.docx" in service.upload("query", ("broken.docx", b"PK\3\4"), status=422)["error"]["message"]
    )


def test_the_report_is_that_of_the_html_option(service, data):
    response = service.upload("query", EXAMPLES / "draft.txt", format="html", language="zh", raw=True)
    with esdup.Index(data=data) as index:
        [draft] = esdup.read([esdup.MemoryFile("draft.txt", DRAFT.encode())])
        assert response.data.decode() == esdup.query_report([index.query(draft)], language="zh")
    assert response.headers["Content-Security-Policy"].startswith("sandbox")


def test_a_name_is_never_a_path_or_an_address(service, tmp_path):
    (tmp_path / "private.txt").write_text(DRAFT, "utf-8")
    for name in (
        str(tmp_path / "private.txt"),
        f"file://{tmp_path}/private.txt",
        f"{service.url}/health.txt",
    ):
        [result] = service.upload("query", (name, b"my own few words"))["results"]
        assert (result["query"], result["matches"]) == (name, [])
    assert service.refusal("POST", "/v1/files/query", fields={"files": str(tmp_path)}) == (422, "invalid")


def test_adding_files_never_loses_a_namesake(service):
    prose = Prose("en", seed=3)
    first, second = prose.text(), prose.text()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("inner.txt", prose.text())
    assert service.upload("documents", ("essay.txt", first), ("all.zip", packed.getvalue()))["new"] == 2
    assert "essay.txt" in service.upload("documents", ("essay.txt", second))["refused"][0]
    assert service.found(first) == ["essay.txt"]
    skipped = service.upload("documents", ("copy.txt", first), skip_duplicates="true")["skipped"]
    assert [(each["id"], each["duplicate_of"]) for each in skipped] == [("copy.txt", "essay.txt")]
    assert service.upload("documents", ("essay.txt", second), replace="true")["changed"] == 1
    assert service.found(second) == ["essay.txt"]


def test_two_files_and_a_class(service):
    assert service.upload("compare", ("a.txt", DRAFT), ("b.md", DRAFT))["relation"] == "exact"
    assert "two files" in service.upload("compare", ("a.txt", DRAFT), status=422)["error"]["message"]
    task = (EXAMPLES / "assignment.txt").read_text("utf-8")
    pairs = service.upload("class", *ESSAYS, assignment=("task.txt", task))["pairs"]
    assert len(pairs) == len(esdup.check_class(esdup.read(ESSAYS), assignment=[task]).pairs) > 0


def test_side_by_side_shows_all_of_both_texts_with_moved_passages_level(service):
    prose = Prose("en", seed=4)
    first, second, ours, theirs = (prose.text(4) for _ in range(4))
    a, b = f"{first}\n{ours}\n{second}", f"{theirs}\n{second}\n{prose.text(1)}\n{first}"
    rows = service.upload("compare", ("a.txt", a), ("b.txt", b), side_by_side="true")["rows"]
    words = [[re.findall(r"\w+", "".join(text for _, text in row[side])) for row in rows] for side in "ab"]
    assert [word for row in words[0] for word in row] == re.findall(r"\w+", a)
    assert sorted(word for row in words[1] for word in row) == sorted(re.findall(r"\w+", b))
    shared = [(left, right) for row, left, right in zip(rows, *words, strict=True) if row["shared"]]
    assert shared == [(re.findall(r"\w+", text),) * 2 for text in (first, second)]


def test_a_table_is_grouped_and_cleaned(service):
    answer = service.upload("dedupe", POSTS, text_field="title")
    members = esdup.dedupe(esdup.read([POSTS], esdup.ReadOptions(text_field="title")))
    dropped = [row["record"] for group in answer["groups"] for row in group["dropped"]]
    assert sorted(dropped) == [number for number, member in enumerate(members, 1) if not member.keep]
    lowest = [group["dropped"][0]["score"] for group in answer["groups"]]
    assert lowest == sorted(lowest)
    clean = service.upload("clean", POSTS, text_field="title", drop=str(dropped), format="csv", raw=True)
    original = list(csv.DictReader(POSTS.read_text("utf-8").splitlines()))
    kept = [row for row, member in zip(original, members, strict=True) if member.keep]
    assert list(csv.DictReader(clean.data.decode("utf-8-sig").splitlines())) == kept


def test_a_table_with_an_unreadable_row_gives_no_clean_file(service):
    table = ("rows.jsonl", b'{"text": "one"}\n{"text": \n{"text": "one"}\n')
    assert len(service.upload("dedupe", table)["refused"]) == 1
    assert (
        "line 2" in service.upload("clean", table, drop="[2]", format="jsonl", status=422)["error"]["message"]
    )


def test_a_workbook_s_other_sheet_is_named_and_stops_nothing(service):
    packed = io.BytesIO()
    with xlsxwriter.Workbook(packed) as book:
        book.add_worksheet("Posts").write_column(0, 0, ["text", "Repair fair", "Repair fair", "Lost cat"])
        book.add_worksheet("Totals").write_row(0, 0, ["week", "sum"])
        book.get_worksheet_by_name("Totals").write_row(1, 0, [1, 3])
    table = ("posts.xlsx", packed.getvalue())
    answer = service.upload("dedupe", table)
    assert (answer["refused"], "Totals" in answer["passed_over"][0]) == ([], True)
    clean = service.upload("clean", table, drop="[2]", format="json")
    assert clean == [{"text": "Repair fair"}, {"text": "Lost cat"}]


def test_the_metrics_count_by_route(service):
    name = 'esdup_requests_total{route="get_document",status="404"}'
    service.send("GET", document_path("absent"))
    before = service.metric(name)
    service.send("GET", document_path("absent-too"))
    assert service.metric(name) == before + 1
    assert b"absent" not in service.send("GET", "/metrics").data
