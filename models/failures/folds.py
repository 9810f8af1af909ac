"""Ways to hold rows out. Each fold is the positions to learn from, and those to be scored on."""

import numpy as np

from models.failures.series import Flags
from models.locating.readings import Floats, Indices

FOLDS = 5

Fold = tuple[Indices, Indices]


def by_machine(machine: Indices, telling: Flags) -> list[Fold]:
    """Machines are held out whole, and those with `telling` rows are dealt evenly."""
    order = np.argsort(-np.bincount(machine, telling), kind="stable")
    fold = (np.argsort(order) % FOLDS)[machine]
    return [(np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in np.unique(fold)]


def by_time(time: Floats) -> list[Fold]:
    """After the first third, each period is forecast from all before it. Equal times stay together."""
    moments, rank = np.unique(time, return_inverse=True)
    edges = np.unique(np.linspace(len(moments) / 3, len(moments), FOLDS + 1).round())
    period = np.searchsorted(edges, rank, side="right")
    return [(np.flatnonzero(period < p), np.flatnonzero(period == p)) for p in range(1, len(edges))]


def stratified(failed: Flags, seed: int) -> list[Fold]:
    from sklearn.model_selection import StratifiedKFold

    return list(StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(failed, failed))
