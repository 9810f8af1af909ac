"""The time that a machine has left, up to a horizon beyond which it simply looks healthy.

Each input is summed up by its level when new, its drift since, and its trends. Many noisy sensors are
then folded into three indices: one of health, regressed on the time left, and the two main directions of
drift, which tell one kind of wear from another. Small networks learn from the indices and the age. Boosted
trees also see each input, and catch what no weighted sum shows.
"""

import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from models.arrays import Arrays, floats, require
from models.failures.ensembles import SummedTrees
from models.failures.series import Flags, Series, Sums
from models.locating.readings import Floats, Indices

WINDOW_SHARES = (0.03, 0.075, 0.15, 0.3, 0.5)
"""Of the readings in a usual life. The middle one also gives the level when new."""
WHEN_NEW, LATEST, MIDDLE_DRIFT = 0, 1, 4
VIEWS = 2 * len(WINDOW_SHARES) + 1
"""The level when new, the drift of the latest reading and of each window, and all trends but the shortest."""
INDICES = 3
NETWORK_INPUTS = 2 + (VIEWS - 1) * INDICES
NETWORKS, HIDDEN_UNITS = 4, 24
TREES_SHARE = 0.25
TARGET_SPAN = 3.0
"""The networks' target runs from minus this to zero."""


class Gauge(NamedTuple):
    """Puts inputs on one scale, on which a usual new machine reads 0."""

    scale: Floats
    """(4, inputs): the lowest and highest believable value, the level when new, and the spread."""
    span: Floats
    """(2,), a usual life in readings and in time."""

    @classmethod
    def of(cls, series: Series, rows: Indices, horizon: float, remaining: Floats) -> Self:
        low, high = np.quantile(series.values[rows], [0.002, 0.998], axis=0)
        low, high = low - (high - low) / 2, high + (high - low) / 2
        values, position = series.values[rows].clip(low, high), rows - series.first[rows]
        late = remaining <= max(horizon / 2, remaining.min())
        length = max(float(np.median((series.age[rows] + remaining)[late])), 1e-6)
        readings = length * np.median((position + 1)[late] / np.maximum(series.age[rows][late], 1e-6))
        new = values[position <= np.quantile(position, 0.15)].mean(axis=0)
        spread = np.where(high > low, np.maximum(values.std(axis=0), 1e-12), 1.0)
        return cls(np.array([low, high, new, spread]), np.array([min(readings, len(series.age)), length]))

    def views(self, series: Series, rows: Indices, worn: Flags | None = None) -> Floats:
        """(rows, VIEWS, inputs). A life that was `worn` at its first reading drifts from the usual level."""
        low, high, new, spread = self.scale
        sums = Sums((series.values.clip(low, high) - new) / spread, series.first)
        windows = [max(round(share * self.span[0]), 2) for share in WINDOW_SHARES]
        opening = sums.opening(rows, windows[len(windows) // 2])
        if worn is not None:
            opening[worn] = 0
        drifts = [sums.mean(rows, window) - opening for window in (1, *windows)]
        return np.stack([opening, *drifts, *(sums.trend(rows, window) for window in windows[1:])], axis=1)

    def life_used(self, age: Floats) -> Floats:
        used: Floats = (age / self.span[1]).clip(0, 10)
        return used


@dataclass(frozen=True, eq=False)
class LifeModel:
    horizon: float
    gauge: Gauge
    axes: Floats
    """(inputs, INDICES), the first being health."""
    poorest_opening: float
    """The least health with which a life was seen to begin."""
    hidden: Floats
    """(NETWORK_INPUTS + 1, units), all networks side by side, with their biases last."""
    output: Floats
    """(units + 1,)"""
    boosting: SummedTrees

    @classmethod
    def fit(cls, series: Series, rows: Indices, remaining: Floats, horizon: float) -> Self:
        """`remaining` is (rows,), and no more than the horizon."""
        from sklearn.ensemble import HistGradientBoostingRegressor
        from sklearn.linear_model import Ridge

        gauge = Gauge.of(series, rows, horizon, remaining)
        views, used = gauge.views(series, rows), gauge.life_used(series.age[rows])
        target = TARGET_SPAN * (remaining / horizon - 1)
        axes = np.zeros((views.shape[2], INDICES))
        axes[:, 0] = Ridge(10).fit(views[:, LATEST], target).coef_
        directions = np.linalg.svd(views[:, MIDDLE_DRIFT], full_matrices=False)[2][: INDICES - 1]
        axes[:, 1 : 1 + len(directions)] = directions.T
        indexed, detailed = _features(views, used, axes)
        boosting = HistGradientBoostingRegressor(
            max_iter=120,
            learning_rate=0.05,
            max_leaf_nodes=10,
            min_samples_leaf=int(np.clip(len(rows) // 100, 3, 40)),
            max_features=0.3,
            max_bins=63,
            early_stopping=False,
            random_state=0,
        ).fit(detailed.astype(np.float32), target)
        poorest = float((views[:, WHEN_NEW] @ axes[:, 0]).min())
        return cls(
            horizon, gauge, axes, poorest, *_networks(indexed, target), SummedTrees.of_boosting(boosting)
        )

    def began_worn(self, series: Series, rows: Indices) -> Flags:
        """Whether the readings miss the start of the life, to judge by its age or health at the first."""
        opening = self.gauge.views(series, rows)[:, WHEN_NEW] @ self.axes[:, 0]
        is_old = self.gauge.life_used(series.age[series.first[rows]]) > WINDOW_SHARES[3]
        worn: Flags = is_old | (opening < self.poorest_opening - TARGET_SPAN / 10)
        return worn

    def predict(self, series: Series, rows: Indices) -> Floats:
        return self._remaining(*self._seen(series, rows))

    def effects(self, series: Series, rows: Indices, groups: Flags) -> Floats:
        """(rows, groups + 1), the time gained if a group's inputs were as when new. Last comes the time
        that would be lost even if all were, which is due to age."""
        views, used = self._seen(series, rows)
        groups = np.vstack([groups, np.ones(views.shape[2], bool)])
        as_new = np.where(groups[:, None, None, :], 0.0, views).reshape(-1, *views.shape[1:])
        renewed = self._remaining(as_new, np.tile(used, len(groups))).reshape(len(groups), len(rows))
        return np.vstack([renewed[:-1] - self._remaining(views, used), self.horizon - renewed[-1]]).T

    def _seen(self, series: Series, rows: Indices) -> tuple[Floats, Floats]:
        views = self.gauge.views(series, rows, self.began_worn(series, rows))
        return views, self.gauge.life_used(series.age[rows])

    def _remaining(self, views: Floats, used: Floats) -> Floats:
        indexed, detailed = _features(views, used, self.axes)
        networks = np.tanh(indexed @ self.hidden[:-1] + self.hidden[-1]) @ self.output[:-1] + self.output[-1]
        target = (1 - TREES_SHARE) * networks + TREES_SHARE * self.boosting.predict(detailed)
        remaining: Floats = self.horizon * (1 + target / TARGET_SPAN).clip(0, 1)
        return remaining

    def to_arrays(self) -> Arrays:
        own = {"axes": self.axes, "hidden": self.hidden, "output": self.output}
        limits = np.array([self.horizon, self.poorest_opening])
        return {**own, **self.gauge._asdict(), "limits": limits, **self.boosting.to_arrays("boosting")}

    @classmethod
    def from_arrays(cls, arrays: Arrays, inputs: int) -> Self:
        gauge = Gauge(floats(arrays, "scale", 4, inputs), floats(arrays, "span", 2))
        horizon, poorest = floats(arrays, "limits", 2).tolist()
        require(horizon > 0 and (gauge.span > 0).all() and (gauge.scale[3] > 0).all(), "positive scales")
        hidden = floats(arrays, "hidden", NETWORK_INPUTS + 1, None)
        return cls(
            horizon,
            gauge,
            floats(arrays, "axes", inputs, INDICES),
            poorest,
            hidden,
            floats(arrays, "output", hidden.shape[1] + 1),
            SummedTrees.from_arrays(arrays, "boosting", NETWORK_INPUTS + 2 * inputs),
        )


def _features(views: Floats, used: Floats, axes: Floats) -> tuple[Floats, Floats]:
    """For the networks, and for the trees."""
    indices = (np.delete(views, LATEST, axis=1) @ axes).reshape(len(views), NETWORK_INPUTS - 2)
    indexed = np.column_stack([used, np.log(used + 0.005), indices])
    drift = views[:, MIDDLE_DRIFT]
    return indexed, np.hstack([indexed, drift, views[:, WHEN_NEW] + drift])


def _networks(features: Floats, target: Floats) -> tuple[Floats, Floats]:
    """The mean of several networks of one hidden layer, as one wide network that scales its own inputs."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    centre, spread = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-3)
    scaled = ((features - centre) / spread).astype(np.float32)
    fitted: list[Any] = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early is meant
        for seed in range(NETWORKS):
            network = MLPRegressor(
                hidden_layer_sizes=(HIDDEN_UNITS,),
                activation="tanh",
                solver="lbfgs",
                alpha=1,
                max_iter=120,
                random_state=seed,
            )
            fitted.append(network.fit(scaled, target.astype(np.float32)))
    weights = np.hstack([each.coefs_[0] for each in fitted]) / spread[:, None]
    biases = np.concatenate([each.intercepts_[0] for each in fitted]) - centre @ weights
    output = [*(each.coefs_[1][:, 0] for each in fitted), sum(each.intercepts_[1] for each in fitted)]
    return np.vstack([weights, biases]), np.concatenate(output).astype(np.float64) / NETWORKS
