"""The periods that people ask about, by name or by their ends, on the shop's clock."""

from datetime import datetime, time, timedelta
from typing import Literal, get_args
from zoneinfo import ZoneInfo

from twin.errors import InputError
from twin.production.calendar import Span, shift_spans
from twin.production.shop import Shop
from twin.units import DAY_S

PeriodName = Literal["this-shift", "last-shift", "today", "yesterday", "7-days", "30-days", "everything"]
PERIOD_NAMES: tuple[PeriodName, ...] = get_args(PeriodName)
Asked = PeriodName | Span

_TWO_WEEKS_S = 14 * DAY_S
"""Holds a whole shift of any weekly pattern."""
_DAYS_BACK = {"today": 0, "yesterday": 1, "7-days": 6, "30-days": 29}
_YEARS = range(1971, 2100)


def span_of(name: PeriodName, shop: Shop, now_s: float, heard_s: Span | None) -> Span | None:
    """None if no shift is running, or for everything if nothing was heard. Days begin at midnight."""
    if name == "everything":
        return heard_s
    if name in _DAYS_BACK:
        until_s = _midnight_s(shop, now_s, 0) if name == "yesterday" else now_s
        return _midnight_s(shop, now_s, _DAYS_BACK[name]), until_s
    shifts = shift_spans(shop, now_s - _TWO_WEEKS_S, now_s + 1)
    if name == "last-shift":
        return [(each.start_s, each.end_s) for each in shifts if each.end_s <= now_s][-1]
    return next(((each.start_s, now_s) for each in shifts if each.start_s <= now_s < each.end_s), None)


def asked_for(period: str | None, since: str | None, until: str | None, time_zone: str) -> Asked | None:
    """From the options of a route or a page's address. None if they name no period."""
    if since or until:
        if period or not (since and until):
            raise InputError("Give either a period's name, or both since and until.")
        span_s = moment_s(since, time_zone), moment_s(until, time_zone)
        if span_s[0] >= span_s[1]:
            raise InputError("The period must end after it starts.")
        return span_s
    if period and period not in PERIOD_NAMES:
        raise InputError(f"There is no period {period!r}. The periods are {', '.join(PERIOD_NAMES)}.")
    return next((name for name in PERIOD_NAMES if name == period), None)


def moment_s(text: str, time_zone: str) -> float:
    """From epoch seconds or ISO 8601. A time that names no zone is in the given one."""
    text, zone = text.strip(), ZoneInfo(time_zone)
    if not text:
        raise InputError("Fill in both the date and the time.")
    try:
        is_epoch = text.replace(".", "", 1).isdigit() and ("." in text or len(text) > len("20270131"))
        moment = datetime.fromtimestamp(float(text), zone) if is_epoch else datetime.fromisoformat(text)
    except (ValueError, OverflowError, OSError):
        raise InputError(f"{text}: write a time as 2027-01-31 14:05.") from None
    if moment.year not in _YEARS:
        raise InputError(f"{text}: that is not between {_YEARS[0]} and {_YEARS[-1]}.")
    return float(text) if is_epoch else moment.replace(tzinfo=moment.tzinfo or zone).timestamp()


def _midnight_s(shop: Shop, now_s: float, days_back: int) -> float:
    zone = ZoneInfo(shop.time_zone)
    day = datetime.fromtimestamp(now_s, zone).date() - timedelta(days=days_back)
    return datetime.combine(day, time(0), zone).timestamp()
