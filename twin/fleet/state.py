"""The fleet at one moment, as pages and connectors read it."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from twin.fleet.missions import Mission
from twin.fleet.orders import Order
from twin.messages import RobotReport


class Activity(StrEnum):
    DRIVING = "driving"
    """On a mission."""
    AT_A_STOP = "at a stop"
    WAITING = "waiting"
    """Has somewhere to go, and stands."""
    MOVING_ASIDE = "moving aside"
    """Drives without a mission: to park, to charge or to give way."""
    CHARGING = "charging"
    IDLE = "idle"
    UNAVAILABLE = "unavailable"
    OFFLINE = "offline"


class Span(NamedTuple):
    """Lasts until the next one begins."""

    start_s: float
    activity: Activity
    mission_id: int | None


@dataclass(frozen=True)
class RobotStatus:
    report: RobotReport
    """The last one."""
    activity: Activity
    reason: str
    """Why it stands, or where it goes without a mission."""
    mission_id: int | None
    timeline: tuple[Span, ...]
    """Oldest first."""
    seconds: Mapping[Activity, float]
    """Like the distance and the count, since the twin started."""
    distance_m: float
    missions_done: int
    excuse: str = ""
    """Why it takes no further mission now."""
    awaits_a_person: bool = False
    distrusted: bool = False
    """It has lately failed an order."""

    @property
    def idle(self) -> bool:
        return self.mission_id is None and not self.excuse

    @property
    def connected(self) -> bool:
        return self.activity != Activity.OFFLINE

    @property
    def connected_s(self) -> float:
        return sum(self.seconds.values()) - self.seconds[Activity.OFFLINE]

    @property
    def working_s(self) -> float:
        return self.seconds[Activity.DRIVING] + self.seconds[Activity.AT_A_STOP]


@dataclass(frozen=True)
class Fleet:
    robots: Mapping[str, RobotStatus]
    orders: Mapping[str, Order]
    missions: tuple[Mission, ...]
    """The unfinished ones, in the order in which they are served."""
    ended: tuple[Mission, ...]
    """The last few, newest first."""
    held: bool
    attended: bool
    """False until a person sends or resumes something. No robot parks or charges by itself before."""
    missions_done: int
    revision: int

    @property
    def robot_use(self) -> float | None:
        """The share of their connected time that the robots have worked on missions."""
        connected_s = sum(robot.connected_s for robot in self.robots.values())
        return sum(robot.working_s for robot in self.robots.values()) / connected_s if connected_s else None
