"""What a machine says of itself. Every source is translated to this one event."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, Self, get_args

import polars as pl
from pydantic import Field

from twin.messages import Message, Name, Time, Words

State = Literal[
    "unknown", "running", "idle", "starved", "blocked", "off", "setup", "down", "maintenance", "break"
]
STATES: tuple[State, ...] = get_args(State)
"""Where states overlap, the later one in this list holds."""

LARGEST_AMOUNT = 1e12
Amount = Annotated[float, Field(ge=0, le=LARGEST_AMOUNT)]
Seconds = Annotated[float, Field(gt=0, le=LARGEST_AMOUNT)]


class MachineEvent(Message):
    """A field that is left out tells nothing: no scrap count is not a scrap count of 0."""

    machine: Name
    time: Time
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
    power_kw: Amount | None = None
    holds_s: Amount | None = None
    """Makes the event a stretch of time, after which the earlier state is back. Parts count at its end."""
    silence_s: Seconds | None = 900.0
    """After so long with no event, the machine is unknown. None from a source that reports only changes."""


_NOT_NUMBERS = dict.fromkeys(("machine", "reason", "order", "product", "step"), pl.String())
SCHEMA = pl.Schema(
    dict.fromkeys(MachineEvent.model_fields, pl.Float64()) | _NOT_NUMBERS | {"state": pl.Enum(STATES)}
)


@dataclass(frozen=True)
class Events:
    """Many events, in any order and perhaps repeated."""

    rows: pl.DataFrame
    """A column for each field of `MachineEvent`, null where it is None."""

    @classmethod
    def of(cls, events: Iterable[MachineEvent]) -> Self:
        return cls(pl.DataFrame([each.model_dump() for each in events], SCHEMA))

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
