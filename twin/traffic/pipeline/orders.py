"""What passes between the server and the child process that talks to SUMO."""

from typing import Literal, NamedTuple

from twin.traffic.results import Controller
from twin.traffic.scenario import Scenario
from twin.traffic.state import Figures, Measure, Recommendation, RoadMap


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


class Wish(NamedTuple):
    """A measure as the operator asks for it."""

    id: int
    kind: Literal["limit", "closure", "surge"]
    place: str | None
    """A road, or for a closure a lane."""
    amount: float = 0.0
    """km/h, or lorries."""


class Imposed(NamedTuple):
    """A measure with all that it takes to impose it again after a fault."""

    measure: Measure
    amount: float
    since_s: float
    routes: tuple[tuple[str, ...], ...] = ()


class Totals(NamedTuple):
    arrived: int = 0
    arrived_delay_s: float = 0.0
    co2_kg: float = 0.0


class Resume(NamedTuple):
    """How far a run had come before a fault."""

    time_s: float
    totals: Totals
    counted: frozenset[str]
    """The vehicles whose arrival is in the totals."""
    saved: bytes | None
    """SUMO's state at some earlier time. Without one, the run is replayed from its beginning."""


class Start(NamedTuple):
    """NOTF, or after a fault AWAKE."""

    source: Scenario | Address
    seed: int
    controller: Controller
    policy: bytes | None
    measures: tuple[Imposed, ...] = ()
    resume: Resume | None = None


class Step(NamedTuple):
    """The events of one simulation step, in columns."""

    interval: tuple[float, float]
    vehicle_ids: tuple[str, ...]
    vehicles: bytes
    """Of VEHICLE_ROW."""
    sensors: list[tuple[int, bool]]
    """Those that changed: the index in the map, and whether it is occupied."""
    lights: list[tuple[int, int]]
    """Those that changed: the index in the map, and that in LIGHT_COLOURS."""
    slow_m: dict[int, float]
    """By the index of a lane, the length that slow vehicles take up on it."""
    figures: Figures
    totals: Totals
    arrivals: list[str]
    done_s: float
    """When SUMO finished the step, by `time.perf_counter`, which all processes share."""
    recommendations: tuple[Recommendation, ...] = ()
    saved: bytes | None = None


class Ready(NamedTuple):
    map: RoadMap
    step_s: float
    end_s: float
    opening: Step | None
    """The road before the first step. A run that resumes has none."""


class Refusal(NamedTuple):
    """An order was not carried out, and all else goes on."""

    reason: str


class Fault(NamedTuple):
    reason: str


class StillWorking(NamedTuple):
    """A long order is still making progress."""
