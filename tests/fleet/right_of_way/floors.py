"""Tight plans, and a floor that checks every promise of the right of way at every step."""

import numpy as np
import shapely
from shapely import affinity

from benchmarks.fleet_floor import scattered
from tests.fleet.right_of_way.carts import Cart, Floor
from tests.fleet.routes.plans import grid_plan, hall
from twin.fleet.routes import RouteMap


def cells(*rows):
    """Drawn with y up: the first character of the last row is centred on (0.5, 0.5)."""
    return RouteMap(grid_plan(np.array([[mark == "#" for mark in row] for row in reversed(rows)])))


def slanted(walls, footprint, degrees):
    turned = [affinity.rotate(shape, degrees, origin=(0, 0)) for shape in (footprint, *walls)]
    return RouteMap(hall(turned[1:], footprint=turned[0]))


def one_door(degrees=0, door_m=0.7):
    walls = [shapely.LineString([(5, 0), (5, 2.13)]), shapely.LineString([(5, 2.13 + door_m), (5, 5)])]
    return slanted(walls, shapely.box(0, 0, 10, 5), degrees)


def dead_end(degrees=0):
    return slanted([], shapely.box(0, 0, 5, 5) | shapely.box(5, 2.1, 13, 2.9), degrees)


def comb():
    return cells(*[".#.#.#.#."] * 5, ".........", ".........")


def ladder():
    return cells("...........", ".####.####.", "...........", ".####.####.", "...........")


def tree():
    """No loop, and nowhere two robots wide."""
    return cells(*["###.###.###"] * 4, "...........", *["#####.#####"] * 4)


def two_doors():
    return cells(".....#.....", "...........", *[".....#....."] * 5, "...........", ".....#.....")


class CheckedFloor(Floor):
    def __post_init__(self):
        super().__post_init__()
        self.drives = set()
        rule = self.rules.step

        def checked_step(travellers, blockages, now_s):
            rulings = rule(travellers, blockages, now_s)
            for told in travellers:
                if way := rulings.ways.get(told.id):
                    self._check(told, self.rulings.ways.get(told.id), way)
            return rulings

        self.rules.step = checked_step

    def _check(self, told, before, way):
        assert way.goal == (told.goal if way.points[-1] == told.goal else None)
        if way is before:
            return
        assert 1 <= way.released <= len(way.points)
        if told.way_id is None:
            assert told.movable and (before is None or way.id > before.id)
        else:
            assert way != before and way.id == told.way_id
            assert way.points[: before.released] == before.points[: before.released]
            assert way.released == before.released or (told.movable and way.released > before.released)
        self.drives.update(zip(way.points, way.points[1 : way.released], strict=False))

    def wall_clearance_m(self):
        plan = self.routes.plan
        edges = shapely.GeometryCollection([plan.obstacles, plan.footprint.boundary])
        return shapely.MultiLineString(list(self.drives)).distance(edges)


def floor_of(routes, *trips, **options):
    """Robots a, b, c and so on, each with a start and a goal."""
    carts = [Cart(chr(ord("a") + index), start, goal=goal) for index, (start, goal) in enumerate(trips)]
    return CheckedFloor(routes, carts, **options)


def busy_floor(routes, robots, trips, seed, **options):
    """Each robot has this many random goals, and then stays where it is."""
    rng = np.random.default_rng(seed)

    def next_goal(cart):
        return tuple(routes.random_points(rng, 1)[0].tolist()) if cart.arrivals < trips else None

    starts = scattered(routes, rng, robots)
    carts = [Cart(str(index), start, priority=int(rng.integers(3))) for index, start in enumerate(starts)]
    return CheckedFloor(routes, carts, next_goal, seed=seed, **options)
