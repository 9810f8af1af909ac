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

SEEDS = (101, 102)
"""The demo's rules were chosen on seed 1."""
START_S = 1_800_000_000.0


def raised_in_an_hour(seed: int) -> Counter[str]:
    now_s = START_S
    with tempfile.TemporaryDirectory() as folder, Database(Path(folder) / "site") as database:
        radio = fill_demo_site(database, LAB, PlanOptions(), now_s)
        twin = Twin(database, lambda: now_s)
        simulation = Simulation(twin, radio, seed)
        plant = Plant(twin, database, len(simulation.world.robots), seed=seed)
        twin.jobs.thread.start()  # which learns the failure forecaster
        for step in range(round(3600 / STEP_S)):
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
    return raised


def run() -> Iterator[Row]:
    raised = sum(map(raised_in_an_hour, SEEDS), Counter[str]())
    rate = raised.total() / (6 * len(SEEDS))
    yield Row(f"Alarms in ten minutes, over {len(SEEDS)} h", f"{rate:.2f}", "", "about 1", 0.5 <= rate <= 2)
    yield from (Row(words, str(times)) for words, times in raised.most_common())
