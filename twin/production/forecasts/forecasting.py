"""From readings to a forecast for each machine, with its interval and its main reasons."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from models.failures.life import LifeModel
from models.failures.series import Series
from models.locating.readings import Floats, Indices
from twin.production.forecasts.files import find, named, open_table
from twin.production.forecasts.forecaster import Forecaster, Summary
from twin.production.forecasts.inputs import input_groups, is_unread, life_series, risk_series
from twin.production.forecasts.options import FileOptions
from twin.production.forecasts.roles import Roles
from twin.production.forecasts.timeline import Timeline, arrange, last_rows
from twin.tables import Table

MOST_REASONS = 3
LEAST_RISK_EFFECT = 0.01
LEAST_LIFE_EFFECT = 0.02
"""Of the horizon."""
CELLS_A_BATCH = 500_000
BEGAN_WORN = "Less sure: the readings miss the start of this life."


class Reason(BaseModel):
    model_config = ConfigDict(frozen=True)

    column: str
    effect: float
    """The risk that it adds, or the time that it costs."""


class Estimates(NamedTuple):
    """An entry for each row that was asked for."""

    values: Floats
    low: Floats
    high: Floats
    reasons: list[tuple[Reason, ...]]


class Forecast(BaseModel):
    model_config = ConfigDict(frozen=True)

    machine: str | None
    line: int
    """Of the latest reading, in its file."""
    value: float
    """The risk from 0 to 1, or the time left."""
    low: float
    high: float
    reasons: tuple[Reason, ...]
    caution: str


def read_readings(path: Path, summary: Summary, options: FileOptions) -> Table:
    names = (summary.machine, summary.time, *(each.column for each in summary.inputs))
    return open_table(path, options, list(filter(None, names)))


def forecast(forecaster: Forecaster, table: Table, options: FileOptions) -> list[Forecast]:
    """One for each machine, at its latest reading. Where no column names machines, one for each reading."""
    summary, model = forecaster.summary, forecaster.model
    roles = _roles(table, summary)
    line = arrange(table, roles, options, summary.failed_value)
    rows = np.argsort(line.rows) if roles.machine is None else last_rows(line.machine_begins)
    cautions = _cautions(table, summary, line, rows)
    if isinstance(model, LifeModel):
        if (line.unit == "hours") != (summary.unit == "hours"):
            raise table.source.error(f"write {summary.time!r} as in the history: both as dates, or neither.")
        series = life_series(table, summary.inputs, line, line.age(summary.counts_age, summary.step))
        cautions[model.began_worn(series, rows)] = BEGAN_WORN
    else:
        series = risk_series(table, summary.inputs, line, bool(summary.machine or summary.time))
    values, low, high, reasons = estimate(forecaster, series, rows)
    is_down = line.marks[rows] == 1
    values[is_down] = low[is_down] = high[is_down] = 0
    cautions[is_down] = "Failed at this reading."
    return [
        Forecast(
            machine=None if roles.machine is None else line.machines[line.machine[row]],
            line=table.lines[line.rows[row]],
            value=values[at],
            low=low[at],
            high=high[at],
            reasons=reasons[at],
            caution=cautions[at],
        )
        for at, row in enumerate(rows)
    ]


def estimate(forecaster: Forecaster, series: Series, rows: Indices) -> Estimates:
    """For a file's readings and a live machine's alike."""
    values = forecaster.model.predict(series, rows)
    return Estimates(values, *forecaster.intervals.around(values), _reasons(forecaster, series, rows, values))


def rate_caution(summary: Summary, step: float) -> str:
    if not (summary.time and step) or summary.step / 2 < step < 2 * summary.step:
        return ""
    return f"Less sure: the history had a reading every {summary.step:g} {summary.unit}."


def _roles(table: Table, summary: Summary) -> Roles:
    machine, time, date = (
        named(table, n) if n else None for n in (summary.machine, summary.time, summary.date)
    )
    # Marks tell where a life began. A risk must not see them.
    failure = find(table, summary.failure) if summary.failure and summary.kind == "life" else None
    return Roles(machine, time, date, failure)


def _cautions(table: Table, summary: Summary, line: Timeline, rows: Indices) -> np.typing.NDArray[np.object_]:
    cautions = np.full(len(rows), rate_caution(summary, line.step), object)
    for each in summary.inputs:
        cautions[is_unread(named(table, each.column))[line.rows[rows]]] = f"No reading of {each.column}."
    return cautions


def _reasons(
    forecaster: Forecaster, series: Series, rows: Indices, values: Floats
) -> list[tuple[Reason, ...]]:
    summary = forecaster.summary
    names = [*(each.column for each in summary.inputs), "age"]
    groups = input_groups(summary.inputs)
    least = LEAST_LIFE_EFFECT * summary.horizon if summary.horizon else LEAST_RISK_EFFECT
    to_explain = np.flatnonzero((summary.horizon - values if summary.horizon else values) > least)
    reasons: list[tuple[Reason, ...]] = [()] * len(rows)
    size = max(CELLS_A_BATCH // groups.size, 1)
    for start in range(0, len(to_explain), size):
        batch = to_explain[start : start + size]
        for at, effects in zip(batch, forecaster.model.effects(series, rows[batch], groups), strict=True):
            main = np.argsort(-effects, kind="stable")[:MOST_REASONS]
            reasons[at] = tuple(
                Reason(column=names[i], effect=effects[i]) for i in main if effects[i] > least / 2
            )
    return reasons
