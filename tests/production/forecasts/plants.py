"""Simulated sensor histories."""

import numpy as np
import polars as pl

from twin.production.forecasts.history import read_history
from twin.production.forecasts.options import HistoryOptions


def pumps(seed=0, machines=6, lives=3):
    """Each pump wears out and is repaired, and its last life is cut short. `left` is the truth."""
    random, parts = np.random.default_rng(seed), []
    for machine in range(machines):
        hour = 0
        for life in range(lives):
            length = int(random.integers(30, 70))
            age = np.arange(1, (length if life < lives - 1 else int(length * random.uniform(0.5, 0.9))) + 1)
            wear = (age / length) ** 3
            columns = {
                "pump": f"P{machine}",
                "stamp": (np.datetime64("2026-01-01T00:00:00") + 3600 * (hour + age)).astype(str),
                "cycle": age,
                "shake": (2 + 3 * wear + random.normal(0, 0.1, len(age))).round(2),
                "heat": (60 + 4 * wear + random.normal(0, 1, len(age))).round(1),
                "hum": random.normal(50, 5, len(age)).round(1),
                "broke": (age == length).astype(int),
                "left": length - age,
            }
            parts.append(pl.DataFrame(columns))
            hour += len(age)
    return pl.concat(parts)


def presses(seed=0, rows=600):
    """A press fails when its oil is much warmer than its water."""
    random = np.random.default_rng(seed)
    water = random.normal(40, 8, rows).round(1)
    oil = (water + random.normal(10, 2, rows)).round(1)
    columns = {"water": water, "oil": oil, "hum": random.normal(50, 5, rows).round(1)}
    return pl.DataFrame(columns | {"grade": random.choice(["a", "b"], rows), "jam": (oil - water > 12.5) * 1})


def history_of(frame, folder, **options):
    frame.write_csv(folder / "history.csv")
    return read_history(folder / "history.csv", HistoryOptions(**options))


def quietly(share, doing):
    pass
