import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from models.failures import folds
from models.failures.ensembles import SummedTrees
from models.failures.intervals import Intervals
from models.failures.life import LifeModel
from models.failures.risk import RiskModel
from models.failures.series import SLOPE_DAMPING, Series, Sums, first_rows

SEEDS = st.integers(0, 10_000)


def test_trees_answer_as_scikit_learn_does():
    random = np.random.default_rng(0)
    features = random.normal(size=(1500, 4)).astype(np.float32).astype(float)
    failed = features[:300, 0] * features[:300, 1] + random.normal(0, 0.3, 300) > 0.5
    boosting = HistGradientBoostingClassifier(max_iter=15).fit(features[:300], failed)
    forest = RandomForestClassifier(5, min_samples_leaf=3, random_state=0).fit(features[:300], failed)
    assert SummedTrees.of_boosting(boosting).predict(features) == pytest.approx(
        boosting.decision_function(features)
    )
    assert SummedTrees.of_forest(forest).predict(features) == pytest.approx(
        forest.predict_proba(features)[:, 1]
    )


@given(SEEDS, st.integers(1, 12))
def test_windows_match_a_plain_loop(seed, window):
    random = np.random.default_rng(seed)
    values, first, rows = random.normal(size=(30, 1)), first_rows(random.random(30) < 0.15), np.arange(30)
    sums = Sums(values, first)
    found = np.hstack([sums.opening(rows, window), sums.mean(rows, window), sums.trend(rows, window)])
    for row in rows:
        seen = values[first[row] : row + 1, 0]
        recent = seen[-window:]
        at = np.arange(len(recent))
        trend = window * np.mean((at - at.mean()) * recent) / (at.var() + SLOPE_DAMPING)
        assert np.allclose(found[row], [seen[:window].mean(), recent.mean(), trend])


def test_a_life_forecast_never_looks_ahead():
    random = np.random.default_rng(0)
    age = np.concatenate([np.arange(1.0, length) for length in (30, 45, 38, 50)])
    remaining = np.concatenate([np.arange(length - 2.0, -1, -1) for length in (30, 45, 38, 50)])
    values = np.exp(-remaining / 10)[:, None] + random.normal(0, 0.05, (len(age), 1))
    series, rows = Series(values, first_rows(age == 1), age), np.arange(len(age))
    model = LifeModel.fit(series, rows, np.minimum(remaining, 20), 20)
    for cut in (2, 20, 33):
        so_far = Series(*(part[:cut] for part in series))
        assert model.predict(so_far, rows[:cut]) == pytest.approx(model.predict(series, rows)[:cut])


def test_the_search_finds_a_product_among_many_inputs():
    values, rows = np.random.default_rng(0).uniform(1, 9, (800, 10)), np.arange(800)
    model = RiskModel.fit(Series(values, rows, np.zeros(800)), rows, values[:, 3] * values[:, 9] > 50)
    assert model.pairs[0].tolist() == [3, 9, 1]


@given(SEEDS)
def test_folds_keep_machines_whole_and_never_learn_from_the_future(seed):
    random = np.random.default_rng(seed)
    machine, time = random.integers(0, 8, 60), random.integers(0, 25, 60).astype(float)
    splits = folds.by_machine(machine, random.random(60) < 0.2)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(60))
    assert all(set(machine[learn]).isdisjoint(machine[test]) for learn, test in splits)
    assert all(time[learn].max() < time[test].min() for learn, test in folds.by_time(time))


def test_life_intervals_widen_with_the_error_and_hold_nine_in_ten():
    random = np.random.default_rng(0)
    forecast = random.uniform(0, 100, 8000)
    truth = (forecast + random.normal(0, 1 + forecast / 8)).clip(0, 100)
    intervals = Intervals.of_life(forecast[:4000], truth[:4000], 100, lives=4000)
    assert 0.88 < intervals.holds(forecast[4000:], truth[4000:]).mean() < 0.93
    low, high = intervals.around(np.array([10.0, 60.0]))
    assert high[1] - low[1] > 2 * (high[0] - low[0])


def test_risk_intervals_hold_the_true_rate_and_notice_a_changed_one():
    random, forecast = np.random.default_rng(0), np.full(500, 0.2)
    trials = [Intervals.of_risk(forecast, random.random(500) < 0.2) for _ in range(200)]
    assert (
        0.84
        < np.mean([np.interp(0.2, f, low) < 0.2 < np.interp(0.2, f, high) for f, low, high in trials])
        < 0.96
    )
    assert not trials[0].bands_hold(forecast, random.random(500) < 0.4).any()
