"""What the operator asks of a robot, and what the robot is told."""

from dataclasses import dataclass
from enum import StrEnum

from twin.fleet.routes import Point
from twin.levels import LevelName
from twin.store.records import Record


class MissionState(StrEnum):
    QUEUED = "queued"
    DRIVING = "driving"
    PAUSED = "paused"
    """Until a person resumes it."""
    DONE = "done"
    CANCELLED = "cancelled"
    FAILED = "failed"


UNFINISHED = (MissionState.QUEUED, MissionState.DRIVING, MissionState.PAUSED)
ENDED = (MissionState.DONE, MissionState.CANCELLED, MissionState.FAILED)


class Mission(Record):
    goal: Point
    start: Point | None
    floor: LevelName
    robot: str | None
    """None until a robot is there to take it."""
    created_s: float
    state: MissionState = MissionState.QUEUED
    reason: str = ""
    """Why it waits, or why it failed."""
    start_reached: bool = False
    ended_s: float | None = None

    @property
    def stops(self) -> tuple[Point, ...]:
        """The places still to drive to."""
        return (self.goal,) if self.start is None or self.start_reached else (self.start, self.goal)


@dataclass(frozen=True)
class Order:
    """One leg of a mission. A robot drives through the points while it has an order that lets it move."""

    id: int
    mission_id: int
    points: tuple[Point, ...]
    issued_s: float
    may_move: bool = False
