"""The three road events, as an outside publisher sends them and as subscribers get them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, RootModel, StringConstraints

from twin.messages import MAX_BATCH, Angle, Message, Point

MAX_ID_LENGTH = 512  # SUMO names a joined junction after all of its parts


def _in_order(interval: tuple[float, float]) -> tuple[float, float]:
    if interval[1] < interval[0]:
        raise ValueError("the interval ends before it begins")
    return interval


Id = Annotated[str, StringConstraints(min_length=1, max_length=MAX_ID_LENGTH)]
Seconds = Annotated[float, Field(allow_inf_nan=False, ge=-1e14, le=1e14)]
Interval = Annotated[tuple[Seconds, Seconds], AfterValidator(_in_order)]
"""From and until, by the publisher's own clock."""


class RoadEvent(Message):
    id: Id
    location: Point
    heading_rad: Angle = 0.0
    run: Annotated[int, Field(ge=0, lt=2**53)] = 0
    """A publisher whose clock starts again gives a higher number, or its events would count as repeats."""


class VehicleEvent(RoadEvent):
    type: Literal["vehicle"] = "vehicle"
    speed_kmh: Annotated[float, Field(ge=0, le=2000)]
    interval: Interval
    kind: Literal["car", "lorry", "bus", "bicycle", "person", "rail", "ship", "other"] = "car"
    length_m: Annotated[float, Field(gt=0, le=10_000)] = 5.0


class SensorEvent(RoadEvent):
    type: Literal["sensor"] = "sensor"
    lane: Id
    interval: Interval
    occupied: bool = True


class LightEvent(RoadEvent):
    type: Literal["light"] = "light"
    lane: Id
    red_green_ratio: Annotated[float, Field(allow_inf_nan=False, ge=0)] | None
    """Time at red over time at green. None until it has been green."""
    colour: Literal["red", "yellow", "green", "off"] = "off"
    interval: Interval | None = None


Event = VehicleEvent | SensorEvent | LightEvent


class TrafficEvents(RootModel[list[Event]]):
    root: Annotated[list[Annotated[Event, Field(discriminator="type")]], Field(max_length=MAX_BATCH)]
