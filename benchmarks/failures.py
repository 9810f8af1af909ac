"""Failure forecasts on two public data sets, beside plain gradient boosting.

Both files go through the same reader and recipe as a user's, which is told only the horizon. The peer is
handed the right columns.
"""

import gzip
import time
from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import average_precision_score, root_mean_squared_error

from benchmarks.report import DATA, Row, median_seconds
from models.failures import folds
from models.failures.intervals import RISK_EDGES, Intervals
from models.failures.risk import RiskModel
from models.failures.series import Series
from models.locating.readings import Floats
from twin.production.forecasts.files import open_table
from twin.production.forecasts.forecaster import Forecaster
from twin.production.forecasts.forecasting import forecast, read_readings
from twin.production.forecasts.history import read_history
from twin.production.forecasts.options import FileOptions, HistoryOptions
from twin.production.forecasts.training import train
from twin.tables import Settings, parse_table

AI4I = DATA / "production" / "ai4i2020.csv"
TURBOFAN = DATA / "production" / "turbofan"
FOLD_SEEDS = (0, 1, 2)
HORIZON = 125
PEER_WINDOW = 30
SIMULATED_PLANTS, SIMULATED_READINGS = 6, 3000


def run() -> Iterable[Row]:
    yield from _risk()
    yield _known_risk()
    yield from _life()


def _trained(name: str, options: HistoryOptions) -> tuple[Forecaster, float]:
    started = time.perf_counter()
    fitted = train(read_history(DATA / "production" / name, options), lambda share, doing: None)
    return Forecaster.from_bytes(fitted.to_bytes(), name), time.perf_counter() - started


def _risk() -> Iterable[Row]:
    frame = pl.read_csv(AI4I)
    features = frame[:, 2:8].to_dummies("Type").to_numpy()
    failed = frame["Machine failure"].to_numpy() == 1
    ours = [_trained(AI4I.name, HistoryOptions(seed=seed)) for seed in FOLD_SEEDS]
    peer, started = [], time.perf_counter()
    for seed in FOLD_SEEDS:
        risk = np.zeros(len(failed))
        for learn, test in folds.stratified(failed, seed):
            boosting = HistGradientBoostingClassifier(random_state=0).fit(features[learn], failed[learn])
            risk[test] = boosting.predict_proba(features[test])[:, 1]
        peer.append(average_precision_score(failed, risk))
    peer_s = (time.perf_counter() - started) / len(FOLD_SEEDS)
    qualities = [forecaster.summary.quality for forecaster, _ in ours]
    scores = [each.score for each in qualities]
    yield Row(
        f"AI4I PR-AUC, stratified 5-fold, mean of {len(scores)} shuffles",
        f"{np.mean(scores):.3f} ({min(scores):.3f} to {max(scores):.3f})",
        f"{np.mean(peer):.3f}",
        "0.89",
        bool(np.mean(scores) >= 0.89),
    )
    yield Row("AI4I columns left out", ", ".join(each.column for each in ours[0][0].summary.left_out))
    agreeing = np.mean([each.coverage or 0 for each in qualities])
    yield Row("AI4I held-out bands of risk that agree with their interval", f"{agreeing:.0%}")
    yield Row("AI4I validating and fitting", f"{np.median([s for _, s in ours]):.1f} s", f"{peer_s:.1f} s")


