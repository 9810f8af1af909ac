"""The four scenes that piloted robots are measured in. Their radio, people and robots are simulated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import shapely

from benchmarks.driving_shift import Site
from benchmarks.radio_sites import plan_of, simulated_scans
from benchmarks.report import DATA
from twin.demo.chassis import Sensing
from twin.demo.places import LAB_PLACES
from twin.demo.radio import RadioField
from twin.demo.site import LAB
from twin.demo.world import RobotRadio
from twin.fleet.routes import Point, RouteMap
from twin.plan.model import Plan
from twin.plan.options import PlanOptions
from twin.plan.places import Zone
from twin.plan.read import read_plan
from twin.radio.model import RadioModel
from twin.radio.reading import read_survey
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.training import train
from twin.site.floors import FloorPlan, Floors, StoredPlan

CORRIDOR_WIDTH_M, CORRIDOR_LEG_M, FOOT_M = 2.0, 8.0, 0.3048
NARROWEST_GAP_M = 0.8
"""Routes lead through any gap as wide as the robot, but no goal lies where only a narrower one leads."""
RADIO_GOALS_CLEAR_M = 0.8

Stops = Callable[[np.random.Generator, int], list[Point]]


@dataclass(frozen=True)
class Scene:
    site: Site
    stops: Stops
    """A start, and then that many goals."""
    tolerance_m: float
    limit_s: float
    """For a trip, and `limit_s_m` more for each metre of its shortest route."""
    limit_s_m: float


def floors_of(plan: Plan, zones: tuple[Zone, ...] = ()) -> Floors:
    return Floors({None: FloorPlan(StoredPlan(file_ids=(0,), options=PlanOptions()), plan)}).marked((), zones)


def trained_on(survey_csv: bytes) -> RadioModel:
    with TemporaryDirectory() as folder:
        survey = Path(folder, "survey.csv")
        survey.write_bytes(survey_csv)
        return train(read_survey(survey, SurveyOptions()), Recipe())


def anywhere(routes: RouteMap, clear_m: float) -> Stops:
    """Spots `clear_m` or more from every obstacle, which a robot can reach without a narrower gap."""
    wide = RouteMap(routes.plan, max(NARROWEST_GAP_M / 2, clear_m))
    reach_m = wide.radius_m - clear_m
    area = wide.largest_area.buffer(reach_m, join_style="mitre") & routes.largest_area

    def stops(rng: np.random.Generator, count: int) -> list[Point]:
        spots = routes.random_points(rng, 100 * (count + 1))
        return [(x, y) for x, y in spots[shapely.contains_xy(area, *spots.T)][: count + 1].tolist()]

    return stops


def on_plan(plan: Plan, people: int, sensing: Sensing, zones: tuple[Zone, ...] = ()) -> Scene:
    """Surveyed as the demo is: quickly for a robot with a scanner, and thoroughly for one without."""
    floors, radio = floors_of(plan, zones), RadioField(plan)
    model = trained_on(radio.quick_survey() if sensing == "scanner" else radio.sample_survey())
    site, routes = Site(floors, radio, model, people, sensing), floors.routes_on(0)
    if sensing == "scanner":
        return Scene(site, anywhere(routes, routes.radius_m), tolerance_m=0.3, limit_s=60, limit_s_m=3)
    return Scene(site, anywhere(routes, RADIO_GOALS_CLEAR_M), tolerance_m=1.0, limit_s=840, limit_s_m=6)


def lab(sensing: Sensing) -> Scene:
    zones = tuple(place for place in LAB_PLACES if isinstance(place, Zone))
    return on_plan(read_plan(LAB, PlanOptions()), 5, sensing, zones)


def factory() -> Scene:
    """Parts of its hall are beyond the scanner's reach of any wall, so it gets a wider tolerance."""
    plan = read_plan(DATA / "plans" / "factory_furnished.dxf", PlanOptions())
    return replace(on_plan(plan, 30, "scanner"), tolerance_m=0.5)


def corridor(seed: int = 1) -> Scene:
    """From end to end, and back. It is surveyed as the published one was: three scans on a 1 ft grid."""
    width_m, leg_m = CORRIDOR_WIDTH_M, CORRIDOR_LEG_M
    plan = plan_of(shapely.box(0, 0, leg_m, width_m) | shapely.box(0, 0, width_m, leg_m), name="corridor")
    radio = RadioField(plan, seed=seed)
    places = radio.grid(round(plan.footprint.area / FOOT_M**2))
    model = train(simulated_scans(radio, np.repeat(places, 3, axis=0), seed), Recipe())
    ends = np.array([[leg_m - width_m / 2, width_m / 2], [width_m / 2, leg_m - width_m / 2]])

    def stops(rng: np.random.Generator, count: int) -> list[Point]:
        spots = ends[(rng.integers(2) + np.arange(count + 1)) % 2] + rng.uniform(-0.1, 0.1, (count + 1, 2))
        return [(x, y) for x, y in spots.tolist()]

    site = Site(floors_of(plan), radio, model, 0, "radio", RobotRadio(2.0, (2.0, 2.0)))
    return Scene(site, stops, tolerance_m=1.0, limit_s=840, limit_s_m=6)
