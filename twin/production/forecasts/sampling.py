"""A machine's live readings as the rows that its forecaster's history had."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from models.failures.series import Series, first_rows
from models.locating.readings import Floats, Indices
from twin.production.events import END_S, Events
from twin.production.forecasts.files import plain, words
from twin.production.forecasts.forecaster import Summary
from twin.production.forecasts.inputs import NO_READING, Input
from twin.production.shop import Shop
from twin.production.tables.vocabulary import SECONDS_IN

STOPPED = ("down", "maintenance")
SHORTEST_REPAIR_S, REPAIR_SHARE = 300.0, 0.25
"""A `down` that is shorter than the first, or than that share of the machine's MTTR, renews nothing."""


class Stream(NamedTuple):
    """One sensor's readings, oldest first."""

    times_s: Floats
    values: Floats

    def since(self, moment_s: float) -> "Stream":
        first = np.searchsorted(self.times_s, moment_s)
        return Stream(self.times_s[first:], self.values[first:])


Streams = dict[str, Stream]
"""By the sensor's plain name."""


class Sampled(NamedTuple):
    series: Series
    times_s: Floats
    """Of each row."""
    step_s: float | None
    """The usual time between rows, if there are two."""


def unit_s(summary: Summary) -> float | None:
    """None where the history counts cycles or readings."""
    return next((SECONDS_IN[word] for word in words(summary.unit) if word in SECONDS_IN), None)


def streams_by_machine(readings: pl.DataFrame) -> dict[str, Streams]:
    streams: dict[str, Streams] = {}
    read = readings.filter(pl.col("value") != NO_READING)
    for (machine, sensor), rows in read.partition_by("machine", "sensor", as_dict=True).items():
        stream = Stream(rows["time"].to_numpy(), rows["value"].to_numpy())
        streams.setdefault(machine, {})[plain(sensor)] = stream
    return streams


def mended_s(events: Events, shop: Shop, now_s: float) -> dict[str, float]:
    """When each machine's last repair or maintenance ended. Infinite while no later state is known."""
    time, is_stop = pl.col("time"), pl.col("state").is_in(STOPPED)
    is_stretch, is_service = is_stop & pl.col("holds_s").is_not_null(), pl.col("state") == "maintenance"
    rows = events.rows.filter(pl.col("state") != "unknown", time <= now_s)
    begins = is_stop & ~is_stop.shift(fill_value=False)
    spells = (
        rows.filter(~is_stretch)
        .sort("machine", "time", ~is_stop)
        .with_columns(spell=begins.cum_sum().over("machine"))
        .filter(pl.col("spell") > 0)
        .group_by("machine", "spell")
        .agg(time.min(), end_s=time.filter(~is_stop).min().fill_null(math.inf), is_service=is_service.any())
        .drop("spell")
    )
    stretches = rows.filter(is_stretch).select("machine", time, end_s=END_S, is_service=is_service)
    mttr_s = {each.name: each.mttr_s for each in shop.machines}
    usual_s = pl.col("machine").replace_strict(mttr_s, default=0.0, return_dtype=pl.Float64)
    is_repair = pl.col("end_s") - time >= (REPAIR_SHARE * usual_s).clip(SHORTEST_REPAIR_S)
    mended = pl.concat([spells, stretches]).filter(pl.col("is_service") | is_repair)
    return dict(mended.group_by("machine").agg(pl.col("end_s").max()).iter_rows())


def sensor_names(column: str, categories: Iterable[str] = ()) -> list[tuple[str, str]]:
    """For each number of an input, its sensor's plain name with and without the unit.

    A sensor holds no words, so the word L in the column Type comes as the sensor `Type=L`, set to 1.
    """
    bare = re.sub(r" \[[^\[]*\]$", "", column)
    endings = [f"={word}" for word in categories] or [""]
    return [(plain(column + ending), plain(bare + ending)) for ending in endings]


def streams_of(streams: Streams, column: str, categories: Iterable[str] = ()) -> list[Stream | None]:
    return [streams.get(full) or streams.get(bare) for full, bare in sensor_names(column, categories)]


def counter(summary: Summary, streams: Streams) -> Stream | None:
    """The machine's own count of the history's cycles, if it sends one."""
    return streams_of(streams, summary.time)[0] if summary.time and not unit_s(summary) else None


def restarted_s(count: Stream) -> float:
    restarts = np.flatnonzero(count.values[1:] < count.values[:-1] / 2)
    return float(count.times_s[restarts[-1] + 1]) if restarts.size else -math.inf


def sample(summary: Summary, streams: Streams, cut_since_s: float | None = None) -> Sampled:
    """From the streams of one life, in which every input has a reading.

    `cut_since_s` is when the life began, if its first readings are no longer kept.
    """
    inputs = [streams_of(streams, each.column, each.categories) for each in summary.inputs]
    starts_s, time = _rows(summary, streams, [stream for each in inputs for stream in each if stream])
    values = [
        _numbers(each, own, starts_s, averaged=summary.kind == "life" and not each.categories)
        for each, own in zip(summary.inputs, inputs, strict=True)
    ]
    is_age = summary.counts_age and counter(summary, streams)
    age = time if is_age else time - time[0] + (summary.step or 1)
    if cut_since_s is not None and (seconds := unit_s(summary)):
        age = age + max(starts_s[0] - cut_since_s, 0.0) / seconds
    series = Series(np.hstack(values), np.zeros(len(age), np.int64), age)
    return Sampled(series, starts_s, float(np.median(np.diff(starts_s))) if len(age) > 1 else None)


def _rows(summary: Summary, streams: Streams, used: list[Stream]) -> tuple[Floats, Floats]:
    """When each row starts, and its time in the history's unit. A step without readings has no row."""
    step = summary.step or 1.0
    if seconds := unit_s(summary):
        # Rounded, so that readings on the hour stay in their rows when they come a little early.
        steps = np.unique(np.concatenate([np.floor(each.times_s / (step * seconds) + 0.5) for each in used]))
        return (steps - 0.5) * step * seconds, steps * step
    if count := counter(summary, streams):
        changes = np.diff(np.floor(count.values / step + 0.5), prepend=np.nan) != 0
        return count.times_s[changes], count.values[changes]
    times_s = np.unique(max(used, key=lambda each: len(each.times_s)).times_s)
    return times_s, step * np.arange(1.0, len(times_s) + 1)


def _numbers(source: Input, streams: list[Stream | None], starts_s: Floats, averaged: bool) -> Floats:
    """(rows, numbers). As in a file, a gap takes the last value, or else the usual one."""
    values = np.full((len(starts_s), len(streams)), np.nan)
    for at, stream in enumerate(streams):
        if stream:
            row: Indices = (np.searchsorted(starts_s, stream.times_s, side="right") - 1).clip(0)
            rows, first, counts = np.unique(row, return_index=True, return_counts=True)
            means = np.add.reduceat(stream.values, first) / counts
            values[rows, at] = means if averaged else stream.values[first + counts - 1]
    filled: Floats = np.nan_to_num(values[first_rows(~np.isnan(values).all(axis=1))], nan=source.usual)
    return filled
