"""What a file format hands over: a header, and the rows below it as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from twin.errors import InputError
from twin.tables.header import Header
from twin.unpacking import refusal
from twin.wording import listed

NO_HEADER = "it has no row of column names. Put one above the data."


class Source(NamedTuple):
    """Where a table came from, in the words that messages use."""

    name: str
    row_word: str = "line"

    def error(self, cause: str, line: int | None = None) -> InputError:
        place = self.name if line is None else f"{self.name}, {self.row_word} {line}"
        return refusal(place, cause)

    def mention(self, lines: Sequence[int]) -> str:
        """Such as "line 7", or "lines 7, 9, 12 and 40 more"."""
        return f"{self.row_word}{'s' * (len(lines) > 1)} {listed(lines, 3)}"


@dataclass(frozen=True)
class RawRows:
    source: Source
    header: Header
    rows: Iterator[tuple[int, list[str]]]
    """Each with its line in the file, from 1."""
    separator: str = ""
    notes: tuple[str, ...] = ()
