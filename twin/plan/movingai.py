"""MovingAI grid maps: a header, the word "map", then a character for each 1 m cell."""

from pathlib import Path

import numpy as np
import shapely

from twin.errors import InputError
from twin.plan.cells import cell_polygons
from twin.plan.model import Layer, Plan, Role

PASSABLE = ".GS"
BLOCKED = "@OTW"


def read_movingai_map(path: Path) -> Plan:
    lines = [line.strip() for line in path.read_text("utf-8-sig", "replace").rstrip().splitlines()]
    if "map" not in lines:
        raise InputError("the line 'map' that ends a MovingAI header is missing.")
    header, rows = lines[: lines.index("map")], lines[lines.index("map") + 1 :]
    width, height = _cell_count(header, "width"), _cell_count(header, "height")
    if len(rows) != height:
        raise InputError(f"the header gives a height of {height}, but {len(rows)} rows follow it.")
    for number, row in enumerate(rows, start=len(header) + 2):
        if len(row) != width:
            raise InputError(f"line {number} has {len(row)} cells, but the header gives a width of {width}.")
        if unknown := set(row) - set(PASSABLE + BLOCKED):
            raise InputError(f"line {number} holds {min(unknown)!r}. A cell is one of {PASSABLE}{BLOCKED}")
    blocked = np.isin([list(row) for row in rows], list(BLOCKED))
    walls = Layer("blocked", Role.WALL, cell_polygons(blocked), shapely.GeometryCollection())
    return Plan(path.stem, "m", (walls,), shapely.box(0, 0, width, height), cell_m=1.0)


def _cell_count(header: list[str], key: str) -> int:
    for line in header:
        match line.split():
            case [word, count] if word == key and count.isdecimal() and int(count) > 0:
                return int(count)
    raise InputError(f"the header needs a line such as '{key} 64'.")
