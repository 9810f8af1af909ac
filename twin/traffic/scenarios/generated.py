"""Made-up city districts with signals and half an hour of demand. The shipped policy learns on these only."""

import math
from collections import defaultdict
from itertools import pairwise, product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import networkx as nx

from twin.traffic.scenario import Scenario
from twin.traffic.scenarios.sketch import Sketch, add, add_turn_lane
from twin.traffic.scenarios.staging import stage

DURATION_S = 1800
PERIODS = 6
"""Demand changes this many times."""
LANE_CAPACITY_PER_S = 0.45
GRIDS = {(1, 1): 6, (1, 2): 3, (1, 3): 4, (1, 4): 2, (1, 5): 1, (1, 7): 1, (2, 2): 2, (2, 3): 2, (3, 3): 1}
"""Rows and columns of signalled junctions, and how often each occurs."""

Node = tuple[int, int]
"""A column and a row. Those around the grid are where traffic comes and goes."""


class Street(NamedTuple):
    lanes: int
    limit_kmh: int
    turn_lanes: bool
    popularity: float


def generate(seed: int, folder: Path) -> Scenario:
    random = Random(seed)
    streets = _streets(random)
    walkers = random.random() < 0.25
    sketch = Sketch()
    _draw(sketch, streets, walkers, random)
    _add_vehicles(sketch, streets, random.uniform(0.3, 0.95) * (0.85 if walkers else 1), random)
    if walkers:
        _add_walkers(sketch, streets, random)
    if random.random() < 0.3:
        _add_bus_line(sketch, streets, walkers, random)
    with TemporaryDirectory() as drawn:
        config = sketch.write(Path(drawn), f"district-{seed}", DURATION_S, _signal_plan(walkers, random))
        return stage(config, folder, confined=False)


def _streets(random: Random) -> nx.DiGraph:
    rows, columns = random.choices(list(GRIDS), list(GRIDS.values()))[0]
    xs, ys = _offsets_m(columns, random), _offsets_m(rows, random)
    streets = nx.DiGraph()
    for row in range(1, rows + 1):
        _lay(streets, [(column, row) for column in range(columns + 2)], (1, 2, 2, 2, 3), random)
    for column in range(1, columns + 1):
        _lay(streets, [(column, row) for row in range(rows + 2)], (1, 1, 1, 2, 2, 3), random)
    for column, row in product(range(1, columns + 1), range(1, rows + 1)):
        stubs = [end for end in ((column, 0), (column, rows + 1)) if streets.has_edge(end, (column, row))]
        if stubs and random.random() < 0.35:
            streets.remove_node(random.choice(stubs))
    for column, row in streets:
        (neighbour, *others) = streets[column, row]
        x, y = xs[column], ys[row]
        if not others:  # few real junctions are square
            skew_m = random.uniform(-0.3, 0.3) * math.dist((x, y), (xs[neighbour[0]], ys[neighbour[1]]))
            x, y = (x + skew_m * 0.5, y) if neighbour[0] == column else (x, y + skew_m)
        streets.nodes[column, row].update(at=(x, y), signalled=bool(others))
    for start, end, road in streets.edges(data=True):
        road["length_m"] = math.dist(streets.nodes[start]["at"], streets.nodes[end]["at"])
    return streets


def _offsets_m(junctions: int, random: Random) -> list[float]:
    """Junctions take about 25 m of each gap."""
    offsets = [0.0]
    for gap in range(junctions + 1):
        shortest_m = 55 if 0 < gap < junctions else 70
        offsets.append(offsets[-1] + shortest_m * (415 / shortest_m) ** random.random())
    return offsets


def _lay(streets: nx.DiGraph, nodes: list[Node], lane_counts: tuple[int, ...], random: Random) -> None:
    lanes = random.choice(lane_counts)
    limit_kmh = random.choice((30, 30, 40, 50, 50) if lanes == 1 else (40, 50, 50, 50, 60, 70))
    turn_lanes = lanes < 3 and random.random() < 0.5
    popularity = lanes * random.lognormvariate(0, 0.5)
    for way in (nodes, nodes[::-1]):
        nx.add_path(
            streets, way, street=Street(lanes, limit_kmh, turn_lanes, popularity * random.uniform(0.5, 1.5))
        )


