"""Moments as people and loggers write them, as seconds since 1970 in UTC."""

from datetime import datetime, timedelta
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from numpy.typing import NDArray

from twin.tables.table import Column
from twin.units import DAY_S

DateOrder = Literal["dmy", "mdy", "either"]
"""With "either", dates that can be read both ways are not refused."""

_QUARTER_S = 900
"""Clocks change on a quarter of an hour."""
_SECONDS_IN = {"h": 3600.0, "min": 60.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_SPREADSHEET_1970, _SPREADSHEET_2000, _SPREADSHEET_2100 = 25_569, 36_526, 73_051
"""Spreadsheets count days, and these are their numbers for 1 January."""
_MONTH_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTHS = {name: number for number, name in enumerate(_MONTH_NAMES, start=1)}

_CLOCK = (
    r"^(?<date>.*?)[t_, ]*(?<hour>\d{1,2}):(?<minute>\d\d)(?::(?<second>\d\d))?(?:[.,:](?<fraction>\d+))?"
    r" ?(?:(?<half>[ap])\.?m\.?)? ?(?<utc>z|utc|gmt)?"
    r" ?(?:(?<sign>[-+])(?<zone_h>\d\d?):?(?<zone_min>\d\d)?)?(?: utc)?(?: (?<year>\d{4}))?$"
)
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? *"
_GAP = r"(?:st|nd|rd|th)?[-/., ]+"
_DATE = rf"^(?<a>\d{{1,4}}|[a-z]{{3,9}}){_GAP}(?<b>\d\d?|[a-z]{{3,9}}){_GAP}(?<c>\d{{1,4}})$"
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)[t_ -]?(\d\d)[-.]?(\d\d)[-.]?(\d\d)"
_DASHED_CLOCK = r"^(\d{4}-\d\d-\d\d)[t_ -](\d\d)[-.](\d\d)[-.](\d\d)"


class _Moments(NamedTuple):
    seconds: NDArray[np.float64]
    is_local: NDArray[np.bool_]
    """Read off a wall clock, with no zone. A count of seconds since 1970 is not."""


def epoch_seconds(
    time: Column,
    date: Column | None = None,
    date_order: DateOrder | None = None,
    zone: ZoneInfo | None = None,
) -> NDArray[np.float64]:
    """NaN where a cell is missing. A time with no date falls on `date`, and one with no zone is in `zone`.

    Without `zone`, or under a heading that says so, it is in UTC.
    """
    seconds, is_local = _column_seconds(time, date_order)
    if (np.nan_to_num(seconds) <= DAY_S).all():
        if date is None:
            if time.text_cells():  # a bare clock that jumps back by most of a day has passed midnight
                seconds += DAY_S * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -0.75 * DAY_S)
            return seconds
        seconds += np.floor(_column_seconds(date, date_order).seconds / DAY_S) * DAY_S
        is_local |= not time.text_cells()
    if zone and time.unit != "utc":
        is_local &= ~np.isnan(seconds)
        seconds[is_local] = _from_wall_clock(seconds[is_local], zone)
    return seconds


