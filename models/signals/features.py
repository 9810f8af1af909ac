"""What the actor sees of a junction. No feature depends on the junction's shape."""

import numpy as np
from numba import njit

from models.signals.lookahead import Floats, Layout, Queues
from models.signals.policy import FEATURES, Singles
from models.signals.rights import PERMITTED

LOSING, GAINING, STILL_RED = range(3)
SOON_S, LATER_S = 4.0, 12.0
MEASURES = 6


@njit(nogil=True, cache=True)
def features_of(layout: Layout, queues: Queues, stage: int, successor: int, facts: Floats) -> Singles:
    """Counts of those who would lose right of way, gain it or stay at red if `successor` came, then `facts`."""
    features = np.zeros(FEATURES, np.float32)
    for each in range(queues.starts[-1]):
        before, after = layout.rights[stage, queues.link[each]], layout.rights[successor, queues.link[each]]
        if before and before == after:
            continue
        column = MEASURES * (LOSING if after < before else GAINING if after > before else STILL_RED)
        due_s, weight = queues.due_s[each], queues.weight[each]
        if queues.momentum[each] < 0.2:
            features[column] += weight
        else:
            features[column + (1 if due_s < SOON_S else 2 if due_s < LATER_S else 3)] += weight
        features[column + 4] += weight * (before == PERMITTED or after == PERMITTED)
        features[column + 5] += weight / (1 + due_s)
    for column in range(FEATURES):
        counted = column < 3 * MEASURES
        features[column] = np.arcsinh(features[column] if counted else facts[column - 3 * MEASURES]) / 2
    return features
