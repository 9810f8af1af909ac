"""A site whose pumps report live, and a forecaster that was learnt once for all tests."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from tests.production.forecasts.plants import history_of, presses, pumps, quietly
from twin.production.events import MachineEvent
from twin.production.forecasts.options import HistoryOptions
from twin.production.forecasts.shelf import StoredForecaster
from twin.production.forecasts.training import train
from twin.store import schema
from twin.store.records import Records

HOUR = 3600


@cache
def learnt(kind):
    frame = presses() if kind == "risk" else pumps(machines=3, lives=4).drop("left", kind)
    with tempfile.TemporaryDirectory() as folder:
        return train(history_of(frame, Path(folder)), quietly)


def add_forecaster(database, forecaster, name="pumps.csv"):
    stored = StoredForecaster(
        name=name, file_ids=(), options=HistoryOptions(), summary=forecaster.summary, learnt_s=0
    )
    Records(database, schema.forecasters, StoredForecaster).add(stored, forecaster.to_bytes())


def by_the_hour():
    return learnt("cycle")


def by_cycles():
    return learnt("stamp")


def wearing(machine, hours, until_s, each_hour=1, length=50):
    """The events of a pump that is so many hours into its life. Those of one hour read the same."""
    random, events = np.random.default_rng(hours), []
    for age in range(1, hours + 1):
        wear = (age / length) ** 3
        sensors = {
            "shake": round(2 + 3 * wear + random.normal(0, 0.1), 2),
            "heat": round(60 + 4 * wear + random.normal(0, 1), 1),
            "hum": round(random.normal(50, 5), 1),
        }
        for earlier in range(each_hour):
            time_s = until_s - (hours - age) * HOUR - earlier * 60
            events.append(MachineEvent(machine=machine, time=time_s, state="running", sensors=sensors))
    return events
