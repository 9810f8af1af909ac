"""What a forecaster says of a live machine, or why it says nothing."""

import math
from typing import Literal

from pydantic import BaseModel, ConfigDict, computed_field

from twin.production.forecasts.forecasting import Reason
from twin.production.forecasts.options import Kind
from twin.production.what_if.wear import ComingFailure
from twin.units import HOUR_S
from twin.wording import listed

HEALTHY_SHARE, WORN_SHARE = 0.9, 0.25
"""Of the horizon."""
HIGH_RISK = 0.25
RISK_SPAN_S = 8 * HOUR_S
"""A risk does not say when, so a simulation spreads it over a shift, or over a step if that is longer."""

Status = Literal["forecast", "stopped", "waiting", "stale", "lacking", "foreign"]
"""A machine is lacking if it sends some of the forecaster's inputs, and foreign if it sends none."""
_WITHOUT: dict[Status, str] = {
    "lacking": "No forecast: it sends no {sensors}",
    "foreign": "No forecast: it sends no {sensors}",
    "stale": "No forecast: no recent reading of {sensors}",
    "stopped": "No forecast during a repair or maintenance",
    "waiting": "No forecast: no reading of {sensors} in this life yet",
}


def short_unit(unit: str) -> str:
    if unit.startswith("column "):  # of a file without a header
        return "cycles"
    return {"hours": "h", "hour": "h", "cycle": "cycles", "day": "days"}.get(unit.lower(), unit)


class Trace(BaseModel):
    """An input's latest rows."""

    model_config = ConfigDict(frozen=True)

    column: str
    times_s: tuple[float, ...]
    values: tuple[float, ...]
    usual: float
    """The history's median."""


class LiveForecast(BaseModel):
    model_config = ConfigDict(frozen=True)

    machine: str
    forecaster: int
    kind: Kind
    unit: str
    horizon: float | None
    status: Status
    wanting: tuple[str, ...] = ()
    """The inputs that keep it from a forecast."""
    value: float | None = None
    """The risk from 0 to 1, or the time left at the latest reading."""
    low: float | None = None
    high: float | None = None
    reasons: tuple[Reason, ...] = ()
    cautions: tuple[str, ...] = ()
    read_s: float | None = None
    """When the input that was heard longest ago was last read."""
    stale_s: float | None = None
    """When the forecast lapses, unless readings come."""
    began_s: float | None = None
    """The end of the last repair or maintenance, if one is on record."""
    step_s: float | None = None
    unit_s: float | None = None
    """For cycles, at the machine's pace so far."""
    traces: tuple[Trace, ...] = ()

    @computed_field  # type: ignore[prop-decorator]
    @property
    def words(self) -> str:
        if self.value is None or self.low is None or self.high is None:
            return _WITHOUT[self.status].format(sensors=listed(self.wanting, 3))
        value, low, high = map(self.number, (self.value, self.low, self.high))
        if self.kind == "risk":
            return f"Failure risk {value}% ({low}–{high}%)"
        if self.is_healthy:
            return f"About {value} {self.short_unit} left, or more"
        return f"About {value} {self.short_unit} left ({low}–{high} {self.short_unit})"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def needs_attention(self) -> bool:
        if self.value is None:
            return False
        return self.value <= WORN_SHARE * self.horizon if self.horizon else self.value >= HIGH_RISK

    @property
    def is_healthy(self) -> bool:
        """So near the horizon, the sensors cannot tell how much longer it will last."""
        return bool(self.horizon and self.value and self.value >= HEALTHY_SHARE * self.horizon)

    @property
    def short_unit(self) -> str:
        return "%" if self.kind == "risk" else short_unit(self.unit)

    def number(self, amount: float) -> str:
        """A value or an effect, in the short unit."""
        shown = 100 * amount if self.kind == "risk" else amount
        return f"{shown:,.0f}" if shown >= 9.95 else f"{shown:.1f}".removesuffix(".0")

    def coming_failure(self, now_s: float) -> ComingFailure | None:
        if self.value is None or self.low is None or self.high is None or self.read_s is None:
            return None
        if self.horizon is None:
            span_s = now_s, now_s + max(self.step_s or 0.0, RISK_SPAN_S)
            return ComingFailure(moments_s=span_s, chances=(0, self.value), words=self.words)
        if self.is_healthy or self.unit_s is None:
            return None
        # The interval gives three points. Each tail reaches a third further than its half of the interval.
        first = max(self.low - (self.value - self.low) / 3, 0)
        last = self.high + (self.high - self.value) / 3 if self.high < self.horizon else math.inf
        points = {0.0: first, 0.05: self.low, 0.5: self.value, 0.95: self.high, 1.0: last}
        known = {
            chance: self.read_s + left * self.unit_s for chance, left in points.items() if left < math.inf
        }
        return ComingFailure(moments_s=tuple(known.values()), chances=tuple(known), words=self.words)
