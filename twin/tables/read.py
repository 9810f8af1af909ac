"""From a file to a table, leaving out the rows that are not data."""

from io import BufferedReader, BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from twin.tables import limits
from twin.tables.cells import Cells, pack_cells
from twin.tables.delimited import delimited_rows
from twin.tables.numbers import Kind, Numbers, parse_numbers
from twin.tables.rows import RawRows, Source
from twin.tables.settings import Settings
from twin.tables.table import Column, Spellings, Table
from twin.tables.workbook import WORKBOOK_STARTS, workbook_rows
from twin.unpacking import Unreadable, reading, too_large, unpacked

_SUMMARY = r"(?i)^(?:(?:grand |sub)?totals?|sum|summe|gesamt|mean|average|avg|median|min|max|std|stdev):?$"
_COMMENT = r"^(?:# |```)"


def read_table(path: Path, settings: Settings) -> Table:
    """Read CSV, gzipped CSV or a workbook, told apart by content, as an upload may have any name."""
    with reading(str(path)), path.open("rb") as stream:
        if path.stat().st_size > limits.MAX_UNPACKED_BYTES:
            raise Unreadable(too_large("bytes", limits.MAX_UNPACKED_BYTES))
        return _stream_table(stream, Source(path.name), settings, limits.MAX_UNPACKED_BYTES)


def parse_table(
    content: bytes, name: str, settings: Settings, max_bytes: int = limits.MAX_UNPACKED_BYTES
) -> Table:
    """As `read_table`, for a small file that is in memory. `max_bytes` bounds what it unpacks to."""
    return _stream_table(BufferedReader(BytesIO(content)), Source(name), settings, max_bytes)


def _stream_table(stream: BufferedReader, source: Source, settings: Settings, max_bytes: int) -> Table:
    try:
        with reading(source.name):
            if stream.peek(4).startswith(WORKBOOK_STARTS):
                raw = workbook_rows(stream, source, settings, max_bytes)
            else:
                raw = delimited_rows(unpacked(stream), source, settings, max_bytes)
            cells = pack_cells(raw)
    except UnicodeError as error:
        raise source.error(f"it is not in the encoding that the option names: {error}.") from None
    return _tidy_table(raw, cells, settings)


def _tidy_table(raw: RawRows, cells: Cells, settings: Settings) -> Table:
    width = len(cells.codes)
    is_blank = (cells.spellings == "").to_numpy()
    first = _first_filled(cells, is_blank)
    empty = is_blank[first]
    is_remark = cells.spellings.str.contains(_COMMENT).to_numpy()[first]
    is_remark |= _footer(cells, first, empty | is_remark)
    keep = ~(empty | is_remark)

    notes = list(raw.notes)
    if is_remark.any():
        notes.append(f"Left out {raw.source.mention(cells.lines[is_remark].tolist())}: totals or remarks.")
    named_width = max(at + 1 for at, heading in enumerate(raw.header.headings) if heading.name)
    if (short := keep & (cells.written < named_width)).any():
        where = raw.source.mention(cells.lines[short].tolist())
        notes.append(f"Fewer cells than the header on {where}: the last columns were taken as empty.")

    numbers = parse_numbers(cells.spellings, settings.cell_units)
    spellings = Spellings(cells.spellings, numbers, settings.decimal, _likely_decimal(numbers, raw.separator))
    lines, whole = cells.lines[keep], keep.all()
    columns = tuple(
        Column(name, unit, raw.source, lines, codes if whole else codes[keep], spellings)
        for (name, unit), codes in zip(raw.header.headings, cells.codes, strict=True)
        if name or not is_blank[codes].all()
    )
    return Table(
        raw.source, columns, lines, cells.lines[empty & (cells.written >= max(width, 2))], tuple(notes)
    )


def _first_filled(cells: Cells, is_blank: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The code of each row's first cell that is not blank, or of a blank one if it has none."""
    first: NDArray[np.intp] = cells.codes[0].astype(np.intp)
    pending = np.flatnonzero(is_blank[first])
    for codes in cells.codes[1:]:
        first[pending] = codes[pending]
        pending = pending[is_blank[first[pending]]]
    return first


def _footer(cells: Cells, first: NDArray[np.intp], skipped: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The totals, and the lines of prose, that follow the last row of data."""
    footer = np.zeros(len(first), bool)
    last_rows = np.flatnonzero(~skipped)[-20:]
    texts = cells.spellings.gather(first[last_rows])
    is_prose = texts.str.contains(r"\p{L}{3}").to_numpy() & (cells.written[last_rows] == 1)
    is_footer = texts.str.contains(_SUMMARY).to_numpy() | (is_prose & (len(cells.codes) > 1))
    # Where most rows start with "Max", that is somebody's name.
    if is_footer.any() and texts.filter(is_footer).is_unique().all():
        footer[last_rows] = np.logical_and.accumulate(is_footer[::-1])[::-1]
    return footer


def _likely_decimal(numbers: Numbers, separator: str) -> str | None:
    # Spreadsheets separate by semicolons where the comma is taken for decimals.
    if separator == ";" and (numbers.kind == Kind.EITHER_COMMA).any():
        return "comma"
    has_points, has_commas = ((numbers.kind == kind).any() for kind in (Kind.POINT, Kind.COMMA))
    return None if has_points == has_commas else "point" if has_points else "comma"
