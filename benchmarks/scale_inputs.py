"""Seeded files of a made-up factory. Size 1 is a usual one, and size 10 has ten times as much of each."""

import math
import shutil
from pathlib import Path

import numpy as np
import polars as pl
from ezdxf.filemanagement import new as new_drawing

from twin.demo.radio import AREA_PER_ACCESS_POINT_M2, RadioField
from twin.demo.shop import generated_shop
from twin.plan.options import PlanOptions
from twin.plan.read import read_plan
from twin.production.tables.write import write_shop
from twin.traffic.scenarios.sketch import Sketch, add
from twin.units import DAY_S

SEED = 11
ROOMS, PLACES, TAGS, MACHINES, PUMPS = 40, 500, 10, 8, 20
"""Each at size 1."""
ROOM_M = 5, 7
"""So that a generated shop has a machine in the middle of each."""
WALK_S, LOG_DAYS, EVENT_EVERY_S, TRAFFIC_S = 120, 30, 300, 600


def write_inputs(folder: Path, size: int, now_s: float) -> None:
    rng = np.random.default_rng(SEED)
    _write_plan(folder / "plan.dxf", size, rng)
    _write_radio(folder, size, rng)
    write_shop(generated_shop(SEED, now_s // DAY_S * DAY_S, MACHINES * size), folder / "shop.xlsx", "Made up")
    _machine_log(size, now_s, rng).write_csv(folder / "log.csv")
    _sensor_history(size, rng).write_csv(folder / "pumps.csv")
    _write_roads(folder, size)


def far_room(size: int) -> tuple[float, float]:
    """Open floor in the room that is farthest from the one at (3, 3)."""
    columns, rows = _rooms(size)
    return (columns - 1) * ROOM_M[0] + 3, (rows - 1) * ROOM_M[1] + 3


def _rooms(size: int) -> tuple[int, int]:
    columns = round(math.sqrt(1.6 * ROOMS * size))
    return columns, ROOMS * size // columns


def _write_plan(path: Path, size: int, rng: np.random.Generator) -> None:
    """Rooms with a doorway to each neighbour, and with benches that are blocks."""
    drawing, (columns, rows), (width_m, depth_m) = new_drawing(units=6), _rooms(size), ROOM_M
    space, bench, walls = drawing.modelspace(), drawing.blocks.new("BENCH"), {"layer": "Walls"}
    bench.add_lwpolyline([(0, 0), (0.8, 0), (0.8, 0.4), (0, 0.4)], close=True)
    bench.add_circle((0.4, 0.2), 0.1)
    right, top = columns * width_m, rows * depth_m
    space.add_lwpolyline([(0, 0), (right, 0), (right, top), (0, top)], close=True, dxfattribs=walls)
    for column, row in np.ndindex(columns, rows):
        x, y, door_m = column * width_m, row * depth_m, rng.uniform(1.5, 2.2)
        for near_m, far_m in ((0, door_m), (door_m + 1.6, depth_m)):
            space.add_line((x, y + near_m), (x, y + far_m), walls)
            space.add_line((x + near_m, y), (x + min(far_m, width_m), y), walls)
        for along_m in (0.4, 3.9):
            where = x + along_m, y + rng.uniform(4.6, 5.9)
            space.add_blockref("BENCH", where, {"layer": "Equipment", "rotation": rng.uniform(0, 30)})
        space.add_text(f"Room {column}.{row}", height=0.2).set_placement((x + 2, y + 3))
    drawing.saveas(path)


def _write_radio(folder: Path, size: int, rng: np.random.Generator) -> None:
    plan = read_plan(folder / "plan.dxf", PlanOptions())
    count = round(plan.footprint.area / AREA_PER_ACCESS_POINT_M2)
    radio = RadioField(plan, rng.uniform(plan.bounds[:2], plan.bounds[2:], (count, 2)))

    def scans(points: np.ndarray) -> pl.DataFrame:
        dbm = radio.measure(radio.mean_dbm(points), np.zeros(len(points)), rng)
        return pl.DataFrame(dbm, radio.names, orient="row").fill_nan(None)

    places = np.repeat(radio.grid(PLACES * size).round(2), 3, axis=0)
    scans(places).with_columns(x=places[:, 0], y=places[:, 1]).write_csv(folder / "survey.csv")
    tag, second = np.divmod(np.arange(TAGS * size * WALK_S), WALK_S)
    starts = rng.uniform(plan.bounds[:2], np.array(plan.bounds[2:]) - (24, 0), (TAGS * size, 2))
    walks = scans(starts[tag] + np.outer(second, (0.2, 0)))
    walks = walks.with_columns(time=1.8e9 + second, tag=pl.Series([f"tag{each}" for each in tag]))
    readings = walks.unpivot(index=["time", "tag"], variable_name="receiver", value_name="rssi")
    readings.drop_nulls().sort("time").write_csv(folder / "walks.csv")


def _machine_log(size: int, now_s: float, rng: np.random.Generator) -> pl.DataFrame:
    each = LOG_DAYS * DAY_S // EVENT_EVERY_S
    machine, beat = np.divmod(np.arange(MACHINES * size * each), each)
    states = rng.choice(["running", "idle", "setup", "down"], len(beat), p=[0.8, 0.1, 0.06, 0.04])
    made = (states == "running") * rng.integers(0, 4, len(beat))
    return pl.DataFrame(
        {
            "time": (now_s - (each - beat - rng.random(len(beat))) * EVENT_EVERY_S).round(),
            "machine": "Machine " + pl.Series(machine + 1).cast(pl.String),
            "state": states,
            "made": made,
            "scrap": rng.binomial(made, 0.02),
            "power_kw": rng.uniform(1, 9, len(beat)).round(1),
        }
    )


def _sensor_history(size: int, rng: np.random.Generator) -> pl.DataFrame:
    """Each pump runs until it fails, and its sensors drift as it wears."""
    lives = rng.integers(120, 280, PUMPS * size)
    cycle = np.concatenate([np.arange(1, life + 1) for life in lives])
    wear = (cycle / np.repeat(lives, lives)) ** 3
    sensors = {f"sensor_{at}": (at * wear / 4 + rng.normal(0, 0.3, len(cycle))).round(3) for at in range(10)}
    pump = np.repeat(np.arange(len(lives)) + 1, lives)
    return pl.DataFrame({"machine": pump, "cycle": cycle, **sensors, "failure": (wear == 1).astype(int)})


def _write_roads(folder: Path, size: int) -> None:
    """A main road with `size` signals, each with a street across it."""
    sketch = Sketch()

    def street(one: str, other: str) -> None:
        for start, end in ((one, other), (other, one)):
            add(sketch.edges, "edge", id=f"{start}-{end}", from_=start, to=end, numLanes=2, speed=13.89)

    def flow(first: str, last: str, per_hour: int) -> None:
        demand = {"begin": 0, "end": TRAFFIC_S, "probability": per_hour / 3600, "departLane": "best"}
        add(sketch.demand, "flow", id=first, from_=first, to=last, **demand)

    for at in range(size + 2):
        kind = "traffic_light" if 0 < at <= size else "priority"
        add(sketch.nodes, "node", id=f"m{at}", x=200 * at, y=0, type=kind)
    for at in range(1, size + 2):
        street(f"m{at - 1}", f"m{at}")
    for at in range(1, size + 1):
        for side, other, y in (("n", "s", 150), ("s", "n", -150)):
            add(sketch.nodes, "node", id=f"{side}{at}", x=200 * at, y=y)
            street(f"{side}{at}", f"m{at}")
            flow(f"{side}{at}-m{at}", f"m{at}-{other}{at}", 250)
    flow("m0-m1", f"m{size}-m{size + 1}", 600)
    flow(f"m{size + 1}-m{size}", "m1-m0", 600)
    (folder / "drawn").mkdir()
    sketch.write(folder / "drawn", "roads", TRAFFIC_S)
    shutil.make_archive(str(folder / "roads"), "zip", folder / "drawn")