def _from_wall_clock(wall_s: NDArray[np.float64], zone: ZoneInfo) -> NDArray[np.float64]:
    """Of the hour that comes twice in autumn, the one nearer to the row before is meant."""
    quarters, which = np.unique(wall_s // _QUARTER_S, return_inverse=True)
    walls = [datetime(1970, 1, 1) + timedelta(seconds=quarter * _QUARTER_S) for quarter in quarters.tolist()]
    first_s, second_s = (
        wall_s - np.array([_offset_s(wall.replace(fold=fold), zone) for wall in walls])[which]
        for fold in (0, 1)
    )
    seconds: NDArray[np.float64] = first_s
    for row in np.flatnonzero(second_s[1:] > first_s[1:]) + 1:
        if abs(second_s[row] - seconds[row - 1]) <= seconds[row - 1] - first_s[row] < 2 * 3600:
            seconds[row] = second_s[row]
    return seconds


def _offset_s(wall: datetime, zone: ZoneInfo) -> float:
    return (zone.utcoffset(wall) or timedelta()).total_seconds()


def _column_seconds(column: Column, date_order: DateOrder | None) -> _Moments:
    missing = column.is_missing()
    texts, index = column.texts()
    if 2 * column.text_cells() <= (~missing).sum() and not texts.str.contains(r"^20\d{12}$").all():
        seconds, are_dates = _counted_seconds(column)
        is_local = np.full(len(column), are_dates)
    else:
        seconds, is_local = _written_seconds(column, texts, index, date_order)
    if (unread := ~(np.abs(seconds) < 1e10) & ~missing).any():
        raise column.error(int(unread.argmax()), "is not a time. Write it as 2026-01-31 14:05:09.")
    return _Moments(seconds, is_local)


def _counted_seconds(column: Column) -> tuple[NDArray[np.float64], bool]:
    """Seconds, or the finer unit or the calendar days that the size of the numbers shows; and if days."""
    counts = column.numbers()
    known = counts[~np.isnan(counts)]
    if column.unit in _SECONDS_IN or not known.size:
        return counts * _SECONDS_IN.get(column.unit, 1.0), False
    is_date = "date" in column.name.casefold() or column.unit == "date"
    # A count of seconds could be as large as a spreadsheet's days, but has no more than six decimals.
    is_finely_written = (np.abs(known - known.round(6)) > 1e-9).any()
    if known.min() > _SPREADSHEET_2000 and known.max() < _SPREADSHEET_2100 and (is_date or is_finely_written):
        return ((counts - _SPREADSHEET_1970) * DAY_S).round(3), True
    if is_date and known.min() > 1970_00_00 and known.max() < 2100_00_00:
        fields = pl.DataFrame({"y": counts // 10_000, "m": counts // 100 % 100, "d": counts % 100})
        return _midnights(fields), True
    per_second = np.select([counts > 1e17, counts > 1e14, counts > 1e11], [1e9, 1e6, 1e3], 1.0)
    return counts / per_second, False


def _written_seconds(
    column: Column, texts: pl.Series, index: NDArray[np.int32], date_order: DateOrder | None
) -> _Moments:
    texts = texts.str.to_lowercase().str.replace_all(r"\s+", " ")
    for pattern, spelt_out in ((_COMPACT, "$1-$2-$3 $4:$5:$6"), (_DASHED_CLOCK, "$1 $2:$3:$4")):
        texts = texts.str.replace(pattern, spelt_out)
    clock = texts.str.extract_groups(_CLOCK).struct.unnest().with_columns(text=texts)
    dates = clock.select(
        pl.concat_str(pl.coalesce("date", "text"), "year", separator=" ", ignore_nulls=True)
    ).to_series()
    distinct = dates.unique().sort()
    which = dates.rank("dense").to_numpy() - 1
    day_first, month_first = (_date_seconds(distinct, order)[which] for order in ("dmy", "mdy"))
    if date_order in (None, "either"):
        failures = np.isnan(day_first).sum(), np.isnan(month_first).sum()
        differ = np.abs(day_first - month_first) > 0
        if date_order is None and failures[0] == failures[1] and differ.any():
            raise column.error(
                int(differ[index].argmax()),
                "may have the day or the month first. Set the option date_order to dmy or mdy.",
            )
        date_order = "dmy" if failures[0] <= failures[1] else "mdy"
    midnight = day_first if date_order == "dmy" else month_first
    seconds: NDArray[np.float64] = (midnight + _clock_seconds(clock))[index]
    is_local = clock["utc"].is_null() & clock["sign"].is_null()
    return _Moments(np.where(column.is_missing(), np.nan, seconds), is_local.to_numpy()[index])


def _date_seconds(dates: pl.Series, order: str) -> NDArray[np.float64]:
    """Midnight of each date: 0 for an empty one, NaN for an impossible one."""
    parts = dates.str.replace(_WEEKDAY, "").str.extract_groups(_DATE).struct.unnest()
    a, b, c = (
        pl.coalesce(
            pl.col(part).cast(pl.Int32, strict=False),
            pl.col(part).str.head(3).replace_strict(_MONTHS, default=None, return_dtype=pl.Int32),
        )
        for part in "abc"
    )
    year_first = pl.col("a").str.contains(r"^\d{4}$")
    # Dates with dots, as in 01.02.2026, have the day first wherever they are written.
    open_order = pl.col("b").str.contains(r"^\d") & ~pl.lit(dates.str.contains(".", literal=True))
    month_first = pl.col("a").str.contains("^[a-z]") | (open_order & pl.lit(order == "mdy"))
    fields = parts.select(
        y=pl.when(year_first).then(a).when(c < 100).then(c + 2000).otherwise(c),
        m=pl.when(month_first & ~year_first).then(a).otherwise(b),
        d=pl.when(year_first).then(c).when(month_first).then(b).otherwise(a),
    )
    return np.where((dates == "").to_numpy(), 0.0, _midnights(fields))


def _midnights(fields: pl.DataFrame) -> NDArray[np.float64]:
    iso = pl.concat_str(pl.col("y", "m", "d").cast(pl.Int32, strict=False), separator="-")
    days = fields.select(iso.str.to_date("%Y-%m-%d", strict=False).cast(pl.Float64)).to_series()
    return (days * DAY_S).to_numpy()


def _clock_seconds(clock: pl.DataFrame) -> NDArray[np.float64]:
    hour, minute, second, zone_h, zone_min = (
        pl.col(part).cast(pl.Float64, strict=False).fill_null(0)
        for part in ("hour", "minute", "second", "zone_h", "zone_min")
    )
    fraction = ("0." + pl.col("fraction")).cast(pl.Float64, strict=False).fill_null(0)
    hour_of_day = (
        pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "p"))
    )
    zone_s = (zone_h * 3600 + zone_min * 60) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    seconds = (
        # Excel saves a time with decimals as 15:49.3, which is minutes and seconds.
        pl.when(pl.col("second").is_null() & pl.col("fraction").is_not_null())
        .then(hour * 60 + minute + fraction)
        .when((hour <= 24) & (minute < 60) & (second <= 60))
        .then(hour_of_day * 3600 + minute * 60 + second + fraction - zone_s)
    )
    return clock.select(seconds).to_series().to_numpy()
