"""Where the robot's centre may be: the footprint, less every obstacle grown by the robot's radius.

This is the configuration space of Lozano-Pérez and Wesley (1979). Corners are grown square, not round, so
that a robot takes each with one turn and the search has few corners to try.
"""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.fleet.routes.outlines import Outlines, single_parts
from twin.plan.model import Plan

MITRE_LIMIT = 1.42
"""In radii. A right angle keeps its tip; sharper ones are cut off."""

HAIR_M = 1e-6
"""Gives lines a thickness at radius 0, and seals the point where two cells touch diagonally."""

BUFFER_ERROR = 0.002
"""As a share of the distance. GEOS skips the join at a very slight bend, and so falls short by up to 0.13%."""


def fits_one_cell(plan: Plan, radius_m: float) -> bool:
    """On such a map square corners lose nothing: every move from cell to cell stays open."""
    return plan.cell_m is not None and radius_m <= plan.cell_m / 2


def free_space(plan: Plan, outlines: Outlines, radius_m: float) -> BaseGeometry:
    if plan.cell_m is not None and fits_one_cell(plan, radius_m):
        # A robot exactly one cell wide still needs a sliver of floor to drive along.
        growth_m = min(radius_m + HAIR_M, plan.cell_m / 2 - HAIR_M / 10)
    else:
        growth_m = radius_m * (1 + BUFFER_ERROR) + HAIR_M

    # One buffer of the whole drawing takes quadratic time; a union of small buffers does not.
    shapes = np.concatenate([outlines.solids, outlines.lines, outlines.dots])
    grown = shapely.buffer(shapes, growth_m, cap_style="square", join_style="mitre", mitre_limit=MITRE_LIMIT)
    free = plan.footprint.difference(shapely.union_all(grown))
    parts = single_parts(free)
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
