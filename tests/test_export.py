import csv
import io
import math

import pytest

from twin.export import csv_file, unguarded, write_csv

TEXTS = [
    "=1+1",
    "+A1",
    "-A1",
    "@SUM(A1)",
    " =1",
    "a;=1+1",
    "a\t=1",
    "a\n=1",
    'a;"=1"',
    "'=1",
    "-1+1",
    "'t Hof",
]


def written(*cells):
    write_csv(text := io.StringIO(), ["first", "=second"], [cells])
    return text.getvalue()


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_expects(separator):
    rows = csv.reader(io.StringIO(written(*TEXTS, "a\r=1"), newline=""), delimiter=separator)
    assert not [cell for row in rows for cell in row if cell.lstrip().startswith(tuple("=+-@"))]


def test_text_comes_back_as_it_was():
    _, row = csv.reader(io.StringIO(written(*TEXTS)))
    assert [unguarded(cell) for cell in row] == TEXTS


def test_numbers_stay_numbers_and_those_with_no_value_are_empty():
    assert written(-1, -2.5, "-1", math.nan, -math.inf, None).endswith("\n-1,-2.5,-1,,,\n")


def test_a_download_tells_excel_its_encoding():
    assert csv_file(["name"], [["Säge"]]) == "name\nSäge\n".encode("utf-8-sig")
