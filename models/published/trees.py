"""Many binary decision trees in flat arrays, walked together. Forests and boosting both stand on this."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from models.arrays import Arrays, floats, indices, require
from models.locating.readings import Floats, Indices
from models.published.strengths import Strengths

LEAF = 0
"""In place of a child. The first node is a root, and so nobody's child."""


class Trees(NamedTuple):
    roots: Indices
    """(trees,)"""
    transmitter: Indices
    """(nodes,)"""
    threshold: Floats
    """(nodes,)"""
    children: Indices
    """(nodes, 2), for a strength up to the threshold and for one above it."""

    @classmethod
    def of(cls, tree: Any) -> Self:
        """From the `tree_` of scikit-learn, where negative numbers mark leaves. Keeps none of its memory."""
        children = np.column_stack([tree.children_left, tree.children_right]).clip(min=LEAF)
        return cls(np.zeros(1, np.int64), tree.feature.clip(min=0), tree.threshold.copy(), children)

    @classmethod
    def joined(cls, parts: Sequence["Trees"]) -> Self:
        starts = np.cumsum([0, *(len(part.threshold) for part in parts[:-1])])
        placed = list(zip(parts, starts, strict=True))
        return cls(
            np.concatenate([part.roots + start for part, start in placed]),
            np.concatenate([part.transmitter for part in parts]),
            np.concatenate([part.threshold for part in parts]),
            np.concatenate([part.children + start * (part.children != LEAF) for part, start in placed]),
        )

    def leaves(self, strengths: Strengths) -> Indices:
        """(scans, trees), the node at which each scan ends."""
        node = np.tile(self.roots, len(strengths))
        walking = np.arange(len(node))
        while len(walking := walking[self.children[node[walking], 0] != LEAF]):
            at = node[walking]
            above = strengths[walking // len(self.roots), self.transmitter[at]] > self.threshold[at]
            node[walking] = self.children[at, above.view(np.int8)]
        return node.reshape(len(strengths), len(self.roots))

    def to_arrays(self) -> Arrays:
        numbers = {"roots": self.roots, "transmitter": self.transmitter, "children": self.children}
        return {"threshold": self.threshold} | {name: each.astype(np.int32) for name, each in numbers.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays, transmitters: int) -> Self:
        threshold = floats(arrays, "threshold", None)
        nodes = len(threshold)
        roots = indices(arrays, "roots", None, below=nodes)
        children = indices(arrays, "children", nodes, 2, below=nodes)
        ends = (children[:, 0] == LEAF) | (children.min(axis=1) > np.arange(nodes))
        require(len(roots) > 0 and ends.all(), "trees without loops")
        return cls(roots, indices(arrays, "transmitter", nodes, below=transmitters), threshold, children)
