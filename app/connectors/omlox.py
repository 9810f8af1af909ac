"""omlox: positions that a UWB, RFID or other system has worked out."""

import math
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, RootModel

from twin.errors import InputError
from twin.messages import MAX_BATCH, Floor, Message, Metres, Moment, Name, PositionMessage, parse

Degrees = Annotated[float, Field(allow_inf_nan=False)]


class Position(Message):
    type: Literal["Point"] = "Point"
    coordinates: list[Metres] = Field(min_length=2, max_length=3)


class Location(Message):
    position: Position
    provider_id: Name
    crs: Name | None = None
    timestamp_generated: Moment | None = None
    accuracy: Metres | None = None
    floor: Floor | None = None
    true_heading: Degrees | None = None
    magnetic_heading: Degrees | None = None
    course: Degrees | None = None


def _listed(content: object) -> object:
    return [content] if isinstance(content, dict) else content


LocationList = Annotated[list[Location], Field(max_length=MAX_BATCH, fail_fast=True)]
OneOrMore = Annotated[LocationList, BeforeValidator(_listed, json_schema_input_type=LocationList | Location)]


class Locations(RootModel[OneOrMore]):
    pass


def positions(locations: Locations) -> list[PositionMessage]:
    return [_position(index, each) for index, each in enumerate(locations.root)]


def _position(index: int, location: Location) -> PositionMessage:
    if (location.crs or "local").lower() != "local":
        raise InputError(f"{index}.crs: {location.crs} is not the plan's metres. Send local coordinates.")
    x, y, *_ = location.position.coordinates
    time, accuracy = location.timestamp_generated, location.accuracy
    told = {
        "floor": location.floor,
        "radius_m": accuracy if accuracy and accuracy > 0 else None,
        "heading_rad": _heading_rad(location),
        "time": time and time.timestamp(),
    }
    return parse(PositionMessage, {"id": location.provider_id, "x": x, "y": y} | told)


def _heading_rad(location: Location) -> float | None:
    """A compass turns clockwise from north, which is taken to be up. Below zero means unknown."""
    for degrees in (location.true_heading, location.magnetic_heading, location.course):
        if degrees is not None and degrees >= 0:
            return math.remainder(math.radians(90 - degrees), math.tau)
    return None
