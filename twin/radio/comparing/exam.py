"""Which scans every model is trained on, and which it is then tested on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from models.locating.readings import Indices
from twin.errors import InputError
from twin.radio.comparing.labels import choose_labels
from twin.radio.comparing.request import ComparisonRequest, Split
from twin.radio.comparing.scores import Truth
from twin.radio.merging import merge, take
from twin.radio.splits import held_out_folds
from twin.radio.survey import Survey

ENOUGH_SCANS = 3000
"""No more folds are held out once this many scans have been, as each fold costs every model a fit."""
TESTED_SHARES = {Split.RANDOM_80_20: 0.2, Split.RANDOM_70_30: 0.3}


class Fold(NamedTuple):
    training: Indices
    tested: Indices


@dataclass(frozen=True)
class Exam:
    truth: Truth
    folds: dict[Split, list[Fold]]
    """The headline split comes first."""

    def describe(self, split: Split) -> str:
        folds = self.folds[split]
        tested, trained = sum(len(fold.tested) for fold in folds), len(folds[0].training)
        if len(folds) == 1:
            return f"{tested:,} scans tested, after training on {trained:,} others"
        return f"{tested:,} scans tested in {len(folds)} folds, each after training on about {trained:,}"


def set_exam(survey: Survey, test: Survey | None, request: ComparisonRequest) -> Exam:
    scans, knows_levels, whole = len(survey.level), True, survey
    if test:
        whole, knows_levels = _with_test(survey, test)
        folds = {Split.TEST_FILE: [Fold(np.arange(scans), np.arange(scans, len(whole.level)))]}
    else:
        headline = Split.TIME_BLOCKS if survey.names_places else Split.PLACES
        folds = {headline: _until_enough(_folds(held_out_folds(survey, request.folds, request.seed)))}
    rank = np.random.default_rng(request.seed).permutation(scans)
    for split in request.splits:
        if split == Split.K_FOLD:
            folds[split] = _folds(rank % request.folds)
        else:
            folds[split] = _folds((rank >= scans * TESTED_SHARES[split]).astype(np.int64))[:1]
    if not all(folds.values()):
        raise InputError("the survey is too small to hold any of it out. Record scans at more places.")
    labels = choose_labels(take(whole, np.arange(scans)), request.labels, knows_levels)
    return Exam(Truth(whole, labels, knows_levels), folds)


def _folds(fold_of_scan: Indices) -> list[Fold]:
    masks = (fold_of_scan == number for number in np.unique(fold_of_scan))
    return [Fold(np.flatnonzero(~tested), np.flatnonzero(tested)) for tested in masks if not tested.all()]


def _until_enough(folds: Sequence[Fold]) -> list[Fold]:
    tested = np.cumsum([len(fold.tested) for fold in folds])
    return list(folds[: int(np.searchsorted(tested, ENOUGH_SCANS)) + 1])


def _with_test(survey: Survey, test: Survey) -> tuple[Survey, bool]:
    """Both as one, so that they number their levels alike, and whether the test's levels are known."""
    if survey.names_places != test.names_places:
        wanted = "name places" if survey.names_places else "give x and y"
        raise InputError(f"the test file must {wanted}, as the survey does.")
    if not set(survey.fingerprints.transmitters) & set(test.fingerprints.transmitters):
        raise InputError("the test file names none of the survey's transmitters. Is it of the same site?")
    if survey.names_places:
        return merge([survey, test]), True
    lacks_building = test.levels[0].building is None and len({each.building for each in survey.levels}) > 1
    if test.names_floors and survey.names_floors and not lacks_building:
        return merge([survey, test]), True
    knows_levels = len(survey.levels) == len(test.levels) == 1
    on_first_level = replace(
        test, levels=survey.levels[:1], level=np.zeros_like(test.level), names_floors=survey.names_floors
    )
    return merge([survey, on_first_level]), knows_levels
