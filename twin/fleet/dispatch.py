"""The dispatcher: gives missions to robots and orders for them, and says why anything waits."""

import math
from collections.abc import Callable
from concurrent.futures import Future

from twin.errors import InputError, NotFound, Unavailable
from twin.fleet import upkeep
from twin.fleet.assignment import assign, why_queued
from twin.fleet.floor_control import InBackground
from twin.fleet.logbook import Logbook
from twin.fleet.missions import ENDED, Mission, MissionState
from twin.fleet.queue import MissionQueue
from twin.fleet.right_of_way import RightOfWay
from twin.fleet.robot import HELD, Robot
from twin.fleet.site_control import MakeRightOfWay, SiteControl
from twin.fleet.state import Fleet
from twin.fleet.supervisor import Supervisor
from twin.messages import Priority, RobotReport
from twin.site.floors import Floors
from twin.store.assets import Assets
from twin.store.database import Database

MAX_ROBOTS = 1_000
IN_TROUBLE = "Stopped, as the twin cannot store or plan. Its log says why: is the disk full?"
REVIEW_S = 1.0
"""The queue and the stations are looked over this often, and the queue also after each change."""


def at_once(work: Callable[[], None]) -> Future[None]:
    work()
    done: Future[None] = Future()
    done.set_result(None)
    return done


