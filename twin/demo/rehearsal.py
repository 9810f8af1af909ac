"""Runs the kernels that the demo needs for its first frame once in a made-up room, to compile them."""

import numpy as np
import shapely

from models.driving.clearance import clearance_of
from models.locating.markers import Markers
from models.locating.motion import ESTIMATE, STEP, Tracks
from models.locating.walls import OpenFloor
from twin.demo.chassis import Chassis
from twin.demo.people import rehearse_walking
from twin.fleet.routes import RouteMap
from twin.plan.model import Plan


def rehearse_routes() -> None:
    RouteMap(Plan("a room", "m", (), shapely.box(0, 0, 4, 3)))


def rehearse_tracking() -> None:
    Tracks().advance(np.zeros(0, STEP))
    room, markers = OpenFloor.of(np.ones((4, 4), bool), -2 - 2j, 1.0), Markers()
    markers.clear(0)
    estimates = np.zeros(1, ESTIMATE)
    estimates["variance"] = 1.0
    markers.follow(np.zeros(1, STEP), estimates, np.zeros((2, 2)), lambda level: room)


def rehearse_world() -> None:
    """While the world waits for the compiler its robots say nothing, and would count as offline."""
    room = clearance_of(np.pad(np.zeros((30, 40), bool), 1, constant_values=True), 0, 0, 0.1)
    rehearse_walking(room)
    chassis = Chassis("Stand-in", (1.0, 1.0), "scanner", np.random.default_rng(0))
    chassis.senses(0.0, room, np.empty((0, 3)))
    chassis.step(0.1, room, ())
