"""The event pipeline, broker included, beside polling each value over TraCI.

Three SUMOs run the same scenario and seed, in turns. A step's processing time is the wall-clock time from the
end of SUMO's step until all its values can be read: for the pipeline that is in the broker, in another
process than the publisher. Stepping is left out on all sides. The pipeline subscribes to nothing, so none of
its work hides inside the step. Each step's values must agree.
"""

import math
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import traci
from sumolib.miscutils import getFreeSocketPort

from benchmarks.report import DATA, Row
from twin.traffic.pipeline.broker import Broker
from twin.traffic.pipeline.link import Link
from twin.traffic.pipeline.orders import Address, Fault, Start, Step
from twin.traffic.pipeline.publisher import GAP_M, SLOW_M_S
from twin.traffic.scenario import Scenario
from twin.traffic.scenarios.programs import SUMO_HOME
from twin.traffic.scenarios.staging import stage
from twin.traffic.state import LIGHT_COLOURS, Fixture
from twin.traffic.sumo import HONEST_FLAGS, QUIET_FLAGS, Sumo

SOURCE = DATA / "roads" / "ingolstadt7" / "ingolstadt7.sumocfg"
SENSORS = (5, 20, 90)
STEPS = 900
STEPS_A_TURN = 20
TARGETS = {"over TraCI": 10, "embedded": 25}
COLOURS = {"r": "red", "u": "red", "y": "yellow", "g": "green", "s": "green", "o": "off"}


class Values(NamedTuple):
    """What both sides have gathered from one step."""

    ids: tuple[str, ...]
    sensors: list[bool]
    lights: list[str]
    numbers: list[float]

    def agree(self, other: "Values") -> bool:
        return self[:3] == other[:3] and np.allclose(self.numbers, other.numbers, rtol=1e-6, atol=1e-4)


