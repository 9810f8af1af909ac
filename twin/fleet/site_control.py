"""A control for each floor that has robots, made anew whenever its plan or its zones change."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from twin.fleet.floor_control import FloorControl, InBackground
from twin.fleet.people_first import People
from twin.fleet.right_of_way import RightOfWay
from twin.fleet.robot import Robot
from twin.fleet.routes import RouteMap
from twin.levels import LevelName
from twin.plan.places import ZoneKind
from twin.site.floors import Floors
from twin.store.assets import Assets

MakeRightOfWay = Callable[[RouteMap, Iterator[int]], RightOfWay]


class SiteControl:
    def __init__(self, right_of_way: MakeRightOfWay, in_background: InBackground, now_s: float) -> None:
        self._right_of_way, self._in_background = right_of_way, in_background
        self._floors = Floors({})
        self._controls: dict[LevelName, FloorControl] = {}
        # A robot may still report an order from before a restart, so ids never repeat.
        self._order_ids = itertools.count(int(now_s * 1000))

    def use(self, floors: Floors, robots: Iterable[Robot], now_s: float) -> None:
        """No robot keeps an order that was made for another plan, or for other zones."""
        changed = {floor for floor in self._controls if not floors.drives_like(self._floors, floor)}
        self._floors = floors
        self._controls = {floor: control for floor, control in self._controls.items() if floor not in changed}
        for robot in robots:
            gone = robot.station is not None and robot.station not in floors.stations
            if gone:
                robot.leave_station()
            if robot.way and (robot.report.floor in changed or gone):
                robot.withdraw(now_s)

    def step(self, robots: Iterable[Robot], assets: Assets, attended: bool, now_s: float) -> dict[str, str]:
        """Gives the orders. Returns the robots whose goal cannot be reached, with the reason."""
        by_floor = defaultdict(list)
        for robot in robots:
            by_floor[robot.report.floor].append(robot)
        refused: dict[str, str] = {}
        for floor, here in by_floor.items():
            if self._floors.at(floor):
                refused |= self._control_of(floor).step(here, People(assets, floor, now_s), attended, now_s)
            else:
                refused |= {robot.id: "Its floor has no plan any more." for robot in here}
        return refused

    def _control_of(self, floor: LevelName) -> FloorControl:
        if floor not in self._controls:
            right_of_way = self._right_of_way(self._floors.routes_on(floor), self._order_ids)
            slow_zones = self._floors.zones_on(floor, ZoneKind.SLOW)
            self._controls[floor] = FloorControl(right_of_way, slow_zones, self._in_background)
        return self._controls[floor]
