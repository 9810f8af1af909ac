"""One machine's state and power at every moment, from its events in order."""

from typing import NamedTuple

import numpy as np
import polars as pl

from twin.production.events import END_S, STATES
from twin.production.kpis.steps import Floats, Steps, from_stretches, led_by, shared_starts

UNKNOWN, RUNNING, DOWN = (STATES.index(name) for name in ("unknown", "running", "down"))

_TIME, _STATE = pl.col("time"), pl.col("state").to_physical().cast(pl.Int64)


class States(NamedTuple):
    causes: Steps
    """Each is a state's index plus a reason's index times the number of states."""
    reasons: list[str]
    """The first is empty."""

    @property
    def steps(self) -> Steps:
        """Indices into `STATES`."""
        return Steps(self.causes.starts_s, self.causes.values % len(STATES)).merged()


def states_of(rows: pl.DataFrame, last_s: float) -> States:
    """Changes of state, with the stretches laid over them. Nothing is known after `last_s`."""
    reasons = sorted({"", *rows["reason"].unique().to_list()} - {None})
    reason = pl.col("reason").cast(pl.Enum(reasons)).to_physical().cast(pl.Int64)
    rows = rows.select("time", "holds_s", "silence_s", state=_STATE, reason=pl.when(reason > 0).then(reason))
    changes = _changes(rows, last_s)
    if not rows["holds_s"].count():
        return States(changes, reasons)
    stretches = rows.drop_nulls(["holds_s", "state"]).select(
        "time", "state", end_s=END_S, cause=pl.col("state") + pl.col("reason").fill_null(0) * len(STATES)
    )
    layers = [
        # One more than the cause, as 0 means that no stretch lies here.
        from_stretches(each["time"].to_numpy(), each["end_s"].to_numpy(), each["cause"].to_numpy() + 1)
        for _, each in sorted(stretches.partition_by("state", as_dict=True).items())
    ]
    starts_s = shared_starts(changes, *layers)
    causes = changes.at(starts_s)
    for layer in layers:
        over = layer.at(starts_s)
        causes = np.where(over > 0, over - 1, causes)
    return States(Steps(starts_s, causes).merged(), reasons)


def _changes(rows: pl.DataFrame, last_s: float) -> Steps:
    state, reason = pl.col("state"), pl.col("reason")
    told = _settled(rows.filter(state.is_not_null() & pl.col("holds_s").is_null()))
    # A repeat of a state need not repeat its reason.
    reason = pl.when(state.ne_missing(state.shift())).then(reason.fill_null(0)).otherwise(reason)
    told = told.select("time", cause=state + reason.forward_fill() * len(STATES))
    time_s = rows["time"].to_numpy()
    is_last = np.diff(time_s, append=np.inf) > 0
    time_s, causes = time_s[is_last], np.full(is_last.sum(), np.nan)
    causes[np.searchsorted(time_s, told["time"].to_numpy())] = told["cause"].to_numpy()
    held = _held(time_s, rows["silence_s"].to_numpy()[is_last], causes, last_s)
    return Steps(held.starts_s, held.values.astype(np.int64))


def _settled(told: pl.DataFrame) -> pl.DataFrame:
    """One state a moment. One that comes with the state before it was a blip within the clock's tick."""
    if np.diff(told["time"].to_numpy()).all():
        return told
    state, is_last = pl.col("state"), _TIME.ne_missing(_TIME.shift(-1))
    is_alone = is_last & _TIME.ne_missing(_TIME.shift())
    before = pl.when(is_alone).then(state).forward_fill()
    return told.sort(_TIME, state.eq_missing(before), state, "reason").filter(is_last)


def power_of(rows: pl.DataFrame, last_s: float) -> tuple[Steps, Steps]:
    """The power in kW, and whether it is known."""
    rows = rows if rows["power_kw"].count() else rows.clear()
    time_s, holds_s, silence_s, power_kw = (
        rows[name].to_numpy() for name in ("time", "holds_s", "silence_s", "power_kw")
    )
    # One more than the reading, as 0 means that there is none.
    reading, is_stretch = power_kw + 1, ~np.isnan(holds_s)
    held = _held(time_s, silence_s, np.where(is_stretch, np.nan, reading), last_s)
    is_laid = is_stretch & ~np.isnan(reading)
    over = from_stretches(time_s[is_laid], (time_s + holds_s)[is_laid], reading[is_laid])
    starts_s = shared_starts(held, over)
    readings = np.where(over.at(starts_s) > 0, over.at(starts_s), held.at(starts_s))
    return Steps(starts_s, np.maximum(readings - 1, 0)), Steps(starts_s, readings > 0).merged()


def _held(time_s: Floats, silence_s: Floats, told: Floats, last_s: float) -> Steps:
    """A value holds while the machine is heard. In a silence it may change, so it is lost.

    Where an event tells none, it is NaN.
    """
    heard_until_s = np.where(np.isnan(silence_s), np.inf, time_s + silence_s)
    is_source = ~np.isnan(told) | (led_by(-np.inf, heard_until_s)[:-1] < time_s)
    source = np.maximum.accumulate(np.arange(len(time_s)) * is_source)
    ends_s = np.minimum(heard_until_s, np.append(time_s, last_s)[1:])
    return from_stretches(time_s, ends_s, np.nan_to_num(told)[source])
