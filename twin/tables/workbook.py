"""Rows of the right sheet of a workbook."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from twin.tables import limits
from twin.tables.header import ROWS_SEARCHED, Header, find_header
from twin.tables.rows import NO_HEADER, RawRows, Source
from twin.tables.settings import Settings
from twin.tables.shown import Shown, shown_cells

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def workbook_rows(stream: IO[bytes], source: Source, settings: Settings) -> RawRows:
    """The sheet that was asked for, or else the first of those with the most familiar columns."""
    book = _opened(stream, source)
    best: tuple[int, CalamineSheet, Header] | None = None
    familiarity = {}
    for name in _sheet_names(book, source, settings.sheet):
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        head = [row for _, row in islice(_numbered_rows(sheet), ROWS_SEARCHED)]
        if header := find_header(head, settings.familiarity, settings.cell_units):
            familiarity[name] = settings.familiarity(header.headings)
            if best is None or familiarity[name] > best[0]:
                best = familiarity[name], sheet, header
    if best is None:
        raise source.error(NO_HEADER)
    points, sheet, header = best
    alike = [repr(name) for name in familiarity if name != sheet.name and familiarity[name] == points]
    note = f"Read the sheet {sheet.name!r} only. For {' or '.join(alike)}, set the option sheet."
    rows = _numbered_rows(
        sheet, shown_cells(stream, sheet.name, sheet.end or (0, 0)) if settings.as_shown else None
    )
    return RawRows(
        Source(f"{source.name}, sheet {sheet.name!r}", "row"),
        header,
        islice(rows, header.rows_used, None),
        notes=(note,) if alike else (),
    )


def filled_sheets(stream: IO[bytes], source: Source) -> list[str]:
    """The names of those that are neither hidden nor empty."""
    book = _opened(stream, source)
    return [
        name
        for name in _sheet_names(book, source, None)
        if book.get_sheet_by_name(name, load_merged_cells=False).start
    ]


@contextmanager
def refusing_damage(source: Source) -> Iterator[None]:
    try:
        yield
    except (CalamineError, zipfile.BadZipFile, NotImplementedError, RuntimeError):
        raise source.error(
            "it cannot be opened as a workbook: it is damaged, locked or another kind of archive. "
            "Unpack it, or save it again as xlsx or CSV."
        ) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise source.error("the compressed file is damaged or cut short. Copy it again.") from None


def _opened(stream: IO[bytes], source: Source) -> CalamineWorkbook:
    if zipfile.is_zipfile(stream):
        _require_modest_size(stream, source)
    stream.seek(0)
    return CalamineWorkbook.from_filelike(stream)


def _sheet_names(book: CalamineWorkbook, source: Source, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if named := [s.name for s in sheets if s.name.strip().casefold() == wanted.strip().casefold()]:
        return named
    choices = ", ".join(repr(sheet.name) for sheet in sheets)
    raise source.error(f"it has no sheet {wanted!r}. Set the option sheet to one of {choices}.")


def _numbered_rows(sheet: CalamineSheet, shown: Shown | None = None) -> Iterator[tuple[int, list[str]]]:
    if sheet.start is None:
        return
    # A cell merged downwards, such as one position beside its scans, holds for each of its rows.
    last_row_of = {top: bottom for top, (bottom, _) in sheet.merged_cell_ranges if bottom > top[0]}
    carried: dict[int, tuple[int, str]] = {}
    for index, cells in enumerate(sheet.iter_rows()):
        row = [_spelt(cell) if type(cell) is float else str(cell) for cell in cells]
        if shown:
            row = [shown.get((index, sheet.start[1] + at), text) for at, text in enumerate(row)]
        if last_row_of:
            for at, text in enumerate(row):
                if last_row := last_row_of.get((index, sheet.start[1] + at)):
                    carried[at] = last_row, text
                elif at in carried and index <= carried[at][0] and any(map(str.isdigit, "".join(row))):
                    row[at] = carried[at][1]
        yield index + 1, row


def _spelt(number: float) -> str:
    """12 without its .0, and 1.234 as 1.2340, which no convention takes for thousands."""
    text = repr(number).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." else text


def _require_modest_size(stream: IO[bytes], source: Source) -> None:
    """Calamine allocates every cell up to the farthest one, and aborts the process if it cannot."""
    with zipfile.ZipFile(stream) as archive:
        if sum(part.file_size for part in archive.infolist()) > limits.MAX_UNPACKED_BYTES:
            raise source.error(limits.too_large("bytes when unpacked", limits.MAX_UNPACKED_BYTES))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as sheet_xml:
                    _require_few_cells(sheet_xml, source)


def _require_few_cells(sheet_xml: IO[bytes], source: Source) -> None:
    width, tail = 0, b""
    while chunk := sheet_xml.read(1 << 22):
        cells = _FILLED_CELL.findall(tail + chunk)
        tail = chunk[-200:]
        if cells:
            width = max(width, *map(_column_number, {letters for letters, _ in cells}))
            height = int(cells[-1][1])
            if width * height > limits.MAX_SHEET_CELLS:
                raise source.error(
                    f"a sheet spans {height:,} rows and {width:,} columns, past the limit of "
                    f"{limits.MAX_SHEET_CELLS:,} cells. Delete any stray cell, or save it as CSV."
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