def _name(*nodes: Node) -> str:
    return "".join(f"{chr(ord('A') + column)}{row}" for column, row in nodes)


def _turn_lane_m(streets: nx.DiGraph, start: Node, end: Node) -> float:
    """The length of the extra lane for turning left at the road's end, or 0."""
    road = streets[start][end]
    left = (end[0] - (end[1] - start[1]), end[1] + (end[0] - start[0]))
    wanted = road["street"].turn_lanes and streets.has_edge(end, left) and road["length_m"] > 100
    return min(0.45 * road["length_m"], 80) if wanted else 0


def _route(streets: nx.DiGraph, nodes: list[Node]) -> list[str]:
    edges = []
    for road in pairwise(nodes):
        edges += [_name(*road), f"{_name(*road)}.turn"] if _turn_lane_m(streets, *road) else [_name(*road)]
    return edges


def _draw(sketch: Sketch, streets: nx.DiGraph, walkers: bool, random: Random) -> None:
    for node, place in streets.nodes(data=True):
        x, y = place["at"]
        if place["signalled"]:
            layout = "incoming" if random.random() < 0.08 else "opposites"
            add(sketch.nodes, "node", id=_name(node), x=x, y=y, type="traffic_light", tlLayout=layout)
        else:
            add(sketch.nodes, "node", id=_name(node), x=x, y=y)
    for start, end, street in streets.edges(data="street"):
        turn_lane_m = _turn_lane_m(streets, start, end)
        edge = add(
            sketch.edges,
            "edge",
            id=_name(start, end),
            from_=_name(start),
            to=_name(end),
            numLanes=street.lanes + bool(turn_lane_m),
            speed=street.limit_kmh / 3.6,
            priority=street.lanes,
            disallow="pedestrian",
            sidewalkWidth=2 if walkers else None,
        )
        if turn_lane_m:
            add_turn_lane(edge, walkers + street.lanes, turn_lane_m)


def _signal_plan(walkers: bool, random: Random) -> list[str]:
    options = {
        "--tls.cycle.time": random.choice((60, 72, 80, 90, 90, 100, 120)),
        "--tls.yellow.time": random.choice((3, 3, 4, 5)),
        "--tls.allred.time": random.choice((0, 0, 1, 2)),
        "--tls.left-green.time": random.choice((0, 6, 6, 10)),
        "--tls.minor-left.max-speed": random.choice((20, 20, 20, 5)),  # above it, lefts are protected only
        "--crossings.guess": walkers,
        "--crossings.guess.speed-threshold": 20,
    }
    return [f"{option}={value}" for option, value in options.items()]


def _ends(streets: nx.DiGraph) -> list[Node]:
    return [node for node, signalled in streets.nodes(data="signalled") if not signalled]


def _journeys(streets: nx.DiGraph, random: Random) -> dict[tuple[Node, ...], float]:
    """Each way through the district, and its share of the demand."""
    journeys = {}
    for origin in _ends(streets):
        for _, _, road in streets.edges(data=True):
            road["cost"] = road["length_m"] / road["street"].limit_kmh * random.uniform(0.7, 1.4)
        paths = nx.single_source_dijkstra_path(streets, origin, weight="cost")
        for end in _ends(streets):
            if end != origin:
                path = paths[end]
                first, last = streets[origin][path[1]]["street"], streets[path[-2]][end]["street"]
                straight = origin[0] == end[0] or origin[1] == end[1]
                weight = first.popularity * last.popularity * random.lognormvariate(0, 0.6)
                journeys[tuple(path)] = weight * (3 if straight else 1)
    return journeys


