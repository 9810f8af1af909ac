"""What a KPI report holds. None always means unknown, and shares run from 0 to 1."""

from typing import Literal

from twin.production.events import State
from twin.production.shop import Part


class Kpis(Part):
    """Of one machine, or of all together."""

    oee: float | None
    availability: float | None
    effectiveness: float | None
    """Above 1 if the ideal cycle is wrong."""
    quality: float | None
    planned_s: float
    """The planned busy time in which the state is known."""
    state_s: dict[State, float]
    """Within shifts, and outside the shop's maintenance windows."""
    made: float | None
    good: float | None
    scrap: float | None
    scrap_share: float | None
    parts_per_h: float | None
    energy_kwh: float | None
    kwh_per_good_part: float | None
    failures: int | None
    mtbf_s: float | None
    mttr_s: float | None


class OrderKpis(Part):
    finished_parts: float | None = None
    finished_parts_per_h: float | None = None
    parts_in_progress: float | None = None
    """The mean over time."""
    finished_orders: int | None = None
    lead_time_s: float | None = None
    on_time_share: float | None = None


class Period(Part):
    shift: str | None
    since_s: float
    until_s: float
    machines: dict[str, Kpis]
    overall: Kpis
    orders: OrderKpis


class Loss(Part):
    kind: State | Literal["slow running", "scrap"]
    reason: str
    lost_s: float
    share: float
    cumulative_share: float
    machines_s: dict[str, float]


class Timeline(Part):
    """Each stretch ends where the next starts, and the last with the period."""

    starts_s: list[float]
    states: list[State]
    reasons: list[str]
    is_coarse: bool
    """There were too many stretches, so equal slots show their longest state, with no reason."""


class Bottleneck(Part):
    machine: str | None
    """None if no machine stands out."""
    shares: dict[str, float]
    """Of the time in which any was active, largest first."""


class Link(Part):
    source: str
    target: str
    parts: float


class Flow(Part):
    layers: list[list[str]]
    """Machines, from upstream to downstream. Those that feed each other share a layer."""
    links: list[Link]


class Flag(Part):
    kind: Literal[
        "over 100%",
        "carried in",
        "no ideal cycle",
        "counts disagree",
        "counter",
        "repeats",
        "untimed parts",
        "ungraded parts",
        "not in shop",
    ]
    machine: str
    message: str


class Report(Part):
    time_zone: str
    whole: Period
    shifts: list[Period]
    losses: list[Loss]
    timelines: dict[str, Timeline]
    bottleneck: Bottleneck
    flow: Flow
    flags: list[Flag]
