"""Generated buildings, and surveys simulated in them, for judging the radio workbench."""

import math
from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
import shapely
from scipy.cluster.vq import kmeans2
from scipy.sparse import csr_array
from shapely.geometry.base import BaseGeometry

from models.locating.readings import Floats
from twin.demo.radio import DEVICE_OFFSET_DB, RadioField
from twin.levels import Level
from twin.plan.model import Layer, Plan, Role
from twin.radio.model import RadioModel
from twin.radio.survey import Fingerprints, Scan, Survey, SurveyReport
from twin.radio.workbench.grid import Grid

KINDS = ("rooms", "corridor", "L shape", "hall")
SURVEY_SPACING_M, SCANS_PER_PLACE = 2.0, 4
DOOR_M = 1.0


def plan_of(footprint: BaseGeometry, walls: Sequence[BaseGeometry] = (), name: str = "site") -> Plan:
    shapes = shapely.GeometryCollection([footprint.boundary, *walls])
    return Plan(name, "m", (Layer("walls", Role.WALL, shapes, shapely.GeometryCollection()),), footprint)


def generated_plan(kind: str, seed: int) -> Plan:
    random = np.random.default_rng(seed)
    width, depth = random.uniform(30, 50), random.uniform(18, 30)
    if kind == "corridor":
        width, depth = 1.3 * width, 0.6 * depth
        sides = (depth / 2 - 1.2, depth / 2 + 1.2)
        ends = np.linspace(0, width, round(width / random.uniform(4, 8)) + 1)
        walls = [_with_door((a, y), (b, y), random) for y in sides for a, b in pairwise(ends)]
        walls += [
            shapely.LineString([(x, y), (x, to)])
            for x in ends
            for y, to in zip(sides, (0, depth), strict=True)
        ]
        return plan_of(shapely.box(0, 0, width, depth), walls, kind)

    footprint = shapely.box(0, 0, width, depth)
    if kind == "L shape":
        footprint -= shapely.box(
            width * random.uniform(0.35, 0.6), depth * random.uniform(0.35, 0.6), width, depth
        )
    # A hall has rooms along one end only.
    divided = (0.0, 0.0, 6.0 if kind == "hall" else width, depth)
    walls = _partitions(divided, 150.0 if kind == "L shape" else 70.0, random)
    walls += [_with_door((6, 0), (6, depth), random)] * (kind == "hall")
    return plan_of(footprint, [wall & footprint for wall in walls], kind)


def even_grid(plan: Plan, count: int) -> Floats:
    """The centres of `count` equal, compact parts of the building: a grid, for any count and outline."""
    points = Grid.over(plan.footprint, 1500).points
    tries = [kmeans2(points, count, iter=30, minit="++", rng=seed) for seed in range(8)]
    return np.asarray(min(tries, key=lambda found: np.sum((points - found[0][found[1]]) ** 2))[0])


def rows_and_columns(plan: Plan, count: int) -> Floats:
    """The plain lattice with the squarest cells that has exactly `count` points inside the building."""
    left, bottom, right, top = plan.bounds
    lattices = []
    for columns, rows in product(range(1, count + 1), repeat=2):
        x, y = np.meshgrid(
            *(
                np.linspace(low, high, 2 * n + 1)[1::2]
                for low, high, n in [(left, right, columns), (bottom, top, rows)]
            )
        )
        inside = shapely.contains_xy(plan.footprint, x, y)
        if inside.sum() == count:
            stretch = abs(math.log(plan.width_m * rows / (plan.height_m * columns)))
            lattices.append((stretch, np.column_stack([x[inside], y[inside]])))
    return min(lattices, key=lambda lattice: lattice[0])[1]


def simulated_scans(field: RadioField, xy: Floats, seed: int) -> Survey:
    """One scan at each point, each by another device."""
    random = np.random.default_rng(seed)
    dbm = field.measure(field.mean_dbm(xy), random.normal(0, DEVICE_OFFSET_DB, len(xy)), random)
    return survey_of(field.names, dbm, xy)


