"""The one door: what devices and programs may say to the twin, over any transport."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Discriminator,
    Field,
    StringConstraints,
    Tag,
    ValidationError,
    model_validator,
)

from twin.errors import InputError
from twin.levels import level_name
from twin.units import DAY_S

MAX_BATCH = 20_000
MAX_READINGS = 2_000
MAX_PATH_POINTS = 5_000
MAX_STOPS = 100
MAX_ERRORS = 50
MILLISECONDS_FROM = 1e11  # as seconds this is the year 5138; as milliseconds, 1973


def _epoch_seconds(time: float) -> float:
    """From seconds, milliseconds, microseconds or nanoseconds."""
    while time > MILLISECONDS_FROM:
        time /= 1000
    return time


def _storable(name: str) -> str:
    if "\0" in name:  # PostgreSQL would refuse it, and all that is written with it
        raise ValueError("it holds a NUL character")
    return name


def _in_a_zone(moment: datetime) -> datetime:
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _level_name(value: Any) -> Any:
    return level_name(value) if isinstance(value, str | float) else value


def _kind(value: Any) -> Any:
    """A forklift or a pallet is a tag."""
    if not isinstance(value, str):
        return value
    return value.lower() if value.lower() in get_args(Kind) else "tag"


Kind = Literal["tag", "person", "robot"]
AnyKind = Annotated[Kind, BeforeValidator(_kind, json_schema_input_type=str)]
Transmitter = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=128)]
Name = Annotated[Transmitter, AfterValidator(_storable)]
Readings = Annotated[dict[Transmitter, float | None], Field(max_length=MAX_READINGS, fail_fast=True)]
Metres = Annotated[float, Field(allow_inf_nan=False, ge=-1e8, le=1e8)]
Point = tuple[Metres, Metres]
Time = Annotated[float, Field(allow_inf_nan=False, ge=0, le=1e19), AfterValidator(_epoch_seconds)]
Moment = Annotated[datetime, AfterValidator(_in_a_zone)]
Angle = Annotated[float, Field(allow_inf_nan=False, ge=-7, le=7)]
Share = Annotated[float, Field(ge=0, le=1)]
Words = Annotated[str, StringConstraints(max_length=500)]
Wait = Annotated[float, Field(ge=0, le=DAY_S)]
Priority = Literal["low", "normal", "high"]
Rounds = Annotated[int, Field(ge=1, le=10**6)] | Literal["endless"]
Place = Annotated[
    Annotated[Point, Tag("")] | Annotated[Name, Tag(" ")],
    Discriminator(lambda value: " " if isinstance(value, str) else ""),
]
"""A point, or a station's name. The blank tags keep out of the place that an error names."""
Link = Literal["pilot", "vda5050", "http"]
"""How a robot gets its orders. With "pilot", the twin's own driver steers it."""
Floor = Annotated[
    Annotated[int, Field(ge=-(10**9), le=10**9)] | Name,
    BeforeValidator(_level_name, json_schema_input_type=int | str),
]


class Message(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, defer_build=True)


class ScanMessage(Message):
    tag: Name
    rssi: Readings
    time: Time | None = None
    snr: Readings | None = None
    kind: AnyKind | None = None
    odometry: tuple[Metres, Metres, Metres] | None = None
    """x, y and heading in radians, by the tag's own wheels."""

    @property
    def asset_id(self) -> str:
        return self.tag


class ScanBatch(Message):
    scans: list[ScanMessage] = Field(max_length=MAX_BATCH, fail_fast=True)


class LocatedBatch(ScanBatch):
    """From a locator worker."""

    model_digest: Words = ""
    fixes: list[tuple[Metres, Metres, int, Metres] | None] = Field([], max_length=MAX_BATCH, fail_fast=True)
    """For each scan: x, y, the number of the model's level and the radius, or null if it was not located."""
    refusals: dict[Words, Annotated[int, Field(ge=1, le=10**9)]] = Field({}, max_length=MAX_ERRORS)
    """How many messages the worker has refused since its last batch, by reason."""

    @model_validator(mode="after")
    def _a_fix_for_each_scan(self) -> Self:
        if len(self.fixes) != len(self.scans):
            raise ValueError("give as many fixes as scans")
        return self


class PositionMessage(Message):
    """A position that was worked out elsewhere."""

    id: Name
    x: Metres
    y: Metres
    kind: AnyKind | None = None
    floor: Floor | None = None
    building: Floor | None = None
    radius_m: Annotated[Metres, Field(ge=0)] | None = None
    heading_rad: Angle | None = None
    time: Time | None = None

    @property
    def asset_id(self) -> str:
        return self.id


class PositionBatch(Message):
    assets: list[PositionMessage] = Field(max_length=MAX_BATCH, fail_fast=True)


class PathMessage(Message):
    """A path that was planned elsewhere. It is shown and never driven; no points clears it."""

    robot: Name
    points: list[Point] = Field(max_length=MAX_PATH_POINTS, fail_fast=True)
    floor: Floor | None = None


class RobotReport(Message):
    """A robot that takes orders says where it is and how far it has come."""

    id: Name
    x: Metres | None = None
    y: Metres | None = None
    """None while it does not know."""
    heading_rad: Angle | None = None
    radius_m: Annotated[Metres, Field(ge=0)] | None = None
    floor: Floor = 0
    order_id: int | None = None
    """The order that it drives or has finished. Once that is withdrawn and it stands still, None."""
    points_reached: Annotated[int, Field(ge=0)] = 0
    refusal: Words = ""
    """Why it will not, or no longer, drive `order_id`."""
    waiting: Words = ""
    """Why it stands, though it may move."""
    unavailable: Words = ""
    """Why it can take no order now, as when it is driven by hand."""
    errors: tuple[Words, ...] = Field(default=(), max_length=MAX_ERRORS)
    blocked_at: Point | None = None
    """Where something that is not on the plan has barred its way for a while."""
    battery: Share | None = None
    charging: bool = False
    intent: tuple[Point, ...] = Field(default=(), max_length=MAX_PATH_POINTS)
    """The path that it means to drive in the next seconds."""
    link: Link = "http"
    silent_after_s: Annotated[float, Field(ge=1, le=120)] = 5.0
    """It counts as offline if no further report comes for this long."""

    @model_validator(mode="after")
    def _whole_position(self) -> Self:
        if (self.x is None) != (self.y is None):
            raise ValueError("give both x and y, or neither")
        return self

    @property
    def position(self) -> tuple[float, float] | None:
        return None if self.x is None or self.y is None else (self.x, self.y)


class StopRequest(Message):
    at: Place
    wait_s: Wait | None = None
    """By default the station's own."""


def _stop(value: Any) -> Any:
    return value if isinstance(value, dict | StopRequest) else {"at": value}


Stop = Annotated[StopRequest, BeforeValidator(_stop, json_schema_input_type=StopRequest | Place)]


class MissionRequest(Message):
    """The robot calls at `start`, `stops` and `goal`, in this order."""

    start: Place | None = None
    stops: tuple[Stop, ...] = Field(default=(), max_length=MAX_STOPS)
    goal: Place | None = None
    robot: Name | None = None
    floor: Floor | None = None
    priority: Priority = "normal"
    rounds: Rounds = 1


Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], content: object) -> Model:
    """Check JSON bytes or decoded data, and name the first field that is wrong."""
    try:
        if isinstance(content, bytes):
            return model.model_validate_json(content)
        return model.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(str(step) for step in first["loc"] if str(step).strip()) or "the message"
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
