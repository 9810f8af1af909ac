"""The pilots of all the robots that the twin steers itself."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from models.driving.driver import Driver
from models.driving.policy import Policy
from twin.errors import InputError
from twin.fleet.pilot.messages import Command, RobotSenses
from twin.fleet.pilot.pilot import Pilot
from twin.fleet.pilot.rehearsal import rehearse
from twin.messages import RobotReport
from twin.radio.survey import Scan
from twin.snapshot import Snapshot

MAX_PILOTS = 100
ABANDONED_S = 600.0
"""A pilot whose robot has been silent this long gives its place to a new one."""


@dataclass
class _Seat:
    pilot: Pilot
    policy: Policy
    heard_s: float
    lock: threading.Lock = field(default_factory=threading.Lock)


class Pilots:
    """Every method may be called from any thread."""

    def __init__(self, policy: Callable[[], Policy]) -> None:
        self._policy = policy
        self._seats: dict[str, _Seat] = {}
        self._seating = threading.Lock()

    def hear(self, scans: Sequence[Scan], snapshot: Snapshot) -> None:
        """Each robot's scans wait for its next step, and are located on that thread."""
        if (seats := self._seats) and snapshot.model:
            for scan in scans:
                if seat := seats.get(scan.tag):
                    seat.pilot.bearings.scans.append(scan)

    def drive(self, senses: RobotSenses, snapshot: Snapshot, now_s: float) -> tuple[RobotReport, Command]:
        policy = self._policy()
        seat = self._seats.get(senses.id) or self._seat(senses.id, policy, now_s)
        with seat.lock:
            if seat.policy is not policy:
                seat.policy, seat.pilot.driver = policy, Driver(policy)
            seat.heard_s = now_s
            return seat.pilot.drive(senses, snapshot, now_s)

    def forget(self, robot_id: str) -> None:
        with self._seating:
            self._seats.pop(robot_id, None)

    def _seat(self, robot_id: str, policy: Policy, now_s: float) -> _Seat:
        rehearse()
        with self._seating:
            if len(self._seats) >= MAX_PILOTS and robot_id not in self._seats:
                quietest = min(self._seats, key=lambda name: self._seats[name].heard_s)
                if now_s - self._seats[quietest].heard_s < ABANDONED_S:
                    raise InputError(
                        f"The twin steers at most {MAX_PILOTS} robots. Does one change its name?"
                    )
                del self._seats[quietest]
            return self._seats.setdefault(robot_id, _Seat(Pilot(robot_id, Driver(policy)), policy, now_s))
