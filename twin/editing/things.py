"""Everything that can be drawn, in one form, whichever part of the twin keeps it."""

from collections.abc import Iterable
from enum import StrEnum
from itertools import count
from typing import Annotated, Self

import shapely
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from twin.errors import InputError
from twin.messages import Floor, Message, Point, Wait, parse_point
from twin.plan.places import MAX_CORNERS, SLOWEST_M_S, USUAL_LIMIT_M_S

USUAL_WALL_M = 0.2
SHORTEST_M, THICKEST_M = 0.05, 5.0


class Kind(StrEnum):
    WALL = "wall"
    DOORWAY = "doorway"
    OBSTACLE = "obstacle"
    MACHINE = "machine"
    KEEP_OUT = "keep-out"
    SLOW = "slow"
    AREA = "area"
    STOP = "stop"
    CHARGER = "charger"
    PARKING = "parking"
    ACCESS_POINT = "access-point"
    DRAWING_WALL = "drawing-wall"
    """A straight piece of the uploaded drawing. It is not stored: moving or removing it leaves a `GAP`."""
    GAP = "gap"


WORDS = {
    Kind.WALL: "Wall",
    Kind.DOORWAY: "Doorway",
    Kind.OBSTACLE: "Obstacle",
    Kind.MACHINE: "Machine",
    Kind.KEEP_OUT: "Keep-out zone",
    Kind.SLOW: "Slow zone",
    Kind.AREA: "Area",
    Kind.STOP: "Stop",
    Kind.CHARGER: "Charger",
    Kind.PARKING: "Parking place",
    Kind.ACCESS_POINT: "Access point",
    Kind.DRAWING_WALL: "Wall of the drawing",
    Kind.GAP: "Removed wall",
}
STATIONS = (Kind.STOP, Kind.CHARGER, Kind.PARKING)
ZONES = (Kind.KEEP_OUT, Kind.SLOW, Kind.AREA)
STRUCTURE = (Kind.WALL, Kind.DOORWAY, Kind.OBSTACLE, Kind.GAP)
"""What changes the plan itself."""


def typed_points(text: object) -> object:
    if not isinstance(text, str):
        return text
    return tuple(parse_point(line) for line in text.splitlines() if line.strip())


def as_outline(corners: tuple[Point, ...]) -> tuple[Point, ...]:
    """Two corners make a rectangle."""
    if len(corners) != 2:
        return corners
    (x0, y0), (x1, y1) = corners
    return (x0, y0), (x1, y0), (x1, y1), (x0, y1)


Points = Annotated[tuple[Point, ...], Field(max_length=MAX_CORNERS), BeforeValidator(typed_points)]
"""Also as text, one x, y a line."""
DecimalComma = BeforeValidator(lambda value: value.replace(",", ".") if isinstance(value, str) else value)


class Thing(Message):
    model_config = ConfigDict(extra="forbid")

    kind: Kind
    id: int = 0
    """Machines and access points have none, and are known by name."""
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=128)] = ""
    floor: Floor = 0
    points: Points = ()
    """A position, or the line along a wall or across a doorway."""
    outline: Annotated[Points, AfterValidator(as_outline)] = ()
    """Of a zone, an obstacle or a machine's footprint."""
    thickness_m: Annotated[float, Field(ge=0.02, le=THICKEST_M), DecimalComma] = USUAL_WALL_M
    wait_s: Annotated[Wait, DecimalComma] = 0.0
    speed_m_s: Annotated[float, Field(ge=SLOWEST_M_S, le=10), DecimalComma] = USUAL_LIMIT_M_S

    @property
    def title(self) -> str:
        return self.name or f"the {WORDS[self.kind].lower()}"

    def but(self, **fields: object) -> Self:
        return self.model_copy(update=fields)

    def check_shape(self) -> None:
        word, points = WORDS[self.kind].lower(), len(self.points)
        if self.kind in (*ZONES, Kind.OBSTACLE):
            if len(self.outline) < 3:
                raise InputError(f"The {word} needs corners: two opposite ones, or each one in order.")
        elif self.kind in (*STATIONS, Kind.ACCESS_POINT, Kind.MACHINE):
            if points != 1:
                raise InputError(f"The {word} needs one position. Click the plan, or type x, y.")
        elif points < 2 or (points > 2 and self.kind != Kind.WALL):
            raise InputError(f"The {word} needs two ends. Click the plan, or type one x, y a line.")
        elif shapely.LineString(self.points).length < SHORTEST_M:
            raise InputError(f"The {word} is shorter than {SHORTEST_M:g} m.")


class Change(Message):
    model_config = ConfigDict(extra="forbid")

    was: Thing | None = None
    """As its editor saw it. Without one, the thing is new."""
    now: Thing | None = None
    """Without one, the thing is removed."""

    @model_validator(mode="after")
    def _about_something(self) -> Self:
        if not (self.was or self.now):
            raise ValueError("give `was`, `now` or both")
        return self

    @property
    def thing(self) -> Thing:
        thing = self.now or self.was
        assert thing
        return thing

    @property
    def words(self) -> str:
        """As in "moved Wall 2"."""
        if not (self.was and self.now):
            return f"{'added' if self.now else 'removed'} {self.thing.title}"
        if self.was.name and self.was.name != self.now.name:
            return f"renamed {self.was.title} to {self.now.title}"
        stays = (self.was.points, self.was.outline) == (self.now.points, self.now.outline)
        return f"{'changed' if stays else 'moved'} {self.was.title}"

    def reversed(self) -> "Change":
        return Change(was=self.now, now=self.was)


def unused_name(kind: Kind, names: Iterable[str]) -> str:
    taken = {name.casefold() for name in names}
    return next(name for number in count(1) if (name := f"{WORDS[kind]} {number}").casefold() not in taken)
