"""A binary tree of bounding boxes (Kay and Kajiya 1986), and the triangle that it finds under a point.

The tree is stored like a heap: box 1 is the root, box i holds boxes 2i and 2i + 1, and the second half of
the array is the shapes' own boxes.
"""

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from twin.fleet.routes.mesh import NONE, Records
from twin.fleet.routes.outlines import Floats


def neighbours_together(shapes: Floats) -> Floats:
    """Reorders (shapes, points, 2) so that what is near on the floor is near in the array."""
    return np.asarray(shapes[KDTree(shapes.mean(axis=1), leafsize=2).indices])


def box_tree(shapes: Floats) -> Floats:
    """Shape (boxes, 4): least x, least y, greatest x, greatest y. Spare leaves hold nothing."""
    leaves = 1 << len(shapes).bit_length()
    boxes = np.tile([np.inf, np.inf, -np.inf, -np.inf], (2 * leaves, 1))
    boxes[leaves : leaves + len(shapes)] = np.hstack([shapes.min(axis=1), shapes.max(axis=1)])
    while leaves > 1:
        children = boxes[leaves : 2 * leaves].reshape(-1, 2, 4)
        boxes[leaves // 2 : leaves] = np.hstack(
            [children[..., :2].min(axis=1), children[..., 2:].max(axis=1)]
        )
        leaves //= 2
    return boxes


@njit(cache=True, nogil=True)
def triangle_at(edges: Records, boxes: Floats, x: float, y: float) -> int:
    """The triangle that holds the point, edges included, or NONE."""
    leaves = len(boxes) // 2
    box = 1
    while box:
        if boxes[box, 0] <= x <= boxes[box, 2] and boxes[box, 1] <= y <= boxes[box, 3]:
            if box < leaves:
                box *= 2
                continue
            first = 3 * (box - leaves)
            a, b, c = edges[first], edges[first + 1], edges[first + 2]
            if (
                (a.x - x) * (b.y - y) >= (a.y - y) * (b.x - x)
                and (b.x - x) * (c.y - y) >= (b.y - y) * (c.x - x)
                and (c.x - x) * (a.y - y) >= (c.y - y) * (a.x - x)
            ):
                return box - leaves
        box = next_branch(box)
    return NONE


@njit(cache=True, nogil=True)
def next_branch(box: int) -> int:
    """The box to visit after this one and all inside it, or 0 when the walk is over."""
    while box % 2:
        box //= 2
    return box + 1 if box else 0
