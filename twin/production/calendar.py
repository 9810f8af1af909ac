"""When a shop works: its weekly shifts laid over real time, clock changes included."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from twin.production.shop import Shift, Shop

Span = tuple[float, float]
ALL_DAY = Shift(name="All day", days=tuple(range(7)), start=time(0), end=time(0))


class ShiftSpan(NamedTuple):
    name: str
    start_s: float
    end_s: float


def shift_spans(shop: Shop, since_s: float, until_s: float) -> list[ShiftSpan]:
    """In order, and clipped to the period. A shop without shifts has one each day, named "All day"."""
    zone = ZoneInfo(shop.time_zone)
    first, last = (datetime.fromtimestamp(moment_s, zone).date() for moment_s in (since_s, until_s))
    shifts = sorted(shop.shifts or [ALL_DAY], key=lambda shift: shift.start)
    spans = []
    for day in map(date.fromordinal, range(first.toordinal() - 1, last.toordinal() + 2)):
        for shift in shifts:
            if day.weekday() in shift.days:
                end_day = day + timedelta(days=shift.end <= shift.start)
                start_s = max(_first_reached_s(day, shift.start, zone), since_s)
                end_s = min(_first_reached_s(end_day, shift.end, zone), until_s)
                if start_s < end_s:
                    spans.append(ShiftSpan(shift.name, start_s, end_s))
    return spans


def working_spans(shop: Shop, machine: str, since_s: float, until_s: float) -> list[Span]:
    """In order: the shifts, joined where they touch, less that machine's maintenance."""
    shifts = merged_spans((span.start_s, span.end_s) for span in shift_spans(shop, since_s, until_s))
    stops = merged_spans((each.start_s, each.end_s) for each in shop.maintenance if each.machine == machine)
    return [part for shift in shifts for part in _outside(stops, *shift)]


def next_monday_s(now_s: float) -> float:
    """Its midnight in UTC."""
    today = datetime.fromtimestamp(now_s, UTC).date()
    return datetime.combine(today + timedelta(days=7 - today.weekday()), time(0), UTC).timestamp()


def _first_reached_s(day: date, clock: time, zone: ZoneInfo) -> float:
    """When the wall clock first shows that time, or jumps over it."""
    wall = datetime.combine(day, clock)
    latest_s, earliest_s = (wall.replace(tzinfo=zone, fold=fold).timestamp() for fold in (0, 1))
    # The two come in this order only for a time that was skipped, and the jump lies between them.
    while latest_s - earliest_s > 1:
        middle_s = (earliest_s + latest_s) // 2
        if datetime.fromtimestamp(middle_s, zone).replace(tzinfo=None) < wall:
            earliest_s = middle_s
        else:
            latest_s = middle_s
    return latest_s


def merged_spans(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start_s, end_s in sorted(spans):
        if merged and start_s <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end_s)
        else:
            merged.append((start_s, end_s))
    return merged


def _outside(stops: list[Span], start_s: float, end_s: float) -> Iterator[Span]:
    for stop_s, resume_s in stops:
        if stop_s < end_s and resume_s > start_s:
            if stop_s > start_s:
                yield start_s, stop_s
            start_s = resume_s
    if start_s < end_s:
        yield start_s, end_s
