"""One robot's shift of trips in the demo's world, judged by where it truly is.

The dispatcher, pilot, locator and tracker are the twin's own. To save time, the dispatcher takes a third of
its usual steps.
"""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from models.driving.situation import Drives
from models.driving.trips import CAUSING_M_S
from twin.demo.chassis import Sensing
from twin.demo.people import TOUCHING_M
from twin.demo.radio import RadioField
from twin.demo.world import STEP_S, RobotRadio, World
from twin.fleet.dispatch import Dispatcher
from twin.fleet.missions import ENDED, Mission, MissionState, Stop
from twin.fleet.orders import Order
from twin.fleet.pilot.pilot import Pilot
from twin.fleet.routes import Point
from twin.fleet.state import Fleet
from twin.messages import RobotReport
from twin.radio.model import RadioModel
from twin.site.floors import Floors
from twin.snapshot import Snapshot
from twin.store.assets import AssetTable
from twin.store.database import Database
from twin.tracking.presence import Presence, clean_scan

ROBOT = "Co-bot"
STEPS_PER_DISPATCH = 3


@dataclass(frozen=True)
class Site:
    floors: Floors
    radio: RadioField
    model: RadioModel
    people: int
    sensing: Sensing
    robot_radio: RobotRadio = RobotRadio()  # noqa: RUF009


@dataclass
class Trip:
    mission: Mission
    miss_m: float = math.inf
    arrived: bool = False
    """Its mission was done in time, and it truly stood at the goal."""
    steps: int = 0
    wall_contact: bool = False
    contact: bool = False
    robot_caused: bool = False
    total_pose_error_m: float = 0.0
    cpu_s: float = 0.0


class Shift:
    """The robot is switched on once, knowing nothing, and is never told where it is."""

    def __init__(self, site: Site, driver: Drives, start: Point, seed: int) -> None:
        self._site, self.now_s = site, 1_800_000_000.0
        rng, routes = np.random.default_rng(seed), site.floors.plans[None].routes
        self.world = World(
            routes, site.radio, rng, site.people, {ROBOT: [start]}, site.sensing, site.robot_radio
        )
        self.robot, self.pilot = self.world.robots[0], Pilot(ROBOT, driver)
        self.report, self.pose_error_m = RobotReport(id=ROBOT), math.inf
        self.orders: dict[str, Order] = {}
        self._presence = Presence(AssetTable())
        self._presence.use(site.model, site.floors.plan_of)
        fleet = Fleet({}, self.orders, (), (), held=False, attended=True, missions_done=0, revision=0)
        assets = self._presence.assets.snapshot()
        self.snapshot = Snapshot(self.now_s, assets, (), fleet, site.floors, site.model, None, None, 0)

    def trips(self, goals: Iterable[tuple[Point, float]], tolerance_m: float) -> Iterator[Trip]:
        """Each goal comes with its time limit."""
        with TemporaryDirectory() as folder, Database(Path(folder, "site")) as database:
            dispatcher = Dispatcher(database, self.now_s)
            dispatcher.use(self._site.floors)
            for goal, limit_s in goals:
                trip = self._trip(dispatcher, goal, limit_s)
                trip.arrived = trip.mission.state == MissionState.DONE and trip.miss_m <= tolerance_m
                yield trip

    def _trip(self, dispatcher: Dispatcher, goal: Point, limit_s: float) -> Trip:
        sent = Mission(stops=(Stop(position=goal),), floor=0, robot=ROBOT, created_s=self.now_s)
        trip, started_s = Trip(dispatcher.add(sent)), time.thread_time()
        self.robot.battery = 1.0
        while trip.mission.state not in ENDED and trip.steps * STEP_S < limit_s:
            if trip.steps % STEPS_PER_DISPATCH == 0:
                dispatcher.hear(self.report, self.now_s)
                dispatcher.step(self.snapshot.assets, self.now_s)
                trip.mission = dispatcher.get(trip.mission.id)
                self.orders.clear()
                self.orders.update(dispatcher.snapshot().orders)
            self.step()
            self._judge(trip)
        dispatcher.cancel(trip.mission.id)
        trip.miss_m, trip.cpu_s = math.dist(self.robot.position, goal), time.thread_time() - started_s
        return trip

    def step(self) -> None:
        self.now_s += STEP_S
        # With a scanner, the pilot takes only people's names from the radio, and nobody reads those here.
        if self._site.sensing == "radio" and (phones := self.world.phone_scans()):
            scans = [clean_scan(message, self.now_s) for message in phones]
            self._presence.locate(scans, {scan.tag: "person" for scan in scans}, self.now_s)
            self.snapshot = replace(self.snapshot, assets=self._presence.assets.snapshot())
        self.pilot.bearings.scans.extend(
            clean_scan(each, self.now_s) for each in self.world.robot_scans(self.now_s)
        )
        self.report, command = self.pilot.drive(self.world.senses(self.now_s)[0], self.snapshot, self.now_s)
        self.pose_error_m = math.dist(self.robot.position, self.report.position or (math.inf, 0))
        self.robot.obey(command)
        self.world.step()

    def _judge(self, trip: Trip) -> None:
        robot = self.robot
        trip.steps += 1
        trip.wall_contact |= robot.against_wall
        trip.total_pose_error_m += self.pose_error_m
        at = complex(*robot.position)
        for person in self.world.people.at.tolist():
            if 0 < abs(person - at) < TOUCHING_M:
                trip.contact = True
                trip.robot_caused |= (robot.velocity / (person - at)).real * abs(person - at) > CAUSING_M_S
