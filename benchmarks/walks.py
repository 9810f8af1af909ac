"""The demo's people, tracked by radio, beside where they truly were."""

import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from twin.demo.radio import RadioField
from twin.demo.world import STEPS_PER_PHONE_SCAN, World
from twin.fleet.routes import RouteMap
from twin.history.recorder import Recorder
from twin.levels import Level
from twin.plan.model import Plan
from twin.radio.reading import read_survey
from twin.radio.survey import Scan
from twin.radio.tracking import Tracker
from twin.radio.training import train
from twin.store.assets import KINDS, AssetTable


class Walks(NamedTuple):
    """Each is (seconds, tags). A position is x + iy."""

    at: NDArray[np.complex128]
    radius_m: NDArray[np.float64]
    truly_at: NDArray[np.complex128]


class Walkers:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._radio, self._routes = plan, RadioField(plan), RouteMap(plan)
        with tempfile.TemporaryDirectory() as folder:
            survey = Path(folder) / "survey.csv"
            survey.write_bytes(self._radio.quick_survey())
            self._model = train(read_survey(survey))

    def track(self, people: int, seconds: int, seed: int, still: bool = False) -> Walks:
        world = World(self._routes, self._radio, np.random.default_rng(seed), people, {}, "scanner")
        tracker, rows = Tracker(self._model), []
        tracker.use_plans(lambda _: self._plan)
        for second in range(seconds):
            fixes = tracker.update(
                [Scan(each.tag, second, _heard(each.rssi)) for each in world.phone_scans()]
            )
            rows.append((fixes.xy @ [1, 1j], fixes.radius_m, world.people.at.copy()))
            for _ in range(0 if still else STEPS_PER_PHONE_SCAN):
                world.step()
        return Walks(*map(np.array, zip(*rows, strict=True)))


class Feeder:
    """An asset table that is filled directly, as the twin's loop would."""

    def __init__(self, count: int) -> None:
        self.table = AssetTable()
        self.table.indices([f"Worker {number}" for number in range(1, count + 1)])
        self.table.rows["level"], self.table.rows["kind"] = (
            self.table.level_code(Level()),
            KINDS.index("person"),
        )

    def hear(self, now_s: float, at: NDArray[np.complex128], radius_m: NDArray[np.float64]) -> None:
        rows = self.table.rows
        rows["x"], rows["y"], rows["radius_m"], rows["heard_s"] = at.real, at.imag, radius_m, now_s


def recorded(walks: Walks, since_s: float = 1.0) -> pl.DataFrame:
    """The history that they leave."""
    feeder, recorder, rows = Feeder(walks.at.shape[1]), Recorder(since_s), []
    for second, (at, radius_m) in enumerate(zip(walks.at, walks.radius_m, strict=True)):
        feeder.hear(since_s + second, at, radius_m)
        rows.append(recorder.observe(feeder.table.snapshot(), since_s + second))
    return pl.concat([*rows, recorder.close()], rechunk=True)


def length_m(at: NDArray[np.complex128]) -> float:
    return float(abs(np.diff(at, axis=0)).sum())


def _heard(rssi: dict[str, float | None]) -> dict[str, float]:
    return {name: dbm for name, dbm in rssi.items() if dbm is not None}
