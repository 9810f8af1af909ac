"""What is remembered of one traveller from step to step."""

import math
from dataclasses import dataclass, field

from twin.fleet.right_of_way.rulings import Traveller, Way
from twin.fleet.routes import Point

PRIORITY_S = 60.0
"""One level of priority is worth this much waiting, so that nobody waits for ever."""


@dataclass(eq=False, slots=True)
class Robot:
    number: int
    told: Traveller
    """The latest that the dispatcher said of it."""

    points: list[Point] = field(default_factory=list)
    """Its way, or just where it stands."""
    along_m: list[float] = field(default_factory=list)
    passed: int = 0
    """The last point that it has come to."""
    released: int = 1
    confirmed: int = 1
    """Points after this many are on trial, and may be taken back."""
    first_leg: int = 0
    """Where the timetable would hold the leg to its first point."""
    way: Way | None = None
    is_redrawn: bool = False
    """Whether the confirmed points differ from those of `way`."""

    mean_position: complex = 0j
    moved_s: float = 0.0
    """When it last came to a point, or had no cause to."""
    has_left: bool = False
    is_stalled: bool = False
    is_broken: bool = False
    """Whether its horizon must go: it leads to an old goal, or through a robot that will not have left."""
    is_diverted: bool = False
    """Whether its horizon meets a blockage that it has not yet tried to go round."""
    is_held_up: bool = False

    asked_s: float = 0.0
    """When it was given its goal."""
    due_s: float = 0.0
    """When to plan for it again. Minus infinity means as a new arrival in the queue."""
    planned_arrival_s: float = 0.0
    failures: int = 0
    blocker: "Robot | None" = None
    """Who keeps it from having a way to its goal."""
    blocker_standing: object = None
    has_waiting_place: bool = False
    refusal: str | None = None

    @property
    def is_bound(self) -> bool:
        """Whether it has a way to its goal."""
        return self.confirmed > 1 and self.points[self.confirmed - 1] == self.told.goal

    @property
    def can_move(self) -> bool:
        is_on_known_way = self.told.way_id is None or self.way is not None
        return self.told.movable and is_on_known_way and not self.is_stalled

    @property
    def can_give_way(self) -> bool:
        """A way to a goal, even one on trial, is first driven to its end."""
        is_bound = len(self.points) > 1 and self.points[-1] == self.told.goal
        return self.can_move and not is_bound and not self.is_broken

    @property
    def standing(self) -> object:
        """Changes whenever those who wait for this robot should look again."""
        return self.points[self.confirmed - 1], self.is_bound, self.can_move, self.is_broken, self.has_left

    @property
    def rank(self) -> tuple[float, int]:
        """Lowest goes first."""
        return self.asked_s - PRIORITY_S * self.told.priority, self.number

    @property
    def end(self) -> complex:
        return complex(*self.points[-1])

    @property
    def stands_on(self) -> list[Point]:
        """Where others must expect it to stay. A stalled robot may be anywhere on what is released."""
        return self.points[self.passed if self.is_stalled else -1 :]

    def plan_afresh(self) -> None:
        self.due_s, self.failures, self.blocker = -math.inf, 0, None
        self.has_waiting_place, self.refusal = False, None

    def wait_for(self, blocker: "Robot | None", at_most_until_s: float) -> None:
        self.blocker, self.blocker_standing, self.due_s = (
            blocker,
            blocker and blocker.standing,
            at_most_until_s,
        )
