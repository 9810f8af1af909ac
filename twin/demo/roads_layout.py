"""The streets, stops and scenery around the demo plant, on 1,120 by 630 m. The place is invented."""

from collections.abc import Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from twin.traffic.scenarios.sketch import Sketch, add, add_area, add_turn_lane

Point = tuple[float, float]

SIGNALS = {"mill": (200, 150), "works": (480, 170), "goods": (770, 150), "canal": (980, 170)}
PLACES: dict[str, Point] = {
    **SIGNALS,
    "west": (0, 105),
    "east": (1120, 215),
    "station": (505, 0),
    "millSouth": (165, 0),
    "millNorth": (110, 630),
    "canalSouth": (1015, 0),
    "canalNorth": (1005, 630),
    "side": (200, 290),
    "gate": (770, 300),
    "yardEast": (880, 440),
    "yardWest": (670, 440),
    **{f"rowEast{row}": (480, 250 + 40 * row) for row in range(3)},
    **{f"rowWest{row}": (300, 250 + 40 * row) for row in range(3)},
}
TAKING_TURNS = {"rowEast0", "rowEast1", "rowWest1"}
"""Where rows of the car park merge. With right of way for one, the others would wait out the whole wave."""


class Street(NamedTuple):
    name: str
    start: str
    end: str
    limit_kmh: int
    bend: Point | None = None
    """The point that its curve is drawn towards."""
    lanes: int = 1
    two_way: bool = True


STREETS = (
    Street("Foundry Road", "west", "mill", 50, (100, 145), lanes=2),
    Street("Foundry Road", "mill", "works", 50, (340, 172), lanes=2),
    Street("Foundry Road", "works", "goods", 50, (620, 150), lanes=2),
    Street("Foundry Road", "goods", "canal", 50, (880, 150), lanes=2),
    Street("Foundry Road", "canal", "east", 50, (1060, 182), lanes=2),
    Street("Mill Lane", "millSouth", "mill", 50, (205, 60)),
    Street("Mill Lane", "mill", "side", 50),
    Street("Mill Lane", "side", "millNorth", 50, (205, 500)),
    Street("Station Road", "station", "works", 40, (478, 70)),
    Street("Canal Street", "canalSouth", "canal", 50, (990, 70)),
    Street("Canal Street", "canal", "canalNorth", 50, (945, 400)),
    Street("Works Avenue", "works", "rowEast0", 30),
    Street("West entrance", "side", "rowWest1", 20),
    Street("Goods Way", "goods", "gate", 30),
    Street("Yard road", "gate", "yardEast", 20, (895, 325), two_way=False),
    Street("Dock road", "yardEast", "yardWest", 20, two_way=False),
    Street("Yard road", "yardWest", "gate", 20, (650, 325), two_way=False),
    *(Street(f"Car park, row {'ABC'[row]}", f"rowEast{row}", f"rowWest{row}", 20) for row in range(3)),
    *(
        Street("Car park", f"row{side}{row}", f"row{side}{row + 1}", 20)
        for side in ("East", "West")
        for row in (0, 1)
    ),
)
LEFT_TURN_LANES = {
    *("west-mill", "works-mill", "mill-works", "goods-works", "works-goods", "goods-canal", "east-canal"),
    *("millSouth-mill", "side-mill", "canalSouth-canal", "canalNorth-canal", "station-works"),
}
TURN_LANE_M = 75
PAVED = {"mill-works", "works-goods", "station-works", "works-rowEast0"}
"""The streets that meet at the pedestrian crossings."""

BAYS = tuple(f"row{a}{row}-row{b}{row}" for row in range(3) for a, b in (("East", "West"), ("West", "East")))
"""The roads with parking bays beside them, which go by the same names."""
DOCK_ROAD = "yardEast-yardWest"
DOCKS = tuple(f"dock{number}" for number in range(1, 9))


def draw_layout(sketch: Sketch) -> None:
    for name, (x, y) in PLACES.items():
        kind = "traffic_light" if name in SIGNALS else "allway_stop" if name in TAKING_TURNS else None
        add(sketch.nodes, "node", id=name, x=x, y=y, type=kind, radius=10 if name in SIGNALS else 6)
    for street in STREETS:
        _draw_road(sketch, street)
        if street.two_way:
            _draw_road(sketch, street._replace(start=street.end, end=street.start))
    for arm in ("mill", "goods", "station", "rowEast0"):
        arriving = f"{arm}-works.turn" if f"{arm}-works" in LEFT_TURN_LANES else f"{arm}-works"
        add(sketch.connections, "crossing", node="works", edges=[arriving, f"works-{arm}"])
    _draw_stops(sketch)
    _draw_scenery(sketch)


