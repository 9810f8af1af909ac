"""The mission queue: hands each robot its next leg, and says why anything waits."""

import itertools
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

from twin.errors import InputError
from twin.fleet.missions import ENDED, UNFINISHED, Mission, MissionState, Order
from twin.fleet.people_first import person_in_the_way
from twin.fleet.routes import Point
from twin.fleet.trips import route_from_robot
from twin.floors import Floors
from twin.messages import RobotReport
from twin.store import schema
from twin.store.assets import Assets
from twin.store.database import Database
from twin.store.records import Records

MAX_UNFINISHED = 1_000
ENDED_SHOWN = 5
ROBOT_SILENT_S = 5.0
ACKNOWLEDGE_WITHIN_S = 10.0
HELD = "All robots are held"


@dataclass(frozen=True)
class Fleet:
    """The dispatcher's state at one moment."""

    robots: Mapping[str, RobotReport]
    orders: Mapping[str, Order]
    missions: tuple[Mission, ...]
    """The unfinished ones, oldest first."""
    ended: tuple[Mission, ...]
    """The last few, newest first."""
    held: bool
    missions_done: int
    robot_use: float | None
    revision: int

    def way_ahead(self, robot_id: str) -> tuple[Point, ...]:
        return _way_ahead(self.robots[robot_id], self.orders[robot_id])


def _way_ahead(robot: RobotReport, order: Order) -> tuple[Point, ...]:
    reached = robot.points_reached if robot.order_id == order.id else 0
    return ((robot.x, robot.y), *order.points[min(reached, len(order.points) - 1) :])


