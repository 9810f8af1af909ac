"""What the twin knows of the roads at one moment. Positions are in the network's own metres."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from twin.traffic.results import Controller

Point = tuple[float, float]
EventType = Literal["vehicle", "sensor", "light"]
VEHICLE_KINDS = ("car", "lorry", "bus", "bicycle", "person", "rail", "ship", "other")
LIGHT_COLOURS = ("red", "yellow", "green", "off")
KMH_PER_M_S = 3.6
STANDING_M_S = 0.1
"""As SUMO counts waiting."""


class Lane(NamedTuple):
    id: str
    road: str
    """SUMO's edge. Empty inside a junction."""
    name: str
    """The street's name, or else the edge's id."""
    shape: tuple[Point, ...]
    width_m: float
    limit_kmh: float
    use: Literal["road", "footway", "rail", "water"]


class Fixture(NamedTuple):
    """A road sensor, or the light of one way through a junction."""

    id: str
    lane: str
    x: float
    y: float
    heading_rad: float


class Area(NamedTuple):
    """Scenery, such as the plant, a dock or a river."""

    label: str
    kind: Literal["building", "water", "green", "yard"]
    outline: tuple[Point, ...]


@dataclass(frozen=True, eq=False)
class RoadMap:
    """What does not move."""

    lanes: tuple[Lane, ...]
    junctions: tuple[tuple[Point, ...], ...]
    lights: tuple[Fixture, ...]
    sensors: tuple[Fixture, ...]
    areas: tuple[Area, ...]


VEHICLE_ROW = np.dtype(
    [
        ("serial", "u4"),  # the same for as long as the vehicle is on the road
        ("x", "f8"),  # of its front
        ("y", "f8"),
        ("heading_rad", "f4"),
        ("speed_kmh", "f4"),
        ("length_m", "f4"),
        ("kind", "u1"),
    ]
)


class Figures(NamedTuple):
    """Since the run began, unless said."""

    mean_delay_s: float = 0.0
    queued: int = 0
    """Vehicles that stand now, or wait to enter the network."""
    on_road: int = 0
    arrived: int = 0
    throughput_per_h: float = 0.0
    """Over the last five simulated minutes."""
    co2_kg: float = 0.0


class QueueState(NamedTuple):
    type: EventType
    waiting: int
    capacity: int
    taken: int
    dropped: int
    density: float
    threshold: float


class PipelineState(NamedTuple):
    streaming: bool
    """The STREAM flag."""
    feedback: bool
    queues: tuple[QueueState, ...]
    latency_ms: float
    signals: tuple[tuple[float, str], ...]
    """The latest NOTF, AWAKE and faults, each with its epoch time."""


class Recommendation(NamedTuple):
    time_s: float
    junction: str
    words: str
    applied: bool


class Measure(NamedTuple):
    """What an operator has done to the road. It holds until it is lifted."""

    id: int
    kind: Literal["limit", "closure", "surge"]
    lanes: tuple[str, ...]
    words: str


@dataclass(frozen=True, eq=False)
class Traffic:
    status: Literal["none", "starting", "running", "paused", "recovering", "failed", "outside"]
    """With "outside" there is no SUMO, and all events come from an outside publisher."""
    message: str
    """The status in a sentence, with the cause of a fault and the way out."""
    attached: str | None
    """The host and port of a SUMO that the user runs."""
    allowed: bool
    """Whether the twin may change the road. An embedded one always may."""
    speed: float
    controller: Controller
    time_s: float
    """The simulation's clock."""
    map: RoadMap
    map_revision: int
    vehicles: NDArray[np.void]
    """Of VEHICLE_ROW."""
    lights: NDArray[np.uint8]
    """For each of the map's lights, an index into LIGHT_COLOURS."""
    sensors: NDArray[np.bool_]
    """For each of the map's sensors, whether a vehicle is on it."""
    congestion: NDArray[np.uint8]
    """For each of the map's lanes, the percentage of it that is filled with slow traffic."""
    figures: Figures
    history: tuple[tuple[float, Figures], ...]
    """By the simulation's clock, every 10 s of the last hour."""
    pipeline: PipelineState
    recommendations: tuple[Recommendation, ...]
    """The latest few, newest first."""
    measures: tuple[Measure, ...]
