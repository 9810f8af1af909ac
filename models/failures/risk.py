"""The chance that a reading is a failure.

Machines fail on physical quantities that no sensor gives: a gap between two temperatures, or torque times
speed. Trees approximate those poorly, so a quick booster first tries the differences, products and ratios
of the inputs. Boosting and a forest then learn from the inputs and the pairs that it leant on.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy.special import expit

from models.arrays import Arrays, floats, indices, require
from models.failures.ensembles import SummedTrees, boosted_nodes
from models.failures.series import Flags, Series, Sums
from models.locating.readings import Floats, Indices

RECENT_READINGS = 10
PAIRED_INPUTS = 8
"""Of more inputs than this, only the most telling are paired."""
MOST_PAIRS = 6
LEAST_GAIN_SHARE = 0.04
FOREST_ROWS = 20_000
"""Each tree of the forest sees at most so many."""
OPERATIONS = 3
LARGEST_FEATURE = 1e14


@dataclass(frozen=True, eq=False)
class RiskModel:
    usual: Floats
    """(views, inputs), the median of healthy readings. The views are the reading and, where readings
    follow one another, their recent mean and the reading's distance from that."""
    pairs: Indices
    """(pairs, 3): two inputs, and 0 for their difference, 1 for their product or 2 for their ratio."""
    boosting: SummedTrees
    forest: SummedTrees

    @classmethod
    def fit(cls, series: Series, rows: Indices, failed: Flags) -> Self:
        """`failed` is (rows,), and holds both outcomes."""
        from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

        in_order = bool((series.first[rows] != rows).any())
        views = _views(series, rows, in_order)
        pairs = _telling_pairs(views[:, 0], failed)
        features = _features(views, pairs)
        boosting = HistGradientBoostingClassifier(
            max_iter=150,
            learning_rate=0.06,
            max_leaf_nodes=8,
            min_samples_leaf=5,
            l2_regularization=1,
            max_features=0.5,
            early_stopping=False,
            random_state=0,
        )
        forest = RandomForestClassifier(
            50,
            criterion="entropy",
            max_features=min(0.4, 8 / features.shape[1]),
            min_samples_leaf=2,
            max_leaf_nodes=150,
            max_samples=min(len(rows), FOREST_ROWS),
            random_state=0,
        )
        return cls(
            np.median(views[~failed], axis=0),
            pairs,
            SummedTrees.of_boosting(boosting.fit(features, failed)),
            SummedTrees.of_forest(forest.fit(features, failed)),
        )

    def predict(self, series: Series, rows: Indices) -> Floats:
        return self._risk(_views(series, rows, len(self.usual) > 1))

    def effects(self, series: Series, rows: Indices, groups: Flags) -> Floats:
        """(rows, groups), how much lower the risk would be if a group's inputs were as usual."""
        views = _views(series, rows, len(self.usual) > 1)
        as_usual = np.where(groups[:, None, None, :], self.usual, views).reshape(-1, *self.usual.shape)
        return (self._risk(views) - self._risk(as_usual).reshape(len(groups), len(rows))).T

    def _risk(self, views: Floats) -> Floats:
        features = _features(views, self.pairs)
        risk: Floats = (expit(self.boosting.predict(features)) + self.forest.predict(features)) / 2
        return risk.clip(0, 1)

    def to_arrays(self) -> Arrays:
        trees = {**self.boosting.to_arrays("boosting"), **self.forest.to_arrays("forest")}
        return {"usual": self.usual, "pairs": self.pairs, **trees}

    @classmethod
    def from_arrays(cls, arrays: Arrays, inputs: int) -> Self:
        usual = floats(arrays, "usual", None, inputs)
        pairs = indices(arrays, "pairs", None, 3, below=max(inputs, OPERATIONS))
        require(len(usual) in (1, 3) and (pairs < (inputs, inputs, OPERATIONS)).all(), "known features")
        width = usual.size + len(pairs)
        return cls(usual, pairs, *(SummedTrees.from_arrays(arrays, n, width) for n in ("boosting", "forest")))


def _views(series: Series, rows: Indices, in_order: bool) -> Floats:
    """(rows, views, inputs)"""
    now = series.values[rows]
    if not in_order:
        return now[:, None]
    recent = Sums(series.values, series.first).mean(rows, RECENT_READINGS)
    return np.stack([now, recent, now - recent], axis=1)


def _features(views: Floats, pairs: Indices) -> Floats:
    a, b = views[:, 0, pairs[:, 0]], views[:, 0, pairs[:, 1]]
    paired = np.choose(pairs[:, 2], [a - b, a * b, a / np.where(np.abs(b) < 1e-9, 1e-9, b)])
    features = np.hstack([views.reshape(-1, views.shape[1] * views.shape[2]), paired])
    # Rounded as the trees will see them, so that fitting and forecasting split alike.
    return features.clip(-LARGEST_FEATURE, LARGEST_FEATURE).astype(np.float32).astype(np.float64)


def _telling_pairs(values: Floats, failed: Flags) -> Indices:
    measured = np.flatnonzero([len(np.unique(column)) > 2 for column in values.T])
    if len(measured) < 2:
        return np.empty((0, 3), np.int64)
    if len(measured) > PAIRED_INPUTS:
        measured = np.sort(measured[np.argsort(-_gains(values[:, measured], failed))[:PAIRED_INPUTS]])
    tried = np.array([(a, b, how) for a, b in combinations(measured, 2) for how in range(OPERATIONS)])
    gains = _gains(_features(values[:, None], tried), failed)
    shares = gains[values.shape[1] :] / max(gains.sum(), 1e-12)
    best = np.argsort(-shares)[:MOST_PAIRS]
    return tried[best[shares[best] > LEAST_GAIN_SHARE]]


def _gains(features: Floats, failed: Flags) -> Floats:
    """How much of a quick booster's fit each feature brings."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    booster = HistGradientBoostingClassifier(
        max_iter=40,
        learning_rate=0.15,
        max_leaf_nodes=8,
        min_samples_leaf=5,
        l2_regularization=5,
        early_stopping=False,
        random_state=0,
    )
    nodes = np.concatenate(boosted_nodes(booster.fit(features, failed)))
    splits = nodes[nodes["is_leaf"] == 0]
    return np.bincount(splits["feature_idx"], splits["gain"], features.shape[1]).astype(np.float64)
