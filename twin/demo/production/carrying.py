"""Lots travel between machines by ordinary missions, which an operator sees and may cancel."""

from twin.demo.places import FINISHED_GOODS
from twin.demo.production.floor import Floor
from twin.demo.production.state import Lot, PlantState
from twin.errors import InputError
from twin.fleet.missions import MissionState
from twin.messages import MissionRequest, Place, StopRequest
from twin.production.carrying import REACH_M
from twin.production.shop import Machine
from twin.twin import Twin

AGAIN_AFTER_S = 30.0
LONGEST_HANDLING_S = 3600.0


class Carriers:
    def __init__(self, twin: Twin, floor: Floor, state: PlantState) -> None:
        self._twin, self._floor, self._state = twin, floor, state
        self._asked = self._missions()

    def step(self, now_s: float) -> None:
        """One mission more than there are robots may be open. Finished goods take only a free robot."""
        for called in self._state.to_carry:
            if called.mission_id:
                self._follow(called, now_s)
        for mission_id in self._asked - self._missions():
            self._twin.cancel_mission(mission_id)  # which leaves one that has ended as it is
        self._asked = self._missions()

        robots = sum(robot.connected for robot in self._twin.snapshot.fleet.robots.values())
        lot = next((lot for lot in self._state.to_carry if not lot.mission_id and lot.ready_s <= now_s), None)
        if lot and robots and len(self._asked) < robots + bool(lot.bound_for):
            try:
                self._call(lot)
            except InputError:  # no way leads there until the operator mends the plan or the tables
                lot.ready_s = now_s + AGAIN_AFTER_S

    def _missions(self) -> set[int]:
        return {lot.mission_id for lot in self._state.to_carry if lot.mission_id}

    def _follow(self, lot: Lot, now_s: float) -> None:
        assert lot.mission_id
        open_ones = self._twin.snapshot.fleet.missions
        mission = next((each for each in open_ones if each.id == lot.mission_id), None)
        match (mission or self._twin.mission(lot.mission_id)).state:
            case MissionState.DONE:
                self._floor.deliver(lot)
            case MissionState.PAUSED:  # by a restart, and nobody may be there to resume it
                lot.mission_id = None
            case MissionState.CANCELLED | MissionState.FAILED:
                lot.mission_id, lot.ready_s = None, now_s + AGAIN_AFTER_S

    def _call(self, lot: Lot) -> None:
        shop, stations = self._floor.shop, self._twin.snapshot.floors.stations
        origin = shop.machine_named[lot.at]
        store = next((each.name for each in stations if each.name == FINISHED_GOODS.name), None)
        start = self._stop_at(origin)
        goal = self._stop_at(shop.machine_named[lot.bound_for]) if lot.bound_for else store
        if not (start and goal):
            self._floor.deliver(lot)
            return
        wait_s = min(shop.handling_s, LONGEST_HANDLING_S)
        stops = tuple(StopRequest(at=place, wait_s=wait_s) for place in (start, goal))
        lot.mission_id = self._twin.send_robot(
            MissionRequest(stops=stops, floor=origin.floor, priority="low")
        ).id
        self._asked.add(lot.mission_id)

    def _stop_at(self, machine: Machine) -> Place | None:
        if not machine.position:
            return None
        floors = self._twin.snapshot.floors
        for station in floors.stations:
            if (station.floor, station.position) == (machine.floor, machine.position):
                return station.name
        return floors.routes_on(machine.floor).nearest_free(machine.position, REACH_M) or machine.position
