"""Tables for people to open in a spreadsheet, in which no text becomes a formula."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

Rows = Iterable[Sequence[object]]

# Where the comma is the decimal mark, Excel starts a cell at a semicolon and then overlooks our quotes.
_CELL_START = r"(?:^|(?<=[;\t\n]))"
_FORMULA = re.compile(rf"{_CELL_START}(?=['\" ]*[-=+@])")
_GUARD = re.compile(rf"{_CELL_START}'(?=['\" ]*[-=+@])")
_NEGATIVE_NUMBER = re.compile(r"-\d+(?:\.\d+)?", re.ASCII)


def write_csv(stream: TextIO, header: Sequence[str], rows: Rows) -> None:
    _write_rows(stream, [header])
    _write_rows(stream, rows)


def csv_chunks(header: Sequence[str], batches: Iterable[Rows]) -> Iterator[bytes]:
    """A file to download, a batch of rows at a time."""
    yield _text([header]).encode("utf-8-sig")  # without the mark, Excel would not read it as UTF-8
    for rows in batches:
        yield _text(rows).encode()


def csv_file(header: Sequence[str], rows: Rows) -> bytes:
    return b"".join(csv_chunks(header, [rows]))


def unguarded(text: str) -> str:
    """A cell as it was before it was written."""
    return _GUARD.sub("", text)


def _text(rows: Rows) -> str:
    _write_rows(text := io.StringIO(), rows)
    return text.getvalue()


def _write_rows(stream: TextIO, rows: Rows) -> None:
    csv.writer(stream, lineterminator="\n").writerows(map(_cell, row) for row in rows)


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value, 4) if math.isfinite(value) else None
    if not isinstance(value, str) or _NEGATIVE_NUMBER.fullmatch(value):
        return value
    # The csv module would leave a lone carriage return unquoted, and it would start a row.
    return _FORMULA.sub("'", value.replace("\r\n", "\n").replace("\r", "\n"))
