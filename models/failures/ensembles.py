"""Trees whose leaves add up to one number: scikit-learn's boosting and forests, as arrays."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from models.arrays import Arrays, floats
from models.locating.readings import Floats
from models.published.trees import LEAF, Trees

ROWS_A_BATCH = 1000


@dataclass(frozen=True, eq=False)
class SummedTrees:
    trees: Trees
    step: Floats
    """(nodes,), what a leaf adds."""

    @classmethod
    def of_boosting(cls, boosting: Any) -> Self:
        """From histogram boosting. The sum is its raw score: log-odds, for a classifier."""
        nodes = boosted_nodes(boosting)
        parts = [
            Trees(
                np.zeros(1, np.int64),
                tree["feature_idx"].astype(np.int64),
                tree["num_threshold"],
                np.where(tree["is_leaf"], LEAF, [tree["left"], tree["right"]]).T.astype(np.int64),
            )
            for tree in nodes
        ]
        step = np.concatenate([tree["value"] for tree in nodes])
        step[: len(nodes[0])] += boosting._baseline_prediction.item()
        return cls(Trees.joined(parts), step)

    @classmethod
    def of_forest(cls, forest: Any) -> Self:
        """From a forest of two classes. The sum is the probability of the second."""
        grown = [each.tree_ for each in forest.estimators_]
        shares = np.concatenate([tree.value[:, 0, 1] for tree in grown])
        return cls(Trees.joined([Trees.of(tree) for tree in grown]), shares / len(grown))

    def predict(self, features: Floats) -> Floats:
        batches = np.split(features.astype(np.float32), range(ROWS_A_BATCH, len(features), ROWS_A_BATCH))
        return np.concatenate([self.step[self.trees.leaves(batch)].sum(axis=1) for batch in batches])

    def to_arrays(self, name: str) -> Arrays:
        return {
            f"{name}_{part}": each for part, each in {**self.trees.to_arrays(), "step": self.step}.items()
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str, features: int) -> Self:
        own = {key.removeprefix(f"{name}_"): each for key, each in arrays.items() if key.startswith(name)}
        trees = Trees.from_arrays(own, features)
        return cls(trees, floats(own, "step", len(trees.threshold)))


def boosted_nodes(boosting: Any) -> list[Any]:
    """A record array a tree. scikit-learn has no public way to them, so a test holds us to its answers."""
    return [predictor.nodes for (predictor,) in boosting._predictors]
