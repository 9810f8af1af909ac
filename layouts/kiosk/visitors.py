"""A visitor's touch sends the demo's robot."""

import math
import threading

from twin.access.acting import open_to_visitors
from twin.errors import InputError
from twin.fleet.missions import Mission
from twin.messages import MissionRequest
from twin.twin import Twin

BETWEEN_TOUCHES_S = 0.5


class Visitors:
    """All kiosks share one mission. A new touch replaces it, so missions cannot pile up."""

    def __init__(self, twin: Twin, simulated: bool) -> None:
        self._twin, self._simulated = twin, simulated
        self._lock = threading.Lock()
        self._mission_id: int | None = None
        self._sent_s = -math.inf

    def send_robot(self, request: MissionRequest) -> Mission:
        if not self._simulated:
            raise InputError("Only the demo's kiosk can send a robot.")
        twin = self._twin
        with self._lock, open_to_visitors():
            if twin.clock() - self._sent_s < BETWEEN_TOUCHES_S:
                raise InputError("One place at a time, please. Touch again.")
            twin.preview_trip(request)  # a place that is refused leaves the robot on its way
            if any(mission.id == self._mission_id for mission in twin.snapshot.fleet.missions):
                assert self._mission_id is not None
                twin.cancel_mission(self._mission_id)
            mission = twin.send_robot(request)
            self._mission_id, self._sent_s = mission.id, twin.clock()
        return mission