def _known_risk() -> Row:
    """Real data never shows a true risk, so only simulated readings can test its interval strictly."""
    held = []
    for seed in range(SIMULATED_PLANTS):
        random = np.random.default_rng(seed)
        values = random.normal(10, 1, (6 * SIMULATED_READINGS, 4))
        risk = expit(3 * (values[:, 0] - values[:, 1]) + values[:, 2] - 18)
        failed, rows = random.random(len(risk)) < risk, np.arange(len(risk))
        series, (seen, fresh) = (
            Series(values, rows, np.zeros(len(risk))),
            np.split(rows, [SIMULATED_READINGS]),
        )
        held_out = np.zeros(len(seen))
        for learn, test in folds.stratified(failed[seen], seed):
            held_out[test] = RiskModel.fit(series, learn, failed[learn]).predict(series, test)
        intervals = Intervals.of_risk(held_out, failed[seen])
        band = np.digitize(RiskModel.fit(series, seen, failed[seen]).predict(series, fresh), RISK_EDGES) - 1
        for each in np.unique(band):
            held.append(
                intervals.low[2 * each] <= risk[fresh][band == each].mean() <= intervals.high[2 * each]
            )
    return Row(
        f"Simulated: true rate inside its interval, {len(held)} bands", f"{np.mean(held):.0%}", "", "90%"
    )


def _life() -> Iterable[Row]:
    forecaster, fit_s = _trained("turbofan/train_FD001.txt.gz", HistoryOptions(horizon=HORIZON))
    test = TURBOFAN / "test_FD001.txt.gz"
    forecasts = forecast(forecaster, read_readings(test, forecaster.summary, FileOptions()), FileOptions())
    ours, low, high = np.array([(each.value, each.low, each.high) for each in forecasts]).T
    truth = np.loadtxt(TURBOFAN / "RUL_FD001.txt.gz")
    capped = np.minimum(truth, HORIZON)
    started = time.perf_counter()
    peer = _plain_life(np.loadtxt(TURBOFAN / "train_FD001.txt.gz"), np.loadtxt(test))
    peer_s = time.perf_counter() - started

    def errors(against: Floats) -> tuple[str, str]:
        return (
            f"{root_mean_squared_error(against, ours):.2f}",
            f"{root_mean_squared_error(against, peer):.2f}",
        )

    met = bool(root_mean_squared_error(capped, ours) <= 11)
    yield Row(
        f"FD001 RMSE at the test engines' last cycle, truth capped at {HORIZON}", *errors(capped), "11.0", met
    )
    yield Row("FD001 RMSE, truth not capped", *errors(truth))
    quality = forecaster.summary.quality
    yield Row(
        "FD001 interval on held-out training engines, within the horizon",
        f"{quality.coverage:.0%}",
        "",
        "90%",
    )
    inside = ((low <= capped) & (capped <= high)).mean()
    yield Row(
        "FD001 interval on the test engines' capped truth",
        f"{inside:.0%}, {(high - low).mean():.0f} cycles wide",
        "",
        "90%",
    )
    yield Row("FD001 validating and fitting (peer: fitting only)", f"{fit_s:.1f} s", f"{peer_s:.1f} s")
    engine = [line for line in gzip.decompress(test.read_bytes()).splitlines() if line.startswith(b"100 ")]
    names = ",".join(column.name for column in open_table(test, FileOptions(), ()).columns).encode()
    content = b"\n".join([names, *(b",".join(line.split()) for line in engine)])
    table = parse_table(content, "one engine", Settings(familiarity=len))
    once_s = median_seconds(lambda: forecast(forecaster, table, FileOptions()), 21)
    yield Row(f"One forecast with reasons, from {len(table)} readings", f"{1000 * once_s:.1f} ms")


def _plain_life(history: Floats, test: Floats) -> Floats:
    """Boosting on the age, the readings and their trailing means."""

    def features(rows: Floats) -> Floats:
        frame = pl.DataFrame(rows, orient="row")
        means = frame.select(pl.all().rolling_mean(PEER_WINDOW, min_samples=1).over("column_0"))
        return np.hstack([rows[:, 1:], means.to_numpy()[:, 2:]])

    engine = history[:, 0].astype(int)
    remaining = np.minimum(np.bincount(engine)[engine] - history[:, 1], HORIZON)
    boosting = HistGradientBoostingRegressor(random_state=0).fit(features(history), remaining)
    return np.asarray(boosting.predict(features(test)[np.diff(test[:, 0], append=-1) != 0])).clip(0, HORIZON)
