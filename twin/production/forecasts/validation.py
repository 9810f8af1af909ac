"""How a forecaster fares on readings that it has not learnt from."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from models.failures import folds
from models.failures.folds import Fold
from models.failures.life import LifeModel
from models.failures.risk import RiskModel
from models.failures.series import Flags, Series
from models.locating.readings import Floats, Indices
from twin.jobs.jobs import Progress
from twin.production.forecasts.forecaster import Validation
from twin.production.forecasts.history import History

FEWEST_MACHINES = 3

Model = TypeVar("Model", RiskModel, LifeModel)


class HeldOut(NamedTuple):
    """One fold's forecasts."""

    forecast: Floats
    truth: Floats


def choose_folds(
    history: History, rows: Indices, telling: Flags, time: Floats
) -> tuple[Validation, list[Fold]]:
    machine = history.line.machine[rows]
    if len(np.unique(machine[telling])) >= FEWEST_MACHINES:
        return "machine", folds.by_machine(machine, telling)
    if history.is_ordered:
        return "time", folds.by_time(time)
    return "stratified", folds.stratified(telling, history.options.seed)


def validated(
    fit: Callable[[Indices], Model],
    series: Series,
    rows: Indices,
    truth: Floats,
    splits: list[Fold],
    progress: Progress,
) -> tuple[Model, list[HeldOut]]:
    held = []
    for done, (learn, test) in enumerate(splits):
        progress(done / (len(splits) + 1), f"Validating, fold {done + 1} of {len(splits)}")
        held.append(HeldOut(fit(learn).predict(series, rows[test]), truth[test]))
    progress(len(splits) / (len(splits) + 1), "Learning from the whole history")
    return fit(np.arange(len(rows))), held


def pooled(held: list[HeldOut]) -> HeldOut:
    return HeldOut(*map(np.concatenate, zip(*held, strict=True)))


def coverage(held: list[HeldOut], holds: Callable[[HeldOut, HeldOut], Flags]) -> float | None:
    if len(held) < 2:
        return None
    checks = [holds(pooled(held[:at] + held[at + 1 :]), own) for at, own in enumerate(held)]
    return float(np.concatenate(checks).mean()) if any(map(len, checks)) else None


def by_age(age: Floats, remaining: Floats, learn: Indices, test: Indices) -> Floats:
    """The naive forecast: what machines of that age had left, on average."""
    from sklearn.isotonic import IsotonicRegression

    curve = IsotonicRegression(increasing=False, out_of_bounds="clip").fit(age[learn], remaining[learn])
    return np.asarray(curve.predict(age[test]))
