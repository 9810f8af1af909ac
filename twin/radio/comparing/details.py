"""Boils a model's answers down to what its plots need."""

from collections.abc import Sequence

import numpy as np

from models.locating.readings import Floats, Indices
from twin.radio.comparing.labels import NO_FIX
from twin.radio.comparing.results import Confusion, Details, Located, Scores
from twin.radio.comparing.scores import Answers, Truth

MOST_SCANS = 1200
MOST_LABELS = 40
MOST_DEVICES = 50
CDF_STEPS = 200


def details_of(truth: Truth, answers: Answers, losses: Sequence[tuple[float, float]]) -> Details:
    return Details(
        error_cdf=_error_cdf(truth.errors_m(answers), len(answers.rows)),
        located=None if truth.survey.names_places else _located(truth, answers),
        confusion=_confusion(*truth.true_and_predicted(answers), truth.labels.names),
        devices=_devices(truth, answers),
        losses=tuple(losses),
    )


def evenly(rows: Indices, most: int) -> Indices:
    return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).round().astype(np.int64)]


def _error_cdf(errors_m: Floats, scans: int) -> tuple[tuple[float, float], ...]:
    ranks = evenly(np.arange(len(errors_m)), CDF_STEPS)
    return tuple(zip(np.sort(errors_m)[ranks].round(3).tolist(), ((ranks + 1) / scans).tolist(), strict=True))


def _located(truth: Truth, answers: Answers) -> Located:
    survey = truth.survey
    time_s = survey.time_s
    if time_s is not None and not np.isfinite(time_s[answers.rows]).all():
        time_s = None
    order = np.argsort(answers.rows if time_s is None else time_s[answers.rows], kind="stable")
    sample = answers.only(evenly(order, MOST_SCANS))
    true_x, true_y = survey.xy[sample.rows].round(3).T.tolist()
    x, y = np.where(sample.level >= 0, sample.xy.round(3).T.astype(object), np.array(None)).tolist()
    return Located(
        true_x=true_x,
        true_y=true_y,
        x=x,
        y=y,
        level=survey.level[sample.rows].tolist(),
        time_s=None if time_s is None else time_s[sample.rows].tolist(),
    )


def _confusion(true: Indices, predicted: Indices, names: list[str]) -> Confusion:
    """The commonest labels keep a row and a column of their own, and the rest share one."""
    used = np.unique(np.concatenate([true, predicted[predicted != NO_FIX]]))
    kept = np.sort(
        used[np.argsort(-np.bincount(true, minlength=len(names))[used], kind="stable")[:MOST_LABELS]]
    )
    labels = [names[label] for label in kept]
    slot = np.full(len(names) + 1, len(kept))
    slot[kept] = np.arange(len(kept))
    if len(used) > len(kept):
        labels.append("All others")
    if (predicted == NO_FIX).any():
        slot[NO_FIX] = len(labels)
        labels.append("No fix")
    pairs, counts = np.unique(np.column_stack([slot[true], slot[predicted]]), axis=0, return_counts=True)
    return Confusion(labels=tuple(labels), cells=np.column_stack([pairs, counts]).tolist())


def _devices(truth: Truth, answers: Answers) -> dict[str, Scores]:
    """Those with the most scans first."""
    survey = truth.survey
    if survey.device is None:
        return {}
    device = survey.device[answers.rows]
    numbers, counts = np.unique(device, return_counts=True)
    names = dict(enumerate(survey.device_names))
    return {
        names.get(number, str(number)) or "Unnamed": truth.score(answers.only(device == number))
        for number in numbers[np.argsort(-counts, kind="stable")[:MOST_DEVICES]].tolist()
    }
