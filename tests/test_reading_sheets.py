"""What a workbook shows beyond its cells' values."""

import io
import zipfile

import pytest
import xlsxwriter
from test_reading_office import needs_libreoffice, zipped

from esdup.errors import InputError
from esdup.reading import MemoryFile, read_rows
from esdup.reading.office import libreoffice

# A picture of one pixel, whose colour goes in the gap. XlsxWriter 3.2.0 needs at least 44 bytes.
GIF = b"GIF89a\1\0\1\0\x80\0\0%b\0\0\0,\0\0\0\0\1\0\1\0\0\2\2D\1\0;" + bytes(9)


def workbook(*, notation=False, drawn=None, **options):
    """`drawn` names the method that puts something different in each of the last two rows."""
    with xlsxwriter.Workbook(data := io.BytesIO(), options) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "question", book.add_format({"underline": 1}))
        raised, underlined = (book.add_format({style: 1}) for style in ("font_script", "underline"))
        if notation:
            sheet.write_rich_string("A2", "Is 2", raised, "3", " < 9 ", underlined, "odd", "?")
        for cell, colour in {"3": "red", "4": "tan"}.items():
            sheet.write(f"A{cell}", "Name it.")
            if drawn == "insert_textbox":
                sheet.insert_textbox(f"B{cell}", colour)
            elif drawn:
                getattr(sheet, drawn)(f"B{cell}", "a.gif", {"image_data": io.BytesIO(GIF % colour.encode())})
    return data.getvalue()


def texts(data, name="a.xlsx"):
    return [document.text for document, _ in read_rows([MemoryFile(name, data)])]


@pytest.mark.parametrize("inline_strings", [False, True])
def test_exponents_and_underlines(inline_strings):
    assert texts(workbook(notation=True, constant_memory=inline_strings))[0] == "Is 2^3 < 9 <u>odd</u>?"


def test_notation_in_xml_that_is_laid_out_on_lines():
    with zipfile.ZipFile(io.BytesIO(workbook(notation=True))) as archive:
        parts = {name: archive.read(name).replace(b"<rPr>", b"\n <rPr>\n  ") for name in archive.namelist()}
    assert texts(zipped(parts))[0] == "Is 2^3 < 9 <u>odd</u>?"


@pytest.mark.parametrize("drawn", ["insert_image", "embed_image", "insert_textbox"])
def test_what_is_drawn_in_a_row_joins_its_text_and_not_its_record(drawn):
    (first, row), (second, _) = read_rows([MemoryFile("a.xlsx", workbook(drawn=drawn))])
    assert first.text.startswith("Name it.\n") and first.text != second.text and first.id != second.id
    assert row["question"] == "Name it."


def test_a_passage_that_is_merged_over_rows_belongs_to_each_question():
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column("B2", ["question", "Who?", "Why?", "Why?", "How?"])
        sheet.write("C2", "passage")
        sheet.merge_range("C3:C4", "Ann left.")
        sheet.write("C5", "Bo came.")
    assert texts(data.getvalue()) == ["Ann left.\nWho?", "Ann left.\nWhy?", "Bo came.\nWhy?", "How?"]


def test_a_text_that_is_a_formula_with_no_result_is_refused():
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["id", "text"], ["a", "one"], ["b"]]):
            sheet.write_row(number, 0, row)
        for cell in ("C2", "B3", "B4"):
            sheet.write_formula(cell, "=A2&A3", None, "")
    errors = []
    rows = read_rows([MemoryFile("a.xlsx", data.getvalue())], on_error=errors.append)
    assert [document.id for document, _ in rows] == ["a"]
    assert [str(error).split(", ")[2][:28] for error in errors] == [
        f"row {n}: a formula was saved w" for n in (3, 4)
    ]


@needs_libreoffice
@pytest.mark.parametrize("features", [{}, {"notation": True}, {"drawn": "insert_image"}], ids=str)
def test_a_binary_workbook_needs_libreoffice_only_for_more_than_its_values(features, monkeypatch):
    binary = libreoffice.convert(workbook(**features), "Calc MS Excel 2007 XML", "xls")
    if features:
        found = texts(binary, "a.xls")
        assert found[0] == "Is 2^3 < 9 <u>odd</u>?" if "notation" in features else found[0] != found[1]
    monkeypatch.setattr(libreoffice, "program", lambda: None)
    if features:
        with pytest.raises(InputError, match=r"exponents, underlining or pictures.*save it as \.xlsx"):
            texts(binary, "a.xls")
    else:
        assert texts(binary, "a.xls") == ["Name it."] * 2
