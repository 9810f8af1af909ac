"""What a person can ask of the robots. Each request is a command to the loop, and a line in the log."""

from twin.access.acting import did
from twin.fleet.missions import Mission
from twin.fleet.preview import Trip, plan_trip
from twin.live_floor import LiveFloor
from twin.messages import MissionRequest, Priority


class MissionDesk:
    """Every method may be called from any thread."""

    def __init__(self, live: LiveFloor) -> None:
        self._live, self._loop, self._dispatcher = live, live.loop, live.dispatcher

    def preview_trip(self, request: MissionRequest) -> Trip:
        """Moves nothing."""
        now = self._live.snapshot
        return plan_trip(request, now.floors, now.fleet, now.busiest_floor(), now.now_s)

    def send_robot(self, request: MissionRequest) -> Mission:
        trip = self.preview_trip(request)
        mission = Mission(
            stops=trip.stops,
            floor=trip.floor,
            robot=trip.robot,
            any_robot=request.robot is None,
            priority=request.priority,
            rounds=request.rounds,
            created_s=self._live.clock(),
        )
        mission = self._loop.call(lambda: self._dispatcher.add(mission))
        did(f"sent {mission.robot or 'a robot'} on mission {mission.id}")
        return mission

    def mission(self, mission_id: int) -> Mission:
        return self._loop.call(lambda: self._dispatcher.get(mission_id))

    def cancel_mission(self, mission_id: int) -> Mission:
        mission = self._loop.call(lambda: self._dispatcher.cancel(mission_id))
        did(f"cancelled mission {mission_id}")
        return mission

    def resume_mission(self, mission_id: int) -> Mission:
        mission = self._loop.call(lambda: self._dispatcher.resume(mission_id))
        did(f"resumed mission {mission_id}")
        return mission

    def resume_missions(self) -> None:
        self._loop.call(self._dispatcher.resume_all)
        did("resumed all missions")

    def prioritise_mission(self, mission_id: int, priority: Priority) -> Mission:
        mission = self._loop.call(lambda: self._dispatcher.prioritise(mission_id, priority))
        did(f"gave mission {mission_id} {priority} priority")
        return mission

    def hold_robots(self, held: bool) -> None:
        if held:
            self._live.hold_robots()
        else:
            self._loop.call(lambda: self._dispatcher.hold(False))
        did("held all robots" if held else "released the hold on all robots")
