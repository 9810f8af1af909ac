"""Packing rows of text into small integers.

Measurements repeat: ten million cells may hold a few hundred spellings. Each spelling is kept and
interpreted once, and a cell is its index, which makes a table small and every later step cheap.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, count

import numpy as np
import polars as pl
from numpy.typing import NDArray

from twin.tables import limits
from twin.tables.rows import RawRows
from twin.unpacking import too_large

_CELLS_A_BATCH = 50_000
_SPELLINGS_REMEMBERED = 200_000
"""Then the index starts afresh, so that a column of unique times does not fill memory with Python strings."""

Codes = NDArray[np.unsignedinteger]


@dataclass(frozen=True)
class Cells:
    spellings: pl.Series
    """Trimmed text. The same text may occur more than once."""
    codes: Codes
    """(columns, rows), indices into `spellings`."""
    lines: NDArray[np.int64]
    """(rows,)"""
    written: NDArray[np.int64]
    """(rows,), how many cells each row had before it was padded to the header's width."""


def pack_cells(raw: RawRows) -> Cells:
    width = len(raw.header.headings)
    lines, written = array("q"), array("q")
    blocks: list[Codes] = [np.empty((width, 0), np.uint8)]
    spellings: list[pl.Series] = []
    index = defaultdict[str, int](count().__next__)
    for batch in _batches(raw, lines, written):
        first_code = sum(map(len, spellings))
        codes = np.fromiter(map(index.__getitem__, chain.from_iterable(batch)), np.uint32, len(batch) * width)
        smallest = np.min_scalar_type(first_code + len(index))
        blocks.append((codes + first_code).reshape(-1, width).T.astype(smallest, order="C"))
        if len(index) > _SPELLINGS_REMEMBERED:
            spellings.append(_trimmed(list(index)))
            index = defaultdict(count().__next__)
    spellings.append(_trimmed(list(index)))
    return Cells(pl.concat(spellings), np.concatenate(blocks, axis=1), np.asarray(lines), np.asarray(written))


def _trimmed(texts: list[str]) -> pl.Series:
    """A no-break space, as in text from a web page, looks like any other and must name the same thing."""
    spaced = pl.Series(texts, dtype=pl.String).str.replace_all("[\xa0\u202f]", " ")
    return spaced.str.strip_chars(" \t\r\n\0\u3000\u200b\ufeff")


def _batches(raw: RawRows, lines: "array[int]", written: "array[int]") -> Iterator[list[list[str]]]:
    """Rows of the header's width. The line and the first width of each are appended as it passes."""
    width = len(raw.header.headings)
    rows_a_batch = max(_CELLS_A_BATCH // width, 1)
    header, batch = raw.header.cells, []
    for line, row in raw.rows:
        if line > limits.MAX_ROWS:
            raise raw.source.error(too_large("rows", limits.MAX_ROWS))
        # Files joined end to end repeat the header, and the byte-order mark before it.
        if not row or (row[-1] == header[-1] and [row[0].lstrip("\ufeff"), *row[1:]] == header):
            continue
        lines.append(line)
        written.append(len(row))
        batch.append(row if len(row) == width else _fitted(row, line, raw))
        if len(batch) == rows_a_batch:
            if len(lines) * width > limits.MAX_CELLS:
                raise raw.source.error(too_large("cells", limits.MAX_CELLS))
            yield batch
            batch = []
    yield batch


def _fitted(row: list[str], line: int, raw: RawRows) -> list[str]:
    width = len(raw.header.headings)
    if "".join(row[width:]).strip() and not row[0].startswith("#"):
        raise raw.source.error(
            f"it has {len(row)} cells, but the header names {width}. Name every column, and put quotes "
            f"round any cell that holds {raw.separator!r}, such as a number with a decimal comma.",
            line,
        )
    return row[:width] + [""] * (width - len(row))
