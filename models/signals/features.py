"""What the actor sees of a junction. No feature depends on the junction's shape."""

import numpy as np
from numba import njit

from models.signals.lookahead import Floats, Layout, Queues
from models.signals.policy import FEATURES, Singles
from models.signals.rights import PERMITTED

LOSING, GAINING, STILL_RED = range(3)
SOON_S, LATER_S = 4.0, 12.0
STANDING, SOON, LATER, FAR, GIVING_WAY, URGENCY = range(MEASURES := 6)
CRAWLING = 0.2
"""Of the speed limit."""


@njit(nogil=True, cache=True)
def features_of(layout: Layout, queues: Queues, stage: int, successor: int, facts: Floats) -> Singles:
    """Counts of who would lose right of way to `successor`, gain it or stay at red, and then the `facts`."""
    features = np.zeros(FEATURES, np.float32)
    for each in range(queues.starts[-1]):
        before, after = layout.rights[stage, queues.link[each]], layout.rights[successor, queues.link[each]]
        if before and before == after:
            continue
        column = MEASURES * (LOSING if after < before else GAINING if after > before else STILL_RED)
        due_s, weight = queues.due_s[each], queues.weight[each]
        when = SOON if due_s < SOON_S else LATER if due_s < LATER_S else FAR
        features[column + (STANDING if queues.momentum[each] < CRAWLING else when)] += weight
        features[column + GIVING_WAY] += weight * (before == PERMITTED or after == PERMITTED)
        features[column + URGENCY] += weight / (1 + due_s)
    for column in range(FEATURES):
        counted = column < 3 * MEASURES
        features[column] = np.arcsinh(features[column] if counted else facts[column - 3 * MEASURES]) / 2
    return features
