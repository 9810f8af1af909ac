"""Small floors, and a robot that drives on them."""

import numpy as np

from models.driving.body import Body, advance
from models.driving.clearance import clearance_at, clearance_of, pairs_of, points_of
from models.driving.guide import way_ahead
from models.driving.lookout import Lookout
from models.driving.scanner import echo_points, scan_ranges
from models.driving.situation import Situation

CELL_M = 0.05
NOBODY = np.empty((0, 3))


def room(*boxes, corner=(0.0, 0.0)):
    """10 m square, with walls. Each box is least x, least y, most x, most y."""
    blocked = np.ones((200, 200), bool)
    blocked[2:-2, 2:-2] = False
    for box in boxes:
        left, low, right, high = (round(edge_m / CELL_M) for edge_m in box)
        blocked[low:high, left:right] = True
    return clearance_of(blocked, *corner, CELL_M)


def doorway(width_m=0.8, **options):
    return room((4.9, 0, 5.1, 5 - width_m / 2), (4.9, 5 + width_m / 2, 5.1, 10), **options)


def run(driver, plan, way, *, start=None, seconds=40, world=None, bodies=NOBODY, pose_error=0j, **told):
    """With a noisy scanner. Returns the true bodies, the least gap to a wall, and the last decision."""
    random, lookout, way, world = np.random.default_rng(0), Lookout(), points_of(way), world or plan
    body = Body(*map(float, start or (way[0].real, way[0].imag, 0, 0, 0)))
    track = [body]
    for step in range(10 * seconds):
        ranges_m = scan_ranges(world, *body[:3], bodies) + random.normal(0, 0.02, 360)
        believed = body._replace(x=body.x + pose_error.real, y=body.y + pose_error.imag)
        movers = lookout.update(step / 10, *believed[:3], ranges_m, plan)
        way, echoes = way_ahead(way, complex(*believed[:2])), echo_points(*believed[:3], ranges_m)
        decision = driver.decide(Situation(*believed, pairs_of(way), movers, plan, echoes, **told))
        body = advance(body, decision.speed_m_s, decision.turn_rad_s, 0.1)
        track.append(body)
        if body.speed_m_s == 0 and abs(complex(*believed[:2]) - way[-1]) < 0.1:
            break
    return np.array(track), min(clearance_at(world, x, y) for x, y, *_ in track) - 0.3, decision
