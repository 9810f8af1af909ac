"""Controllers on the same demand: which is best, and by how much."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from statistics import fmean
from threading import Event
from typing import Any

import numpy as np

from twin.errors import InputError
from twin.intervals import interval
from twin.jobs.children import Child, ChildDied
from twin.jobs.jobs import Progress
from twin.traffic.results import (
    CONTROLLERS,
    TITLES,
    Comparison,
    Controller,
    Outcome,
    Standing,
    Verdict,
)
from twin.traffic.runs import Run, send_score
from twin.traffic.scenario import Scenario

TRIAL_SEEDS = (1_000_001, 1_000_002, 1_000_003)
IN_THE_RACE = 1.2
"""A controller gets the further seeds only if its first delay is within this times the leader's."""
MOST_AT_ONCE = 8
STOPS_WITHIN_S = 0.2


def outcome(
    scenario: Scenario, run: Run, keep_trips: Path | None = None, stop: Event | None = None
) -> Outcome:
    """In a fresh process, as SUMO repeats a run exactly only there."""
    with Child(send_score, scenario, run, keep_trips) as child:
        while not (stop and stop.is_set()):
            found: Outcome | None = answer(child, scenario, STOPS_WITHIN_S)
            if found:
                return found
    raise CancelledError


def answer(child: Child, scenario: Scenario, timeout_s: float | None = None) -> Any:
    """What a child that runs SUMO sends next."""
    try:
        return child.receive(timeout_s)
    except ChildDied as death:
        raise InputError(f"SUMO stopped while it ran {scenario.name}. {death}") from None


def outcomes(scenario: Scenario, runs: Sequence[Run]) -> Iterator[Outcome]:
    """In order, several at once. Ctrl+C or an error ends those under way."""
    stop = Event()
    with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_AT_ONCE)) as pool:
        try:
            yield from pool.map(lambda run: outcome(scenario, run, stop=stop), runs)
        finally:
            stop.set()


def compare(
    scenario: Scenario, controllers: Sequence[Controller], policy: bytes | None, runs: int, progress: Progress
) -> Comparison:
    """Every controller meets the scenario's own demand with the seeds 1 to `runs`."""
    field = [each for each in CONTROLLERS if each == "fixed" or each in controllers]
    planned = [Run(controller, seed, policy) for seed in range(1, runs + 1) for controller in field]
    results: dict[Controller, list[Outcome]] = {controller: [] for controller in field}
    progress(0.0, f"Run 1 of {len(planned)}")
    for done, (run, result) in enumerate(zip(planned, outcomes(scenario, planned), strict=True), 1):
        results[run.controller].append(result)
        progress(done / len(planned), f"{done} of {len(planned)} runs done")
    own_s = np.array([each.mean_delay_s for each in results["fixed"]])
    standings = [
        Standing(
            controller=controller,
            delay_s=interval([each.mean_delay_s for each in found]),
            trip_s=interval([each.mean_trip_s for each in found]),
            arrived=interval([each.arrived for each in found]),
            delay_change_s=interval(([each.mean_delay_s for each in found] - own_s).tolist()),
        )
        for controller, found in results.items()
    ]
    return Comparison(runs=runs, standings=tuple(standings))


def choose_best(scenario: Scenario, policy: bytes | None, progress: Progress) -> Verdict:
    """The least delay on perturbed demand, of those that beat the own plan in every trial."""
    results: dict[Controller, list[Outcome]] = {controller: [] for controller in CONTROLLERS}

    def try_out(field: Sequence[Controller], seeds: Sequence[int]) -> None:
        runs = [Run(controller, seed, policy, perturbed=True) for controller in field for seed in seeds]
        for run, result in zip(runs, outcomes(scenario, runs), strict=True):
            results[run.controller].append(result)
            done = sum(map(len, results.values())) / (len(CONTROLLERS) * len(TRIAL_SEEDS))
            progress(done, f"Tried {TITLES[run.controller]}")

    def delay_s(controller: Controller) -> float:
        return fmean(each.mean_delay_s for each in results[controller])

    def unfinished(controller: Controller) -> bool:
        return len(results[controller]) < len(TRIAL_SEEDS)

    try_out(CONTROLLERS[::-1], TRIAL_SEEDS[:1])  # the slowest first
    while rivals := [each for each in CONTROLLERS if all(map(_beats, results[each], results["fixed"]))]:
        first_s = {each: results[each][0].mean_delay_s for each in rivals}
        leaders = [each for each in rivals if first_s[each] <= IN_THE_RACE * min(first_s.values())]
        if not any(map(unfinished, leaders)):
            best = min(leaders, key=delay_s)
            figures = f"{delay_s(best):.1f} s of delay against {delay_s('fixed'):.1f} s for the own plan"
            reason = f"{TITLES[best]} won {len(TRIAL_SEEDS)} simulated trials, with {figures}."
            return Verdict(controller=best, reason=reason)
        field: list[Controller] = [*leaders, "fixed"]
        try_out(list(filter(unfinished, field)), TRIAL_SEEDS[1:])
    return Verdict(controller="fixed", reason="No controller beat the own plan in every trial.")


def _beats(one: Outcome, other: Outcome) -> bool:
    return one.mean_delay_s < other.mean_delay_s and one.mean_trip_s < other.mean_trip_s
