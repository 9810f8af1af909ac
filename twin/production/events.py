"""What a machine says of itself. Every source is translated to this one event."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self, get_args

import polars as pl
from pydantic import Field

from twin.messages import MAX_BATCH, Message, Name, Time, Words

State = Literal[
    "unknown", "running", "idle", "starved", "blocked", "off", "setup", "down", "maintenance", "break"
]
STATES: tuple[State, ...] = get_args(State)
"""Where states overlap, the later one in this list holds."""

LARGEST_AMOUNT = 1e12
Amount = Annotated[float, Field(ge=0, le=LARGEST_AMOUNT)]
Seconds = Annotated[float, Field(gt=0, le=LARGEST_AMOUNT)]
Reading = Annotated[float, Field(ge=-LARGEST_AMOUNT, le=LARGEST_AMOUNT)]
MOST_SENSORS = 64
"""Of one machine."""
APART_S = 1e-6
"""Between the times that events get as they arrive together."""


class SentEvent(Message):
    """A field that is left out tells nothing: no scrap count is not a scrap count of 0."""

    machine: Name
    time: Time | None = None
    event_id: Name | None = None
    """Never used twice by a machine, so that an event which is sent again counts once."""
    state: State | None = None
    reason: Words | None = None
    order: Name | None = None
    """Like the product, the step and the ideal cycle, it stays until the work changes."""
    product: Name | None = None
    step: Name | None = None
    ideal_cycle_s: Seconds | None = None
    """For one part. Without it, the shop's."""
    made: Amount | None = None
    """Parts since the last count, good or not. Any two of made, good and scrap give the third."""
    good: Amount | None = None
    scrap: Amount | None = None
    made_counter: Amount | None = None
    """The same three as readings of running counters, which may be reset."""
    good_counter: Amount | None = None
    scrap_counter: Amount | None = None
    counter_id: Name | None = None
    """Whose counters these are. The step from one's reading to another's is no parts."""
    power_kw: Amount | None = None
    holds_s: Amount | None = None
    """Makes the event a stretch of time, after which the earlier state is back. Parts count at its end."""
    silence_s: Seconds | None = 900.0
    """After so long with no event, the machine is unknown. None from a source that reports only changes."""
    queue: Annotated[int, Field(ge=0, le=10**9)] | None = None
    """Lots that wait for it."""
    sensors: dict[Name, Reading] = Field(default_factory=dict, max_length=MOST_SENSORS)


class MachineEvent(SentEvent):
    time: Time


class MachineEvents(Message):
    events: list[SentEvent] = Field(max_length=MAX_BATCH)

    def stamped(self, now_s: float) -> list[MachineEvent]:
        """Those without a time get one each, so that they keep their order and none is taken for a repeat."""
        return [
            MachineEvent.model_validate(
                vars(each) | {"time": now_s + at * APART_S if each.time is None else each.time}
            )
            for at, each in enumerate(self.events)
        ]


_NOT_NUMBERS = dict.fromkeys(
    ("machine", "event_id", "counter_id", "reason", "order", "product", "step"), pl.String()
)
_COLUMNS = [name for name in MachineEvent.model_fields if name != "sensors"]
SCHEMA = pl.Schema(dict.fromkeys(_COLUMNS, pl.Float64()) | _NOT_NUMBERS | {"state": pl.Enum(STATES)})
READINGS = pl.Schema({"machine": pl.String, "time": pl.Float64, "sensor": pl.String, "value": pl.Float64})


@dataclass(frozen=True)
class Events:
    """Many events, in any order and perhaps repeated."""

    rows: pl.DataFrame
    """A column for each field of `MachineEvent` but `sensors`, null where it is None."""
    readings: pl.DataFrame = field(default_factory=READINGS.to_frame)
    """A row for each reading of a sensor, with the columns of `READINGS`."""

    @classmethod
    def of(cls, events: Iterable[MachineEvent]) -> Self:
        told = [vars(each) for each in events]
        readings = [
            (each["machine"], each["time"], *pair) for each in told for pair in each["sensors"].items()
        ]
        return cls(pl.from_dicts(told, SCHEMA), pl.DataFrame(readings, READINGS, orient="row"))

    @classmethod
    def from_columns(cls, columns: pl.DataFrame) -> Self:
        """From values that have been checked. An absent column is None throughout, `silence_s` too."""
        return cls(
            columns.select(
                (pl.col(name) if name in columns else pl.lit(None)).cast(kind).alias(name)
                for name, kind in SCHEMA.items()
            )
        )

    @property
    def span_s(self) -> tuple[float, float]:
        """From the first event to the end of the last."""
        first_s, last_s = self.rows.select(first=pl.col("time").min(), last=END_S.max()).row(0)
        return first_s, last_s


END_S = pl.col("time") + pl.col("holds_s").fill_null(0)
"""Of each row of `Events`."""
