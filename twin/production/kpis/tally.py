"""Sums of time, parts and energy over windows of time, and the KPIs of ISO 22400-2 that follow from them.

Sums add up across windows and machines, and ratios do not, so ratios are taken last.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from twin.production.events import STATES, State
from twin.production.kpis.history import History
from twin.production.kpis.results import Kpis
from twin.production.kpis.states import DOWN, RUNNING, UNKNOWN
from twin.production.kpis.steps import Floats, Steps, led_by, shared_starts
from twin.units import HOUR_S


class Plan(NamedTuple):
    is_working: Steps
    """In a shift, and outside the machine's maintenance windows."""
    has_shifts: bool

    @property
    def is_busy(self) -> NDArray[np.bool_]:
        """For each state, whether it is planned busy time. Only a shift says that a machine should be on."""
        excused: list[State] = ["unknown", "maintenance", "break"]
        return ~np.isin(STATES, excused if self.has_shifts else [*excused, "off"])


class Tally(NamedTuple):
    """An entry for each window, NaN where it is unknown."""

    state_s: Floats
    """(windows, states)"""
    planned_s: Floats
    failures: Floats
    made: Floats
    good: Floats
    scrap: Floats
    timed: Floats
    """The parts that were made in working time, and in a known state."""
    ideal_s: Floats
    """Of those parts."""
    scrap_ideal_s: Floats
    energy_kwh: Floats
    metered_good: Floats


def tally_of(history: History, plan: Plan, windows_s: Floats, counted_s: Floats) -> Tally:
    """For (start, end) rows. Parts count in the rows of `counted_s`, with the end but without the start."""
    starts_s = shared_starts(history.states, plan.is_working)
    states = np.where(plan.is_working.at(starts_s), history.states.at(starts_s), -1)
    state_s = np.column_stack([Steps(starts_s, states == at).within(windows_s) for at in range(len(STATES))])
    time_s, made, good, scrap, cycle_s = (
        history.parts.rows[name].to_numpy() for name in ("time", "made", "good", "scrap", "ideal_cycle_s")
    )
    is_timed = (history.states.just_before(time_s) != UNKNOWN) & plan.is_working.just_before(time_s)
    bounds = np.searchsorted(time_s, counted_s, "right")
    is_counted = bounds[:, 1] > bounds[:, 0]
    # A machine that counts, and is known to have stood still, made nothing. Otherwise no count is no data.
    stood_still = (state_s[:, RUNNING] == 0) & (state_s[:, UNKNOWN] == 0)

    def total(values: Floats) -> Floats:
        is_nan = np.isnan(values)
        is_known = is_counted | (stood_still & ~is_nan.all())
        if is_nan.any():
            is_known, values = is_known & (sums(is_nan, bounds) == 0), np.where(is_nan, 0, values)
        return np.where(is_known, sums(values, bounds), np.nan)

    def ideal_s(parts: Floats) -> Floats:
        needs_none = ~np.isnan(cycle_s).all() & ~np.isnan(parts) & ((parts == 0) | ~is_timed)
        return total(np.where(needs_none, 0, parts * cycle_s))

    is_metered = history.is_metered.within(windows_s) > 0
    return Tally(
        state_s,
        planned_s=state_s @ plan.is_busy,
        failures=np.diff(np.searchsorted(_failures_s(history.states, plan), windows_s))[:, 0].astype(float),
        made=total(made),
        good=total(good),
        scrap=total(scrap),
        timed=total(made * is_timed),
        ideal_s=ideal_s(made),
        scrap_ideal_s=ideal_s(scrap),
        energy_kwh=np.where(is_metered, history.power_kw.within(windows_s) / HOUR_S, np.nan),
        metered_good=total(good * history.is_metered.just_before(time_s)),
    )


def sums(values: Floats | NDArray[np.bool_], bounds: NDArray[np.intp]) -> Floats:
    """Of the values between each pair of indices."""
    so_far = led_by(0, np.cumsum(values, dtype=float))
    return np.asarray(so_far[bounds[:, 1]] - so_far[bounds[:, 0]])


def _failures_s(states: Steps, plan: Plan) -> Floats:
    """When each began. A machine that is down on both sides of a gap has failed once."""
    is_known = states.values != UNKNOWN
    known = Steps(states.starts_s[is_known], states.values[is_known]).merged()
    began_s: Floats = known.starts_s[(known.values == DOWN) & plan.is_working.at(known.starts_s)]
    return began_s


def pooled(tallies: Sequence[Tally]) -> Tally:
    """A sum is unknown if it is for any machine that ran or made parts, or for all."""
    matters = np.array([(each.state_s[:, RUNNING] > 0) | (each.made > 0) for each in tallies])
    state_s, *others = (np.array(field) for field in zip(*tallies, strict=True))
    return Tally(
        state_s.sum(axis=0),
        *(
            np.where((np.isnan(each) & matters).any(0) | np.isnan(each).all(0), np.nan, np.nansum(each, 0))
            for each in others
        ),
    )


def kpis_of(tally: Tally) -> list[Kpis]:
    running_s, down_s = tally.state_s[:, RUNNING], tally.state_s[:, DOWN]
    availability = ratio(running_s, tally.planned_s)
    effectiveness = ratio(tally.ideal_s, running_s)
    is_graded = (tally.good >= 0) & (tally.scrap >= 0) & (tally.good <= tally.made)
    quality = np.where(is_graded, ratio(tally.good, tally.made), np.nan)
    columns = {
        # One factor of 0 settles it, whatever the others are.
        "oee": np.where(
            (availability == 0) | (effectiveness == 0), 0, availability * effectiveness * quality
        ),
        "availability": availability,
        "effectiveness": effectiveness,
        "quality": quality,
        "planned_s": tally.planned_s,
        "made": tally.made,
        "good": tally.good,
        "scrap": tally.scrap,
        "scrap_share": np.where(is_graded, ratio(tally.scrap, tally.made), np.nan),
        "parts_per_h": ratio(tally.timed * HOUR_S, tally.planned_s),
        "energy_kwh": tally.energy_kwh,
        "kwh_per_good_part": ratio(tally.energy_kwh, tally.metered_good),
        "failures": np.where(tally.planned_s > 0, tally.failures, np.nan),
        "mtbf_s": ratio(running_s, tally.failures),
        "mttr_s": ratio(down_s, tally.failures),
    }
    return [
        Kpis.model_validate(row | {"state_s": dict(zip(STATES, state_s, strict=True))})
        for row, state_s in zip(known_rows(columns), tally.state_s.tolist(), strict=True)
    ]


def ratio(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, np.nan)


def known_rows(columns: dict[str, Floats]) -> list[dict[str, float | None]]:
    """The columns as rows, with None for NaN."""
    return [
        {name: None if math.isnan(value) else value for name, value in zip(columns, row, strict=True)}
        for row in np.column_stack(list(columns.values())).tolist()
    ]
