"""Finding the row of column names among titles, export details, group names and units."""

import re
import unicodedata
from collections.abc import Callable, Container, Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

ROWS_SEARCHED = 60

_UNIT_SPELLINGS = {
    "m": "meter meters metre metres",
    "cm": "centimeters centimetres",
    "mm": "millimeters millimetres",
    "km": "",
    "in": "inch inches",
    "ft": "foot feet",
    "px": "pixel pixels",
    "deg": "° degree degrees",
    "rad": "",
    "s": "sec secs seconds",
    "ms": "millis milliseconds",
    "us": "μs",
    "ns": "",
    "min": "minutes",
    "h": "hours",
    "utc": "",
    "db": "",
    "dbm": "-dbm",
    "%": "percent",
}
UNITS = {spelling: unit for unit, others in _UNIT_SPELLINGS.items() for spelling in (unit, *others.split())}

_WITH_UNIT = re.compile(r"(.*\S)\s*[(\[]\s*(?:in )?([^()\[\]]+?)\s*[)\]]|(.*\S)\s*(?:/| in )\s*(\S+)")
_VALUE = re.compile(r"(?i)[-−+(]?[.,]?\d[-−\d.,:;/|\s]*(?:[et][-+]?\d.*)?\)?|n/?a|nan|null|none|-+")
"""A number, a date, or a word for having neither."""
_UNIT_CELL = re.compile(r"-|[(\[].*[)\]]")


class Heading(NamedTuple):
    name: str
    unit: str = ""
    """A value of `UNITS`, one of the caller's from a row of units, or empty."""


class Header(NamedTuple):
    score: int
    rows_used: int
    """How many rows precede the data."""
    cells: list[str]
    """The row as it was written, to know it when it is repeated."""
    headings: list[Heading]


def parse_heading(cell: str) -> Heading:
    """Split "x (m)", "RSSI [dBm]" or "y / ft". Other brackets, as in "AP1 (5 GHz)", stay in the name."""
    text = re.sub("[\n\xa0\u202f]", " ", unicodedata.normalize("NFC", cell)).strip().lstrip("\ufeff")
    if len(text) < 200 and (match := _WITH_UNIT.fullmatch(text)):
        name, unit = (group for group in match.groups() if group)
        if unit.casefold() in UNITS:
            return Heading(name, UNITS[unit.casefold()])
    return Heading(text)


def find_header(
    rows: Sequence[list[str]], familiarity: Callable[[Sequence[Heading]], int], more_units: Sequence[str] = ()
) -> Header | None:
    """The first of the rows that names the most columns, or None if all are empty or numbers."""
    widest = max(map(len, rows), default=0)
    scores = [_score(row, widest, familiarity) for row in rows]
    if not any(scores):
        return _numbered_header(rows)
    known = {unit.casefold(): unit.casefold() for unit in more_units} | UNITS
    at = scores.index(max(scores))
    cells, rows_used = rows[at], at + 1
    names = [re.sub(r"^\s*[#%]\s*(?=\w)", "", cells[0]), *cells[1:]]  # as NumPy and MATLAB write it
    if at > 0 and _interlock(rows[at - 1], names):
        names = _overlay(rows[at - 1], names)
    elif (
        rows_used < len(rows)
        and _interlock(names, rows[rows_used])
        and not _are_units(rows[rows_used], known)
    ):
        names = _overlay(names, rows[rows_used])
        rows_used += 1
    headings = [parse_heading(name) for name in names]
    if rows_used + 1 < len(rows) and _are_units(rows[rows_used], known):
        units = [known.get(cell.strip(" ()[]").casefold(), "") for cell in rows[rows_used]]
        units += [""] * len(headings)
        headings = [
            Heading(name, unit or below) for (name, unit), below in zip(headings, units, strict=False)
        ]
        rows_used += 1
    return Header(scores[at], rows_used, cells, headings)


def _numbered_header(rows: Sequence[list[str]]) -> Header | None:
    """Columns may be named 1, 2, 3."""
    names = [cell.strip() for cell in rows[0]] if rows else []
    if len(names) < 2 or not all(name.isdecimal() for name in names):
        return None
    is_rising = all((len(a), a) < (len(b), b) for a, b in pairwise(names))
    return Header(1, 1, rows[0], [Heading(name) for name in names]) if is_rising else None


def _score(row: list[str], widest: int, familiarity: Callable[[Sequence[Heading]], int]) -> int:
    cells = {text for cell in set(row) if (text := cell.strip())}
    # A serial number, such as 00:11:22:33:44:55, looks like a value to all but the caller.
    words = [c for c in cells if not _VALUE.fullmatch(c) or (len(c) > 10 and familiarity([Heading(c)]))]
    if not words:
        return 0
    score = len(words) + 2 * familiarity([parse_heading(word) for word in words])
    # "Date,2026-01-31" has a familiar word too, but does not span the table.
    return 2 * score if 2 * len(row) > widest else score


def _interlock(upper: list[str], lower: list[str]) -> bool:
    """Whether two rows are one header, as when "x" spans both and "RSSI" spans "A", "B" and "C"."""
    pairs = [(a.strip(), b.strip()) for a, b in zip(upper, lower, strict=False)]
    return (
        sum(bool(a and not b) for a, b in pairs) >= 2
        and any(b and not a for a, b in pairs)
        and not any(_VALUE.fullmatch(cell) for pair in pairs for cell in pair)
    )


def _overlay(upper: list[str], lower: list[str]) -> list[str]:
    return [below.strip() or above for above, below in zip_longest(upper, lower, fillvalue="")]


def _are_units(row: list[str], known: Container[str]) -> bool:
    filled = [text for cell in row if (text := cell.strip())]
    units = [text for text in filled if text.casefold() in known or _UNIT_CELL.fullmatch(text)]
    has_numbers = any(_VALUE.fullmatch(text) for text in filled if text != "-")
    is_bare_name = set(units) == {"-"} and units != filled  # as in "Saw,-,-"
    return not (has_numbers or is_bare_name) and 2 * len(units) > len(filled)
