"""The Roads page in real Chromium, while a real SUMO drives over 2,000 vehicles through a made-up city."""

import itertools
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from random import Random

from benchmarks.page import keeps_pan_and_zoom, watch
from benchmarks.report import Row
from benchmarks.running import RunningTwin, launch_browser, wait_until
from twin.traffic.scenarios.sketch import Sketch, add

COLUMNS, ROWS, BLOCK_M = 14, 9, 250
VEHICLES, WANTED_VEHICLES = 2100, 2000
BLOCKS_A_TRIP = 80
STEPS_A_SECOND = 10
COUNT_PAINTED_STATES = """async () => {
    const { roads } = await import('/assets/roads/state.js');
    let paintedS = null;
    window.fewest = Infinity;
    const pen = document.querySelector('.stage > canvas').getContext('2d');
    pen.clearRect = (...box) => {
        window.updates += roads.state.timeS !== paintedS;
        window.fewest = Math.min(window.fewest, roads.vehicles.size);
        paintedS = roads.state.timeS;
        CanvasRenderingContext2D.prototype.clearRect.apply(pen, box);
    };
}"""

Junction = tuple[int, int]


def run() -> Iterable[Row]:
    with (
        tempfile.TemporaryDirectory() as name,
        launch_browser(shutil.which("chromium") or "chromium") as browser,
        RunningTwin(["serve", "site"], Path(name)) as twin,
    ):
        archive = zipped_city(Path(name), COLUMNS, ROWS, VEHICLES)
        twin.call("PUT", "traffic/controller", json={"choice": "fixed"})  # no trial runs beside it
        job = twin.call("PUT", "scenarios/city.zip", data=archive.read_bytes()).json()["job"]
        if (ended := twin.ended(f"jobs/{job}"))["state"] != "done":
            raise RuntimeError(ended["message"])
        twin.call("PATCH", "traffic", json={"speed": STEPS_A_SECOND})
        page = twin.open(browser, "/roads", viewport={"width": 1920, "height": 1080})
        wait_until(lambda: twin.get("traffic")["figures"]["on_road"] >= WANTED_VEHICLES, 30)
        page.wait_for_selector('.roads[data-status="running"]')
        page.mouse.move(700, 600)
        rate, cost_ms = watch(page, COUNT_PAINTED_STATES)
        fewest = page.evaluate("window.fewest")
        kept = keeps_pan_and_zoom(page)
    return [
        Row(
            f"Roads page, {fewest:,} vehicles or more: states painted a second",
            f"{rate:.1f}",
            "",
            "10 with 2,000",
            round(rate) >= 10 and fewest >= WANTED_VEHICLES,
        ),
        Row("Browser time an update, the panels included", f"{cost_ms:.1f} ms"),
        Row("Pan and zoom while they move", "kept" if kept else "lost", "", "kept", kept),
    ]


def zipped_city(folder: Path, columns: int, rows: int, vehicles: int) -> Path:
    """A grid of signals. All its vehicles set out at once, and wander for half an hour or so."""
    random, sketch = Random(0), Sketch()
    junctions = set(itertools.product(range(columns), range(rows)))

    def next_to(at: Junction) -> list[Junction]:
        steps = ((1, 0), (0, 1), (-1, 0), (0, -1))
        return [end for x, y in steps if (end := (at[0] + x, at[1] + y)) in junctions]

    for at in sorted(junctions):
        kind = "traffic_light" if len(next_to(at)) > 2 else "priority"
        add(sketch.nodes, "node", id=_name(at), x=at[0] * BLOCK_M, y=at[1] * BLOCK_M, type=kind)
        for end in next_to(at):
            street = f"Street {at[1] + 1}" if at[1] == end[1] else f"Avenue {at[0] + 1}"
            add(
                sketch.edges,
                "edge",
                id=_name(at, end),
                from_=_name(at),
                to=_name(end),
                numLanes=2,
                name=street,
            )
    add(sketch.demand, "vType", id="car")
    add(sketch.demand, "vType", id="lorry", vClass="truck")
    for number in range(vehicles):
        way = [random.choice(sorted(junctions))]
        while len(way) <= BLOCKS_A_TRIP:
            way.append(random.choice([end for end in next_to(way[-1]) if end not in way[-2:]]))
        kind = "lorry" if number % 10 == 0 else "car"
        vehicle = add(
            sketch.demand,
            "vehicle",
            id=number,
            type=kind,
            depart=0,
            departPos="random_free",
            departLane="random",
        )
        add(vehicle, "route", edges=[_name(*road) for road in itertools.pairwise(way)])
    config = sketch.write(folder / "city", "city", 3600)
    return Path(shutil.make_archive(str(folder / "city"), "zip", config.parent))


def _name(*junctions: Junction) -> str:
    return "-".join(f"{column}.{row}" for column, row in junctions)
