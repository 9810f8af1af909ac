"""Fits and tests one model after another, in a child process that the engine stops when time is up."""

import importlib
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from models.locating.readings import Indices
from twin.errors import InputError
from twin.jobs.children import Send
from twin.radio.comparing.details import details_of, evenly
from twin.radio.comparing.exam import Exam, Fold
from twin.radio.comparing.request import NETWORKS, Split
from twin.radio.comparing.results import Finding, Measures, Outcome, Result, SurveySize
from twin.radio.comparing.scores import Answers
from twin.radio.merging import take
from twin.radio.model import RadioModel
from twin.radio.recipe import Recipe
from twin.radio.splits import held_out_folds
from twin.radio.survey import Survey
from twin.radio.training import fit

STARTED = "started"
TRAINING_SAMPLE = 500
"""Scans on which the training error is measured."""
REHEARSAL_SCANS = 12
EIGHTHS = (1, 2, 4, 8)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    split: Split
    extends: Result | None = None
    """If given, the trial only adds to this result how the model does with less of the survey."""

    def without_scores(self, outcome: Outcome, reason: str) -> Finding:
        failure = Result(model=self.recipe.model, split=self.split, outcome=outcome, reason=reason)
        return Finding(self.extends or failure)


@dataclass(frozen=True)
class _Attempt:
    training: Answers
    tested: Answers
    fit_s: float
    predict_s: float
    losses: tuple[tuple[float, float], ...]


def run_trials(send: Send, exam: Exam, trials: Sequence[Trial]) -> None:
    """Sends STARTED and then a `Finding` for each trial."""
    rehearsed = set()
    for trial in trials:
        if trial.recipe.model not in rehearsed:
            rehearsed.add(trial.recipe.model)
            with suppress(Exception):  # whatever is wrong, the trial itself will tell
                _rehearse(exam.truth.survey, trial.recipe)
        send(STARTED)
        try:
            finding = _by_size(exam, trial, trial.extends) if trial.extends else _measure(exam, trial)
        except InputError as error:
            finding = trial.without_scores(Outcome.FAILED, str(error))
        except Exception as error:
            log.warning("%s failed: %r", trial.recipe.model, error)
            finding = trial.without_scores(Outcome.FAILED, f"{type(error).__name__}: {error}"[:300])
        send(finding)


def _rehearse(survey: Survey, recipe: Recipe) -> None:
    """Load libraries and compile kernels before the clock starts, or the first to need them would pay."""
    if recipe.model in NETWORKS:  # even a tiny one takes seconds to fit
        importlib.import_module("models.published.keras_networks")
        return
    few = take(survey, evenly(np.arange(len(survey.level)), REHEARSAL_SCANS))
    fit(few, Recipe(model=recipe.model)).locate(few.fingerprints)


def _measure(exam: Exam, trial: Trial) -> Finding:
    attempts = [_attempt(exam.truth.survey, trial.recipe, fold) for fold in exam.folds[trial.split]]
    tested = Answers.joined([attempt.tested for attempt in attempts])
    scores = exam.truth.score(tested)
    training = exam.truth.score(Answers.joined([attempt.training for attempt in attempts]))
    error_m, training_error_m = scores.mean_error_m, training.mean_error_m
    measures = Measures(
        **scores.model_dump(),
        train_mean_error_m=training_error_m,
        train_accuracy=training.accuracy,
        error_gap_m=None if error_m is None or training_error_m is None else error_m - training_error_m,
        accuracy_gap=training.accuracy - scores.accuracy,
        fit_s=fmean(attempt.fit_s for attempt in attempts),
        predict_ms_per_scan=1000 * sum(attempt.predict_s for attempt in attempts) / scores.scans,
    )
    result = Result(model=trial.recipe.model, split=trial.split, outcome=Outcome.DONE, measures=measures)
    return Finding(result, details_of(exam.truth, tested, attempts[0].losses))


def _by_size(exam: Exam, trial: Trial, result: Result) -> Finding:
    """Train on more and more of the first fold's places, as a survey would grow."""
    survey, (training, tested) = exam.truth.survey, exam.folds[trial.split][0]
    eighth = held_out_folds(take(survey, training), folds=8)
    sizes = {}
    for eighths in EIGHTHS:
        rows = training[eighth < eighths]
        with suppress(InputError):  # an eighth of a small survey is too little to learn from
            if len(rows):
                attempt = _attempt(survey, trial.recipe, Fold(rows, tested))
                sizes[len(rows)] = SurveySize(
                    scans=len(rows),
                    training=exam.truth.score(attempt.training),
                    validation=exam.truth.score(attempt.tested),
                )
    return Finding(result.model_copy(update={"sizes": tuple(sizes.values())}))


def _attempt(survey: Survey, recipe: Recipe, fold: Fold) -> _Attempt:
    training = take(survey, fold.training)
    started_s = time.perf_counter()
    model = fit(training, recipe)
    fit_s = time.perf_counter() - started_s
    own, _ = _answer(model, survey, evenly(fold.training, TRAINING_SAMPLE))
    tested, predict_s = _answer(model, survey, fold.tested)
    return _Attempt(own, tested, fit_s, predict_s, model.learning_curve)


def _answer(model: RadioModel, survey: Survey, rows: Indices) -> tuple[Answers, float]:
    """Also the seconds that it took."""
    fingerprints = take(survey, rows).fingerprints
    started_s = time.perf_counter()
    fixes = model.locate(fingerprints)
    predict_s = time.perf_counter() - started_s
    level = np.where(np.isfinite(fixes.xy).all(axis=1), fixes.level, -1)  # a network can diverge
    return Answers(rows, fixes.xy, level), predict_s
