"""Where the planned time went: a Pareto of losses, and each machine's timeline."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import accumulate

import numpy as np

from twin.production.events import STATES
from twin.production.kpis.history import History
from twin.production.kpis.results import Loss, Timeline
from twin.production.kpis.states import RUNNING, UNKNOWN
from twin.production.kpis.steps import Steps
from twin.production.kpis.tally import Plan, Tally

Lost = dict[tuple[str, str], float]
"""Seconds, for each kind of loss and its reason."""


def lost_by(history: History, plan: Plan, tally: Tally, since_s: float, until_s: float) -> Lost:
    """The tally's first window is the period."""
    return {
        (kind, reason): lost_s
        for kind, reason, lost_s in _all_losses(history, plan, tally, since_s, until_s)
        if lost_s > 0
    }


def _all_losses(
    history: History, plan: Plan, tally: Tally, since_s: float, until_s: float
) -> Iterator[tuple[str, str, float]]:
    starts_s, causes = history.causes.causes.cut(since_s, until_s)
    cause_s = np.bincount(causes, np.diff(plan.is_working.integral(np.append(starts_s, until_s))))
    is_busy = plan.is_busy
    for cause in np.flatnonzero(cause_s).tolist():
        reason, state = divmod(cause, len(STATES))
        if is_busy[state] and state != RUNNING:
            yield STATES[state], history.causes.reasons[reason], float(cause_s[cause])
    yield "slow running", "", float(tally.state_s[0, RUNNING] - tally.ideal_s[0])
    yield "scrap", "", float(tally.scrap_ideal_s[0])


def pareto(lost: Mapping[str, Lost]) -> list[Loss]:
    """From the losses of each machine."""
    machines_s = defaultdict[tuple[str, str], dict[str, float]](dict)
    for machine, losses in lost.items():
        for cause, lost_s in losses.items():
            machines_s[cause][machine] = lost_s
    totals_s = {cause: sum(each.values()) for cause, each in machines_s.items()}
    causes = sorted(totals_s, key=lambda cause: (-totals_s[cause], cause))
    so_far_s = list(accumulate(totals_s[cause] for cause in causes))
    return [
        Loss.model_validate(
            {
                "kind": cause[0],
                "reason": cause[1],
                "lost_s": totals_s[cause],
                "share": totals_s[cause] / so_far_s[-1],
                "cumulative_share": cumulative_s / so_far_s[-1],
                "machines_s": machines_s[cause],
            }
        )
        for cause, cumulative_s in zip(causes, so_far_s, strict=True)
    ]


def timeline_of(history: History, since_s: float, until_s: float, most_stretches: int) -> Timeline:
    starts_s, causes = history.causes.causes.cut(since_s, until_s)
    if is_coarse := len(causes) > most_stretches:
        edges_s = np.linspace(since_s, until_s, most_stretches + 1)
        changes_s, states = history.states
        state_s = np.diff([Steps(changes_s, states == at).integral(edges_s) for at in range(len(STATES))])
        state_s[UNKNOWN] += np.diff(edges_s) - state_s.sum(axis=0)
        starts_s, causes = Steps(edges_s[:-1], state_s.argmax(axis=0)).merged().cut(since_s, until_s)
    return Timeline(
        starts_s=starts_s.tolist(),
        states=[STATES[cause % len(STATES)] for cause in causes.tolist()],
        reasons=[history.causes.reasons[cause // len(STATES)] for cause in causes.tolist()],
        is_coarse=is_coarse,
    )
