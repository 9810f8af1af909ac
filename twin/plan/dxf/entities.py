"""Turns one DXF entity into shapely geometry or a label, in the coordinates of its block."""

import cmath
import math
import statistics
from collections.abc import Iterator
from itertools import groupby, pairwise

import numpy as np
import shapely
from ezdxf.entities.dxfgfx import DXFGraphic
from ezdxf.entities.lwpolyline import LWPolyline
from ezdxf.entities.mtext import MText
from ezdxf.entities.spline import Spline
from ezdxf.entities.text import Text
from ezdxf.math import Vec3
from ezdxf.path import Path, from_vertices, make_path
from shapely.geometry.base import BaseGeometry

from twin.plan.model import Label
from twin.plan.shapes import Floats, polygons_of

LINES = {"LINE", "LWPOLYLINE", "POLYLINE", "ARC", "CIRCLE", "ELLIPSE", "SPLINE", "3DFACE"}
FILLS = {"HATCH", "MPOLYGON", "SOLID", "TRACE"}
CURVE_ERROR = 0.0005
"""How far a flattened curve may stray, as a share of its size. The unit is not known yet."""
MOST_FIT_POINTS = 1_000
"""More are joined by straight lines, as fitting a spline takes memory by the square of their number."""
FARTHEST_COORDINATE = 1e11
"""Beyond any place on Earth, even in millimetres."""
SWING_RAD = (math.radians(25), math.radians(125))
NO_ARC = np.full((3, 2), np.nan)
LETTER_WIDTH = 0.8
"""As a share of the text's height."""


def entity_shapes(entity: DXFGraphic) -> Iterator[tuple[BaseGeometry, Floats]]:
    """Each shape, with its arc as in `Strokes.arcs`."""
    if isinstance(entity, Spline) and len(entity.fit_points) > MOST_FIT_POINTS:
        path = from_vertices(entity.fit_points, close=entity.closed)
    else:
        path = make_path(entity)
    parts = [_points(part) for part in (path.sub_paths() if path.has_sub_paths else [path])]
    parts = [points for points in parts if len(points) > 1 and (points != points[0]).any()]
    if entity.dxftype() in FILLS:
        rings = [shapely.make_valid(shapely.Polygon(points)) for points in parts if len(points) > 2]
        yield from ((polygon, NO_ARC) for polygon in polygons_of(_filled(rings)))
        return
    for points in parts:
        line, arc = shapely.linestrings(points), _swing_arc(points)
        if arc is NO_ARC and (width := abs(_width(entity))):
            require_usable(np.array([width]))
            yield line.buffer(width / 2, cap_style="flat", join_style="mitre"), arc
        else:
            yield line, arc


def entity_label(entity: Text | MText) -> Label:
    """Placed at about the middle of the text, whatever its alignment."""
    if isinstance(entity, MText):
        lines = str(entity.plain_text(fast=False)).splitlines() or [""]
        height = entity.dxf.char_height
        row, column = divmod(entity.dxf.attachment_point - 1, 3)
        across = (1 - column) * LETTER_WIDTH * height * max(map(len, lines)) / 2
        offset = Vec3(across, (row - 1) * height * len(lines) / 2)
        middle = entity.dxf.insert + offset.rotate_deg(entity.get_rotation())
    else:
        lines, height = [entity.plain_text()], entity.dxf.height
        _, anchor, far_end = entity.get_placement()
        across = {0: 0.5, 2: -0.5}.get(entity.dxf.halign, 0) * LETTER_WIDTH * height * len(lines[0])
        up = 0 if entity.dxf.halign == 4 else {2: 0, 3: -0.5}.get(entity.dxf.valign, 0.5) * height
        anchor = anchor if far_end is None else anchor.lerp(far_end)
        middle = entity.ocs().to_wcs(anchor + Vec3(across, up).rotate_deg(entity.dxf.rotation))
    return Label(" ".join(" ".join(lines).split()), middle.x, middle.y)


def require_usable(coordinates: Floats) -> None:
    if not (np.abs(coordinates) < FARTHEST_COORDINATE).all():
        raise ValueError("a coordinate is not a usable number")


def _filled(rings: list[BaseGeometry]) -> BaseGeometry:
    """A ring inside a ring is an island. By halves, or each island would mean redoing all before it."""
    if len(rings) < 2:
        return shapely.MultiPolygon(list(polygons_of(rings[0])) if rings else [])
    return _filled(rings[: len(rings) // 2]).symmetric_difference(_filled(rings[len(rings) // 2 :]))


def _points(path: Path) -> Floats:
    points = np.array([vertex.xyz for vertex in path.control_vertices()]).reshape(-1, 3)
    require_usable(points)
    if path.has_curves:
        # ezdxf would subdivide for ever to meet a tolerance that is finer than the numbers themselves.
        tolerance = max(np.ptp(points, axis=0).max() * CURVE_ERROR, np.abs(points).max() * 1e-12, 1e-12)
        points = np.array([vertex.xyz for vertex in path.flattening(tolerance, 2)])
        if path.is_closed:
            points[-1] = points[0]
    return points[:, :2]


def _width(entity: DXFGraphic) -> float:
    if isinstance(entity, LWPolyline):
        return float(entity.dxf.const_width or np.median(entity.get_points("se")))
    return float(entity.dxf.default_start_width) if entity.dxftype() == "POLYLINE" else 0.0


def _swing_arc(points: Floats) -> Floats:
    """The one circular arc in a line, which may draw a leaf as well and may come as straight pieces."""
    if not 5 <= len(points) <= 100:
        return NO_ARC
    corners = (points @ np.array([1, 1j])).tolist()
    steps = [abs(after - before) for before, after in pairwise(corners)]
    # A leaf is one long step, and an arc is many short ones.
    longest_in_arc = 2.5 * statistics.median(steps)
    runs = [
        list(run) for short, run in groupby(range(len(steps)), lambda i: steps[i] <= longest_in_arc) if short
    ]
    run = max(runs, key=len)
    on_arc = corners[run[0] : run[-1] + 2]
    start, middle, end = on_arc[0], on_arc[len(on_arc) // 2], on_arc[-1]
    if len(on_arc) < 5 or middle in (start, end):
        return NO_ARC
    # The two chords through any point of an arc turn by half its sweep.
    half_sweep = cmath.phase((end - middle) / (middle - start))
    if not SWING_RAD[0] <= 2 * abs(half_sweep) <= SWING_RAD[1]:
        return NO_ARC
    centre = (start + end) / 2 + 0.5j * (end - start) / math.tan(half_sweep)
    radius = abs(start - centre)
    if any(abs(abs(corner - centre) - radius) > 0.01 * radius for corner in on_arc):
        return NO_ARC
    return np.array([(point.real, point.imag) for point in (centre, start, end)])
