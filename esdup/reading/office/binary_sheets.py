"""Excel 97's workbooks, of which calamine reads only the cells' plain values."""

import io
import re

from esdup.errors import InputError
from esdup.reading.office import libreoffice

_DRAWN_OBJECT = re.compile(rb"\x5d\0..\x15\0\x12\0[\0-\x06\x08\x09\x1e]\0", re.DOTALL)
"""The record of a shape, a chart, a text box or a picture. Other kinds are comments, buttons and filters."""


def as_xlsx_if_formatted(data: bytes) -> bytes:
    """The workbook as it is if its plain values say everything, and otherwise converted by LibreOffice."""
    if not _shows_more_than_values(data):
        return data
    if not libreoffice.program():
        raise InputError(
            "its exponents, underlining or pictures can be read only with LibreOffice Calc; "
            "install that, or save it as .xlsx"
        )
    return libreoffice.convert(data, "MS Excel 97", "xlsx")


def _shows_more_than_values(data: bytes) -> bool:
    import xlrd  # type: ignore[import-untyped]

    try:
        with xlrd.open_workbook(
            file_contents=data,
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        ) as book:
            if _DRAWN_OBJECT.search(book.mem):
                return True
            marked = {
                number
                for number, font in enumerate(book.font_list)
                if font.escapement or font.underline_type or font.struck_out
            }
            for sheet in book if marked else ():
                for cell, runs in sheet.rich_text_runlist_map.items():
                    first_font = book.xf_list[sheet.cell_xf_index(*cell)].font_index
                    if marked.intersection([first_font, *(font for _, font in runs)]):
                        return True
    except Exception:  # xlrd raises every kind on a record that it does not expect
        return True
    return False
