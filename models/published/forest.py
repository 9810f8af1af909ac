"""The decision tree (Breiman et al., CART, 1984) and the random forest (Breiman, 2001)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, vstack

from models.arrays import Arrays, sparse, sparse_parts
from models.locating.readings import Floats, Indices
from models.published.predictor import SEED, FitLog
from models.published.strengths import Strengths
from models.published.trees import LEAF, Trees

FEWEST_TREES, MOST_TREES = 20, 100
TREE_BUDGET = 1_200_000_000
"""Trees × scans × labels, which is about what a forest costs to grow."""


@dataclass(frozen=True, eq=False)
class Forest:
    trees: Trees
    shares: csr_array
    """(nodes, labels), of the surveyed scans that ended in each leaf."""

    @classmethod
    def fit_tree(cls, strengths: Strengths, label: Indices, log: FitLog, *, leaf_scans: int) -> Self:
        from sklearn.tree import DecisionTreeClassifier

        tree = DecisionTreeClassifier(min_samples_leaf=leaf_scans, random_state=SEED)
        return cls.of([tree.fit(strengths, label)])

    @classmethod
    def fit(
        cls, strengths: Strengths, label: Indices, log: FitLog, *, leaf_scans: int, split_share: float
    ) -> Self:
        """Each split chooses among the square root of the transmitters, or `split_share` of them if more."""
        from sklearn.ensemble import RandomForestClassifier

        scans, transmitters = strengths.shape
        count = int(np.clip(TREE_BUDGET // (scans * (label.max() + 1)), FEWEST_TREES, MOST_TREES))
        choices = int(max(np.sqrt(transmitters), split_share * transmitters))
        columns = np.asfortranarray(strengths)

        # One at a time: the library keeps a number for every label at every node, gigabytes in all.
        def grow(number: int) -> Any:
            log.progress(number / count)
            forest = RandomForestClassifier(
                1, min_samples_leaf=leaf_scans, max_features=choices, random_state=SEED + number
            )
            return forest.fit(columns, label).estimators_[0]

        return cls.of(map(grow, range(count)))

    @classmethod
    def of(cls, classifiers: Iterable[Any]) -> Self:
        """From scikit-learn's fitted trees."""
        trees, shares = [], []
        for classifier in classifiers:
            tree = classifier.tree_
            trees.append(Trees.of(tree))
            is_leaf = trees[-1].children[:, :1] == LEAF
            node, label = np.nonzero((tree.value[:, 0] > 0) & is_leaf)
            shares.append(csr_array((tree.value[node, 0, label], (node, label)), tree.value[:, 0].shape))
        return cls(Trees.joined(trees), vstack(shares, format="csr"))

    def scores(self, strengths: Strengths) -> Floats:
        leaves = self.trees.leaves(strengths)
        scans, trees = leaves.shape
        reached = self.shares[leaves.ravel()]
        # Each scan's leaves become one row, and repeated labels add up.
        by_scan = csr_array(
            (reached.data, reached.indices, reached.indptr[::trees]), (scans, reached.shape[1])
        )
        return np.asarray(by_scan.toarray() / trees)

    def to_arrays(self) -> Arrays:
        return {**self.trees.to_arrays(), **sparse_parts("shares", self.shares)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, transmitters: int, labels: int) -> Self:
        trees = Trees.from_arrays(arrays, transmitters)
        return cls(trees, sparse(arrays, "shares", len(trees.threshold), labels))
