"""Runs each kernel of the simulated world once in a made-up room, so that they are compiled."""

import numpy as np

from models.driving.clearance import clearance_of
from twin.demo.chassis import Chassis
from twin.demo.people import rehearse_walking


def rehearse_world() -> None:
    """While the world waits for the compiler its robots say nothing, and would count as offline."""
    room = clearance_of(np.pad(np.zeros((30, 40), bool), 1, constant_values=True), 0, 0, 0.1)
    rehearse_walking(room)
    chassis = Chassis("Stand-in", (1.0, 1.0), "scanner", np.random.default_rng(0))
    chassis.senses(0.0, room, np.empty((0, 3)))
    chassis.step(0.1, room, ())
