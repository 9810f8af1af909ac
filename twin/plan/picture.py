"""A picture of a plan, or a page of a PDF, with its scale and orientation."""

import math

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image
from shapely.affinity import affine_transform

from twin.errors import InputError
from twin.plan.backdrops import as_png
from twin.plan.cells import cell_polygons
from twin.plan.chosen_roles import with_chosen_roles
from twin.plan.footprint import building_footprint
from twin.plan.model import Backdrop, Bounds, Layer, Plan, Role
from twin.plan.options import PlanOptions
from twin.plan.separate import GRID_SIDE, separate_drawings
from twin.plan.sheet import Sheet
from twin.plan.tracing import LONG_WALL_M, ink_cells, sort_ink
from twin.plan.units import POSSIBLE_SIZES, is_possible_building

STEPS = {"right": (1, 0), "left": (-1, 0), "up": (0, -1), "down": (0, 1)}
"""Each direction as a step in columns and rows."""
LAYERS = {
    "walls": Role.WALL,
    "furniture": Role.EQUIPMENT,
    "thin lines": Role.WALL,
    "lettering": Role.DRAWING,
    "annotation": Role.DRAWING,
}
"""In the order of `Ink`."""
TRACED = "Walls and furniture were traced from the picture. Check what a robot can reach."
THIN_LINES = "Thin lines indoors count as walls. If they are markings, give their layer the role drawing."
TRACING_CELL_M = 0.04
MAX_TRACED_SIDE = 2000

Box = tuple[int, int, int, int]
"""The first column and row, and those after the last."""


class PictureSource:
    def __init__(self, name: str, rgba: Image.Image, pages: int) -> None:
        self._name, self._pages = name, pages
        self._picture = Image.new("RGB", rgba.size, "white")
        self._picture.paste(rgba, mask=rgba)

    def plan(self, options: PlanOptions) -> Plan:
        scale = options.metres_per_pixel
        if scale is None:
            raise InputError(
                f"a picture has no scale of its own. It is {self._picture.width} pixels wide: divide the "
                "width that it shows, in metres, by that and give the result as --metres-per-pixel."
            )
        box = self._box(options.crop)
        picture = _turned(self._picture.crop(box), options)
        width_m, height_m = picture.width * scale, picture.height * scale
        if not is_possible_building(width_m, height_m):
            raise InputError(
                f"at {scale:g} metres per pixel it shows {width_m:.3g} × {height_m:.3g} m, but "
                f"{POSSIBLE_SIZES}. Check --metres-per-pixel."
            )
        left, bottom = (self._corner_px(box, options) * scale).tolist()
        bounds = (left, bottom, left + width_m, bottom + height_m)
        layers = _traced(picture, scale, bounds)
        blocking = shapely.get_parts([layer.shapes for layer in layers if layer.role is not Role.DRAWING])
        footprint = building_footprint(blocking[~shapely.is_empty(blocking)])
        if not footprint.area:
            raise InputError("the picture is blank: nothing stands out from its background.")
        has_thin_lines = "thin lines" not in options.roles and layers[2].shapes.length > LONG_WALL_M
        notes = (TRACED, THIN_LINES) if has_thin_lines else (TRACED,)
        plan = Plan(
            self._name, "m", layers, footprint, backdrop=Backdrop(as_png(picture), bounds), notes=notes
        )
        return with_chosen_roles(plan, options)

    def sheet(self) -> Sheet:
        width, height = self._picture.size
        pool = math.ceil(max(width, height) / GRID_SIDE)
        boxes = separate_drawings(ink_cells(self._picture, pool)[0]) * pool
        boxes[:, 1::2] -= -height % pool  # cells are counted from the bottom
        return Sheet(
            kind="picture",
            bounds=(0, 0, width, height),
            layers=tuple(LAYERS),
            pages=self._pages,
            drawings=boxes.clip(0, (width, height) * 2).tolist(),
        )

    def view(self) -> Plan:
        bounds = (-0.5, 0.5 - self._picture.height, self._picture.width - 0.5, 0.5)
        return Plan(
            self._name, "", (), shapely.box(*bounds), backdrop=Backdrop(as_png(self._picture), bounds)
        )

    def building_size(self, options: PlanOptions) -> None:
        return None

    def _box(self, crop: Bounds | None) -> Box:
        width, height = self._picture.size
        corners = np.clip(crop or (0, 0, width, height), 0, (width, height) * 2)
        left, top, right, bottom = corners.round().astype(int).tolist()
        if left == right or top == bottom:
            raise InputError(f"the crop lies outside the picture, which has {width} × {height} pixels.")
        return left, top, right, bottom

    def _corner_px(self, box: Box, options: PlanOptions) -> NDArray[np.float64]:
        """The least x and y that the box shows. The origin is its pixel's centre, whatever the crop."""
        axes = np.array([STEPS[options.x_axis], STEPS[options.y_axis]], dtype=float)
        whole, part = (np.reshape(each, (2, 2)) @ axes.T for each in (self._box(None), box))
        origin = whole.min(axis=0) if options.origin_px is None else axes @ np.add(options.origin_px, 0.5)
        return np.asarray(part.min(axis=0) - origin)


def _turned(picture: Image.Image, options: PlanOptions) -> Image.Image:
    """The picture with +x to the right and +y up."""
    if np.dot(STEPS[options.x_axis], STEPS[options.y_axis]):
        raise InputError(
            f"x points {options.x_axis} and y points {options.y_axis}, which is no right angle. "
            "Give both --x-axis and --y-axis."
        )
    if options.x_axis in ("up", "down"):
        picture = picture.transpose(Image.Transpose.TRANSPOSE)
    if options.x_axis in ("left", "up"):
        picture = picture.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
    if options.y_axis in ("right", "down"):
        picture = picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    return picture


def _traced(picture: Image.Image, metres_per_pixel: float, bounds: Bounds) -> tuple[Layer, ...]:
    pool = max(1, int(TRACING_CELL_M / metres_per_pixel), math.ceil(max(picture.size) / MAX_TRACED_SIDE))
    cell_m = pool * metres_per_pixel
    to_metres = (cell_m, 0, 0, cell_m, *bounds[:2])
    layers = []
    for (name, role), cells in zip(LAYERS.items(), sort_ink(*ink_cells(picture, pool), cell_m), strict=True):
        shapes = shapely.clip_by_rect(
            affine_transform(cell_polygons(cells).simplify(0.75), to_metres), *bounds
        )
        layers.append(Layer(name, role, shapes, shapely.GeometryCollection(), traced=True))
    return tuple(layers)