def _curve(start: Point, bend: Point, end: Point) -> list[Point]:
    def at(share: float, axis: int) -> float:
        return (1 - share) ** 2 * start[axis] + 2 * share * (1 - share) * bend[axis] + share**2 * end[axis]

    return [(at(step / 12, 0), at(step / 12, 1)) for step in range(13)]


def _draw_road(sketch: Sketch, street: Street) -> None:
    name = f"{street.start}-{street.end}"
    paved = name in PAVED or f"{street.end}-{street.start}" in PAVED
    turn_lane = name in LEFT_TURN_LANES
    edge = add(
        sketch.edges,
        "edge",
        id=name,
        name=street.name,
        from_=street.start,
        to=street.end,
        numLanes=street.lanes + turn_lane,
        speed=street.limit_kmh / 3.6,
        priority=street.lanes * street.limit_kmh,
        shape=street.bend and _curve(PLACES[street.start], street.bend, PLACES[street.end]),
        disallow="pedestrian",
        sidewalkWidth=2.5 if paved else None,
    )
    if turn_lane:
        add_turn_lane(edge, paved + street.lanes, TURN_LANE_M)


def _draw_stops(sketch: Sketch) -> None:
    def place(tag: str, stop: str, name: str, lane: str, span_m: tuple[int, int], **more: object) -> Element:
        return add(
            sketch.additional,
            tag,
            id=stop,
            name=name,
            lane=lane,
            startPos=span_m[0],
            endPos=span_m[1],
            **more,
        )

    place("containerStop", "gateIn", "Gate, inbound", "goods-gate_0", (-34, -14))
    place("containerStop", "gateOut", "Gate, outbound", "gate-goods_0", (5, 25))
    place("busStop", "busEast", "Works, eastbound", "works-goods_1", (50, 70))
    place("busStop", "busWest", "Works, westbound", "works-mill_1", (50, 70))
    for road in BAYS:
        place(
            "parkingArea",
            road,
            "Staff car park",
            f"{road}_0",
            (15, 145),
            roadsideCapacity=45,
            angle=90,
            length=5,
        )
    for number, dock in enumerate(DOCKS):
        span_m = (15 + 22 * number, 35 + 22 * number)
        bay = place("parkingArea", dock, f"Dock {number + 1}", f"{DOCK_ROAD}_0", span_m, roadsideCapacity=0)
        add(bay, "space", x=852 - 22 * number, y=453, angle=0, length=17)  # backed up to the door


def _box(left: float, bottom: float, right: float, top: float) -> list[Point]:
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


def _draw_scenery(sketch: Sketch) -> None:
    canal = _curve((1085, 0), (985, 300), (1060, 630))
    pond = [*_curve((45, 330), (40, 420), (100, 410)), *_curve((100, 410), (150, 395), (125, 335))]
    pond += _curve((125, 335), (90, 280), (45, 330))
    common = [*_curve((0, 130), (90, 168), (178, 172)), *_curve((182, 290), (185, 495), (90, 630)), (0, 630)]
    assembly = [(280, 385), (500, 385), (500, 420), (620, 420), (620, 580), (280, 580)]
    areas: Sequence[tuple[str, str, Sequence[object]]] = (
        ("green", "Mill Common", common),
        ("green", "Playing field", _box(550, 15, 760, 120)),
        ("green", "", [(520, 200), (745, 180), (745, 270), (620, 290), (520, 290)]),
        ("green", "", [(825, 180), (945, 190), (935, 285), (825, 275)]),
        ("water", "Mill Pond", pond),
        ("water", "Canal", [*canal, *((x + 24, y) for x, y in reversed(canal))]),
        ("yard", "Staff car park", _box(285, 228, 495, 350)),
        ("yard", "Loading yard", _box(645, 292, 905, 470)),
        ("building", "Assembly plant", assembly),
        ("building", "Offices", _box(520, 315, 620, 400)),
        ("building", "Dispatch warehouse", _box(660, 470, 770, 580)),
        ("building", "Goods-in warehouse", _box(780, 470, 900, 560)),
        ("building", "Gatehouse", _box(781, 262, 803, 284)),
        ("building", "Station", _box(370, 15, 460, 55)),
        ("building", "Timber merchant", _box(810, 40, 940, 115)),
        *(("building", "", _box(left, 90, left + 34, 122)) for left in range(240, 440, 44)),
    )
    for kind, name, outline in areas:
        add_area(sketch.additional, kind, name, outline)
