"""An invented hour on the demo plant's roads: through traffic, a shift change, deliveries and a bus."""

from collections.abc import Iterator
from pathlib import Path
from random import Random
from xml.etree.ElementTree import Element, parse

from twin.demo.roads_layout import BAYS, DOCK_ROAD, DOCKS, draw_layout
from twin.traffic.scenarios.sketch import Sketch, add, write_xml

DURATION_S = 3600
PHASES_S = {
    "mill": (35, 3, 5, 3, 1, 20, 3, 6, 3, 1),
    "works": (28, 5, 3, 7, 3, 1, 16, 5, 3, 5, 3, 1),
    "goods": (51, 3, 6, 3, 1, 12, 3, 1),
    "canal": (35, 3, 5, 3, 1, 20, 3, 6, 3, 1),
}
"""In netconvert's order. The cycle is shared by demand, where netconvert would give each street half."""
OFFSETS_S = {"mill": 0, "works": 0, "goods": 30, "canal": 40}
"""The best of a dozen tried, for a green wave along Foundry Road."""

ENDS = {
    "west": ("mill", 620),
    "east": ("canal", 580),
    "millSouth": ("mill", 170),
    "millNorth": ("side", 190),
    "station": ("works", 120),
    "canalSouth": ("canal", 170),
    "canalNorth": ("canal", 190),
}
"""Where traffic enters the map: the first junction from there, and vehicles an hour."""
OPPOSITE_ENDS = ({"west", "east"}, {"millSouth", "millNorth"}, {"canalSouth", "canalNorth"})
UNDER_WAY = {
    "east": ("west-mill", "mill-works", "works-goods", "goods-canal"),
    "west": ("east-canal", "canal-goods", "goods-works", "works-mill"),
}
"""The roads that already hold traffic as the hour begins, by where it is bound."""

SHIFT_CARS = 210
SHIFT_IN_S = (0, 1320, 600)
SHIFT_OUT_S = (1500, 3000, 1860)
"""The start, end and peak of each wave."""
VISITORS_PER_HOUR = 70
DELIVERY_EVERY_S = 75
BUS_EVERY_S = 300


def write_plant_roads(folder: Path) -> Path:
    """Returns the sumocfg. The hour is the same each time."""
    sketch, random = Sketch(), Random(0)
    draw_layout(sketch)
    add(sketch.demand, "vType", id="car", length=4.5, minGap=2)
    add(sketch.demand, "vType", id="van", vClass="delivery")
    add(sketch.demand, "vType", id="lorry", vClass="trailer")
    add(sketch.demand, "vType", id="bus", vClass="bus")
    _add_through_traffic(sketch.demand, random)
    _add_staff(sketch.demand, random)
    _add_deliveries(sketch.demand, random)
    _add_buses(sketch.demand)
    _add_walkers(sketch.demand, random)
    config = sketch.write(folder, "plant", DURATION_S, ["--tls.allred.time=1"])
    _time_signals(folder / "plant.net.xml")
    return config


def _time_signals(network: Path) -> None:
    root = parse(network).getroot()
    for signal in root.iterfind("tlLogic"):
        name = signal.attrib["id"]
        signal.set("offset", str(OFFSETS_S[name]))
        for phase, duration_s in zip(signal.findall("phase"), PHASES_S[name], strict=True):
            phase.set("duration", str(duration_s))
    write_xml(root, network)


def _way_in(end: str) -> str:
    return f"{end}-{ENDS[end][0]}"


def _way_out(end: str) -> str:
    return f"{ENDS[end][0]}-{end}"


def _any_end(random: Random) -> str:
    return random.choices(list(ENDS), [per_hour for _, per_hour in ENDS.values()])[0]


def _times_s(per_hour: float, random: Random) -> Iterator[float]:
    time_s = 0.0
    while (time_s := time_s + random.expovariate(per_hour / 3600)) < DURATION_S:
        yield time_s


