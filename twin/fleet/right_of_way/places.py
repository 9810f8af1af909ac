"""Where a robot can stand out of the way: aside from another's route, or near a goal that is not yet free."""

import math
from collections.abc import Sequence

import numpy as np

from twin.fleet.right_of_way.errands import HIGHEST_TOLL_M, Errand, standing
from twin.fleet.right_of_way.graph import Graph, surcharge
from twin.fleet.right_of_way.nearness import Spots
from twin.fleet.right_of_way.search import PACE_S_M
from twin.fleet.right_of_way.sweep import new_sweep
from twin.fleet.right_of_way.wayfinder import CALL_WORK, SLACK_M, Survey, Wayfinder, Work
from twin.fleet.routes.mesh import NONE
from twin.fleet.routes.outlines import Floats

# How much further it is worth driving to avoid each of these.
BOTTLENECK_M = 25.0
NEIGHBOUR_M = 4.0
BLOCKAGE_M = 100.0
"""Less than pushing back a pusher, who may have no other way out."""

LANE = 2.2
"""In spacings. Robots that stand this far apart wall nobody in."""
NEARBY_M = 40.0
CANDIDATES = 12


def place_aside(
    finder: Wayfinder, errand: Errand, routes: Sequence[Spots], at_least_m: float
) -> Work[int | None]:
    """The handiest node that is clear of these routes."""
    graph, drawbacks_m = _ground(finder, errand, 0.0)
    if errand.failures:
        drawbacks_m += np.random.default_rng(errand.failures).uniform(0, errand.failures, len(drawbacks_m))
    if at_least_m:
        drawbacks_m[np.abs(finder.roadmap().points - complex(*errand.start)) < at_least_m] += HIGHEST_TOLL_M
    for route in routes:
        surcharge(graph, drawbacks_m, route[:-1], route[1:], finder.timetable.scale.spacing_m, math.inf)
    sweep = new_sweep(graph, len(graph.xs))
    costs_m = sweep.costs_m[: len(graph.xs)]
    for reach_m in (NEARBY_M, math.inf):
        yield from finder.spread(graph, sweep, False, NONE, reach_m)
        if (costs_m + drawbacks_m).min() < reach_m:
            break
    return _best(finder, errand, costs_m + drawbacks_m, costs_m)


def place_to_wait(finder: Wayfinder, survey: Survey) -> Work[int | None]:
    """A node as near the surveyed goal as the robot can get without troubling anybody."""
    graph, scores_m = _ground(finder, survey.errand, HIGHEST_TOLL_M)
    scores_m += survey.remaining_m[: len(scores_m)]
    goal = survey.route[-1:]
    surcharge(graph, scores_m, goal, goal, LANE * finder.timetable.scale.spacing_m, math.inf)
    sweep = new_sweep(graph, len(graph.xs))
    yield from finder.spread(graph, sweep, False, int(scores_m.argmin()), SLACK_M)
    costs_m = sweep.costs_m[: len(graph.xs)]
    scores_m = np.where(costs_m < HIGHEST_TOLL_M, scores_m + 0.3 * costs_m, math.inf)
    return _best(finder, survey.errand, scores_m, costs_m)


def _ground(finder: Wayfinder, errand: Errand, least_toll_m: float) -> tuple[Graph, Floats]:
    """The tolled graph from the robot's start, and how bad each node is to stand on."""
    graph, spacing_m = finder.graph(finder.footing(errand)), finder.timetable.scale.spacing_m
    robots = standing(errand, finder.timetable, finder.now_s, None)[1]
    discs = np.concatenate([robots, finder.blockages])
    discs["toll_m"][len(robots) :] = BLOCKAGE_M
    discs["toll_m"] = np.maximum(discs["toll_m"], least_toll_m)
    finder.charge(graph, discs)
    drawbacks_m: Floats = np.where(finder.roadmap().is_bottleneck, BOTTLENECK_M, 0.0)
    ends = robots["centre"].copy()
    surcharge(graph, drawbacks_m, ends, ends, spacing_m, math.inf)
    surcharge(graph, drawbacks_m, ends, ends, LANE * spacing_m, NEIGHBOUR_M)
    return graph, drawbacks_m


def _best(finder: Wayfinder, errand: Errand, scores_m: Floats, costs_m: Floats) -> int | None:
    """Among the few best, it also counts how long the robot would wait for traffic to pass there."""
    usable = np.flatnonzero(scores_m < math.inf)
    if len(usable) > CANDIDATES:
        usable = usable[np.argpartition(scores_m[usable], CANDIDATES)[:CANDIDATES]]
    finder.work += 2 * CALL_WORK

    def score_m(node: int) -> float:
        free_m = (finder.free_s(errand.robot, finder.roadmap().points[node]) - finder.now_s) / PACE_S_M
        return float(scores_m[node] + max(free_m - costs_m[node], 0))

    return min(usable.tolist(), key=score_m, default=None)
