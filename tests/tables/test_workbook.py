import io
from datetime import datetime

import openpyxl
import pytest

from twin.errors import InputError
from twin.tables import epoch_seconds


def workbook(edit=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if edit:
        edit(sheet)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_the_first_familiar_sheet_is_read_and_its_like_are_named(table_of):
    content = workbook(
        Notes=[["Kept by", "Ann"]],
        Empty=[],
        Early=[["machine", "parts"], ["a", 1]],
        Late=[["machine", "parts"], ["a", 2]],
    )
    table = table_of(content)
    assert table.columns[1].numbers().tolist() == [1]
    assert table.notes == ("Read the sheet 'Early' only. For 'Late', set the option sheet.",)
    assert table_of(content, sheet="late").columns[1].numbers().tolist() == [2]
    with pytest.raises(InputError, match=r"no sheet 'Night'.*'Early', 'Late'"):
        table_of(content, sheet="Night")


def test_a_bad_cell_is_named_by_its_row_in_the_sheet(table_of):
    rows = [[], [], [None, None, "machine", "parts"], [None, None, 7, 1], [], [None, None, 8, "many"]]
    machine, parts = table_of(workbook(Log=rows)).columns
    assert machine.labels()[0] == ["7", "8"]
    with pytest.raises(InputError, match="sheet 'Log', row 6: 'many' in the column 'parts'"):
        parts.numbers()


def test_a_number_cell_is_never_in_doubt_about_its_decimal_mark(table_of):
    table = table_of(workbook(Log=[["parts", "scrap"], [1.234, "1,5"]]))
    assert [column.numbers().tolist() for column in table.columns] == [[1.234], [1.5]]


def test_date_cells_are_times(table_of):
    table = table_of(workbook(Log=[["time", "parts"], [datetime(2026, 1, 1, 10, 0, 0, 250_000), 1]]))
    assert epoch_seconds(table.columns[0]).tolist() == [1767261600.25]


def test_a_cell_merged_downwards_holds_for_each_row(table_of):
    rows = [[], [None, "machine", "parts"], [None, 4, 1], [None, None, 2], [None, 5, 3]]
    table = table_of(workbook(lambda sheet: sheet.merge_cells("B3:B4"), Log=rows))
    assert table.columns[0].numbers().tolist() == [4, 4, 5]


def test_a_stray_cell_far_away_is_refused_before_it_fills_memory(table_of):
    content = workbook(lambda sheet: sheet.cell(1_048_576, 16_384, 1), Log=[["machine"], ["a"]])
    with pytest.raises(InputError, match="spans 1,048,576 rows and 16,384 columns"):
        table_of(content)
