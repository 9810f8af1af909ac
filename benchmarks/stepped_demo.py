"""The demo's twin and simulators, stepped as fast as they can go, without roads or suggested actions."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from models.driving.body import TOP_SPEED_M_S
from twin.demo.chassis import DRIVING_S
from twin.demo.follower import Follower
from twin.demo.production import plant
from twin.demo.simulation import STEP_S, Simulation
from twin.demo.site import LAB, fill_demo_site
from twin.fleet.state import Activity
from twin.plan.options import PlanOptions
from twin.plan.places import StationKind
from twin.production.actions import SUGGESTING_JOB
from twin.store.database import Database
from twin.twin import Twin

START_S = 1_800_000_000.0
MOVED_M = 0.5


class Pace(NamedTuple):
    step_s: float
    """Of the robot and the twin's loop. Only at the demo's own does the pilot steer."""
    chores_s: float
    """The phones, the shop and the twin's other parts get their turn at most this often."""


TRUE_PACE = Pace(STEP_S, 0.0)


class Lulls(NamedTuple):
    """The longest of each kind."""

    stood_s: float
    """With work to do, and neither loading nor charging."""
    fruitless_s: float
    """Without a finished mission, whatever the robot did meanwhile."""


class SteppedDemo:
    def __init__(self, database: Database, pace: Pace, seed: int, history_s: float) -> None:
        self.database, self._pace, self._steps = database, pace, 0
        radio = fill_demo_site(database, LAB, PlanOptions(), START_S)
        self.twin = twin = Twin(database, lambda: START_S + self._steps * pace.step_s)
        is_piloted = pace.step_s == STEP_S
        simulation = Simulation(twin, radio, seed, robots=int(is_piloted))
        self._world = world = simulation.world
        parking = twin.snapshot.floors.stations_on(0, StationKind.PARKING)[0].position
        self._follower = Follower("Co-bot 1", parking, battery=1.0, range_m=DRIVING_S * TOP_SPEED_M_S)
        self._robot = world.robots[0] if is_piloted else self._follower
        shop = plant.Plant(twin, database, 1, history_s=history_s, seed=seed)
        parts: list[tuple[Callable[[], object], float]] = [
            (simulation.step if is_piloted else self._walk_and_follow, 0.0),
            (twin.step, 0.0),
        ]
        chores = [(shop.step, plant.STEP_S), (self._run_a_job, 1.0)]
        chores += [(chore.work, chore.period_s) for chore in twin.chores]
        if not is_piloted:
            chores.insert(0, (self._scan_phones, 1.0))
        parts += [(work, max(period_s, pace.chores_s)) for work, period_s in chores]
        self._parts = [(work, max(round(period_s / pace.step_s), 1)) for work, period_s in parts]
        self._stood_at, self._missions_done = self._robot.position, 0
        self._moved_s = self._finished_s = START_S

    def run(self, seconds: float) -> Lulls:
        stood_s = fruitless_s = 0.0
        for _ in range(round(seconds / self._pace.step_s)):
            self._steps += 1
            for work, every in self._parts:
                if self._steps % every == 0:
                    work()
            now_s, missions_done = self.twin.clock(), self.twin.snapshot.fleet.missions_done
            if not self._has_work() or math.dist(self._robot.position, self._stood_at) >= MOVED_M:
                self._stood_at, self._moved_s = self._robot.position, now_s
            if missions_done != self._missions_done:
                self._missions_done, self._finished_s = missions_done, now_s
            stood_s = max(stood_s, now_s - self._moved_s)
            fruitless_s = max(fruitless_s, now_s - self._finished_s)
        return Lulls(stood_s, fruitless_s)

    def _has_work(self) -> bool:
        fleet = self.twin.snapshot.fleet
        activity = fleet.robots[self._robot.name].activity
        is_wanted = bool(fleet.missions) or activity in (Activity.WAITING, Activity.MOVING_ASIDE)
        return is_wanted and activity not in (Activity.AT_A_STOP, Activity.CHARGING)

    def _walk_and_follow(self) -> None:
        robot, world = self._follower, self._world
        robot.step(self._pace.step_s, self.twin.snapshot.fleet.orders.get(robot.name))
        self.twin.receive_robot(robot.report())
        at, at_rest = np.array([complex(*robot.position)]), np.zeros(1, complex)
        for _ in range(round(self._pace.step_s / STEP_S)):
            world.people.step(STEP_S, world.floor, at, at_rest)

    def _scan_phones(self) -> None:
        self.twin.receive_scans(self._world.phone_scans())

    def _run_a_job(self) -> None:
        """The clock stands meanwhile. Searches for suggestions would cost more than all the rest."""
        for job in self.twin.jobs.unfinished(SUGGESTING_JOB):
            self.twin.jobs.cancel(job.id)
        self.twin.jobs.run_next()


@contextmanager
def stepped_demo(pace: Pace, seed: int, history_s: float = plant.HISTORY_S) -> Iterator[SteppedDemo]:
    with TemporaryDirectory() as folder, Database(Path(folder) / "site") as database:
        yield SteppedDemo(database, pace, seed, history_s)
