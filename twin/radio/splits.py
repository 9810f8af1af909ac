"""The honest split of a survey, for a model's expected error and for comparing models.

Roberts et al., Cross-validation Strategies for Data with Temporal, Spatial, Hierarchical, or Phylogenetic
Structure (2017). Scans taken moments apart are near copies, so a random split would promise far too much.
"""

import numpy as np

from models.locating.places import shuffled_blocks
from models.locating.readings import Indices
from twin.radio.survey import Survey


def held_out_folds(survey: Survey, folds: int = 5, seed: int = 0) -> Indices:
    """(scans,), the fold in which each scan is held out. A tiny survey leaves some folds empty.

    Places leave whole. Where places are only named, a classifier must have seen each of them, so each
    place's scans leave in unbroken blocks of time instead, or of file order.
    """
    random = np.random.default_rng(seed)
    if survey.names_places:
        return _blocks_of_time(survey, folds, random)
    return shuffled_blocks(survey.xy, survey.level.astype(np.int64), random) % folds


def _blocks_of_time(survey: Survey, folds: int, random: np.random.Generator) -> Indices:
    scans = len(survey.level)
    in_order = np.arange(scans) if survey.time_s is None else np.argsort(survey.time_s, kind="stable")
    fold = np.empty(scans, np.int64)
    for place in np.unique(survey.level):
        rows = in_order[survey.level[in_order] == place]
        fold[rows] = random.permutation(folds)[np.arange(len(rows)) * folds // len(rows)]
    return fold
