"""Numbers as people write them: 12,5 and 1 234.5, −7, (7) and 7-, n/a and #DIV/0!."""

import re
from dataclasses import dataclass
from enum import IntFlag

import numpy as np
import polars as pl
from numpy.typing import NDArray

_MISSING = (
    r"(?i)^(?:|[-–—−.?]+|n/?a|n\.a\.|<na>|[-+]?(?:nan|inf|infinity|∞)|nat|null|none|nil|#[a-z/0]+[!?]?)$"
)


class Kind(IntFlag):
    """What a spelling is. A whole number has no flag, and a column has those of all its cells."""

    MISSING = 1
    TEXT = 2
    POINT = 4
    """A number only if the decimal mark is a point: 1.5 or 1,234.5."""
    COMMA = 8
    EITHER_POINT = 16
    """1.234, which is over a thousand where the decimal mark is a comma."""
    EITHER_COMMA = 32


@dataclass(frozen=True)
class Numbers:
    """The value of each spelling under each decimal mark; NaN where it is no number under either."""

    with_point: NDArray[np.float64]
    with_comma: NDArray[np.float64]
    kind: NDArray[np.uint8]


def parse_numbers(spellings: pl.Series, cell_units: tuple[str, ...] = ()) -> Numbers:
    with_point = spellings.cast(pl.Float64, strict=False).to_numpy(writable=True)
    with_comma = with_point.copy()
    kind = np.where(spellings.str.contains(".", literal=True), Kind.POINT, 0).astype(np.uint8)
    doubtful = ~np.isfinite(with_point) | spellings.str.contains(r"^[-+]?[1-9]\d{0,2}\.\d{3}$").to_numpy()

    written = spellings.filter(doubtful)
    plain = _plain(written, cell_units)
    point, comma = _read(plain, decimal=".", thousands=","), _read(plain, decimal=",", thousands=".")
    with_point[doubtful] = np.where(np.isnan(point), comma, point)
    with_comma[doubtful] = np.where(np.isnan(comma), point, comma)
    tests = {
        Kind.MISSING: written.str.contains(_MISSING).to_numpy(),
        Kind.TEXT: np.isnan(point) & np.isnan(comma),
        Kind.POINT: np.isnan(comma),
        Kind.COMMA: np.isnan(point),
        Kind.EITHER_POINT: np.abs(point) < np.abs(comma),
        Kind.EITHER_COMMA: np.abs(point) > np.abs(comma),
    }
    kind[doubtful] = np.select(list(tests.values()), list(tests), 0)
    return Numbers(with_point, with_comma, kind)


def _plain(written: pl.Series, cell_units: tuple[str, ...]) -> pl.Series:
    """ASCII digits, a leading minus, no unit and no spaces between thousands."""
    units = "|".join(map(re.escape, cell_units))
    return (
        written.str.normalize("NFKC")
        .str.replace_all(r"[−\p{Pd}]", "-")
        .str.replace(rf"(?i)\s*(?:{units})$", "")
        .str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}")
        .str.replace(r"^'?([-+]?) ?", "${1}")
        .str.replace_all(r"[ '’](\d{3})", "${1}")
    )


def _read(plain: pl.Series, *, decimal: str, thousands: str) -> NDArray[np.float64]:
    whole = rf"(?:\d*|[1-9]\d{{0,2}}(?:[{thousands}]\d{{3}})+)"
    fits = plain.str.contains(rf"^[-+]?{whole}(?:[{decimal}]\d*)?(?:[eE][-+]?\d+)?$").to_numpy()
    digits = plain.str.replace_all(thousands, "", literal=True).str.replace(decimal, ".", literal=True)
    values = digits.cast(pl.Float64, strict=False).to_numpy()
    return np.where(fits & np.isfinite(values), values, np.nan)
