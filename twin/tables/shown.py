"""The cells of an xlsx sheet that show something other than their number, which calamine does not tell."""

import re
import warnings
from contextlib import closing
from typing import IO
from zipfile import BadZipFile, ZipFile, is_zipfile

Shown = dict[tuple[int, int], str]
"""By row and column, from 0."""

_LITERAL = re.compile(r'"[^"]*"|\\.')
"""In a number format. A percent sign in there does not multiply by a hundred."""


def shown_cells(stream: IO[bytes], sheet: str, last: tuple[int, int]) -> Shown:
    """Percentages and errors, as far as the last row and column that hold anything."""
    from openpyxl import load_workbook  # slow to import, and seldom needed

    if not is_zipfile(stream) or "xl/workbook.xml" not in ZipFile(stream).namelist():
        return {}
    shown = {}
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of features that it would not save
            closing(load_workbook(stream, read_only=True, data_only=True)) as book,
        ):
            rows = book[sheet].iter_rows(max_row=last[0] + 1, max_col=last[1] + 1)
            for cell in (cell for row in rows for cell in row if cell.value is not None):
                if cell.data_type == "e":
                    shown[cell.row - 1, cell.column - 1] = cell.value
                elif cell.data_type == "n" and "%" in _LITERAL.sub("", cell.number_format):
                    shown[cell.row - 1, cell.column - 1] = f"{100 * cell.value:.10f}%"
    except Exception as error:  # openpyxl trusts its input, so damage surfaces as anything
        raise BadZipFile from error
    return shown
