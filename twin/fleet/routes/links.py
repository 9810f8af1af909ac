"""The tangent graph (Liu and Arimoto 1992): for each bend, the bends that a taut route can go to next.

In a wide hall full of columns this graph grows with the square of the plan. So only a share of it is
worked out in advance, the rest when a search first needs it, and all of it lives in a store of fixed size.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from twin.fleet.routes.mesh import NONE, Indices
from twin.fleet.routes.sight import Sight, look_from_bend

STORED_LINKS = 16_000_000
CROSSINGS_IN_ADVANCE = 200
"""For each triangle of the mesh, which keeps the time to prepare a plan in step with its size."""


class Links(NamedTuple):
    spans: Indices
    """Shape (bends, 2): where each bend's links begin and end in `targets`, or NONE while unknown."""
    targets: Indices
    used: Indices
    """One number: how much of `targets` is filled."""


def new_links(sight: Sight) -> Links:
    spans = np.full((2 * len(sight.corners), 2), NONE, np.int32)
    return Links(spans, np.empty(max(STORED_LINKS, len(sight.seen)), np.int32), np.zeros(1, np.int32))


@njit(cache=True, nogil=True)
def link_in_advance(sight: Sight, links: Links, crossings: int) -> None:
    """Links bends until all are done or their views have crossed so many triangles."""
    for bend in range(len(links.spans)):
        if crossings <= 0:
            return
        crossings -= link(sight, links, bend)


@njit(cache=True, nogil=True)
def link(sight: Sight, links: Links, bend: int) -> int:
    """Stores a bend's links, forgetting all others if the store is full. Returns the triangles crossed."""
    found, crossed = look_from_bend(sight, bend)
    if links.used[0] + found > len(links.targets):
        for other in range(len(links.spans)):
            links.spans[other, 0] = NONE
        links.used[0] = 0
    first = links.used[0]
    for index in range(found):
        links.targets[first + index] = sight.seen[index]
    links.used[0] += found
    links.spans[bend, 0], links.spans[bend, 1] = first, first + found
    return crossed
