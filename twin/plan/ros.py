"""ROS occupancy maps, a YAML file and its picture, read as Nav2's map_server reads them."""

import io
import math
from pathlib import Path, PureWindowsPath
from typing import Annotated, Literal
from zipfile import ZipInfo

import numpy as np
import shapely
import yaml
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from shapely.affinity import affine_transform

from twin.errors import InputError
from twin.plan.cells import cell_polygons
from twin.plan.model import Layer, Plan, Role
from twin.plan.options import Shift
from twin.plan.pixels import open_rgba
from twin.plan.units import require_possible_map
from twin.unpacking import member_bytes, open_zip, read_at_most

MAX_UNZIPPED_BYTES = 200_000_000
MAX_YAML_BYTES = 100_000


class MapSettings(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    image: str = Field(pattern=r"^[^\x00]+$")
    resolution: float = Field(ge=1e-4, le=100)
    origin: tuple[Shift, Shift, Annotated[float, Field(ge=-360, le=360)]]
    """x and y of the picture's bottom-left corner in metres, and its yaw in radians."""
    negate: bool = False
    occupied_thresh: float = Field(default=0.65, ge=0, le=1)
    free_thresh: float = Field(default=0.196, ge=0, le=1)
    mode: Annotated[
        Literal["trinary", "scale", "raw"],
        BeforeValidator(lambda mode: mode.lower() if isinstance(mode, str) else mode),
    ] = "trinary"


def read_ros_map(path: Path, *, confined: bool) -> Plan:
    settings = _settings(read_at_most(path, MAX_YAML_BYTES))
    picture = path.parent / settings.image
    if confined and not picture.resolve().is_relative_to(path.parent.resolve()):
        raise InputError(
            f"image: '{settings.image}' is outside the map's folder. Upload a .zip with both files."
        )
    if not picture.is_file():
        raise InputError(
            f"image: '{settings.image}' was not found. Put it beside the YAML file, or both in one .zip."
        )
    return _plan(path.stem, settings, open_rgba(picture))


def read_zipped_ros_map(path: Path) -> Plan:
    with open_zip(path, MAX_UNZIPPED_BYTES) as archive:
        named = [(PureWindowsPath(each.filename).name, each) for each in archive.infolist()]
        # macOS adds a hidden twin of each file.
        found = [each for name, each in named if name.lower().endswith((".yaml", ".yml")) and name[0] != "."]
        settings = _settings(member_bytes(archive, _only(found, "YAML")))
        # Map savers often write the picture's whole path on the robot.
        wanted = PureWindowsPath(settings.image).name
        picture = member_bytes(archive, _only([each for name, each in named if name == wanted], repr(wanted)))
    return _plan(path.stem, settings, open_rgba(io.BytesIO(picture)))


def _only(members: list[ZipInfo], kind: str) -> ZipInfo:
    if len(members) != 1:
        raise InputError(f"a zipped ROS map holds one {kind} file, but this has {len(members)}.")
    return members[0]


def _settings(text: bytes) -> MapSettings:
    if len(text) > MAX_YAML_BYTES:
        raise InputError(f"the YAML file is over {MAX_YAML_BYTES // 1000} kB, so it is no ROS map.")
    try:
        # This loader gives only text, lists and mappings. It merges no aliases, so they cannot multiply.
        return MapSettings.model_validate(yaml.load(text, yaml.BaseLoader))
    except yaml.MarkedYAMLError as error:
        place = f"line {error.problem_mark.line + 1}" if error.problem_mark else "it"
        raise InputError(f"{place} is not valid YAML: {error.problem}.") from error
    except ValidationError as error:
        faults = [f"{fault['loc'][0]}: {fault['msg'].lower()}" for fault in error.errors() if fault["loc"]]
        raise InputError(
            "; ".join(faults or ["a ROS map needs image, resolution and origin"]) + "."
        ) from error
    except RecursionError:
        raise InputError("its YAML is nested too deeply for a ROS map.") from None
    except (yaml.YAMLError, ValueError) as error:
        raise InputError(f"it is not valid YAML: {error}") from error


def _occupied_and_unknown(
    settings: MapSettings, picture: Image.Image
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    pixels = np.asarray(picture)
    # Judging each possible sum of red, green and blue once keeps large maps out of floating point.
    grey = np.arange(3 * 255 + 1) / 3
    if settings.mode == "raw":
        unknown = grey.round() > 100
        occupied = (grey / 100 > settings.occupied_thresh) & ~unknown
    else:
        occupancy = grey / 255 if settings.negate else (255 - grey) / 255
        occupied = occupancy > settings.occupied_thresh
        # In scale mode a grey between the thresholds is a cost, not a gap in knowledge.
        unknown = (occupancy >= settings.free_thresh) & ~occupied & (settings.mode == "trinary")
    sums = pixels[..., :3].sum(axis=2, dtype=np.uint16)
    see_through = (pixels[..., 3] < 255) & (settings.mode != "raw")
    return occupied[sums] & ~see_through, unknown[sums] | see_through


def _plan(name: str, settings: MapSettings, picture: Image.Image) -> Plan:
    require_possible_map(picture.width * settings.resolution, picture.height * settings.resolution)
    occupied, unknown = _occupied_and_unknown(settings, picture)
    x, y, yaw = settings.origin
    cos, sin = settings.resolution * math.cos(yaw), settings.resolution * math.sin(yaw)
    to_world = (cos, -sin, sin, cos, x, y)
    layers = tuple(
        Layer(kind, role, affine_transform(cell_polygons(cells), to_world), shapely.GeometryCollection())
        for kind, role, cells in (("occupied", Role.WALL, occupied), ("unknown", Role.EQUIPMENT, unknown))
    )
    cells_line_up = abs(math.sin(2 * yaw)) < 1e-6
    return Plan(
        name,
        "m",
        layers,
        affine_transform(shapely.box(0, 0, picture.width, picture.height), to_world),
        cell_m=settings.resolution if cells_line_up else None,
        notes=(f"{unknown.mean():.0%} of the map is unknown, and robots keep out of it.",)
        * bool(unknown.any()),
    )
