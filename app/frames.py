"""The page's compact view of the live state. `assets/feed.js` reads it."""

import base64
from typing import Any

import numpy as np

from twin.snapshot import Snapshot
from twin.store.assets import FRESH_S, KINDS

ORIGIN_STEP_M = 1000


def roster(snapshot: Snapshot) -> dict[str, Any]:
    """What changes seldom, and so is sent to a viewer only when it has changed."""
    return {
        "ids": snapshot.assets.ids,
        "kinds": KINDS,
        "floors": [str(level.floor) for level in snapshot.assets.levels],
        "places": [level.place for level in snapshot.assets.levels],
        "paths": [{"floor": str(path.floor), "points": path.points} for path in snapshot.paths],
        "freshS": FRESH_S,
    }


def roster_key(snapshot: Snapshot) -> object:
    return snapshot.assets.ids, snapshot.assets.levels, snapshot.paths


def frame(snapshot: Snapshot, jobs_revision: int) -> dict[str, Any]:
    rows, fleet = snapshot.assets.rows, snapshot.fleet
    # float32 is good to half a metre in map coordinates, so positions count from a point nearby.
    origin = [
        round(float(np.median(rows[axis])) / ORIGIN_STEP_M) * ORIGIN_STEP_M if len(rows) else 0
        for axis in "xy"
    ]
    columns = [
        rows["x"] - origin[0],
        rows["y"] - origin[1],
        rows["radius_m"],
        rows["heading_rad"],
        snapshot.now_s - rows["heard_s"],
        rows["level"],
        rows["kind"],
    ]
    return {
        "origin": origin,
        # As bytes this would be a second packet, and another thread's reply could get between the two.
        "columns": base64.b64encode(np.array(columns, "<f4").tobytes()).decode(),
        "routes": [
            {"floor": str(fleet.robots[robot].floor), "points": fleet.way_ahead(robot)}
            for robot in fleet.orders
        ],
        "held": fleet.held,
        "revision": fleet.revision + snapshot.site_revision + jobs_revision,
    }
