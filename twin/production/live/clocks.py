"""What is done about events whose times cannot be right."""

import polars as pl

from twin.errors import InputError
from twin.production.events import APART_S
from twin.production.live.archive import EVENT_DAYS
from twin.units import DAY_S

AHEAD_S = 60.0
LONGEST_STRETCH_DAYS = 31


def check_times(earliest_s: float, longest_s: float, now_s: float) -> None:
    if earliest_s < now_s - EVENT_DAYS * DAY_S:
        raise InputError(
            f"time: {earliest_s:.0f} is over {EVENT_DAYS} days ago. Set the device's clock, "
            "leave the time out, or upload old events on the Logs page."
        )
    if longest_s > LONGEST_STRETCH_DAYS * DAY_S:
        raise InputError(f"holds_s: a stretch lasts {LONGEST_STRETCH_DAYS} days at most.")


def arrivals(rows: pl.DataFrame, now_s: float) -> dict[float, float]:
    """For each time from a clock that runs ahead, that of its arrival. They keep their order."""
    times_s = rows["time"]
    ahead_s = times_s.filter(times_s > now_s + AHEAD_S).unique().sort()
    return {time_s: now_s + at * APART_S for at, time_s in enumerate(ahead_s)}
