"""One machine's state and power at every moment, from its events in order."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from twin.production.events import STATES
from twin.production.kpis.steps import Floats, Steps, from_stretches, led_by, shared_starts

UNKNOWN, RUNNING, DOWN = (STATES.index(name) for name in ("unknown", "running", "down"))


class _Told(NamedTuple):
    """Changes of state, as indices. In NumPy, as Polars takes longer to plan a step than to run it."""

    time_s: Floats
    state: Floats
    reason: Floats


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
    time_s, holds_s = rows["time"].to_numpy(), rows["holds_s"].to_numpy()
    state = rows["state"].to_physical().to_numpy().astype(float)
    reasons, reason = [""], np.zeros(len(rows))
    if rows["reason"].count():
        reasons = sorted({"", *rows["reason"].drop_nulls().unique()})
        reason += rows["reason"].fill_null("").cast(pl.Enum(reasons)).to_physical().to_numpy()
    is_told, is_stretch = ~np.isnan(state), ~np.isnan(holds_s)
    told = _Told(*(each[is_told & ~is_stretch] for each in (time_s, state, reason)))
    changes = _changes(_settled(told), time_s, rows["silence_s"].to_numpy(), last_s)
    if not is_stretch.any():
        return States(changes, reasons)
    # One more than the cause, as 0 means that no stretch lies here.
    laid = (np.nan_to_num(state) + reason * len(STATES)).astype(np.int64) + 1
    layers = [
        from_stretches(time_s[own], (time_s + holds_s)[own], laid[own])
        for own in (is_stretch & (state == each) for each in np.unique(state[is_told & is_stretch]))
    ]
    starts_s, causes = reduce(_overlaid, layers, Steps(changes.starts_s, changes.values + 1))
    return States(Steps(starts_s, np.maximum(causes - 1, 0)).merged(), reasons)


def _overlaid(under: Steps, over: Steps) -> Steps:
    """The upper one holds wherever it is not 0."""
    if not len(over.values):
        return under
    starts_s = shared_starts(under, over)
    upper = over.at(starts_s)
    return Steps(starts_s, np.where(upper > 0, upper, under.at(starts_s)))


def _changes(told: _Told, time_s: Floats, silence_s: Floats, last_s: float) -> Steps:
    # A repeat of a state need not repeat its reason.
    reason = _filled(told.reason, (told.reason > 0) | (told.state != led_by(np.nan, told.state)[:-1]))
    is_last = np.diff(time_s, append=np.inf) > 0
    time_s, causes = time_s[is_last], np.full(is_last.sum(), np.nan)
    causes[np.searchsorted(time_s, told.time_s)] = told.state + reason * len(STATES)
    held = _held(time_s, silence_s[is_last], causes, last_s)
    return Steps(held.starts_s, held.values.astype(np.int64))


def _settled(told: _Told) -> _Told:
    """One state a moment. One that comes with the state before it was a blip within the clock's tick."""
    is_last = np.diff(told.time_s, append=np.inf) > 0
    if is_last.all():
        return told
    is_alone = is_last & led_by(True, is_last)[:-1]
    before = _filled(np.where(is_alone, told.state, np.nan), is_alone)
    kept = np.lexsort((told.reason, told.state, told.state == before, told.time_s))[is_last]
    return _Told(*(each[kept] for each in told))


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
    starts_s, readings = _overlaid(held, over)
    return Steps(starts_s, np.maximum(readings - 1, 0)), Steps(starts_s, readings > 0).merged()


def _held(time_s: Floats, silence_s: Floats, told: Floats, last_s: float) -> Steps:
    """A value holds while the machine is heard. In a silence it may change, so it is lost.

    Where an event tells none, it is NaN.
    """
    heard_until_s = np.where(np.isnan(silence_s), np.inf, time_s + silence_s)
    is_source = ~np.isnan(told) | (led_by(-np.inf, heard_until_s)[:-1] < time_s)
    ends_s = np.minimum(heard_until_s, np.append(time_s, last_s)[1:])
    return from_stretches(time_s, ends_s, _filled(np.where(np.isnan(told), 0, told), is_source))


def _filled(values: Floats, is_source: NDArray[np.bool_]) -> Floats:
    """Each takes the value of the latest source, or else the first."""
    return values[np.maximum.accumulate(np.arange(len(values)) * is_source)]
