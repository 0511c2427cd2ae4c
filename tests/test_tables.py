import csv
import datetime
import json
import zipfile

import pytest
from python_calamine import CalamineWorkbook

from esdup.errors import UsageError
from esdup.output import tables
from esdup.output.tables import check_table_path, write_table
from esdup.reading import read_rows


def sheet_rows(path):
    return CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()


@pytest.mark.parametrize("extension", [".jsonl", ".jsonl.gz", ".json", ".csv", ".tsv", ".XLSX"])
def test_rows_read_back_intact(tmp_path, extension):
    rows = [{"编号": "007", "正文": ' 明天,\t"有雨"\n😀'}, {"编号": "8", "正文": "<r>a & b</r>"}]
    path = tmp_path / f"out{extension}"
    write_table(path, iter(rows), ["编号", "正文"])
    assert [row for _, row in read_rows([path])] == rows
    assert list(tmp_path.iterdir()) == [path]


def test_json_keeps_each_row_as_it_is(tmp_path):
    rows = [{"b": 10**30, "a": "\ud800"}, {"c": [None, {"d": True}]}]
    for expected in (rows, []):
        write_table(tmp_path / "a.json", expected, ["a"])
        assert json.loads((tmp_path / "a.json").read_bytes()) == expected


def test_csv_text_never_becomes_a_formula(tmp_path):
    formulae = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =A1", "\t1", "＝A1"]
    others = [-5, "-5", "-1.5e3", "a=b", None, ["中"]]
    write_table(tmp_path / "a.csv", [{"=h": value} for value in formulae + others], ["=h"])
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        cells = [cell for [cell] in csv.reader(file)]
    assert cells == [
        "\ufeff'=h",
        *(f"'{text}" for text in formulae),
        "-5",
        "-5",
        "-1.5e3",
        "a=b",
        "",
        '["中"]',
    ]


def test_excel_keeps_types_and_holds_no_formula(tmp_path):
    values = ["=1+1", "{=A1}", "http://example.com/", -5, 0.5, True, datetime.date(2024, 3, 15)]
    write_table(tmp_path / "a.xlsx", [{"=h": value} for value in [*values, 10**18 + 1]], ["=h"])
    assert sheet_rows(tmp_path / "a.xlsx") == [[value] for value in ["=h", *values, str(10**18 + 1)]]
    with zipfile.ZipFile(tmp_path / "a.xlsx") as archive:
        assert b"<f" not in archive.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize(
    ("texts", "message"),
    [(["a" * 32768], '"text" in row 2'), (["😀" * 16384], "32,767 characters"), (["a"] * 3, "3 rows")],
)
def test_past_excels_limits_the_old_file_stays(tmp_path, monkeypatch, texts, message):
    monkeypatch.setattr(tables, "_EXCEL_ROWS", 3)
    path = tmp_path / "a.xlsx"
    write_table(path, [{"text": "b" * 32767}] * 2, ["text"])
    with pytest.raises(UsageError, match=message):
        write_table(path, [{"text": text} for text in texts], ["text"])
    assert sheet_rows(path) == [["text"], ["b" * 32767], ["b" * 32767]]
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "message"), [("a.txt", "must end in"), ("gone/a.csv", "does not exist")])
def test_paths_that_cannot_be_written(tmp_path, name, message):
    with pytest.raises(UsageError, match=message):
        check_table_path(tmp_path / name)
