"""A picture of a plan, with its scale and orientation. Whatever is not paper is an obstacle."""

import io
from pathlib import Path

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from shapely.affinity import affine_transform
from shapely.geometry.base import BaseGeometry

from twin.errors import InputError
from twin.plan.cells import cell_polygons
from twin.plan.footprint import building_footprint
from twin.plan.model import Backdrop, Layer, Plan, Role
from twin.plan.options import PlanOptions
from twin.plan.pixels import open_rgba
from twin.plan.units import POSSIBLE_SIZES, is_possible_building

STEPS = {"right": (1, 0), "left": (-1, 0), "up": (0, -1), "down": (0, 1)}
"""Each direction as a step in columns and rows."""
INK_CONTRAST = 48
WALL_CONTRAST = 160
SPECK_M = 0.15
HOLLOW_M2 = 1.5
TRACING_CELL_M = 0.04
MAX_TRACED_SIDE = 2000
MAX_BACKDROP_SIDE = 4096


def read_picture(path: Path, options: PlanOptions) -> Plan:
    original = open_rgba(path)
    scale = options.metres_per_pixel
    if scale is None:
        raise InputError(
            f"a picture has no scale of its own. It is {original.width} pixels wide: divide the width that "
            "it shows, in metres, by that and give the result as --metres-per-pixel."
        )
    picture = _turned(Image.alpha_composite(Image.new("RGBA", original.size, "white"), original), options)
    width_m, height_m = picture.width * scale, picture.height * scale
    if not is_possible_building(width_m, height_m):
        raise InputError(
            f"at {scale:g} metres per pixel it shows {width_m:.3g} × {height_m:.3g} m, but {POSSIBLE_SIZES}. "
            "Check --metres-per-pixel."
        )
    left, bottom = _corner_px(original, options) * scale
    bounds = (float(left), float(bottom), float(left + width_m), float(bottom + height_m))
    walls, furniture = (
        shapely.clip_by_rect(affine_transform(traced, (1, 0, 0, 1, left, bottom)), *bounds)
        for traced in _trace(picture, scale)
    )
    if walls.is_empty and furniture.is_empty:
        raise InputError("the picture is blank: nothing stands out from its background.")
    layers = (
        Layer("walls", Role.WALL, walls, shapely.GeometryCollection()),
        Layer("furniture", Role.EQUIPMENT, furniture, shapely.GeometryCollection()),
    )
    return Plan(
        path.stem,
        "m",
        layers,
        building_footprint(shapely.get_parts([walls, furniture])),
        backdrop=Backdrop(_png(picture), bounds),
        notes=("All that is drawn in a picture blocks robots, lettering and door swings too.",),
    )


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
    return picture.convert("RGB")


def _corner_px(original: Image.Image, options: PlanOptions) -> NDArray[np.float64]:
    """The least x and y that the picture shows. The origin is the centre of its pixel."""
    if options.origin_px is None:
        return np.zeros(2)
    corners = np.array([(0, 0), original.size]) - 0.5 - options.origin_px
    axes = np.array([STEPS[options.x_axis], STEPS[options.y_axis]])
    least: NDArray[np.float64] = (corners @ axes.T).min(axis=0)
    return least


def _trace(picture: Image.Image, metres_per_pixel: float) -> tuple[BaseGeometry, BaseGeometry]:
    """Walls, which are the strongest ink, and all other ink; in metres from the bottom-left corner."""
    sample = np.asarray(picture.resize((200, 200), Image.Resampling.NEAREST))
    paper = np.median(sample, axis=(0, 1))
    distance_from_paper = [round(abs(value - level)) for level in paper for value in range(256)]
    red, green, blue = (np.asarray(band) for band in picture.point(distance_from_paper).split())
    pool = max(1, int(TRACING_CELL_M / metres_per_pixel), -(-max(picture.size) // MAX_TRACED_SIDE))
    cell_m = pool * metres_per_pixel
    ink = _pooled((red > INK_CONTRAST) | (green > INK_CONTRAST) | (blue > INK_CONTRAST), pool)
    strong = _pooled((red > WALL_CONTRAST) & (green > WALL_CONTRAST) & (blue > WALL_CONTRAST), pool)
    ink = _large_patches(ink, SPECK_M / cell_m)
    walls = _large_patches(strong & ink, 4 * SPECK_M / cell_m)
    # The soft edge of a line belongs to it.
    walls = ndimage.binary_dilation(walls, np.ones((3, 3))) & ink
    floor_patches, _ = ndimage.label(~ink)
    hollow = np.bincount(floor_patches.ravel())[floor_patches] * cell_m**2 < HOLLOW_M2
    wall_shapes, furniture = (
        affine_transform(cell_polygons(cells).simplify(0.75), (cell_m, 0, 0, cell_m, 0, 0))
        for cells in (walls, (ink | hollow) & ~walls)
    )
    return wall_shapes, furniture


def _pooled(mask: NDArray[np.bool_], pool: int) -> NDArray[np.bool_]:
    """Coarser cells, counted from the bottom-left corner. One inked pixel inks its cell."""
    padded = np.pad(mask, ((-mask.shape[0] % pool, 0), (0, -mask.shape[1] % pool)))
    return np.asarray(padded.reshape(len(padded) // pool, pool, -1, pool).any(axis=(1, 3)))


def _large_patches(mask: NDArray[np.bool_], least_cells_across: float) -> NDArray[np.bool_]:
    patches, _ = ndimage.label(mask, np.ones((3, 3)))
    extents = [max(side.stop - side.start for side in box) for box in ndimage.find_objects(patches)]
    large: NDArray[np.bool_] = (np.array([0, *extents]) >= least_cells_across)[patches]
    return large


def _png(picture: Image.Image) -> bytes:
    shown = picture.copy()
    shown.thumbnail((MAX_BACKDROP_SIDE, MAX_BACKDROP_SIDE))
    stream = io.BytesIO()
    shown.save(stream, "PNG")
    return stream.getvalue()
