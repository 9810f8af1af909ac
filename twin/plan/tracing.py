"""Sorts the ink of a picture into walls, furniture, thin lines, lettering and annotation.

Where walls are drawn with a thickness, filled or as two lines, door swings and dimensions can be told from
them. Where they are single lines, all that is not lettering blocks.
"""

from typing import NamedTuple

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage

from twin.plan.shapes import Mask

INK_CONTRAST = 48
WALL_CONTRAST = 160
SPECK_M = 0.15
HOLLOW_M2 = 1.5
LARGEST_MACHINE_M2 = 40.0
TALLEST_LETTER_M = 1.0
LONGEST_WORD_M = 4.0
LEAST_WORD_STROKES = 4
THINNEST_WALL_M = 0.1
THICKEST_WALL_M = 0.5
LONG_WALL_M = 2.5
SWING_M = (0.45, 2.4)
TOUCHING = np.ones((3, 3))


class Ink(NamedTuple):
    walls: Mask
    furniture: Mask
    thin_lines: Mask
    """Indoors, where they may be partitions as well as markings."""
    lettering: Mask
    annotation: Mask
    """Door swings, and whatever lies outside the walls."""


class Patches:
    """The connected parts of a mask, with a row in each array for each."""

    def __init__(self, mask: Mask, *, diagonal: bool = True) -> None:
        self.labels, count = ndimage.label(mask, TOUCHING if diagonal else None)
        found = ndimage.find_objects(self.labels)
        self.boxes = np.array([(c.start, r.start, c.stop, r.stop) for r, c in found]).reshape(-1, 4)
        self.sides = self.boxes[:, 2:] - self.boxes[:, :2]
        self.extents = self.sides.max(axis=1)
        self.areas = np.bincount(self.labels.ravel(), minlength=count + 1)[1:]

    def cells(self, chosen: Mask) -> Mask:
        mask: Mask = np.append(False, chosen)[self.labels]
        return mask

    def holding(self, mask: Mask) -> Mask:
        return np.bincount(self.labels[mask], minlength=len(self.areas) + 1)[1:] > 0


def ink_cells(picture: Image.Image, pool: int) -> tuple[Mask, Mask]:
    """All that stands out from the paper, and the strongest of it, in cells of `pool` pixels."""
    sample = np.asarray(picture.resize((200, 200), Image.Resampling.NEAREST))
    paper = np.median(sample, axis=(0, 1))
    distance_from_paper = [round(abs(value - level)) for level in paper for value in range(256)]
    red, green, blue = (np.asarray(band) for band in picture.point(distance_from_paper).split())
    ink = _pooled((red > INK_CONTRAST) | (green > INK_CONTRAST) | (blue > INK_CONTRAST), pool)
    return ink, _pooled((red > WALL_CONTRAST) & (green > WALL_CONTRAST) & (blue > WALL_CONTRAST), pool)


def sort_ink(ink: Mask, strong: Mask, cell_m: float) -> Ink:
    lettering = _lettering(ink, cell_m)
    ink = _large(ink & ~lettering, SPECK_M / cell_m)
    floor = Patches(~ink, diagonal=False)
    edge = np.ones_like(ink)
    edge[1:-1, 1:-1] = False
    is_enclosed = ~floor.holding(edge)
    areas_m2 = np.where(is_enclosed, floor.areas * cell_m**2, np.inf)
    is_small = areas_m2 < HOLLOW_M2
    walls = _thick_walls(ink, strong, floor, is_enclosed, cell_m)
    if walls is None:
        walls, nothing = _grown(_large(strong & ink, 4 * SPECK_M / cell_m)) & ink, np.zeros_like(ink)
        return Ink(walls, (ink | floor.cells(is_small)) & ~walls, nothing, lettering, nothing)

    by_walls, indoors = _grown(walls), _between(walls)
    swept = floor.cells(is_small & _are_quarter_discs(floor) & floor.holding(_grown(walls, 5)))
    is_machine = (areas_m2 < LARGEST_MACHINE_M2) & ~floor.holding(by_walls)
    closed = (ink | floor.cells(is_small | is_machine)) & ~swept & ~walls
    bodies = Patches(_grown(_opened(closed, _cells(SPECK_M, cell_m))) & closed)
    furniture = bodies.cells(bodies.holding(indoors))
    thin = Patches(closed & indoors & ~furniture)
    sides_m = thin.sides * cell_m
    is_swing = (sides_m.min(axis=1) >= SWING_M[0]) & (sides_m.max(axis=1) <= SWING_M[1])
    thin_lines = thin.cells(~(is_swing & thin.holding(by_walls)))
    return Ink(walls, furniture, thin_lines, lettering, closed & ~furniture & ~thin_lines)


