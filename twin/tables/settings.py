"""What the reader of a table needs to be told."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from twin.tables.header import Heading


@dataclass(frozen=True, kw_only=True)
class Settings:
    familiarity: Callable[[Sequence[Heading]], int]
    """Points for the headings that the caller expects. It finds the header, the separator and the sheet."""
    cell_units: tuple[str, ...] = ()
    """Units that may follow a number in its cell, as they need no conversion."""
    separators: str = ",;\t| "
    as_shown: bool = False
    """Whether a workbook's percentages and errors read as 2% and #DIV/0!, not 0.02 and nothing. Slower."""
    sheet: str | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