def _saturation(streets: nx.DiGraph, rates_per_s: dict[tuple[Node, ...], float]) -> float:
    """The share of time that the busiest junction needs: for each of its streets, the worse direction."""
    onward: defaultdict[tuple[Node, Node], float] = defaultdict(float)
    left: defaultdict[tuple[Node, Node], float] = defaultdict(float)
    needs: dict[tuple[Node, bool], float] = {}
    for path, rate in rates_per_s.items():
        for before, at, after in zip(path, path[1:], path[2:], strict=False):
            turn = (at[0] - before[0]) * (after[1] - at[1]) - (at[1] - before[1]) * (after[0] - at[0])
            (left if turn > 0 else onward)[before, at] += rate
    for before, at in onward | left:
        opposite = (2 * at[0] - before[0], 2 * at[1] - before[1])
        lanes = streets[before][at]["street"].lanes
        sharing = 0 if _turn_lane_m(streets, before, at) else left[before, at]
        need = (onward[before, at] + sharing) / lanes + left[opposite, at]
        street = (at, before[0] == at[0])
        needs[street] = max(needs.get(street, 0), need, left[before, at])
    busiest = max(needs.get((at, True), 0) + needs.get((at, False), 0) for at, _ in needs)
    return busiest / LANE_CAPACITY_PER_S / 0.8  # a fifth of each cycle is lost between greens


def _add_vehicles(sketch: Sketch, streets: nx.DiGraph, peak_saturation: float, random: Random) -> None:
    journeys = _journeys(streets, random)
    swing = random.uniform(0.1, 0.5)
    tides = {origin: random.uniform(0, math.tau) for origin in _ends(streets)}
    periods = [
        {path: share * (1 + swing * math.sin(tides[path[0]] + period)) for path, share in journeys.items()}
        for period in range(PERIODS)
    ]
    scale = peak_saturation / max(_saturation(streets, rates) for rates in periods)
    lorry_share = random.choice((0, 0.02, 0.05, 0.12))
    add(sketch.demand, "vType", id="car", length=random.uniform(4.3, 5), minGap=random.uniform(1.5, 2.5))
    add(sketch.demand, "vType", id="lorry", vClass="truck")
    for number, path in enumerate(journeys):
        add(sketch.demand, "route", id=f"way{number}", edges=_route(streets, list(path)))
    period_s = DURATION_S / PERIODS
    for period, rates in enumerate(periods):
        time_s = period * period_s
        while (time_s := time_s + random.expovariate(scale * sum(rates.values()))) < (period + 1) * period_s:
            add(
                sketch.demand,
                "vehicle",
                id=len(sketch.demand),
                type="lorry" if random.random() < lorry_share else "car",
                route=f"way{random.choices(range(len(rates)), list(rates.values()))[0]}",
                depart=round(time_s, 1),
                departLane="best",
                departSpeed="max",
            )


def _add_walkers(sketch: Sketch, streets: nx.DiGraph, random: Random) -> None:
    for junction in (node for node, signalled in streets.nodes(data="signalled") if signalled):
        for _ in range(random.randint(10, 50)):
            start, end = random.sample(list(streets[junction]), 2)
            depart_s = round(random.uniform(0, DURATION_S - 120))
            person = add(sketch.demand, "person", id=f"p{len(sketch.demand)}", depart=depart_s, departPos=10)
            add(person, "walk", from_=_name(junction, start), to=_name(junction, end), arrivalPos=10)


def _add_bus_line(sketch: Sketch, streets: nx.DiGraph, walkers: bool, random: Random) -> None:
    line = sorted(node for node in streets if node[1] == 1)
    add(sketch.demand, "vType", id="bus", vClass="bus")
    for nodes in (line, line[::-1]):
        begin_s, period_s = random.randint(0, 200), random.choice((180, 300, 450))
        buses = add(
            sketch.demand,
            "flow",
            id=f"bus{_name(nodes[0])}",
            type="bus",
            begin=begin_s,
            end=DURATION_S,
            period=period_s,
        )
        add(buses, "route", edges=_route(streets, nodes))
        for start, end in pairwise(nodes):
            if streets[start][end]["length_m"] > 150 and random.random() < 0.6:
                add(buses, "stop", lane=f"{_name(start, end)}_{int(walkers)}", endPos=55, duration=15)
