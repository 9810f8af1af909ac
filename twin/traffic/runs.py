"""One run of a scenario under one controller, scored from SUMO's own record of its trips."""

import gzip
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from xml.etree.ElementTree import iterparse, parse

import numpy as np

from twin.jobs.children import Send, end_with_starting_thread
from twin.traffic.control.control import Control
from twin.traffic.results import Controller, Outcome
from twin.traffic.scenario import Scenario
from twin.traffic.sumo import Sumo, embedded

SHIFT_S = 30
VOLUME_SPREAD = 0.1
WHOLE_DEMAND = ("--tripinfo-output.write-unfinished", "--tripinfo-output.write-undeparted")


class Run(NamedTuple):
    controller: Controller
    seed: int
    policy: bytes | None = None
    perturbed: bool = False
    """Each trip starts up to SHIFT_S later, and the volume is scaled, so these are not the trips scored."""
    span_s: float | None = None
    """Only this much of the scenario, from a start that the seed picks."""


@contextmanager
def started(scenario: Scenario, run: Run, *options: str) -> Iterator[tuple[Sumo, float]]:
    """SUMO at the start of the run, and the time at which the run ends."""
    random = np.random.default_rng(run.seed)
    begin_s, end_s = scenario.begin_s, scenario.end_s
    if run.perturbed:
        own = parse(scenario.config).find(".//scale")
        scale = float(1 if own is None else own.attrib["value"]) * (1 + random.uniform(-1, 1) * VOLUME_SPREAD)
        options += ("--random-depart-offset", str(SHIFT_S), "--scale", f"{scale:.3f}")
    if run.span_s and run.span_s < end_s - begin_s:
        begin_s += int(random.uniform(0, end_s - begin_s - run.span_s))
        end_s = begin_s + run.span_s
        options += ("--begin", str(begin_s))
    with embedded(scenario, run.seed, (*options, "--end", str(end_s))) as sumo:
        yield sumo, end_s


def drive(sumo: Sumo, control: Control, end_s: float) -> None:
    while sumo.simulation.getTime() < end_s:
        control.step()
        sumo.simulationStep()


def score(scenario: Scenario, run: Run, keep_trips: Path | None = None) -> Outcome:
    """Starts SUMO in this process. See `trials.outcomes` for runs that repeat."""
    with tempfile.TemporaryDirectory(prefix="floortwin-") as folder:
        trips = Path(folder, "trips.xml")
        with started(scenario, run, "--tripinfo-output", str(trips), *WHOLE_DEMAND) as (sumo, end_s):
            if run.controller == "fixed":
                sumo.simulationStep(end_s)
            else:
                drive(sumo, Control(sumo, run.controller, run.policy), end_s)
            teleports, collisions = (
                int(sumo.simulation.getParameter("", f"stats.{name}"))
                for name in ("teleports.total", "safety.collisions")
            )
        if keep_trips:
            with (gzip.open if keep_trips.suffix == ".gz" else open)(keep_trips, "wb") as kept:
                kept.write(trips.read_bytes())
        delays_s, durations_s, arrived = _read_trips(trips)
    return Outcome(
        mean_delay_s=fmean(delays_s or [0]),
        mean_trip_s=fmean(durations_s or [0]),
        vehicles=len(delays_s),
        arrived=arrived,
        teleports=teleports,
        collisions=collisions,
    )


def send_score(send: Send, scenario: Scenario, run: Run, keep_trips: Path | None) -> None:
    end_with_starting_thread()
    send(score(scenario, run, keep_trips))


def _read_trips(path: Path) -> tuple[list[float], list[float], int]:
    delays_s, durations_s, arrived = [], [], 0
    for _, trip in iterparse(path):
        if trip.tag == "tripinfo":
            late_s = float(trip.attrib["departDelay"])
            delays_s.append(float(trip.attrib["timeLoss"]) + late_s)
            durations_s.append(float(trip.attrib["duration"]) + late_s)
            arrived += float(trip.attrib["arrival"]) >= 0
            trip.clear()
    return delays_s, durations_s, arrived
