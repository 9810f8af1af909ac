"""Rows of the right sheet of a workbook."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import IO
from zipfile import ZipFile

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from twin.tables.header import ROWS_SEARCHED, Header, find_header
from twin.tables.rows import NO_HEADER, RawRows, Source
from twin.tables.settings import Settings
from twin.tables.shown import Shown, shown_cells
from twin.tables.workbook_size import require_modest_size
from twin.unpacking import ZIP_START, Unreadable

WORKBOOK_STARTS = (ZIP_START, b"\xd0\xcf\x11\xe0")


def is_workbook(archive: ZipFile) -> bool:
    return not {"[Content_Types].xml", "xl/workbook.xml", "mimetype"}.isdisjoint(archive.namelist())


def workbook_rows(stream: IO[bytes], source: Source, settings: Settings, max_bytes: int) -> RawRows:
    """The sheet that was asked for, or else the first of those with the most familiar columns."""
    book = _opened(stream, max_bytes)
    best: tuple[int, CalamineSheet, Header] | None = None
    familiarity = {}
    for name in _sheet_names(book, settings.sheet):
        sheet = _sheet(book, name)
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


def filled_sheets(stream: IO[bytes], max_bytes: int) -> list[str]:
    """The names of those that are neither hidden nor empty."""
    book = _opened(stream, max_bytes)
    return [name for name in _sheet_names(book, None) if _sheet(book, name).start]


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException:  # some damage makes calamine panic, which is no Exception
        raise Unreadable(
            "it cannot be opened as a workbook: it is damaged, or locked with a password. "
            "Save it again as xlsx or CSV."
        ) from None


def _opened(stream: IO[bytes], max_bytes: int) -> CalamineWorkbook:
    require_modest_size(stream, max_bytes)
    stream.seek(0)
    with _refusing_damage():
        return CalamineWorkbook.from_filelike(stream)


def _sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    with _refusing_damage():
        try:
            return book.get_sheet_by_name(name, load_merged_cells=True)
        except MergedCellsNotSupported:  # in ods
            return book.get_sheet_by_name(name, load_merged_cells=False)


def _sheet_names(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if named := [s.name for s in sheets if s.name.strip().casefold() == wanted.strip().casefold()]:
        return named
    choices = ", ".join(repr(sheet.name) for sheet in sheets)
    raise Unreadable(f"it has no sheet {wanted!r}. Set the option sheet to one of {choices}.")


def _numbered_rows(sheet: CalamineSheet, shown: Shown | None = None) -> Iterator[tuple[int, list[str]]]:
    if sheet.start is None:
        return
    # A cell merged downwards, such as one position beside its scans, holds for each of its rows.
    last_row_of = {}
    with suppress(MergedCellsNotSupported):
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