def _trip(demand: Element, kind: str, depart_s: float, start: str, end: str, **how: object) -> Element:
    how = {"departLane": "best", "departSpeed": "max"} | how
    return add(
        demand,
        "trip",
        id=f"{kind}{len(demand)}",
        type=kind,
        depart=round(depart_s),
        from_=start,
        to=end,
        **how,
    )


def _add_through_traffic(demand: Element, random: Random) -> None:
    for end, roads in UNDER_WAY.items():
        for road in roads:
            for at_m in range(55, 0, -10):
                _trip(demand, "car", 0, road, _way_out(end), departPos=at_m, departLane="free", departSpeed=0)
    for origin, (_, per_hour) in ENDS.items():
        others = [end for end in ENDS if end != origin]
        weights = [ENDS[end][1] * (4 if {origin, end} in OPPOSITE_ENDS else 1) for end in others]
        for time_s in _times_s(per_hour, random):
            kind = "van" if random.random() < 0.1 else "car"
            _trip(demand, kind, time_s, _way_in(origin), _way_out(random.choices(others, weights)[0]))


def _add_staff(demand: Element, random: Random) -> None:
    """A car is shown in its bay for a few minutes after it comes or before it goes, not for a shift."""

    def wave_s(start_end_peak_s: tuple[int, int, int]) -> list[float]:
        shift = [random.triangular(*start_end_peak_s) for _ in range(SHIFT_CARS)]
        return [*shift, *_times_s(VISITORS_PER_HOUR, random)]

    for time_s in wave_s(SHIFT_IN_S):
        bay = random.choice(BAYS)
        car = _trip(demand, "car", time_s, _way_in(_any_end(random)), bay)
        add(car, "stop", parkingArea=bay, duration=random.randint(60, 180))
    for time_s in [0] * 15 + wave_s(SHIFT_OUT_S):
        bay = random.choice(BAYS)
        car = _trip(demand, "car", time_s, bay, _way_out(_any_end(random)), departPos="stop", departSpeed=0)
        add(car, "stop", parkingArea=bay, duration=random.randint(20, 180))


def _add_deliveries(demand: Element, random: Random) -> None:
    """Docks are booked in turn, and each is free again before its next lorry is due."""
    for number in range(-3, DURATION_S // DELIVERY_EVERY_S):
        end = random.choice(("west", "east", "east", "canalSouth"))
        if number < 0:
            lorry = _trip(demand, "lorry", 0, DOCK_ROAD, _way_out(end), departPos="stop", departSpeed=0)
            unloading_s = 20 + 70 * (number + 3)
        else:
            lorry = _trip(
                demand,
                "lorry",
                number * DELIVERY_EVERY_S + random.uniform(0, 30),
                _way_in(end),
                _way_out(end),
            )
            add(lorry, "stop", containerStop="gateIn", duration=random.randint(10, 20))
            unloading_s = random.randint(200, 360)
        add(lorry, "stop", parkingArea=DOCKS[number * 3 % len(DOCKS)], duration=unloading_s)
        add(lorry, "stop", containerStop="gateOut", duration=8)


def _add_buses(demand: Element) -> None:
    for first_s, start, end, stop in ((5, "west", "east", "busEast"), (120, "east", "west", "busWest")):
        for time_s in range(first_s, DURATION_S, BUS_EVERY_S):
            bus = _trip(demand, "bus", time_s, _way_in(start), _way_out(end), line="7")
            add(bus, "stop", busStop=stop, duration=20)


def _add_walkers(demand: Element, random: Random) -> None:
    """Between the plant and the station or the bus stops."""
    coming = [0, 0, *(random.triangular(*SHIFT_IN_S) for _ in range(40)), *_times_s(25, random)]
    going = [*(random.triangular(*SHIFT_OUT_S) for _ in range(40)), *_times_s(25, random)]
    for times_s, step in ((coming, 1), (going, -1)):
        for time_s in times_s:
            outside = random.choice(("works-station", "works-station", "works-goods", "works-mill"))
            start, end = (outside, "works-rowEast0")[::step]
            person = add(demand, "person", id=f"person{len(demand)}", depart=round(time_s), departPos=55)
            add(person, "walk", from_=start, to=end, arrivalPos=55)
