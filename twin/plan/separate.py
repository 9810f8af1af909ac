"""Finds the drawings that stand apart on a sheet, from a coarse grid of where it has ink."""

import numpy as np
from scipy import ndimage

from twin.plan.shapes import Floats, Mask

GRID_SIDE = 600
GAP_CELLS = 9
"""Ink that is closer than this belongs together."""
LEAST_SHARE = 0.08
"""Of the largest drawing's area. A smaller patch is a title or a symbol."""
LEAST_FRAMED_SHARE = 0.05
"""Of the frame's area. Smaller patches are as likely the machines in a hall."""
FRAME_SPAN = 0.9
MOST_DRAWINGS = 12
TOUCHING = np.ones((3, 3))


def separate_drawings(ink: Mask) -> Floats:
    """(drawing, 4): the least column and row and the greatest, with a margin. Empty if it is all one."""
    boxes = _clusters(ink)
    if len(boxes) == 1:
        whole = boxes[0]
        patches, _ = ndimage.label(ink, TOUCHING)
        spans = _sides(_boxes(patches)) / _sides(_boxes(ink.astype(int)))
        frames = np.flatnonzero((spans >= FRAME_SPAN).all(axis=1)) + 1
        boxes = _clusters(ink & ~np.isin(patches, frames))
        shares = _sides(boxes).prod(axis=1) / _sides(whole).prod()
        boxes = boxes[(shares >= LEAST_FRAMED_SHARE) & (shares < FRAME_SPAN**2)]
    in_reading_order: Floats = boxes[np.lexsort((boxes[:, 0], boxes[:, 1] // (GRID_SIDE / 6)))]
    return in_reading_order[:MOST_DRAWINGS]


def _clusters(ink: Mask) -> Floats:
    covered = ndimage.maximum_filter(np.pad(ink, GAP_CELLS), GAP_CELLS)
    while True:  # boxes that overlap become one
        boxes, before = _boxes(ndimage.label(covered)[0]), covered.sum()
        for left, top, right, bottom in boxes.astype(int):
            covered[top:bottom, left:right] = True
        if covered.sum() == before:
            areas = _sides(boxes).prod(axis=1)
            large: Floats = boxes[areas >= LEAST_SHARE * areas.max(initial=0)]
            return large - GAP_CELLS


def _boxes(patches: np.ndarray) -> Floats:
    found = ndimage.find_objects(patches)
    corners = [(columns.start, rows.start, columns.stop, rows.stop) for rows, columns in found]
    return np.array(corners, dtype=float).reshape(-1, 4)


def _sides(boxes: Floats) -> Floats:
    return boxes[..., 2:] - boxes[..., :2]
