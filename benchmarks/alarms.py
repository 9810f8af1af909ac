"""How many alarms the demo raises, with its people, robot and machines stepped by hand. No roads run."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import Row
from twin.demo.production.plant import Plant
from twin.demo.simulation import STEP_S, Simulation
from twin.demo.site import LAB, fill_demo_site
from twin.plan.options import PlanOptions
from twin.store.database import Database
from twin.twin import Twin

SEED = 101
"""The demo's rules were chosen on seed 1."""
START_S = 1_800_000_000.0


def run(hours: float = 3) -> Iterator[Row]:
    now_s = START_S
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder) / "site") as database:
        radio = fill_demo_site(database, LAB, PlanOptions(), now_s)
        twin = Twin(database, lambda: now_s)
        simulation = Simulation(twin, radio, SEED)
        plant = Plant(twin, database, len(simulation.world.robots), seed=SEED)
        twin.jobs.thread.start()  # which learns the failure forecaster
        for step in range(round(hours * 3600 / STEP_S)):
            now_s += STEP_S
            simulation.step()
            twin.step()
            if step % 5 == 0:
                twin.zones.step()
                twin.equipment.step()
            if step % 10 == 0:
                plant.step()
                twin.production.step()
        twin.jobs.close()
        twin.jobs.thread.stop()
        raised = Counter[str]()
        for alarm in twin.alarms.active() + twin.alarms.history():
            raised[alarm.words] += alarm.times
    rate = raised.total() / (6 * hours)
    yield Row(f"Alarms in ten minutes, over {hours:g} h", f"{rate:.2f}", "", "about 1", 0.5 <= rate <= 2)
    yield from (Row(words, str(times)) for words, times in raised.most_common())
