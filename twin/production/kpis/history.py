"""All that is known of each machine, whatever order its events came in and however often."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from twin.production.kpis.parts import Parts, parts_of
from twin.production.kpis.sequence import in_order
from twin.production.kpis.states import States, power_of, states_of
from twin.production.kpis.steps import Steps
from twin.production.shop import Shop


@dataclass(frozen=True)
class History:
    machine: str
    causes: States
    parts: Parts
    power_kw: Steps
    is_metered: Steps
    repeats: int

    @cached_property
    def states(self) -> Steps:
        return self.causes.steps


def history_of(machine: str, rows: pl.DataFrame, shop: Shop, last_s: float) -> History:
    """From the machine's rows of `Events`. Nothing is known after `last_s`."""
    ordered = _in_order(rows)
    return History(
        machine,
        states_of(ordered, last_s),
        parts_of(ordered, machine, shop),
        *power_of(ordered, last_s),
        repeats=len(rows) - len(ordered),
    )


def _in_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Most machines never say two things in one moment, which spares the full sort."""
    by_time = rows if rows["time"].is_sorted() else rows.sort("time")
    return by_time if np.diff(by_time["time"].to_numpy()).all() else in_order(by_time)
