"""What the operator marks on a plan: stations that robots go to, and zones with rules for them."""

from enum import StrEnum
from functools import cached_property
from typing import Annotated

import shapely
from pydantic import Field

from twin.messages import Floor, Name, Point, Wait
from twin.store.records import Record

MAX_CORNERS = 200
SLOWEST_M_S, USUAL_LIMIT_M_S = 0.05, 0.3


class StationKind(StrEnum):
    STOP = "stop"
    CHARGER = "charger"
    PARKING = "parking"


class Station(Record):
    name: Name
    position: Point
    floor: Floor = 0
    kind: StationKind = StationKind.STOP
    wait_s: Wait = 0.0
    """How long a mission stays here, as for loading."""


class ZoneKind(StrEnum):
    KEEP_OUT = "keep-out"
    SLOW = "slow"
    AREA = "area"
    """Robots ignore it. It only counts who is inside, and has rules."""


class Zone(Record):
    name: Name
    outline: tuple[Point, ...] = Field(min_length=3, max_length=MAX_CORNERS)
    floor: Floor = 0
    kind: ZoneKind
    speed_m_s: Annotated[float, Field(ge=SLOWEST_M_S, le=10)] = USUAL_LIMIT_M_S
    """The limit in a slow zone."""

    @cached_property
    def area(self) -> shapely.Polygon:
        return shapely.Polygon(self.outline)
