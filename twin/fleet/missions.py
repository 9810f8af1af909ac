"""What the operator asks of a robot."""

from enum import StrEnum

from twin.fleet.routes import Point
from twin.levels import LevelName
from twin.messages import Message, Priority, Rounds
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
URGENCY: dict[Priority, int] = {"low": 0, "normal": 1, "high": 2}


class Stop(Message):
    position: Point
    station: str | None = None
    wait_s: float = 0.0
    driving_s: float = 0.0
    """From the stop before, as estimated when the mission was sent."""

    @property
    def name(self) -> str:
        return self.station or "({:.1f}, {:.1f})".format(*self.position)


class Mission(Record):
    stops: tuple[Stop, ...]
    floor: LevelName
    robot: str | None
    """While the mission is queued, the robot that was last expected to take it."""
    any_robot: bool = False
    """Nobody named a robot, so another may take it, until a round has begun."""
    priority: Priority = "normal"
    rounds: Rounds = 1
    created_s: float
    state: MissionState = MissionState.QUEUED
    reason: str = ""
    """Why it waits, or why it failed."""
    stops_reached: int = 0
    """In this round."""
    rounds_done: int = 0
    round_ended_s: float | None = None
    ended_s: float | None = None

    @property
    def stops_left(self) -> tuple[Stop, ...]:
        return self.stops[self.stops_reached :]

    @property
    def bound_to(self) -> str | None:
        """The only robot that may go on with it: the one that was named, or that carries the load."""
        return None if self.any_robot and not self.stops_reached else self.robot

    @property
    def turn(self) -> tuple[int, float, int]:
        """Sorts the queue. Each round queues anew, so that a repeating mission lets others in."""
        return -URGENCY[self.priority], self.round_ended_s or self.created_s, self.id
