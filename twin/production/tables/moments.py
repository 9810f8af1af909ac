"""Columns of dates, times of day and weekdays."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from twin.errors import InputError
from twin.production.tables.quantities import Values
from twin.production.tables.rows import WEEKDAYS
from twin.production.tables.sheet import Sheet
from twin.tables import Column, epoch_seconds
from twin.tables.times import DateOrder
from twin.units import DAY_S

_DAY_GROUPS = {
    r"(?:week|work(?:ing)?) ?days": "mon-fri",
    r"weekends?": "sat-sun",
    r"daily|every ?day|all(?: days| week)?": "mon-sun",
    r" ?(?:[-–—−]|\.\.+|\b(?:to|through|thru|until)\b) ?": "-",
    r"\band\b|[,;/&+.|]": " ",
}
_TIME_OF_DAY = re.compile(
    r"(?:(?:1899|1900|1904)-\d\d-\d\d[ t]|1 day, )?"  # a spreadsheet's day zero
    r"(\d\d?)(?:[:.h]?([0-5]\d)(?::([0-5]\d)(?:\.0+)?)?)? ?(?:([ap])\.?m\.?|h)?"
)
_HAS_TIME = re.compile(r"\d:\d\d|\d{6}$(?<!^\d{8})|[T_ ]\d\d[-.]\d\d[-.]\d\d$|^\d+[.,]\d+$")
_FIELDS = ("release_s", "due_s", "start_s", "end_s")
_YEAR_2000_S = 946_684_800 - DAY_S


class Dating(NamedTuple):
    zone: ZoneInfo
    order: DateOrder | None


def shown_date_order(sheets: Sequence[Sheet]) -> DateOrder | None:
    """One date such as 13/01/2027 settles it for all the tables."""
    columns = [each for sheet in sheets for field, each in sheet.columns.items() if field.startswith(_FIELDS)]
    orders: tuple[DateOrder, ...] = ("dmy", "mdy")
    fitting = []
    for order in orders:
        with suppress(InputError):
            for column in columns:
                epoch_seconds(_as_dates(column), date_order=order)
            fitting.append(order)
    return fitting[0] if len(fitting) == 1 else None


def moments_s(sheet: Sheet, field: str, dating: Dating, *, ends: bool = False, day_of: str = "") -> Values:
    """From one column, or one of dates and one of times. With `ends`, a bare date means that day's end.

    A time of day with no date of its own falls on the date of the field `day_of`, or else follows it.
    """
    dates = f"{field}_date"
    if field not in sheet:
        return _dated_s(sheet, dates, dating, ends)
    if not all(_time_of_day(text) is not None for text in sheet.stated(field) if text):
        _require_same_days(sheet, field, dates, dating)
        both = zip(_dated_s(sheet, field, dating, ends), _dated_s(sheet, dates, dating, ends), strict=True)
        return [own_s or other_s for own_s, other_s in both]
    is_borrowed = dates not in sheet and bool(day_of)
    days_s = moments_s(sheet, day_of, dating) if is_borrowed else _dated_s(sheet, dates, dating, False)
    values = _dated_s(sheet, dates, dating, ends)
    for row, (clock, day_s) in enumerate(zip(times_of_day(sheet, field), days_s, strict=True)):
        if clock is not None:
            if day_s is None:
                raise sheet.error(row, field, "has no date. Write it as 2027-01-31 14:00.")
            is_next_day = sheet.texts(field)[row].startswith("24") or (
                is_borrowed and _on_day_s(day_s, 0, clock, dating.zone) < day_s
            )
            values[row] = _on_day_s(day_s, int(is_next_day), clock, dating.zone)
    return values


def _require_same_days(sheet: Sheet, field: str, dates: str, dating: Dating) -> None:
    """Two columns of dates for one field, such as "Due date" and "Delivery", must not differ."""
    columns = (_dated_s(sheet, each, dating, False) for each in (field, dates))
    for row, both in enumerate(zip(*columns, strict=True)):
        if len({datetime.fromtimestamp(each, dating.zone).date() for each in both if each}) > 1:
            other = sheet.columns[dates].name
            raise sheet.error(row, field, f"is another day than in {other!r}. Rename or remove one column.")


def _dated_s(sheet: Sheet, field: str, dating: Dating, ends: bool) -> Values:
    if field not in sheet:
        return [None] * len(sheet.rows)
    zone = ZoneInfo("UTC") if sheet.units[field] == "utc" else dating.zone
    seconds = epoch_seconds(_as_dates(sheet.columns[field]), date_order=dating.order, zone=zone)
    values: Values = []
    for row, (moment_s, text) in enumerate(zip(seconds.tolist(), sheet.texts(field), strict=True)):
        if moment_s < _YEAR_2000_S or (text.startswith("#") and text != "#N/A"):
            raise sheet.error(row, field, "is not a date from 2000 on. Write it as 2027-01-31 14:00.")
        if math.isnan(moment_s):
            values.append(None)
        else:
            values.append(
                _on_day_s(moment_s, 1, time(0), zone) if ends and not _HAS_TIME.search(text) else moment_s
            )
    return values


def _as_dates(column: Column) -> Column:
    return replace(column, unit="date")


def _on_day_s(moment_s: float, days_later: int, clock: time, zone: ZoneInfo) -> float:
    day = datetime.fromtimestamp(moment_s, zone).date() + timedelta(days=days_later)
    return datetime.combine(day, clock, zone).timestamp()


def times_of_day(sheet: Sheet, field: str) -> list[time | None]:
    clocks = []
    for row, text in enumerate(sheet.stated(field)):
        clocks.append(_time_of_day(text) if text else None)
        if text and clocks[-1] is None:
            raise sheet.error(row, field, "is not a time of day. Write it as 6:00 or 22:30.")
    return clocks


def _time_of_day(written: str) -> time | None:
    """6:00, 6, 0600, 6.30, 2 pm, 24:00, or a spreadsheet's part of a day, as 0.25 is for 6:00."""
    text = written.casefold()
    if re.fullmatch(r"0[.,]\d+", text):
        minutes = float(text.replace(",", ".")) * 24 * 60
        if abs(minutes - 5 * round(minutes / 5)) < 0.1:
            return time(*divmod(round(minutes) % (24 * 60), 60))
    if text in ("midnight", "noon"):
        return time(12 * (text == "noon"))
    if not (match := _TIME_OF_DAY.fullmatch(text)):
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    if match[4]:
        return time(hour % 12 + 12 * (match[4] == "p"), minute, second) if hour <= 12 else None
    return time(hour % 24, minute, second) if (hour, minute, second) <= (24, 0, 0) else None


def weekdays(sheet: Sheet, field: str) -> list[tuple[int, ...]]:
    """From "Mon-Fri", "Sat, Sun", "Sun to Thu", "weekdays" or "1-5", where 1 is Monday."""
    values = []
    for row, written in enumerate(sheet.texts(field)):
        text = written.casefold()
        for pattern, plain in _DAY_GROUPS.items():
            text = re.sub(pattern, plain, text)
        days: set[int] = set()
        for span in text.split() or [""]:
            ends = [_weekday(word) for word in span.split("-")]
            # A lone 5 may be Friday, or five days a week.
            if len(ends) > 2 or -1 in ends or text.isdecimal():
                raise sheet.error(row, field, "does not name days. Write them as Mon-Fri, or Sat, Sun.")
            days.update((ends[0] + later) % 7 for later in range((ends[-1] - ends[0]) % 7 + 1))
        values.append(tuple(sorted(days)))
    return values


def _weekday(word: str) -> int:
    """The day that starts so, or -1 if none or several do."""
    days = [day for day, name in enumerate(WEEKDAYS) if f"{name}s".startswith(word) or word == str(day + 1)]
    return days[0] if len(days) == 1 else -1
