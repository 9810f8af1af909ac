"""From a history to a forecaster: choose what to learn, validate it, then fit it on everything."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from models.failures.intervals import Intervals
from models.failures.life import LifeModel
from models.failures.risk import RiskModel
from models.failures.series import first_rows
from models.locating.readings import Floats
from twin.jobs.jobs import Progress
from twin.production.forecasts.files import title
from twin.production.forecasts.forecaster import Forecaster, Quality, Summary
from twin.production.forecasts.history import FEWEST_FAILURES, History
from twin.production.forecasts.inputs import Input, LeftOut, life_series, risk_series
from twin.production.forecasts.timeline import Timeline
from twin.production.forecasts.validation import by_age, choose_folds, coverage, pooled, validated

HORIZON_SHARE = 0.6
FEWEST_READINGS_A_LIFE = 10
EXAMPLES_A_LIFE = 70
"""Neighbouring readings say the same, so more add only time."""
MOST_LIFE_EXAMPLES = 50_000
MOST_FAILED_SHARE = 0.08
"""Above this, marks label readings rather than end lives."""
MOST_COPIED_SHARE = 0.05
LEAST_GAIN = 0.15
"""Over the naive error, for a life to be worth forecasting where a risk could be."""


def train(history: History, progress: Progress) -> Forecaster:
    import sklearn.ensemble  # noqa: F401 (only thread pools that are loaded can be limited)

    # The fits are small, and on two cores their pools' threads fight, which takes ten times as long.
    with threadpool_limits(1):
        return _train_either(history, progress)


def _train_either(history: History, progress: Progress) -> Forecaster:
    kind, line = history.options.kind, history.line
    if kind == "life" or history.roles.failure is None:
        return _train_life(history, progress)
    if kind == "risk" or _without_lives(history) or (line.marks == 1).mean() > MOST_FAILED_SHARE:
        return _train_risk(history, progress)
    life = _train_life(history, lambda share, doing: progress(share / 2, doing))
    if life.summary.quality.score < (1 - LEAST_GAIN) * life.summary.quality.naive_score:
        return life
    note = "The sensors say little about the time to the next failure, so this forecasts the risk instead."
    return _train_risk(history, lambda share, doing: progress((1 + share) / 2, doing), note)


def _train_risk(history: History, progress: Progress, *notes: str) -> Forecaster:
    from sklearn.metrics import average_precision_score

    line = history.line
    inputs, left_out = history.inputs(for_life=False)
    series = risk_series(history.table, inputs, line, history.is_ordered)
    rows = np.flatnonzero(~np.isnan(line.marks))
    failed = line.marks[rows] == 1
    validation, splits = choose_folds(history, rows, failed, line.time[rows])
    splits = [(learn, test) for learn, test in splits if 0 < failed[learn].sum() < len(learn)]
    if not any(failed[test].any() for _, test in splits):
        raise history.table.source.error(
            f"its failures are too close together to be validated by {validation}. Add more history."
        )
    model, held = validated(
        lambda at: RiskModel.fit(series, rows[at], failed[at]),
        series,
        rows,
        line.marks[rows],
        splits,
        progress,
    )
    forecast, truth = pooled(held)
    quality = Quality(
        validation=validation,
        folds=len(held),
        measure="PR-AUC",
        score=average_precision_score(truth, forecast),
        naive_score=truth.mean(),
        coverage=coverage(
            held,
            lambda rest, own: Intervals.of_risk(rest.forecast, rest.truth == 1).bands_hold(
                own.forecast, own.truth == 1
            ),
        ),
    )
    copies = int(failed.sum()) - len(np.unique(series.values[rows[failed]], axis=0))
    if validation == "stratified" and copies > MOST_COPIED_SHARE * failed.sum():
        notes += (
            f"{copies:,} failures repeat another's readings. If they are copies, the quality is overstated.",
        )
    if quality.score > 0.99:
        notes += ("The forecasts are nearly perfect. Check that every input is known before a failure.",)
    if quality.score < 1.5 * quality.naive_score:
        notes += ("The forecasts are little better than chance.",)
    summary = _summary(history, inputs, left_out, quality, int(failed.sum()), None, notes)
    return Forecaster(summary, model, Intervals.of_risk(forecast, truth == 1))


def _train_life(history: History, progress: Progress) -> Forecaster:
    if cause := _without_lives(history):
        raise history.table.source.error(f"remaining life cannot be learnt, as {cause}.")
    line = history.line
    inputs, left_out = history.inputs(for_life=True)
    age = line.age(line.counts_age, line.step)
    series = life_series(history.table, inputs, line, age)
    remaining, ended = line.remaining
    lengths = (age + remaining)[line.life_begins & ended]
    lives = len(lengths)
    horizon = history.options.horizon or float(f"{HORIZON_SHARE * np.median(lengths):.2g}")
    horizon = min(horizon, float(remaining[ended].max()))
    # Of a life that goes on, we know only that its earlier readings had the whole horizon left.
    rows = np.flatnonzero(np.where(ended, remaining >= 0, remaining >= horizon))
    count = min(EXAMPLES_A_LIFE * (line.life[-1] + 1), MOST_LIFE_EXAMPLES, len(rows))
    rows = rows[np.linspace(0, len(rows) - 1, count).astype(int)]
    target = np.minimum(remaining[rows], horizon)
    validation, splits = choose_folds(history, rows, ended[rows], _life_order(line)[rows])
    splits = [(learn, test) for learn, test in splits if ended[rows[learn]].any()]
    if not splits:
        raise history.table.source.error("its failures all come last, and cannot be validated. Add history.")
    model, held = validated(
        lambda at: LifeModel.fit(series, rows[at], target[at], horizon),
        series,
        rows,
        target,
        splits,
        progress,
    )
    forecast, truth = pooled(held)
    naive = np.concatenate([by_age(age[rows], target, *split) for split in splits])
    quality = Quality(
        validation=validation,
        folds=len(held),
        measure="RMSE",
        score=np.sqrt(np.mean((forecast - truth) ** 2)),
        naive_score=np.sqrt(np.mean((naive - truth) ** 2)),
        coverage=coverage(
            held, lambda rest, own: Intervals.of_life(*rest, horizon, lives).holds(*own)[own.truth < horizon]
        ),
    )
    notes = ["The forecasts are no better than age alone."] * (quality.score >= quality.naive_score)
    summary = _summary(history, inputs, left_out, quality, lives, horizon, notes)
    return Forecaster(summary, model, Intervals.of_life(forecast, truth, horizon, lives))


def _without_lives(history: History) -> str | None:
    if not history.is_ordered:
        return "no column gives the machine or the time. Name one with the option machine or time"
    line = history.line
    remaining, ended = line.remaining
    readings = np.bincount(line.life[ended & (remaining > 0)], minlength=line.life[-1] + 1)
    readings = readings[ended[line.life_begins]]
    if len(readings) < FEWEST_FAILURES:
        return f"it takes {FEWEST_FAILURES} lives that end in failure, and there are {len(readings)}"
    if not line.step:
        return "the time never advances"
    if np.median(readings) < FEWEST_READINGS_A_LIFE:
        return f"most lives have fewer than {FEWEST_READINGS_A_LIFE} readings"
    return None


def _life_order(line: Timeline) -> Floats:
    """For each row, when its life began, so that lives are held out whole."""
    first = first_rows(line.life_begins)
    if line.restarts.any():
        return (line.life - line.life[first_rows(line.machine_begins)]).astype(np.float64)
    return line.time[first]


def _summary(
    history: History,
    inputs: list[Input],
    left_out: list[LeftOut],
    quality: Quality,
    failures: int,
    horizon: float | None,
    notes: Sequence[str],
) -> Summary:
    machine, time, date, failure = (None if column is None else title(column) for column in history.roles)
    return Summary(
        kind="risk" if horizon is None else "life",
        readings=len(history.table),
        failures=failures,
        machine=machine,
        time=time,
        date=date,
        failure=failure,
        failed_value=history.options.failed_value,
        unit=history.line.unit,
        step=history.line.step,
        counts_age=history.line.counts_age,
        horizon=horizon,
        inputs=tuple(inputs),
        left_out=tuple(left_out),
        quality=quality,
        notes=(*history.notes, *notes),
    )
