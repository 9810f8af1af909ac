"""The one door: what devices and programs may say to the twin, over any transport."""

import re
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
)

from twin.errors import InputError
from twin.levels import level_name

MAX_BATCH = 20_000
MAX_READINGS = 2_000
MAX_PATH_POINTS = 5_000
MILLISECONDS_FROM = 1e11  # as seconds this is the year 5138; as milliseconds, 1973


def _epoch_seconds(time: float) -> float:
    return time / 1000 if time > MILLISECONDS_FROM else time


def _level_name(value: Any) -> Any:
    return level_name(value) if isinstance(value, str | float) else value


def _kind(value: Any) -> Any:
    """A forklift or a pallet is a tag."""
    if not isinstance(value, str):
        return value
    return value.lower() if value.lower() in get_args(Kind) else "tag"


Kind = Literal["tag", "person", "robot"]
AnyKind = Annotated[Kind, BeforeValidator(_kind)]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=128)]
Metres = Annotated[float, Field(allow_inf_nan=False, ge=-1e8, le=1e8)]
Point = tuple[Metres, Metres]
Time = Annotated[float, Field(allow_inf_nan=False, ge=0, le=1e14), AfterValidator(_epoch_seconds)]
Floor = Annotated[Annotated[int, Field(ge=-(10**9), le=10**9)] | Name, BeforeValidator(_level_name)]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)


class ScanMessage(Message):
    tag: Name
    rssi: dict[Name, float | None] = Field(max_length=MAX_READINGS)
    time: Time | None = None
    snr: dict[Name, float | None] | None = Field(default=None, max_length=MAX_READINGS)
    kind: AnyKind | None = None
    odometry: tuple[Metres, Metres, Metres] | None = None
    """x, y and heading in radians, by the tag's own wheels."""


class ScanBatch(Message):
    scans: list[ScanMessage] = Field(max_length=MAX_BATCH)


class PositionMessage(Message):
    """A position that was worked out elsewhere."""

    id: Name
    x: Metres
    y: Metres
    kind: AnyKind | None = None
    floor: Floor | None = None
    building: Floor | None = None
    radius_m: Annotated[Metres, Field(ge=0)] | None = None
    heading_rad: Annotated[float, Field(allow_inf_nan=False, ge=-7, le=7)] | None = None
    time: Time | None = None


class PositionBatch(Message):
    assets: list[PositionMessage] = Field(max_length=MAX_BATCH)


class PathMessage(Message):
    """A path that was planned elsewhere. It is shown and never driven; no points clears it."""

    robot: Name
    points: list[Point] = Field(max_length=MAX_PATH_POINTS)
    floor: Floor | None = None


class RobotReport(Message):
    """A robot that takes orders says where it is and how far it has come."""

    id: Name
    x: Metres
    y: Metres
    heading_rad: float
    radius_m: float | None = None
    floor: Floor = 0
    order_id: int | None = None
    points_reached: int = 0


class MissionRequest(Message):
    goal: Point
    start: Point | None = None
    robot: Name | None = None
    floor: Floor | None = None


Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], content: object) -> Model:
    """Check JSON bytes or decoded data, and name the first field that is wrong."""
    try:
        if isinstance(content, bytes):
            return model.model_validate_json(content)
        return model.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(step) for step in first["loc"]) or "the message"
        raise InputError(f"{place}: {first['msg']}.") from None


def parse_point(text: str) -> tuple[float, float]:
    """Read a point as people type it: "12.5, 3", "12.5 3" or, with decimal commas, "12,5; 3"."""
    bare = text.strip(" ()[]").replace("−", "-")
    for separator in (";", r",\s+|\s+,?\s*", ","):
        try:
            x, y = (float(part.replace(",", ".")) for part in re.split(separator, bare))
        except ValueError:
            continue
        return x, y
    raise InputError(f"“{text}” is not a point. Give x and y, such as 12.5, 3.")
