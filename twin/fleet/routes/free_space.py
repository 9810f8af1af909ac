"""Where the robot's centre may be: the footprint, less every obstacle grown by the robot's radius.

This is the configuration space of Lozano-Pérez and Wesley (1979). Corners are grown square, not round, so
that a robot takes each with one turn and the search has few corners to try.
"""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.fleet.routes.gaps import lanes
from twin.fleet.routes.outlines import Floats, Outlines, Shapes, chains_of, segments_of
from twin.plan.model import Plan
from twin.plan.shapes import single_parts

MITRE_LIMIT = 1.42
"""In radii. A right angle keeps its tip; sharper ones are cut off."""

HAIR_M = 1e-6
"""Gives lines a thickness at radius 0, and seals the point where two cells touch diagonally."""

SNAP_M = 1e-7
"""Unsnapped, GEOS can fail on edges that nearly coincide, or leave edges too short to have a direction."""

BUFFER_ERROR = 0.002
"""A share of the distance. GEOS skips the join at a very slight bend, and falls short by up to 0.13%."""


def fits_one_cell(plan: Plan, radius_m: float) -> bool:
    """On such a map square corners lose nothing: every move from cell to cell stays open."""
    return plan.cell_m is not None and radius_m <= plan.cell_m / 2


def free_space(plan: Plan, outlines: Outlines, radius_m: float) -> BaseGeometry:
    if plan.cell_m is not None and fits_one_cell(plan, radius_m):
        return _between_cells(plan, outlines, radius_m, plan.cell_m)
    growth_m = radius_m * (1 + BUFFER_ERROR) + HAIR_M
    blocked = shapely.union_all(_checked_growth(outlines.shapes, growth_m, radius_m))
    free = _areas(plan.footprint.difference(blocked, grid_size=SNAP_M))
    reopened = lanes(outlines, free, growth_m)
    indoors = shapely.union_all(reopened[shapely.intersects(plan.footprint, reopened)])
    return _areas(shapely.union_all([free, indoors], grid_size=SNAP_M))


def _between_cells(plan: Plan, outlines: Outlines, radius_m: float, cell_m: float) -> BaseGeometry:
    """Every radius up to half a cell leaves the same shape, so draw it for a quarter and slide its sides.

    A buffer of nearly half a cell would lose the sliver that a robot one cell wide drives along.
    """
    growth_m = min(radius_m + HAIR_M, cell_m / 2 - HAIR_M / 10)
    origin = np.array(plan.bounds[:2])

    def slide(points: Floats) -> Floats:
        cell_corners = origin + np.round((points - origin) / cell_m) * cell_m
        moved: Floats = cell_corners + np.sign(points - cell_corners) * growth_m
        return moved

    blocked = shapely.union_all(_grown(outlines.shapes, cell_m / 4))
    return shapely.transform(_areas(plan.footprint.difference(blocked)), slide)


def _checked_growth(shapes: Shapes, growth_m: float, radius_m: float) -> Shapes:
    """GEOS can lose part of a line that doubles back, so any shape that falls short is grown edge by edge."""
    grown = _grown(shapes, growth_m)
    rims = shapely.boundary(grown)
    shapely.prepare(grown)
    shapely.prepare(rims)
    short = ~shapely.covers(grown, shapes) | shapely.dwithin(rims, shapes, radius_m)
    edges = shapely.linestrings(segments_of(chains_of(shapes[short])))
    solids = shapes[short & (shapely.get_dimensions(shapes) == 2)]
    return np.concatenate([grown[~short], solids, _grown(edges, growth_m)])


def _grown(shapes: Shapes, growth_m: float) -> Shapes:
    """Each on its own: one buffer of a whole drawing takes quadratic time, a union of small ones does not."""
    with np.errstate(divide="ignore", invalid="ignore"):  # raised by the same lines that double back
        return np.asarray(
            shapely.buffer(shapes, growth_m, cap_style="square", join_style="mitre", mitre_limit=MITRE_LIMIT)
        )


def _areas(geometry: BaseGeometry) -> BaseGeometry:
    parts = single_parts(geometry)
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
