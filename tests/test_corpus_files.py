"""A data engineer's files and frames, on the way in and on the way out."""

import datetime
import decimal
import functools
import http.server
import sys
import threading

import datasets
import fsspec
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support.command import rows, run, write_records
from support.corpora import read_rows

import esdup
from esdup.reading.urls import shown_url

TEXTS = ["the ferry leaves at dawn", "渡轮清晨出发", "The ferry leaves at dawn.", None]
KEPT = [0, 1, 3]


def awkward_table():
    return pa.table(
        {
            "id": pa.array([2**64 - 1, 2, 3, 4], pa.uint64()),
            "text": pa.array(TEXTS, pa.large_string()),
            "seen": pa.array([1_700_000_000_123_456_789, None, 3, 4], pa.timestamp("ns", "Asia/Shanghai")),
            "price": pa.array([decimal.Decimal("1.10")] * 4, pa.decimal128(20, 2)),
            "weight": pa.array([0.1, float("inf"), 0, None], pa.float32()),
            "picture": [b"\xff\x00", b"", None, b"\x89"],
            "language": pa.array(["en", "zh", "en", "en"]).dictionary_encode(),
            "view": pa.array(["a", "b", "c", "d"], pa.string_view()),
            "tags": pa.array([[("a", 1)], [], None, [("b", 2)]], pa.map_(pa.string(), pa.int8())),
            "source": [{"pages": [1, None], "day": datetime.date(2026, 1, 31)}, None, None, None],
        },
        metadata={"made by": "a test"},
    )


def test_parquet_keeps_every_value_and_type(tmp_path):
    pq.write_table(awkward_table(), tmp_path / "in.parquet", row_group_size=3, compression="gzip")
    run("dedupe", tmp_path / "in.parquet", "--output", tmp_path / "out.parquet")
    before, after = (pq.read_table(tmp_path / name) for name in ("in.parquet", "out.parquet"))
    assert after.schema.equals(before.schema, check_metadata=True)
    assert after.to_pylist() == [before.to_pylist()[place] for place in KEPT]
    assert pq.read_metadata(tmp_path / "out.parquet").row_group(0).column(0).compression == "GZIP"
    [dropped] = pq.read_table(tmp_path / "out.dropped.parquet").to_pylist()
    assert (dropped["record"], dropped["duplicate_of"]) == (3, str(2**64 - 1))


def test_spark_timestamps_past_the_range_of_nanoseconds(tmp_path):
    table = pa.table({"text": ["a", "b"], "until": [datetime.datetime(9999, 12, 31), None]})
    pq.write_table(table, tmp_path / "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    esdup.clean_corpus(tmp_path / "in.parquet", tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet", coerce_int96_timestamp_unit="us") == table
    assert pq.ParquetFile(tmp_path / "out.parquet").schema[1].physical_type == "INT96"


def test_shard_for_shard(tmp_path):
    for name, texts in (("zh/a", TEXTS[:2]), ("zh/b", TEXTS[2:3]), ("zh/c", [])):
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table({"text": pa.array(texts, pa.string())}), tmp_path / f"in/{name}.parquet")
    esdup.clean_corpus(tmp_path / "in", tmp_path / "out")
    tables = [pq.read_table(tmp_path / f"out/zh/{name}.parquet") for name in "abc"]
    assert [table["text"].to_pylist() for table in tables] == [TEXTS[:2], [], []]
    assert pq.read_table(tmp_path / "out.dropped")["record"].to_pylist() == [3]

    (tmp_path / "in/zh/c.parquet").unlink()
    with pytest.raises(esdup.UsageError, match="empty folder"):
        esdup.clean_corpus(tmp_path / "in", tmp_path / "out")
    with pytest.raises(esdup.UsageError, match="among the inputs"):
        esdup.clean_corpus(tmp_path / "in", tmp_path / "in/clean")


def test_refused_row_and_damaged_shard_give_a_partial_result(tmp_path):
    (tmp_path / "in").mkdir()
    pq.write_table(
        pa.table({"id": ["x" * 9999, "b", "c", "d"], "text": [*"abbd"]}), tmp_path / "in/0.parquet"
    )
    (tmp_path / "in/1.parquet").write_bytes((tmp_path / "in/0.parquet").read_bytes()[:-20])
    done = run("dedupe", tmp_path / "in", "--output", tmp_path / "out.parquet", status=3)
    assert "0.parquet, row 1" in done.stderr and "1.parquet" in done.stderr and "2 refused" in done.stderr
    assert not (tmp_path / "out.parquet").exists()
    assert pq.read_table(tmp_path / "out.partial.parquet")["id"].to_pylist() == ["b", "d"]


def test_one_file_from_shards_of_several_kinds(tmp_path):
    pq.write_table(pa.table({"text": ["one"], "votes": pa.array([1], pa.int8())}), tmp_path / "a.parquet")
    write_records(tmp_path / "b.jsonl", [{"text": "one"}, {"text": "two", "votes": 999, "tags": ["x"]}])
    esdup.clean_corpus([tmp_path / "a.parquet", tmp_path / "b.jsonl"], tmp_path / "out.parquet")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == [
        {"text": "one", "votes": 1, "tags": None},
        {"text": "two", "votes": 999, "tags": ["x"]},
    ]
    write_records(tmp_path / "b.jsonl", [{"text": "one", "votes": 1}, {"text": "two", "votes": "many"}])
    with pytest.raises(esdup.UsageError, match='"votes"'):
        esdup.clean_corpus(tmp_path / "b.jsonl", tmp_path / "out.parquet")


