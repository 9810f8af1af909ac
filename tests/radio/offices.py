"""The simulated hall, divided into a corridor and six rooms, and people who use the doors."""

import numpy as np
import shapely

from tests.models import hall
from twin.plan.model import Layer, Plan, Role
from twin.radio.survey import Scan

DOORS_X = (5.0, 15.0, 25.0)
CORRIDOR_Y = (8.5, 11.5)
FOOTPRINT = shapely.box(0, 0, *hall.SIZE_M)
WALLS = shapely.MultiLineString(
    [[(x, y0), (x, y1)] for x in (10, 20) for y0, y1 in ((0, 8.5), (11.5, 20))]
    + [[(x0, y), (x1, y)] for y in CORRIDOR_Y for x0, x1 in ((0, 4.4), (5.6, 14.4), (15.6, 24.4), (25.6, 30))]
)


def plan(walls=WALLS, footprint=FOOTPRINT, equipment=None):
    nothing = shapely.GeometryCollection()
    layers = (
        Layer("walls", Role.WALL, walls, nothing),
        Layer("furniture", Role.EQUIPMENT, equipment or nothing, nothing),
    )
    return Plan("offices", "m", layers, footprint)


def walk(speed_m_s, time_s, random):
    """From room to room by the corridor, with three stops in each."""
    corners = []
    for _ in range(60):
        door_x, side = random.choice(DOORS_X), random.choice([-1, 1])
        inside = [(door_x + random.uniform(-4.5, 4.5), 10 + side * random.uniform(2, 9.5)) for _ in range(3)]
        way_in = [(door_x, 10), (door_x, 10 + 2.2 * side)]
        corners += way_in + inside + way_in[::-1]
    along_m = np.concatenate([[0], np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum()])
    reached_m = random.uniform(0, 40) + speed_m_s * np.asarray(time_s)
    return np.column_stack([np.interp(reached_m, along_m, axis) for axis in np.transpose(corners)])


def odometry(xy, random):
    """In a frame of any orientation that drifts, from wheels that are 2% off."""
    steps = np.diff(xy @ [1, 1j], prepend=xy[0] @ [1, 1j])
    turned_rad = random.uniform(0, 2 * np.pi) + random.normal(0, 0.02 * np.sqrt(abs(steps))).cumsum()
    rolled = (steps * np.exp(1j * turned_rad) * random.normal(1.02, 0.03, len(xy))).cumsum()
    return [(point.real, point.imag, 0.0) for point in rolled]


def scans(xy, random, tag="cart"):
    """One a second."""
    return [Scan(tag, second, heard) for second, heard in enumerate(hall.as_dicts(hall.measure(xy, random)))]


def crossings(xy, walls=WALLS):
    return int(shapely.crosses(shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1)), walls).sum())
