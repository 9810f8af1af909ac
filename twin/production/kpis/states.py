"""One machine's state and power at every moment, from its events in order."""

from typing import NamedTuple

import numpy as np
import polars as pl

from twin.production.events import END_S, STATES
from twin.production.kpis.steps import Steps, from_stretches, shared_starts

UNKNOWN, RUNNING, DOWN = (STATES.index(name) for name in ("unknown", "running", "down"))

_TIME, _STATE = pl.col("time"), pl.col("state").to_physical().cast(pl.Int64)
_HEARD_UNTIL_S = (_TIME + pl.col("silence_s")).fill_null(np.inf)
_AFTER_SILENCE = _HEARD_UNTIL_S.shift() < _TIME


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
    rows = rows.select(
        "time", "holds_s", "silence_s", state=_STATE, reason=pl.col("reason").replace("", None)
    )
    reasons = ["", *rows["reason"].drop_nulls().unique().sort()]
    rows = rows.with_columns(pl.col("reason").cast(pl.Enum(reasons)).to_physical().cast(pl.Int64))
    changes = _changes(rows, last_s)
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
    heard = rows.select("time", "silence_s").filter(_TIME.ne_missing(_TIME.shift(-1)))
    return _held(heard.join(told, on="time", how="left", maintain_order="left"), pl.col("cause"), last_s)


def _settled(told: pl.DataFrame) -> pl.DataFrame:
    """One state a moment. One that comes with the state before it was a blip within the clock's tick."""
    state, is_last = pl.col("state"), _TIME.ne_missing(_TIME.shift(-1))
    is_alone = is_last & _TIME.ne_missing(_TIME.shift())
    if told.select(is_alone.all()).item():
        return told
    before = pl.when(is_alone).then(state).forward_fill()
    return told.sort(_TIME, state.eq_missing(before), state, "reason").filter(is_last)


def power_of(rows: pl.DataFrame, last_s: float) -> tuple[Steps, Steps]:
    """The power in kW, and whether it is known."""
    rows = rows.select("time", "holds_s", "silence_s", "power_kw")
    if not rows["power_kw"].count():
        rows = rows.clear()
    # One more than the reading, as 0 means that there is none.
    reading, is_stretch = pl.col("power_kw") + 1, pl.col("holds_s").is_not_null()
    held = _held(rows, pl.when(~is_stretch).then(reading), last_s)
    stretches = rows.drop_nulls(["holds_s", "power_kw"]).select("time", end_s=END_S, reading=reading)
    over = from_stretches(*(column.to_numpy() for column in stretches))
    starts_s = shared_starts(held, over)
    readings = np.where(over.at(starts_s) > 0, over.at(starts_s), held.at(starts_s))
    return Steps(starts_s, np.maximum(readings - 1, 0)), Steps(starts_s, readings > 0).merged()


def _held(rows: pl.DataFrame, told: pl.Expr, last_s: float) -> Steps:
    """A value holds while the machine is heard. In a silence it may change, so it is lost."""
    stretches = rows.select(
        "time",
        end_s=pl.min_horizontal(_HEARD_UNTIL_S, _TIME.shift(-1).fill_null(last_s)),
        value=pl.coalesce(told, pl.when(_AFTER_SILENCE).then(0)).forward_fill().fill_null(0),
    )
    return from_stretches(*(column.to_numpy() for column in stretches))
