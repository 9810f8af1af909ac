"""The bottleneck by active periods, the method of Roser, Nakano and Tanaka.

A machine is active while it waits for no other. At each moment, the one in the longest unbroken active
period holds the others up. Unlike utilisation, this tells machines apart that are all nearly always busy.
"""

from collections.abc import Mapping
from functools import reduce

import numpy as np

from twin.production.events import STATES
from twin.production.kpis.results import Bottleneck
from twin.production.kpis.states import UNKNOWN
from twin.production.kpis.steps import Floats, Steps, from_stretches, shared_starts

CLEAR_LEAD = 0.05
"""Over the second machine's share, for the first to be named."""
_IS_ACTIVE = np.isin(STATES, ["running", "setup", "down", "maintenance"])
_BREAK = STATES.index("break")


def bottleneck_of(states: Mapping[str, Steps], in_shift: Steps) -> Bottleneck:
    """`in_shift` is true only within the period.

    Machines are compared only in shift time in which all are known, so neither a night nor a gap ends a
    period. One that is known for less than half as long as the best known is left out.
    """
    known = {
        machine: Steps(each.starts_s, each.values != UNKNOWN).merged() for machine, each in states.items()
    }
    known_s = {machine: np.diff(_both(each, in_shift).starts_s)[::2].sum() for machine, each in known.items()}
    compared = [machine for machine in states if 2 * known_s[machine] >= max(known_s.values())]
    clock = reduce(_both, (known[machine] for machine in compared), in_shift)
    periods = {machine: _active_periods(states[machine], clock) for machine in compared}
    if len(periods) < 2 or not any(map(len, periods.values())):
        return Bottleneck(machine=None, shares={})
    owners = np.repeat(np.arange(len(periods)), [len(each) for each in periods.values()])
    held_s = np.bincount(owners, _longest_for_s(np.concatenate(list(periods.values()))), len(periods))
    shares = sorted(zip(periods, (held_s / held_s.sum()).tolist(), strict=True), key=lambda pair: -pair[1])
    stands_out = shares[0][1] - shares[1][1] >= CLEAR_LEAD
    return Bottleneck(machine=shares[0][0] if stands_out else None, shares=dict(shares))


def _both(one: Steps, other: Steps) -> Steps:
    starts_s = shared_starts(one, other)
    return Steps(starts_s, one.at(starts_s) & other.at(starts_s)).merged()


def _active_periods(states: Steps, clock: Steps) -> Floats:
    """(start, end) rows, by a clock that runs only while it is true. A break ends no period."""
    is_kept = (states.values != _BREAK) & (states.values != UNKNOWN)
    starts_s, values = states.starts_s[is_kept], states.values[is_kept]
    clock_s = clock.integral(np.append(starts_s, np.inf))
    active = from_stretches(clock_s[:-1], clock_s[1:], _IS_ACTIVE[values])
    return active.starts_s.reshape(-1, 2)


def _longest_for_s(periods: Floats) -> Floats:
    """For how long each period is the longest that is going on. Identical periods share their time."""
    order = np.lexsort((-periods[:, 1], periods[:, 0]))
    starts_s, ends_s = periods[order].T
    # A period inside another never is the longest. Of the rest, both starts and ends rise.
    is_outer = ends_s > np.insert(np.maximum.accumulate(ends_s), 0, -np.inf)[:-1]
    outer = np.cumsum(is_outer) - 1
    is_twin = (starts_s == starts_s[is_outer][outer]) & (ends_s == ends_s[is_outer][outer])
    won_s = _won_s(starts_s[is_outer], ends_s[is_outer]) / np.bincount(outer, is_twin)
    shares_s = np.empty(len(periods))
    shares_s[order] = won_s[outer] * is_twin
    return shares_s


def _won_s(starts_s: Floats, ends_s: Floats) -> Floats:
    edges_s = np.union1d(starts_s, ends_s)
    first, after = (np.searchsorted(each, edges_s[:-1], "right") for each in (ends_s, starts_s))
    is_covered = first < after
    first, after = first[is_covered], after[is_covered]
    lengths_s, winner = ends_s - starts_s, first.copy()
    for offset in range(1, int((after - first).max())):
        rival = np.minimum(first + offset, after - 1)
        winner = np.where(lengths_s[rival] > lengths_s[winner], rival, winner)
    return np.bincount(winner, np.diff(edges_s)[is_covered], len(starts_s)).astype(float)