def survey_of(names: Sequence[str], dbm: Floats, xy: Floats) -> Survey:
    """On one floor. `dbm` is (scans, names), with NaN or 0 for what was not heard."""
    scans = Fingerprints(tuple(names), csr_array(np.nan_to_num(dbm), dtype=np.float32))
    report = SurveyReport(len(xy), len(xy), len(np.unique(xy, axis=0)), 1, len(names), ())
    return Survey(scans, xy, np.zeros(len(xy), np.int32), (Level(),), report)


def simulated_survey(plan: Plan, field: RadioField, seed: int = 0) -> Survey:
    places = Grid.over(plan.footprint, round(plan.footprint.area / SURVEY_SPACING_M**2)).points
    return simulated_scans(field, np.repeat(places, SCANS_PER_PLACE, axis=0), seed)


def random_points(plan: Plan, count: int, seed: int) -> Floats:
    tries = math.ceil(2 * count * plan.footprint.envelope.area / plan.footprint.area)
    xy = np.random.default_rng(seed).uniform(plan.bounds[:2], plan.bounds[2:], (tries, 2))
    return np.asarray(xy[shapely.contains_xy(plan.footprint, *xy.T)][:count])


def wander(plan: Plan, field: RadioField, seconds: int, tags: int = 5) -> list[Scan]:
    """A scan a second from each tag. The devices differ by up to 20 dB, and the first stands still."""
    random = np.random.default_rng(0)
    xy, step = random_points(plan, tags, seed=1), random.normal(0, 0.6, (tags, 2))
    step[0] = 0
    scans = []
    for time_s in range(seconds):
        inside = shapely.contains_xy(plan.footprint, *(xy + step).T)
        xy[inside] += step[inside]
        step[~inside] = random.normal(0, 0.6, ((~inside).sum(), 2))
        for tag, row in enumerate(field.measure(field.mean_dbm(xy), np.linspace(-10, 10, tags), random)):
            heard = {name: float(dbm) for name, dbm in zip(field.names, row, strict=True) if dbm < 0}
            scans.append(Scan(str(tag), time_s, heard))
    return scans


def with_first_moved(plan: Plan, field: RadioField, by_m: float = 10.0) -> RadioField:
    """Towards the middle of the building. `field` must have been given its access points, and no seed."""
    points = field.access_points.copy()
    towards = np.array(plan.footprint.centroid.coords[0]) - points[0]
    points[0] += by_m * towards / np.hypot(*towards)
    return RadioField(plan, points)


def errors_m(model: RadioModel, test: Survey) -> Floats:
    """A scan without a fix is scored as a guess at the middle of the site."""
    found = model.locate(test.fingerprints).xy
    return np.asarray(np.hypot(*(np.where(np.isnan(found), test.xy.mean(axis=0), found) - test.xy).T))


def _partitions(bounds: tuple[float, ...], room_m2: float, random: np.random.Generator) -> list[BaseGeometry]:
    left, bottom, right, top = bounds
    if (right - left) * (top - bottom) < room_m2:
        return []
    share = random.uniform(0.35, 0.65)
    if right - left > top - bottom:
        x = left + share * (right - left)
        wall, halves = (
            _with_door((x, bottom), (x, top), random),
            [(left, bottom, x, top), (x, bottom, right, top)],
        )
    else:
        y = bottom + share * (top - bottom)
        wall, halves = (
            _with_door((left, y), (right, y), random),
            [(left, bottom, right, y), (left, y, right, top)],
        )
    return [wall, *(inner for half in halves for inner in _partitions(half, room_m2, random))]


def _with_door(start: Sequence[float], end: Sequence[float], random: np.random.Generator) -> BaseGeometry:
    wall = shapely.LineString([start, end])
    return wall - wall.interpolate(random.uniform(0.2, 0.8), normalized=True).buffer(DOOR_M / 2)
