"""A clean table, whose columns give numbers or labels and can say where a bad cell is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from twin.errors import InputError
from twin.tables.cells import Codes
from twin.tables.delimited import ENCODING_ADVICE, UNDECODABLE
from twin.tables.numbers import Kind, Numbers
from twin.tables.rows import Source

_FULL_WIDTH = "[\uff01-\uff5e]"
"""Letters as an East Asian keyboard may type them. A name that is typed both ways is one name."""


@dataclass(frozen=True)
class Spellings:
    """The texts that a table's cells point to, and what is known of its decimal mark."""

    texts: pl.Series
    numbers: Numbers
    stated_decimal: str | None
    likely_decimal: str | None


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    unit: str
    source: Source
    lines: NDArray[np.int64]
    codes: Codes
    spellings: Spellings

    def __len__(self) -> int:
        return len(self.codes)

    def error(self, row: int, cause: str) -> InputError:
        """A refusal that quotes the cell, so `cause` continues the sentence: "is not a number."."""
        text = self.spellings.texts[int(self.codes[row])]
        return self.source.error(f"{text[:60]!r} in the column {self.name!r} {cause}", int(self.lines[row]))

    def numbers(self) -> NDArray[np.float64]:
        """NaN where a cell is empty or says that it has no value. Other text is refused."""
        if self._kinds & Kind.TEXT:
            raise self.error(self._first(Kind.TEXT), "is not a number. Correct the cell or empty it.")
        return self.numbers_among_text()

    def numbers_among_text(self) -> NDArray[np.float64]:
        """NaN for other text too, which the caller reads in its own way."""
        return self._values(self._decimal())[self.codes]

    def tally(self) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """The numbers that occur and how often, to judge a column by. It refuses nothing."""
        used, counts = self._used
        values = self._values(self._decimal(or_else="comma"))[used]
        return values[~np.isnan(values)], counts[~np.isnan(values)]

    def text_cells(self) -> int:
        """How many cells are neither numbers nor missing."""
        used, counts = self._used
        return int(counts[self.spellings.numbers.kind[used] == Kind.TEXT].sum())

    def is_missing(self) -> NDArray[np.bool_]:
        missing: NDArray[np.bool_] = self.spellings.numbers.kind[self.codes] == Kind.MISSING
        return missing

    def texts(self) -> tuple[pl.Series, NDArray[np.int32]]:
        """The spellings in use, and for each row an index into them."""
        used, _ = self._used
        position = np.zeros(len(self.spellings.texts), np.int32)
        position[used] = np.arange(len(used))
        return self.spellings.texts.gather(used), position[self.codes]

    def labels(self) -> tuple[list[str], NDArray[np.int32]]:
        """The distinct names, with 7.0 as "7", and for each row an index into them."""
        texts, index = self.texts()
        if (damaged := texts.str.contains(UNDECODABLE).to_numpy()).any():
            raise self.error(int(damaged[index].argmax()), f"is in another encoding. {ENCODING_ADVICE}")
        names = texts.str.normalize("NFC").str.replace(r"^(-?\d+)[.,]0+$", "${1}")
        if names.str.contains(_FULL_WIDTH).any():
            name = pl.col("name")
            names = names.to_frame("name").select(name.min().over(name.str.normalize("NFKC"))).to_series()
        distinct = names.rank("dense").to_numpy().astype(np.int32) - 1
        return names.unique().sort().to_list(), distinct[index]

    @cached_property
    def _used(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        if 16 * len(self) < len(self.spellings.texts):  # or each of many columns would count through them all
            return np.unique(self.codes.astype(np.int64), return_counts=True)
        counts = np.bincount(self.codes.astype(np.intp))
        used = np.flatnonzero(counts)
        return used, counts[used]

    @cached_property
    def _kinds(self) -> Kind:
        return Kind(int(np.bitwise_or.reduce(self.spellings.numbers.kind[self._used[0]])))

    def _first(self, kinds: Kind) -> int:
        return int(np.argmax(self.spellings.numbers.kind[self.codes] & kinds.value > 0))

    def _values(self, decimal: str) -> NDArray[np.float64]:
        numbers = self.spellings.numbers
        return numbers.with_comma if decimal == "comma" else numbers.with_point

    def _decimal(self, or_else: str | None = None) -> str:
        """The mark that settles 1,234 and 1.234: the user's, the column's own, or else the file's."""
        either = self._kinds & (Kind.EITHER_POINT | Kind.EITHER_COMMA)
        if self.spellings.stated_decimal or not either:
            return self.spellings.stated_decimal or "point"
        shown = self._kinds & (Kind.POINT | Kind.COMMA)
        if shown in (Kind.POINT, Kind.COMMA):
            return "point" if shown == Kind.POINT else "comma"
        # The rest of the file may confirm a decimal mark, but is too weak to multiply by a thousand.
        likely = self.spellings.likely_decimal
        if either == Kind.EITHER_POINT and likely != "comma":
            return "point"
        if either == Kind.EITHER_COMMA and likely == "comma":
            return "comma"
        if or_else:
            return or_else
        raise self.error(
            self._first(either), "may hold decimals or thousands. Set the option decimal to point or comma."
        )


@dataclass(frozen=True)
class Table:
    source: Source
    columns: tuple[Column, ...]
    lines: NDArray[np.int64]
    """(rows,), the line of the file on which each row starts."""
    hollow_lines: NDArray[np.int64]
    """Lines of bare separators. They are not rows, though to some callers they mean "nothing measured"."""
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.lines)

    def mention(self, lines: NDArray[np.int64]) -> str:
        return self.source.mention(lines.tolist())
