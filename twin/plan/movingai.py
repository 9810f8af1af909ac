"""MovingAI grid maps: a header, the word "map", then a character for each 1 m cell."""

from pathlib import Path

import numpy as np
import shapely

from twin.errors import InputError
from twin.plan.cells import cell_polygons
from twin.plan.model import Layer, Plan, Role
from twin.plan.units import LONGEST_MAP_M, require_possible_map
from twin.unpacking import read_at_most, text_of

PASSABLE = ".GS"
BLOCKED = "@OTW"
MAX_BYTES = 30_000_000
MAX_HEADER_LINES = 100


def read_movingai_map(path: Path) -> Plan:
    text = text_of(read_at_most(path, MAX_BYTES)).rstrip()
    lines = [line.strip() for line in text.split("\n", MAX_HEADER_LINES + LONGEST_MAP_M)]
    if "map" not in lines[:MAX_HEADER_LINES]:
        raise InputError("the line 'map' that ends a MovingAI header is missing.")
    header, rows = lines[: lines.index("map")], lines[lines.index("map") + 1 :]
    width, height = _cell_count(header, "width"), _cell_count(header, "height")
    require_possible_map(width, height)
    if (count := text.count("\n") - len(header)) != height:
        raise InputError(f"the header gives a height of {height}, but {count} rows follow it.")
    for number, row in enumerate(rows, start=len(header) + 2):
        if len(row) != width:
            raise InputError(f"line {number} has {len(row)} cells, but the header gives a width of {width}.")
        if unknown := set(row) - set(PASSABLE + BLOCKED):
            raise InputError(f"line {number} holds {min(unknown)!r}. A cell is one of {PASSABLE}{BLOCKED}")
    is_blocked = np.isin(np.arange(128), list(BLOCKED.encode()))
    blocked = is_blocked[np.frombuffer("".join(rows).encode(), np.uint8)].reshape(height, width)
    walls = Layer("blocked", Role.WALL, cell_polygons(blocked), shapely.GeometryCollection())
    return Plan(path.stem, "m", (walls,), shapely.box(0, 0, width, height), cell_m=1.0)


def _cell_count(header: list[str], key: str) -> int:
    for line in header:
        match line.split():
            case [word, count] if word == key and count.isdecimal() and len(count) < 10 and int(count) > 0:
                return int(count)
    raise InputError(f"the header needs a line such as '{key} 64'.")
