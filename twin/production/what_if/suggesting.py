"""Suggested actions: candidates are screened on one set of runs, and their gains measured on another."""

from typing import TYPE_CHECKING

from twin.intervals import Interval
from twin.jobs import Progress
from twin.production.shop import Shop
from twin.production.standing import Standing
from twin.production.what_if.candidates import candidates
from twin.production.what_if.comparing import baseline_load, compare, replicate
from twin.production.what_if.results import Advice, Comparison, Difference, Measure, Suggestion
from twin.production.what_if.trial import Trial
from twin.production.what_if.workload import workload

if TYPE_CHECKING:
    from twin.fleet.routes import RouteMap

GOALS: tuple[Measure, ...] = ("good_per_hour", "on_time_share", "flow_time_s", "kwh_per_good_part")
"""A candidate is judged by the first of these in which it gains."""
LEAST_GAIN = 0.01
"""Of the baseline. Shared random numbers can prove gains that are too small to act on."""


def suggest(
    shop: Shop, standing: Standing, routes: "RouteMap | None", trial: Trial, progress: Progress
) -> Advice:
    """By goal, and the largest gain first. Each is simulated alone, so the gains do not add up."""

    def stage(doing: str, since: float, until: float) -> Progress:
        return lambda share, run: progress(since + share * (until - since), f"{doing}: {run.lower()}")

    own = baseline_load(shop, standing, routes, trial)
    first, fresh = range(trial.runs), range(trial.runs, 2 * trial.runs)
    (baseline,) = replicate([own], first, stage("The shop as it is", 0.0, 0.1))
    tried = list(candidates(own, baseline))
    loads = [workload(each.change.apply(shop), standing, routes, trial) for each in tried]
    screened = replicate(loads, first, stage("Trying changes", 0.1, 0.6))
    goals = {at: goal for at, runs in enumerate(screened) if (goal := _goal(compare(baseline, runs)))}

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
    suggestions.sort(key=lambda each: (GOALS.index(each.measure), -each.gain.mean))
    return Advice(tried=tuple(each.change.words(shop) for each in tried), suggestions=tuple(suggestions))


def _goal(comparison: Comparison) -> Measure | None:
    """None also if the change loses in a goal that comes before its gain."""
    for goal in GOALS:
        found = comparison.measures[goal]
        if _gains(found):
            return goal
        if found.verdict == "worse":
            break
    return None


def _gains(found: Difference) -> bool:
    if not (found.change and found.baseline):
        return False
    return found.verdict == "better" and abs(found.change.mean) >= LEAST_GAIN * found.baseline.mean