class Dispatcher:
    """Changed by the twin's loop alone."""

    def __init__(
        self,
        database: Database,
        now_s: float,
        right_of_way: MakeRightOfWay = RightOfWay,
        in_background: InBackground = at_once,
    ) -> None:
        self._database, self._now_s = database, now_s
        self._control = SiteControl(right_of_way, in_background, now_s)
        self._queue = MissionQueue(database)
        self._robots: dict[str, Robot] = {}
        self._supervisor = Supervisor(self._queue, self._robots, self._changed, now_s)
        self._floors = Floors({})
        self._held = self._held_on_disk = bool(database.setting("held"))
        self._attended = False
        self._cancelling: set[int] = set()
        self._assigned_s = self._kept_up_s = -math.inf
        self._revision = 0
        self._fleet: Fleet | None = None

    def snapshot(self) -> Fleet:
        """Robots report far more often than the loop steps, so their reports show from the next step on."""
        revision = self._revision + self._queue.revision
        if self._fleet is None or self._fleet.revision != revision:
            robots = self._robots.items()
            self._fleet = Fleet(
                robots={name: robot.status(self._held, self._now_s) for name, robot in robots},
                orders={name: robot.order for name, robot in robots if robot.order},
                missions=self._queue.in_turn(),
                ended=tuple(self._queue.ended),
                held=self._held,
                attended=self._attended,
                missions_done=self._queue.done,
                revision=revision,
            )
        return self._fleet

    # Robots. Hearing of them never waits for the disk.

    def hear(self, report: RobotReport, now_s: float) -> None:
        robot = self._robots.get(report.id)
        if robot is None:
            if len(self._robots) >= MAX_ROBOTS:
                raise InputError(f"A site has at most {MAX_ROBOTS:,} robots. Does one change its name?")
            robot = self._robots[report.id] = Robot(report, now_s, Logbook(now_s))
            upkeep.check_battery(robot, self._floors)
            robot.paused = self._supervisor.has_paused_mission(robot)
            self._changed()
        elif robot.offline:
            robot.offline, robot.distrusted_until_s = "", -math.inf
            self._changed()
        if report.floor != robot.report.floor:
            if report.position is None:
                report = report.model_copy(update={"floor": robot.report.floor})
            else:
                self._supervisor.interrupt(robot, f"{robot.id} is on another floor now")
        robot.hear(report, now_s)

    def lose(self, robot_id: str, reason: str) -> None:
        """It may still drive as far as it was released, so that stretch stays its own."""
        if (robot := self._robots.get(robot_id)) and not robot.offline:
            robot.offline = reason
            self._supervisor.interrupt(robot, reason)

    def forget(self, robot_id: str) -> None:
        if robot_id not in self._robots:
            raise NotFound(f"There is no robot called “{robot_id}”.")
        if not self._robots[robot_id].offline:
            raise InputError(f"{robot_id} is connected. Only an offline robot can be forgotten.")
        self._supervisor.pause_missions(self._robots[robot_id])
        del self._robots[robot_id]
        self._changed()

    # The operator

    def add(self, mission: Mission) -> Mission:
        reason, _ = why_queued(self.snapshot(), mission.floor, mission.robot)
        mission = self._queue.add(mission.changed(reason=reason))
        self._attend(mission)
        return mission

    def get(self, mission_id: int) -> Mission:
        return self._queue.get(mission_id)

    def cancel(self, mission_id: int) -> Mission:
        """If that cannot be stored, each step tries again, and no robot drives meanwhile."""
        mission = self.get(mission_id)
        if mission.state not in ENDED:
            self._cancelling.add(mission_id)
            mission = self._supervisor.move(mission, MissionState.CANCELLED)
        self._cancelling.discard(mission_id)
        return mission

    def resume(self, mission_id: int) -> Mission:
        mission = self.get(mission_id)
        if mission.state != MissionState.PAUSED:
            return mission
        mission = self._supervisor.move(mission, MissionState.QUEUED)
        self._attend(mission)
        return mission

    def resume_all(self) -> None:
        paused = [mission for mission in self._queue.in_turn() if mission.state == MissionState.PAUSED]
        self._queue.save_all([mission.changed(state=MissionState.QUEUED, reason="") for mission in paused])
        for robot in self._robots.values():
            robot.paused, robot.interrupted, robot.distrusted_until_s = False, None, -math.inf
        self._attend()

    def prioritise(self, mission_id: int, priority: Priority) -> Mission:
        mission = self.get(mission_id)
        if mission.state in ENDED:
            raise InputError(f"Mission {mission_id} has ended.")
        self._changed()
        return self._supervisor.save(mission.changed(priority=priority))

    def hold(self, held: bool) -> None:
        """Stopping does not depend on the disk, and moving again does."""
        self._changed()
        if held:
            self._held = True
            for robot in self._robots.values():
                robot.allow(False)
        try:
            self._store_hold(held)
        except Unavailable as error:
            outcome = "but that is not stored yet" if held else "and stay so"
            raise Unavailable(f"{HELD}, {outcome}. {error}") if self._held else error from None
        if self._held and not held:
            self._held = False
            for robot in self._robots.values():
                robot.ordered_s = self._now_s  # a paused robot need not have answered
            self._attend()

    def use(self, floors: Floors) -> None:
        self._floors = floors
        self._control.use(floors, self._robots.values(), self._now_s)
        self._changed()

    # Each step

    def step(self, assets: Assets, now_s: float) -> None:
        self._now_s, self._fleet = now_s, None
        self._supervisor.keep_time(now_s)
        try:
            self._step(assets, now_s)
        except Exception:
            self._assigned_s = -math.inf
            for robot in self._robots.values():
                robot.allow(False)
                robot.hindrance = IN_TROUBLE
            raise
        finally:
            for robot in self._robots.values():
                self._revision += self._supervisor.write_up(robot, self._held)
            self._fleet = None

    def _step(self, assets: Assets, now_s: float) -> None:
        robots = self._robots.values()
        for robot in robots:  # before any write, so that no fault is missed while those fail
            if abs(now_s - robot.heard_s) > robot.report.silent_after_s:  # the clock may be set back
                self.lose(robot.id, f"{robot.id} went silent")
            upkeep.check_battery(robot, self._floors)
            self._supervisor.notice_fault(robot)
        if self._held != self._held_on_disk:
            self._store_hold(self._held)
        for mission_id in list(self._cancelling):
            self.cancel(mission_id)
        for robot in robots:
            self._supervisor.follow(robot, self._held)
        if abs(now_s - self._assigned_s) >= REVIEW_S:
            self._assigned_s = now_s
            for verdict in assign(self.snapshot(), self._floors, now_s):
                self._supervisor.carry_out(verdict)
        if self._held:
            return
        if self._attended and abs(now_s - self._kept_up_s) >= REVIEW_S:
            self._kept_up_s = now_s
            upkeep.send_to_stations(robots, self._floors, now_s)
        for name, reason in self._control.step(robots, assets, self._attended, now_s).items():
            self._supervisor.give_up(self._robots[name], reason)

    def _store_hold(self, held: bool) -> None:
        self._database.set_setting("held", held)
        self._held_on_disk = held

    def _attend(self, mission: Mission | None = None) -> None:
        """A person has acted. If only one robot can do their mission, that one may also charge for it."""
        if mission:
            _, only = why_queued(self.snapshot(), mission.floor, mission.bound_to)
            if robot := self._robots.get(only or ""):
                robot.paused = False
        self._attended = True
        self._changed()

    def _changed(self) -> None:
        self._revision += 1
        self._assigned_s = -math.inf