@contextmanager
def serving(scenario: Scenario, *options: str, port: int | None = None) -> Iterator[Address]:
    """A SUMO that waits for one TraCI client, as a user would start it."""
    port = port or getFreeSocketPort()
    command = [str(SUMO_HOME / "bin" / "sumo"), "-c", str(scenario.config), "--remote-port", str(port)]
    flags = ["--seed", "0", *HONEST_FLAGS, *QUIET_FLAGS, *options]
    with subprocess.Popen([*command, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as sumo:
        try:
            yield Address("127.0.0.1", port)
        finally:
            sumo.kill()


class Polling:
    """An ordinary getter for each value. What never changes is asked once."""

    def __init__(self, sumo: Sumo, lights: tuple[Fixture, ...]) -> None:
        self._sumo = sumo
        self._loops, self._signals = sumo.inductionloop.getIDList(), sumo.trafficlight.getIDList()
        self._lights = [light.id.rpartition("/")[::2] for light in lights]
        self._lengths_m: dict[str, float] = {}
        self._co2_kg = 0.0

    def step(self) -> tuple[float, Values]:
        sumo, vehicle = self._sumo, self._sumo.vehicle
        sumo.simulationStep()
        done_s = time.perf_counter()
        ids = vehicle.getIDList()
        getters = vehicle.getPosition, vehicle.getAngle, vehicle.getSpeed, vehicle.getCO2Emission
        rows = {each: [get(each) for get in (*getters, vehicle.getTimeLoss)] for each in ids}
        lanes = {each: vehicle.getLaneID(each) for each in ids if rows[each][2] < SLOW_M_S}
        self._lengths_m |= {each: vehicle.getLength(each) for each in ids if each not in self._lengths_m}
        sensors = [sumo.inductionloop.getLastStepVehicleNumber(loop) > 0 for loop in self._loops]
        states = {signal: sumo.trafficlight.getRedYellowGreenState(signal) for signal in self._signals}
        taken_s = time.perf_counter() - done_s

        self._co2_kg += sum(row[3] for row in rows.values()) * 1e-6
        numbers = [self._co2_kg, sum(self._lengths_m[each] + GAP_M for each in lanes)]
        for (x, y), angle, speed, *_ in rows.values():
            numbers += [x, y, math.radians(90 - angle), speed * 3.6]
        lights = [COLOURS[states[signal][int(place)].lower()] for signal, place in self._lights]
        return taken_s, Values(ids, sensors, lights, numbers)


class Pipeline:
    """The twin's own child process, link and broker, one step at a time."""

    def __init__(self, source: Scenario | Address, stack: ExitStack) -> None:
        self._lock, self.broker = threading.Condition(), Broker(time.time)
        self._answers: list[Any] = []
        self._link = Link(self._lock, self._answers.append)
        stack.callback(self._link.close)
        ready = self._ask(Start(source, 0, "fixed", None), self._answers.append)
        self.broker.begin_run(ready.map)
        self.broker.put_step(ready.opening)

    def step(self) -> tuple[float, Values]:
        taken_s, step = self._ask(("advance", False), self._on_step)
        picture = self.broker.picture
        numbers = [picture.figures.co2_kg, sum(step.slow_m.values())]
        for row in picture.vehicles[["x", "y", "heading_rad", "speed_kmh"]].tolist():
            numbers += row
        lights = [LIGHT_COLOURS[colour] for colour in picture.lights]
        return taken_s, Values(step.vehicle_ids, list(map(bool, picture.sensors)), lights, numbers)

    def _on_step(self, step: Step) -> None:
        self.broker.put_step(step)
        self._answers.append((time.perf_counter() - step.done_s, step))

    def _ask(self, order: object, hear: Any) -> Any:
        with self._lock:
            self._link.ask(order, hear)
            self._lock.wait_for(lambda: self._answers, 60)
            if isinstance(answer := self._answers.pop(), Fault):
                raise RuntimeError(answer.reason)
            return answer


def measure(scenario: Scenario, steps: int) -> tuple[dict[str, list[float]], int]:
    """Each side's time for each step, and how often one of ours disagreed with polling."""
    with ExitStack() as stack:
        polled, attached = (stack.enter_context(serving(scenario)) for _ in range(2))
        embedded = Pipeline(scenario, stack)
        ours = {"over TraCI": Pipeline(attached, stack), "embedded": embedded}
        connection = traci.connect(polled.port, host=polled.host)
        stack.callback(connection.close)
        sides: dict[str, Polling | Pipeline] = {
            "polling": Polling(connection, embedded.broker.picture.map.lights),
            **ours,
        }
        results: dict[str, list[tuple[float, Values]]] = {name: [] for name in sides}
        for _ in range(steps // STEPS_A_TURN):
            for name, side in sides.items():
                results[name] += [side.step() for _ in range(STEPS_A_TURN)]
    disagreements = sum(
        not mine.agree(theirs)
        for name in ours
        for (_, mine), (_, theirs) in zip(results[name], results["polling"], strict=True)
    )
    return {name: [taken_s for taken_s, _ in steps] for name, steps in results.items()}, disagreements


def run() -> Iterator[Row]:
    for count in SENSORS:
        with TemporaryDirectory() as folder:
            scenario = stage(SOURCE, Path(folder), confined=False, sensors=count)
            times_s, disagreements = measure(scenario, STEPS)
        peer_s = statistics.mean(times_s["polling"])
        for name, target in TARGETS.items():
            ours_s = statistics.mean(times_s[name])
            yield Row(
                f"{count} sensors, {name}: processing time a step",
                f"{ours_s * 1000:.2f} ms, {peer_s / ours_s:.1f}x less",
                f"polling {peer_s * 1000:.2f} ms",
                f"{target}x less",
                peer_s / ours_s >= target,
            )
            yield Row(
                f"{count} sensors, {name}: latency, median and 95th percentile",
                _spread(times_s[name]),
                f"polling {_spread(times_s['polling'])}",
            )
        yield Row(
            f"{count} sensors: steps whose values differ", str(disagreements), "", "0", not disagreements
        )


def _spread(times_s: list[float]) -> str:
    median, high = np.percentile(times_s, [50, 95]) * 1000
    return f"{median:.2f} and {high:.2f} ms"
