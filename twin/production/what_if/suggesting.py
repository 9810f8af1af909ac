"""Suggested actions: candidates are screened on one set of runs, and their gains measured on another."""

from typing import TYPE_CHECKING

from twin.intervals import Interval
from twin.jobs.jobs import Progress
from twin.production.shop import Shop
from twin.production.standing import Standing
from twin.production.what_if.candidates import candidates, untried
from twin.production.what_if.changes import Change, Service
from twin.production.what_if.comparing import baseline_load, changed_load, compare, replicate
from twin.production.what_if.results import Advice, Comparison, Difference, Measure, Suggestion
from twin.production.what_if.trial import Trial

if TYPE_CHECKING:
    from twin.fleet.routes import RouteMap

GOALS: tuple[Measure, ...] = ("good_per_hour", "on_time_share", "flow_time_s", "kwh_per_good_part")
"""A candidate is judged by the first of these in which it gains."""
SERVICE_GOALS: tuple[Measure, ...] = (*GOALS, "repair_s")
"""One breakdown less is worth having, even where a week's figures hardly show it."""


def suggest(
    shop: Shop, standing: Standing, routes: "RouteMap | None", trial: Trial, progress: Progress
) -> Advice:
    """Services first, then by goal and the largest gain. Each is simulated alone, so gains do not add up."""

    def stage(doing: str, since: float, until: float) -> Progress:
        return lambda share, run: progress(since + share * (until - since), f"{doing}: {run.lower()}")

    own = baseline_load(shop, standing, routes, trial)
    # The fresh runs are those of a what-if, which therefore shows the same gain.
    first, fresh = range(trial.runs, 2 * trial.runs), range(trial.runs)
    (baseline,) = replicate([own], first, stage("The shop as it is", 0.0, 0.1))
    tried = list(candidates(own, baseline))
    loads = [changed_load(each.change.apply(shop), standing, routes, [each.change], trial) for each in tried]
    screened = replicate(loads, first, stage("Trying changes", 0.1, 0.6))
    goals = {
        at: goal
        for at, runs in enumerate(screened)
        if (goal := _goal(tried[at].change, compare(baseline, runs)))
    }

    suggestions = []
    if goals:
        again = [own, *(loads[at] for at in goals)]
        baseline, *confirmed = replicate(again, fresh, stage("Confirming", 0.6, 1.0))
        for (at, goal), runs in zip(goals.items(), confirmed, strict=True):
            comparison = compare(baseline, runs)
            found = comparison.measures[goal]
            if _gains(found) and found.change and found.baseline:
                low, high = sorted((abs(found.change.low), abs(found.change.high)))
                gain = Interval(mean=abs(found.change.mean), low=low, high=high)
                suggestions.append(
                    Suggestion(
                        change=tried[at].change,
                        words=tried[at].change.words(shop),
                        reason=tried[at].reason,
                        measure=goal,
                        gain=gain,
                        gain_share=gain.mean / found.baseline.mean if found.baseline.mean else None,
                        comparison=comparison,
                    )
                )
    suggestions.sort(
        key=lambda each: (
            not isinstance(each.change, Service),
            SERVICE_GOALS.index(each.measure),
            -each.gain.mean,
        )
    )
    words = tuple(each.change.words(shop) for each in tried)
    return Advice(tried=words, suggestions=tuple(suggestions), notes=tuple(untried(own)))


def _goal(change: Change, comparison: Comparison) -> Measure | None:
    """None also if the change loses in a goal that comes before its gain."""
    for goal in SERVICE_GOALS if isinstance(change, Service) else GOALS:
        found = comparison.measures[goal]
        if _gains(found):
            return goal
        if found.verdict == "worse" and found.matters:
            break
    return None


def _gains(found: Difference) -> bool:
    return found.verdict == "better" and found.matters