def test_paragraphs_are_removed_from_a_parquet_struct(tmp_path):
    line = "Subscribe to our newsletter for more stories like this."
    pages = [
        {"body": f"{own}\n{line}", "rank": 1} for own in ("Tides turn twice a day", "Owls hunt at night")
    ]
    pq.write_table(pa.table({"page": pages}), tmp_path / "in.parquet")
    reading = esdup.ReadOptions(text_field="page.body")
    esdup.clean_corpus(tmp_path / "in.parquet", tmp_path / "out.parquet", reading=reading, paragraphs=True)
    assert pq.read_table(tmp_path / "out.parquet")["page"].to_pylist() == [
        pages[0],
        {"body": "Owls hunt at night", "rank": 1},
    ]


@pytest.mark.parametrize("name", ["a.jsonl.zst", "a.jsonl.bz2", "a.jsonl.xz", "a.json.gz", "a.ndjson"])
def test_compressed_output_reads_back(tmp_path, name):
    source = write_records(tmp_path / "in.jsonl", [{"text": text} for text in TEXTS[:3]])
    esdup.clean_corpus(source, tmp_path / name)
    assert [document.text for document in esdup.read([tmp_path / name])] == TEXTS[:2]


def test_standard_input_to_standard_output(tmp_path):
    lines = write_records(tmp_path / "in.jsonl", [{"text": text} for text in TEXTS]).read_text()
    done = run("dedupe", "-", "--output", "-", input=lines, cwd=tmp_path)
    assert rows(done.stdout) == [{"text": TEXTS[place]} for place in KEPT]
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


def test_urls_for_input_output_and_work(tmp_path):
    memory, root = fsspec.filesystem("memory"), f"memory://{tmp_path.name}"
    pq.write_table(pa.table({"text": TEXTS[:2]}), f"{root}/in/a.parquet", filesystem=memory)
    memory.pipe(f"{root}/in/deep/b.jsonl", b'{"text": "The ferry leaves at dawn!"}\n{"text": "new"}\n')
    assert [document.text for document in esdup.read([f"{root}/in/*.parquet"])] == TEXTS[:2]
    esdup.clean_corpus(f"{root}/in", f"{root}/out/", work=f"{root}/work", partitions=2)
    assert [document.text for document in esdup.read([f"{root}/out"])] == [*TEXTS[:2], "new"]
    assert not memory.find(f"{root}/work")
    esdup.clean_corpus(f"{root}/in", (tmp_path / "out.jsonl").as_uri())
    assert len(read_rows(tmp_path / "out.jsonl")) == 3
    with pytest.raises(esdup.InputError, match="no such file"):
        esdup.clean_corpus(f"{root}/in/*.csv")


def test_credentials_are_left_out_of_a_url():
    assert shown_url("sftp://me:p@ss@host/a.jsonl") == "sftp://host/a.jsonl"
    assert shown_url("https://host/a.parquet?signature=secret&x=1") == "https://host/a.parquet"


@pytest.mark.parametrize(
    ("modules", "job"),
    [
        (["pyarrow"], {"output": "out.parquet"}),
        (["distributed"], {"cluster": "unused"}),
        (["fsspec.core"], {"output": "memory://out/"}),
    ],
)
def test_missing_extra_is_named(tmp_path, monkeypatch, modules, job):
    monkeypatch.chdir(tmp_path)
    for module in modules:
        monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(esdup.UsageError, match=r"\.\[corpus\]"):
        esdup.clean_corpus(write_records(tmp_path / "in.jsonl", [{"text": "one"}]), **job)


@pytest.mark.parametrize(
    ("make", "votes_of"),
    [
        (pandas.DataFrame, lambda frame: frame["votes"].tolist()),
        (polars.DataFrame, lambda frame: frame["votes"].to_list()),
        (pa.table, lambda table: table["votes"].to_pylist()),
        (lambda columns: pa.table(polars.DataFrame(columns)), lambda table: table["votes"].to_pylist()),
        (datasets.Dataset.from_dict, lambda dataset: list(dataset["votes"])),
    ],
)
def test_frames_come_back_as_they_went_in(make, votes_of, tmp_path):
    asked = ["Why?", "Why?", "Why?", "Why?", None, None]
    data = make({"asked": asked, "said": [*TEXTS, None, None], "votes": list(range(6))})
    kept = esdup.drop_duplicates(data, text_field=["asked", "said"])
    assert (type(kept), votes_of(kept)) == (type(data), [*KEPT, 4, 5])
    with esdup.Index(data=tmp_path, lean=True) as index:
        assert index.add(kept, text_field=["asked", "said"]).count == 5


@pytest.mark.parametrize("make", [list, tuple, pandas.Series, polars.Series, pa.array])
def test_plain_strings(make):
    kept = esdup.drop_duplicates(make(TEXTS[:3]))
    assert (type(kept), list(kept)) == (type(make(TEXTS)), list(make(TEXTS[:2])))
    assert [member.keep for member in esdup.dedupe(make(TEXTS[:3]))] == [True, True, False]


def test_web_link_is_read_but_never_followed(tmp_path):
    write_records(tmp_path / "a.jsonl", [{"text": text} for text in TEXTS[:3]])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        try:
            assert esdup.clean_corpus(f"{site}/a.jsonl?token=secret").duplicates == 1
            assert len(list(esdup.read([f"{site}/"]))) == 1  # the page that lists a.jsonl
            with pytest.raises(esdup.InputError, match=r"/b\.jsonl: no such file"):
                esdup.clean_corpus(f"{site}/b.jsonl?token=secret")
        finally:
            server.shutdown()
