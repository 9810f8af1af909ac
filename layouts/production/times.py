"""Moments and durations on the pages of production. Every clock is the shop's."""

from datetime import datetime
from zoneinfo import ZoneInfo

from twin.production.kpis.periods import moment_s
from twin.production.shop import Shop
from twin.units import HOUR_S


def clock_words(shop: Shop, time_s: float, with_year: bool = False) -> str:
    """Such as "Mon 4 Jan 14:05"."""
    moment = _local(shop, time_s)
    return f"{moment:%a} {moment.day} {moment:%b}{f' {moment.year}' if with_year else ''} {moment:%H:%M}"


def duration_parts(seconds: float) -> tuple[str, str]:
    """The number and its unit. Never days, as a working day may be any number of hours."""
    if abs(seconds) < 60:
        return f"{seconds:.0f}", "s"
    if abs(seconds) < 7200:
        return f"{seconds / 60:.1f}".removesuffix(".0"), "min"
    return f"{seconds / HOUR_S:,.1f}".removesuffix(".0"), "h"


def duration_words(seconds: float) -> str:
    return " ".join(duration_parts(seconds))


def wall_time(shop: Shop, time_s: float) -> str:
    """For Plotly's date axes, which know no zones, and for the value of a datetime-local input."""
    return f"{_local(shop, time_s):%Y-%m-%dT%H:%M:%S}"


def typed_moment_s(shop: Shop, text: str | None) -> float:
    """From a datetime-local input, which gives nothing until it is filled in whole."""
    return moment_s(text or "", shop.time_zone)


def _local(shop: Shop, time_s: float) -> datetime:
    return datetime.fromtimestamp(time_s, ZoneInfo(shop.time_zone))
