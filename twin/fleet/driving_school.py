"""The work of "Train for this site": refine a policy on a plan, and examine it beside the one that drives."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import shapely
from pydantic import Field
from shapely.ops import substring

from models.driving.exam import Score, examine, is_better
from models.driving.policy import Policy
from models.driving.sites import LONGEST_ROUTE_M, SHORTEST_ROUTE_M, Site
from twin.errors import InputError
from twin.fleet.pilot.floor_map import clearance_of_plan
from twin.fleet.routes import RouteMap
from twin.jobs.jobs import Progress
from twin.messages import Floor, Message
from twin.plan.archive import plan_from_bytes
from twin.plan.model import Plan

ROUTES = 800
TRAINING_SHARE = 0.85
"""Of the progress bar. The exams take the rest."""


class Course(Message):
    minutes: Annotated[float, Field(ge=0.05, le=120)] = 5.0
    exam_trips: Annotated[int, Field(ge=20, le=5_000)] = 300
    floor: Floor | None = None
    """By default the one with most assets."""
    seed: Annotated[int, Field(ge=0, lt=2**32)] | None = None
    """By default a new one, so that no two trainings sit the same exam."""


class CurvePoint(NamedTuple):
    seconds: float
    mean_reward: float
    arrived_share: float


class Marks(Message):
    """Counts of held-out trips."""

    trips: int
    arrived: int
    contact_free: int
    robot_caused: int
    mean_time_s: float | None


class Graduation(NamedTuple):
    before: Marks
    after: Marks
    policy: bytes | None
    """The refined one, if it did better."""


def run_course(
    paths: list[Path], options: dict[str, Any], progress: Progress
) -> Iterator[CurvePoint | Graduation]:
    """`paths` are the plan's archive and the policy that drives now."""
    from models.driving.training import TrainingSettings, train

    course = Course(**options)
    assert course.seed is not None
    progress(0.0, "Making simulated trips on the plan")
    site = _site(plan_from_bytes(paths[0].read_bytes()), np.random.default_rng(course.seed))
    current = refined = Policy.from_bytes(paths[1].read_bytes())
    for step in train(TrainingSettings(course.minutes, course.seed), current, site):
        refined = step.policy
        share = min(step.seconds / (60 * course.minutes), 1.0)
        progress(TRAINING_SHARE * share, f"Training in the simulator: {step.steps:,} decisions")
        yield CurvePoint(step.seconds, step.mean_reward, step.arrived_share)

    progress(TRAINING_SHARE, "Examining the present driver on held-out trips")
    before = examine(current, site, course.exam_trips, course.seed)
    progress((1 + TRAINING_SHARE) / 2, "Examining the new driver on the same trips")
    after = examine(refined, site, course.exam_trips, course.seed)
    yield Graduation(_marks(before), _marks(after), refined.to_bytes() if is_better(after, before) else None)


def _site(plan: Plan, rng: np.random.Generator) -> Site:
    """Stretches of real routes, so that doors and aisles come up as often as robots meet them."""
    route_map, stretches = RouteMap(plan), []
    for start, goal in route_map.random_points(rng, 2 * ROUTES).reshape(-1, 2, 2).tolist():
        route = route_map.route((start[0], start[1]), (goal[0], goal[1]))
        if route.length_m >= SHORTEST_ROUTE_M:
            from_m = rng.uniform(0, max(route.length_m - LONGEST_ROUTE_M, 0))
            stretch = substring(shapely.LineString(route.points), from_m, from_m + LONGEST_ROUTE_M)
            stretches.append(shapely.get_coordinates(stretch))
    if len(stretches) < ROUTES / 10:
        raise InputError(f"{plan.name} has too little room for trips of {SHORTEST_ROUTE_M:g} m to train on.")
    return Site(clearance_of_plan(plan), stretches)


def _marks(score: Score) -> Marks:
    return Marks.model_validate(score, from_attributes=True)
