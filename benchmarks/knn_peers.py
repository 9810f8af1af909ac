"""The two nearest-neighbour methods that the default locator is measured against, with distance weights.

MKNN takes the Manhattan distance between strengths, and its k from a shuffled 5-fold split. Sørensen kNN
takes squared strengths (Torres-Sospedra et al. 2015), and its k from five folds of whole places.
"""

from collections.abc import Callable, Iterable

import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import manhattan_distances
from sklearn.model_selection import GroupKFold, KFold

from models.locating.readings import Floats, Indices
from twin.radio.survey import Fingerprints, Survey

CHOICES_OF_K = (1, 3, 5, 9, 15, 25, 40)
SCANS_A_FOLD = 150
SCANS_AT_ONCE = 500

Distance = Callable[[csr_array, csr_array], Floats]


def strengths(scans: Fingerprints, survey: Survey) -> csr_array:
    """In the survey's columns. What was not heard counts as 1 dB under the survey's weakest reading."""
    transmitters, not_heard_dbm = (
        survey.fingerprints.transmitters,
        survey.fingerprints.rssi_dbm.data.min() - 1,
    )
    columns = dict(zip(scans.transmitters, scans.rssi_dbm.toarray().T, strict=True))
    unheard = np.zeros(scans.rssi_dbm.shape[0])
    dbm = np.column_stack([columns.get(name, unheard) for name in transmitters]).astype(float)
    return csr_array((dbm < 0) * (dbm - not_heard_dbm).clip(min=0))


def mknn(survey: Survey, scans: Fingerprints) -> Floats:
    folds = KFold(5, shuffle=True, random_state=0).split(survey.xy)
    return _locate(survey, scans, manhattan_distances, folds)


def sorensen_knn(survey: Survey, scans: Fingerprints) -> Floats:
    place = np.unique(np.column_stack([survey.xy, survey.level]), axis=0, return_inverse=True)[1]
    folds = GroupKFold(5, shuffle=True, random_state=0).split(survey.xy, groups=place)
    return _locate(survey, scans, _sorensen, folds)


def _sorensen(scans: csr_array, known: csr_array) -> Floats:
    scans, known = scans.power(2), known.power(2)
    return np.asarray(manhattan_distances(scans, known) / (scans.sum(1)[:, None] + known.sum(1) + 1e-9))


def _locate(
    survey: Survey, scans: Fingerprints, distance: Distance, folds: Iterable[tuple[Indices, Indices]]
) -> Floats:
    surveyed = strengths(survey.fingerprints, survey)
    errors = np.zeros(len(CHOICES_OF_K))
    for known, held_out in folds:
        tried = np.random.default_rng(0).permutation(held_out)[:SCANS_A_FOLD]
        found = _for_each_k(distance(surveyed[tried], surveyed[known]), survey.xy[known])
        errors += np.linalg.norm(found - survey.xy[tried, None], axis=2).sum(axis=0)

    asked = strengths(scans, survey)
    batches = (asked[start : start + SCANS_AT_ONCE] for start in range(0, asked.shape[0], SCANS_AT_ONCE))
    return np.vstack(
        [_for_each_k(distance(batch, surveyed), survey.xy)[:, errors.argmin()] for batch in batches]
    )


def _for_each_k(distances: Floats, xy: Floats) -> Floats:
    """(scans, choices of k, 2)"""
    most = max(CHOICES_OF_K)
    near = distances.argpartition(most, axis=1)[:, :most]
    near = np.take_along_axis(near, np.take_along_axis(distances, near, 1).argsort(axis=1), 1)
    weight = 1 / (np.take_along_axis(distances, near, 1)[..., None] + 1e-9)
    return np.asarray((weight * xy[near]).cumsum(axis=1) / weight.cumsum(axis=1))[
        :, np.subtract(CHOICES_OF_K, 1)
    ]