class Dispatcher:
    """Changed by the twin's loop alone. A mission's state is on disk before anyone sees it."""

    def __init__(self, database: Database, now_s: float) -> None:
        self._database = database
        self.records = Records(database, schema.missions, Mission)
        self._robots: dict[str, RobotReport] = {}
        self._heard_s: dict[str, float] = {}
        self._orders: dict[str, Order] = {}
        # A robot may still report an order from before a restart, so ids never repeat.
        self._order_ids = itertools.count(int(now_s * 1000))
        self._missions: dict[int, Mission] = {}
        self._ended = deque(self.records.latest(ENDED, ENDED_SHOWN), ENDED_SHOWN)
        self._done = self.records.count(MissionState.DONE)
        self._held = bool(database.setting("held"))
        self._revision = 0
        self._now_s, self._busy_s, self._connected_s = now_s, 0.0, 0.0
        with database.write():
            for mission in reversed(self.records.latest(UNFINISHED)):
                self._move(mission, MissionState.PAUSED, "The twin was restarted")

    def snapshot(self) -> Fleet:
        return Fleet(
            robots=dict(self._robots),
            orders=dict(self._orders),
            missions=tuple(self._missions.values()),
            ended=tuple(self._ended),
            held=self._held,
            missions_done=self._done,
            robot_use=self._busy_s / self._connected_s if self._connected_s else None,
            revision=self._revision,
        )

    def hear(self, report: RobotReport, now_s: float) -> None:
        self._robots[report.id], self._heard_s[report.id] = report, now_s

    def add(self, mission: Mission) -> Mission:
        if len(self._missions) >= MAX_UNFINISHED:
            raise InputError(f"{MAX_UNFINISHED:,} missions are waiting already. Cancel some, or wait.")
        mission = self.records.add(mission.changed(reason=self._why_queued(mission)))
        self._show(mission)
        return mission

    def get(self, mission_id: int) -> Mission:
        return self._missions.get(mission_id) or self.records.get(mission_id)

    def cancel(self, mission_id: int) -> Mission:
        mission = self.get(mission_id)
        return mission if mission.state in ENDED else self._move(mission, MissionState.CANCELLED)

    def resume(self, mission_id: int) -> Mission:
        mission = self.get(mission_id)
        if mission.state != MissionState.PAUSED:
            return mission
        return self._move(mission, MissionState.QUEUED, self._why_queued(mission))

    def hold(self, held: bool) -> None:
        if held:  # stopping must not depend on the disk, and moving again must
            self._held = True
            self._orders = {robot: replace(order, may_move=False) for robot, order in self._orders.items()}
        self._revision += 1
        self._database.set_setting("held", held)
        self._held = held

    def replan(self) -> None:
        """After a change of plan, no robot keeps a route that was made for the old one."""
        for order in list(self._orders.values()):
            self._move(self._missions[order.mission_id], MissionState.QUEUED)

    def step(self, floors: Floors, assets: Assets, now_s: float) -> None:
        elapsed_s, self._now_s = max(0.0, now_s - self._now_s), now_s
        self._connected_s += elapsed_s * len(self._robots)
        self._busy_s += elapsed_s * sum(order.may_move for order in self._orders.values())
        self._drop_silent_robots()
        for robot_id in list(self._orders):
            self._follow(self._robots[robot_id], floors, assets)
        for mission in list(self._missions.values()):
            if mission.state != MissionState.QUEUED:
                continue
            if reason := self._why_queued(mission):
                self._explain(mission, reason)
            else:
                self._begin_leg(mission, self._idle_robots(mission)[0], floors)

    def _drop_silent_robots(self) -> None:
        for robot_id, heard_s in list(self._heard_s.items()):
            if self._now_s - heard_s > ROBOT_SILENT_S:
                for mission in list(self._missions.values()):
                    if mission.robot == robot_id and mission.state != MissionState.PAUSED:
                        self._move(mission, MissionState.PAUSED, f"{robot_id} went silent")
                del self._robots[robot_id], self._heard_s[robot_id]

    def _follow(self, robot: RobotReport, floors: Floors, assets: Assets) -> None:
        order = self._orders[robot.id]
        mission = self._missions[order.mission_id]
        acknowledged = robot.order_id == order.id
        if not acknowledged and self._now_s - order.issued_s > ACKNOWLEDGE_WITHIN_S:
            self._move(mission, MissionState.FAILED, f"{robot.id} did not take the order")
        elif not acknowledged or robot.points_reached < len(order.points):
            person = person_in_the_way(_way_ahead(robot, order), robot.floor, assets, self._now_s)
            reason = HELD if self._held else f"Waiting for {person} to pass" if person else ""
            self._orders[robot.id] = replace(order, may_move=not reason)
            self._explain(mission, reason)
        elif len(mission.stops) > 1:
            self._begin_leg(mission.changed(start_reached=True), robot, floors)
        else:
            self._move(mission, MissionState.DONE)

    def _begin_leg(self, mission: Mission, robot: RobotReport, floors: Floors) -> None:
        try:
            route = route_from_robot(floors.routes_on(mission.floor), (robot.x, robot.y), mission.stops[0])
        except InputError as refusal:
            self._move(mission, MissionState.FAILED, str(refusal))
        else:
            self._move(mission.changed(robot=robot.id), MissionState.DRIVING)
            self._orders[robot.id] = Order(next(self._order_ids), mission.id, route.points, self._now_s)

    def _able_robots(self, mission: Mission) -> list[RobotReport]:
        return [
            robot
            for robot in self._robots.values()
            if mission.robot in (None, robot.id) and robot.floor == mission.floor
        ]

    def _idle_robots(self, mission: Mission) -> list[RobotReport]:
        return [robot for robot in self._able_robots(mission) if robot.id not in self._orders]

    def _why_queued(self, mission: Mission) -> str:
        if self._held:
            return HELD
        if not self._able_robots(mission):
            return f"{mission.robot} is not connected" if mission.robot else "No robot is connected"
        if not self._idle_robots(mission):
            return f"{mission.robot} is busy" if mission.robot else "Every robot is busy"
        return ""

    def _move(self, mission: Mission, state: MissionState, reason: str = "") -> Mission:
        """Change a mission's state, and take back its robot's order."""
        mission = mission.changed(state=state, reason=reason, ended_s=self._now_s if state in ENDED else None)
        self.records.save(mission)
        self._orders = {
            robot: order for robot, order in self._orders.items() if order.mission_id != mission.id
        }
        self._show(mission)
        if state in ENDED:
            self._ended.appendleft(self._missions.pop(mission.id))
            self._done += state == MissionState.DONE
        return mission

    def _explain(self, mission: Mission, reason: str) -> None:
        if reason != mission.reason:
            self._show(mission.changed(reason=reason))

    def _show(self, mission: Mission) -> None:
        self._missions[mission.id] = mission
        self._revision += 1
