"""The support vector machine with a Gaussian kernel, voting pair by pair (Chang and Lin, LIBSVM, 2011)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from models.arrays import Arrays, floats, indices, require, sparse, sparse_parts
from models.locating.readings import Floats, Indices
from models.published.predictor import SEED, FitLog
from models.published.strengths import Strengths

MOST_SCANS = 8000
"""Every support vector has a weight against every label, so a larger survey is sampled."""


@dataclass(frozen=True, eq=False)
class SupportVectors:
    vectors: csr_array
    """(vectors, transmitters), in order of their labels."""
    counts: Indices
    """(labels,), of each label's vectors."""
    weights: NDArray[np.float32]
    """(vectors, labels), for the vector's own label against each other."""
    bias: NDArray[np.float32]
    """(labels, labels), for the row's label against the column's. Only the upper triangle is filled."""
    gamma: float

    @classmethod
    def fit(
        cls, strengths: Strengths, label: Indices, log: FitLog, *, penalty: float, sharpness: float
    ) -> Self:
        """`penalty` is C. `sharpness` multiplies the gamma that scikit-learn would choose."""
        from sklearn.svm import SVC

        rows = _even_sample(label)
        gamma = sharpness / (strengths.shape[1] * float(strengths[rows].var()) or 1.0)
        return cls.of(SVC(C=penalty, gamma=gamma).fit(csr_array(strengths[rows]), label[rows]))

    @classmethod
    def of(cls, machine: Any) -> Self:
        """From scikit-learn's `SVC`, fitted to sparse rows with a number for gamma."""
        labels = len(machine.classes_)
        sign = -1 if labels == 2 else 1  # scikit-learn turns a lone pair round
        # LIBSVM leaves out each vector's own label, and counts for the lower label of each pair.
        own = np.arange(labels).repeat(machine.n_support_)[:, None]
        weights = np.zeros((len(own), labels), np.float32)
        weights[own != np.arange(labels)] = np.abs(machine.dual_coef_.toarray().T).ravel()
        bias = np.zeros((labels, labels), np.float32)
        bias[np.triu_indices(labels, 1)] = sign * machine.intercept_
        return cls(csr_array(machine.support_vectors_), machine.n_support_, weights, bias, machine.gamma)

    def scores(self, strengths: Strengths) -> Indices:
        """How many other labels each label beats."""
        exact = strengths.astype(np.float64)
        distance_db2 = (exact**2).sum(axis=1)[:, None] - 2 * (self.vectors @ exact.T).T + self._sizes_db2
        return np.array([self._wins(kernel) for kernel in np.exp(-self.gamma * distance_db2)])

    def _wins(self, kernel: Floats) -> Indices:
        by_label = csr_array((kernel.astype(np.float32), np.arange(len(kernel)), self._starts))
        support = by_label @ self.weights + self.bias
        return np.asarray(np.count_nonzero(support > support.T, axis=1))

    @cached_property
    def _sizes_db2(self) -> Floats:
        return np.asarray(self.vectors.power(2).sum(axis=1))

    @cached_property
    def _starts(self) -> Indices:
        return np.concatenate([[0], self.counts.cumsum()])

    def to_arrays(self) -> Arrays:
        numbers: Arrays = {"counts": self.counts, "weights": self.weights, "bias": self.bias}
        return {**sparse_parts("vectors", self.vectors), **numbers, "gamma": np.array(self.gamma)}

    @classmethod
    def from_arrays(cls, arrays: Arrays, transmitters: int, labels: int) -> Self:
        weights = floats(arrays, "weights", None, labels)
        counts = indices(arrays, "counts", labels, below=len(weights) + 1)
        gamma = float(floats(arrays, "gamma"))
        require(counts.sum() == len(weights) > 0 and gamma > 0, "a label for each vector, and a kernel")
        vectors = sparse(arrays, "vectors", len(weights), transmitters)
        return cls(vectors, counts, weights, floats(arrays, "bias", labels, labels), gamma)


def _even_sample(label: Indices) -> Indices:
    """Every label gives one scan before any gives a second."""
    shuffled = np.random.default_rng(SEED).permutation(len(label))
    by_label = shuffled[np.argsort(label[shuffled], kind="stable")]
    turn = np.arange(len(label)) - np.searchsorted(label[by_label], label[by_label])
    return np.sort(by_label[np.argsort(turn, kind="stable")[: max(MOST_SCANS, label.max() + 1)]])
