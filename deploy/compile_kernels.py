"""Fills Numba's cache while an image is built, by using each engine once on the demo's lab."""

import tempfile
import time
from pathlib import Path

from twin.demo.simulation import STEP_S, Simulation
from twin.demo.site import LAB, fill_demo_site
from twin.fleet.pilot.rehearsal import rehearse
from twin.plan.options import PlanOptions
from twin.production.schedules.work import compile_solver
from twin.store.database import Database
from twin.twin import Twin


def run_the_lab(folder: Path) -> None:
    """Locating, tracking, routes and the right of way."""
    now_s = time.time()
    with Database(folder / "lab.floortwin") as database:
        radio = fill_demo_site(database, LAB, PlanOptions(), now_s, "scanner")
        twin = Twin(database, lambda: now_s)
        simulation = Simulation(twin, radio, 0)
        for _ in range(50):
            now_s += STEP_S
            simulation.step()
            twin.step()


if __name__ == "__main__":
    rehearse()
    compile_solver()
    with tempfile.TemporaryDirectory() as scratch:
        run_the_lab(Path(scratch))
