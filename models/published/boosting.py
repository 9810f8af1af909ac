"""Gradient boosting (Friedman, Greedy Function Approximation, 2001).

A boosted classifier grows a tree for every label in every round, which a thousand places cannot afford.
So it classifies the level, which is the place where places are only named, and x and y are regressed.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Arrays, floats, indices, require
from models.locating.readings import Floats, Indices
from models.published.predictor import SEED, Examples, FitLog, Guesses
from models.published.strengths import Strengths
from models.published.trees import Trees

ROUNDS = 100
LEVEL_BUDGET = 6_000_000
"""Rounds × scans × levels for the classifier, which gets fewer rounds on a large survey."""
FEWEST_ROUNDS = 3
SPLIT_CHOICES = 32
"""Each split chooses among at most this many transmitters."""


@dataclass(frozen=True, eq=False)
class Boosting:
    """Its outputs are x, y, and then a score for each of `levels`."""

    trees: Trees
    step: Floats
    """(nodes,), what a leaf adds to its tree's output."""
    output: Indices
    """(trees,)"""
    centre: Floats
    """(2,), from which x and y are counted."""
    levels: Indices

    @classmethod
    def fit(cls, examples: Examples, log: FitLog, *, leaves: int, rate: float) -> Self:
        from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

        strengths, xy, level = examples
        centre, levels = xy.mean(axis=0), np.unique(level)
        mostly_unheard = np.count_nonzero(strengths) < strengths.size / 10
        table = csr_array(strengths) if mostly_unheard else strengths
        options = {
            "init": "zero",
            "learning_rate": rate,
            "max_depth": None,
            "max_leaf_nodes": leaves,
            "max_features": min(SPLIT_CHOICES, strengths.shape[1]),
            "random_state": SEED,
        }
        ensembles = []
        for axis, target in enumerate((xy - centre).T):
            log.progress(axis / 3)
            regressor = GradientBoostingRegressor(n_estimators=ROUNDS if target.any() else 1, **options)
            ensembles.append(regressor.fit(table, target))
        if len(levels) > 1:
            log.progress(2 / 3)
            rounds = int(np.clip(LEVEL_BUDGET // (len(level) * len(levels)), FEWEST_ROUNDS, ROUNDS))
            ensembles.append(GradientBoostingClassifier(n_estimators=rounds, **options).fit(table, level))
        return cls.of(ensembles, centre, levels)

    @classmethod
    def of(cls, ensembles: Sequence[Any], centre: Floats, levels: Indices) -> Self:
        """From scikit-learn's fitted x, y and, for several levels, classifier, each started from zero."""
        trees, steps, outputs = [], [], []
        first_level_output = 3 if len(levels) == 2 else 2  # of two levels, only the second is scored
        for ensemble, first_output in zip(ensembles, (0, 1, first_level_output), strict=False):
            for (_, column), regressor in np.ndenumerate(ensemble.estimators_):
                trees.append(Trees.of(regressor.tree_))
                steps.append(ensemble.learning_rate * regressor.tree_.value.ravel())
                outputs.append(first_output + column)
        return cls(Trees.joined(trees), np.concatenate(steps), np.array(outputs), centre, levels)

    def predict(self, strengths: Strengths) -> Guesses:
        steps = self.step[self.trees.leaves(strengths)]
        total = np.array([np.bincount(self.output, scan, 2 + len(self.levels)) for scan in steps])
        return Guesses(self.centre + total[:, :2], self.levels[total[:, 2:].argmax(axis=1)])

    def to_arrays(self) -> Arrays:
        own = {"step": self.step, "output": self.output, "centre": self.centre, "levels": self.levels}
        return {**self.trees.to_arrays(), **own}

    @classmethod
    def from_arrays(cls, arrays: Arrays, transmitters: int, levels: int) -> Self:
        trees = Trees.from_arrays(arrays, transmitters)
        scored = indices(arrays, "levels", None, below=levels)
        require(len(scored) > 0, "a level")
        return cls(
            trees,
            floats(arrays, "step", len(trees.threshold)),
            indices(arrays, "output", len(trees.roots), below=2 + len(scored)),
            floats(arrays, "centre", 2),
            scored,
        )