def _lettering(ink: Mask, cell_m: float) -> Mask:
    """Small patches side by side, nearer to each other than they are tall. Columns stand further apart."""
    patches = Patches(ink)
    heights_m, lengths_m = patches.sides.min(axis=1) * cell_m, patches.extents * cell_m
    is_small = (heights_m <= TALLEST_LETTER_M) & (lengths_m <= LONGEST_WORD_M) & (lengths_m >= SPECK_M / 2)
    is_lettering = np.zeros_like(is_small)
    for index in np.flatnonzero(is_small & (lengths_m > 2 * SPECK_M)):
        left, top, right, bottom = patches.boxes[index]
        cells = patches.labels[top:bottom, left:right] == index + 1
        if _is_rectangle(cells):  # pallets stand side by side too
            is_small[index] = heights_m[index] <= 2 * SPECK_M and lengths_m[index] <= TALLEST_LETTER_M
        elif lengths_m[index] >= 2 * heights_m[index]:  # letters that have run together
            is_lettering[index] = _strokes_across(cells) >= LEAST_WORD_STROKES
    small = np.flatnonzero(is_small & (is_lettering | (lengths_m <= TALLEST_LETTER_M)))
    boxes = shapely.box(*patches.boxes[small].T)
    reach = np.minimum(0.6 * lengths_m[small], TALLEST_LETTER_M / 2) / cell_m
    one, other = shapely.STRtree(boxes).query(boxes, "dwithin", distance=reach)
    beside = ~shapely.covers(boxes[one], boxes[other]) & ~shapely.covers(boxes[other], boxes[one])
    is_lettering[small[np.append(one[beside], other[beside])]] = True
    return patches.cells(is_lettering)


def _strokes_across(cells: Mask) -> int:
    """How often a line along the middle meets ink."""
    lying = cells if cells.shape[1] >= cells.shape[0] else cells.T
    return int(ndimage.label(lying[len(lying) // 2])[1])


def _is_rectangle(cells: Mask) -> bool:
    return all(side[:2].any(axis=0).all() for side in (cells, cells[::-1], cells.T, cells.T[::-1]))


def _thick_walls(ink: Mask, strong: Mask, floor: Patches, is_enclosed: Mask, cell_m: float) -> Mask | None:
    """None unless such walls reach round a good part of what is drawn."""
    is_cavity = is_enclosed & ~floor.holding(_opened(~ink, _cells(THICKEST_WALL_M, cell_m)))
    cavities = floor.cells(is_cavity & (floor.extents >= 3 * floor.sides.min(axis=1)))
    cavities |= floor.cells(is_cavity & (floor.areas < 0.5 * floor.sides.prod(axis=1)))
    body = (strong & ink) | (_grown(cavities, 5) & (ink | cavities))
    thick = _opened(body, _cells(THINNEST_WALL_M, cell_m))
    if _between(_large(thick, LONG_WALL_M / cell_m)).sum() <= 0.25 * _between(ink).sum():
        return None
    walls = _large(thick, 2 * SPECK_M / cell_m)
    return walls | (_grown(walls) & ink)  # the soft edge of a line belongs to it


def _are_quarter_discs(patches: Patches) -> Mask:
    """The floor that a door sweeps, where its threshold is drawn too. A whole disc has its centre central."""
    rows, columns = np.indices(patches.labels.shape, sparse=True)
    sums = [
        np.bincount(patches.labels.ravel(), np.broadcast_to(along + 0.5, patches.labels.shape).ravel())[1:]
        for along in (columns, rows)
    ]
    centres = (np.column_stack(sums) / patches.areas[:, None] - patches.boxes[:, :2]) / patches.sides
    is_square = patches.sides.min(axis=1) > 0.75 * patches.extents
    is_quarter: Mask = np.abs(patches.areas / patches.sides.prod(axis=1) - np.pi / 4) < 0.08
    return np.asarray(is_quarter & is_square & (np.abs(centres - 0.5) > 0.04).all(axis=1))


def _between(mask: Mask) -> Mask:
    """The cells that have some of the mask on both sides of them, in their row or in their column."""
    spans = [
        np.maximum.accumulate(mask, axis) & np.flip(np.maximum.accumulate(np.flip(mask, axis), axis), axis)
        for axis in (0, 1)
    ]
    return np.asarray(spans[0] | spans[1])


def _cells(length_m: float, cell_m: float) -> int:
    """An odd number, and more than a thin line covers."""
    return max(3, int(length_m / cell_m) | 1)


def _grown(mask: Mask, side: int = 3) -> Mask:
    return np.asarray(ndimage.maximum_filter(mask, side))


def _opened(mask: Mask, side: int) -> Mask:
    """Those parts into which a square fits."""
    return _grown(ndimage.minimum_filter(mask, side, mode="constant"), side)


def _large(mask: Mask, least_cells_across: float) -> Mask:
    patches = Patches(mask)
    return patches.cells(patches.extents >= least_cells_across)


def _pooled(mask: NDArray[np.bool_], pool: int) -> Mask:
    """Coarser cells, counted from the bottom-left corner. One inked pixel inks its cell."""
    padded = np.pad(mask, ((-mask.shape[0] % pool, 0), (0, -mask.shape[1] % pool)))
    return np.asarray(padded.reshape(len(padded) // pool, pool, -1, pool).any(axis=(1, 3)))
