"""The whole of a DXF's model space, in its own units, and the part of it that a crop holds."""

import numpy as np
import shapely
from PIL import Image, ImageDraw

from twin.errors import InputError
from twin.plan.dxf.strokes import Sketch, Strokes
from twin.plan.model import Bounds, Layer, Plan, Role
from twin.plan.shapes import Shapes, extents, largest, outlines, segments

MOST_SHOWN = 30_000
STRAY_REACH = 20
"""Times the distance from the middle within which nine shapes in ten lie."""


def cropped(sketch: Sketch, crop: Bounds) -> Sketch:
    """Lines that cross the crop's edge are cut there."""
    box, strokes = shapely.box(*crop), sketch.strokes
    shapely.prepare(box)
    is_whole = shapely.covers(box, strokes.shapes)
    crossing = np.flatnonzero(~is_whole & shapely.intersects(box, strokes.shapes))
    pieces, owners = shapely.get_parts(
        shapely.clip_by_rect(outlines(strokes.shapes[crossing]), *crop), return_index=True
    )
    rows = np.concatenate([np.flatnonzero(is_whole), crossing[owners]])
    if not len(rows):
        raise InputError("nothing is drawn inside the crop. Choose other corners.")
    arcs = np.where(is_whole[rows, None, None], strokes.arcs[rows], np.nan)
    shapes = np.concatenate([strokes.shapes[is_whole], pieces])
    labels = tuple(label for label in sketch.labels if shapely.contains_xy(box, label.x, label.y))
    return Sketch(Strokes(shapes, strokes.layers[rows], strokes.hints[rows], arcs), labels, sketch.notes)


def sheet_view(name: str, sketch: Sketch) -> Plan:
    shown = largest(sketch.strokes.shapes, MOST_SHOWN)
    whole = shapely.box(*_bounds_without_far_strays(shown))
    lines = shapely.simplify(outlines(shown), whole.length / 50_000)
    nothing = shapely.GeometryCollection()
    layer = Layer("sheet", Role.WALL, shapely.GeometryCollection(list(lines)), nothing)
    return Plan(name, "", (layer,), whole, sketch.labels)


def drawings_on(view: Plan) -> tuple[Bounds, ...]:
    from twin.plan.separate import GRID_SIDE, separate_drawings  # SciPy, which a plain read does without

    left, _, _, top = view.bounds
    cell = max(view.width_m, view.height_m) / GRID_SIDE
    if not cell:
        return ()
    grid = Image.new("1", (GRID_SIDE + 1, GRID_SIDE + 1))
    pen = ImageDraw.Draw(grid)
    ends, _ = segments(shapely.get_parts(shapely.simplify(view.layers[0].shapes, cell)))
    for line in ((ends - (left, top)) / (cell, -cell)).clip(-1, GRID_SIDE + 1).reshape(-1, 4).tolist():
        pen.line(line, fill=1)
    boxes = separate_drawings(np.array(grid)) * (cell, -cell, cell, -cell) + (left, top, left, top)
    digits = 1 - int(np.floor(np.log10(cell)))
    return tuple((x1, y2, x2, y1) for x1, y1, x2, y2 in boxes.round(digits).tolist())


def _bounds_without_far_strays(shapes: Shapes) -> Bounds:
    """One dot a mile off would shrink all else to nothing. It can still be panned to."""
    centres = shapely.get_coordinates(shapely.centroid(shapely.envelope(shapes)))
    distances = np.linalg.norm(centres - np.quantile(centres, 0.5, axis=0, method="lower"), axis=1)
    reach = STRAY_REACH * max(np.quantile(distances, 0.9, method="lower"), np.median(extents(shapes)))
    left, bottom, right, top = shapely.total_bounds(shapes[distances <= reach]).tolist()
    return left, bottom, right, top
