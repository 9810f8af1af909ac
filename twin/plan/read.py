"""The one door through which a file becomes a plan.

Each reader is imported when it is needed, so a stored plan opens without paying for ezdxf or SciPy.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from shapely import GEOSException

from twin.errors import InputError
from twin.plan.chosen_roles import with_chosen_roles
from twin.plan.model import Plan
from twin.plan.options import PlanOptions
from twin.plan.placing import placed
from twin.plan.sheet import Sheet, Source
from twin.unpacking import Unreadable, reading

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm")
PLAN_SUFFIXES = (".dxf", ".pdf", ".yaml", ".yml", ".zip", ".map", *PICTURE_SUFFIXES)
NO_OPTIONS = PlanOptions()


def read_plan(path: Path, options: PlanOptions = NO_OPTIONS, *, confined: bool = False) -> Plan:
    """Read a DXF drawing, a ROS map, a MovingAI map, a picture or a PDF.

    Pass `confined` for an upload: a ROS map may then name no picture outside its own folder.
    """
    with naming(path):
        plan = open_source(path, options.page, confined).plan(options)
        return placed(plan, options.turn_deg, options.shift_m)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Whatever is wrong with a file becomes an error that names it."""
    with reading(path.name):
        try:
            yield
        except GEOSException as error:
            raise Unreadable(f"its lines cannot be joined up ({error}). Export it again.") from error
        except InputError as error:
            raise Unreadable(str(error)) from error


@dataclass(frozen=True)
class MapSource:
    """A robot's map, which brings its own scale and shows one floor."""

    whole: Plan

    def plan(self, options: PlanOptions) -> Plan:
        if options.crop:
            raise InputError("a map cannot be cropped. Leave out --crop.")
        return with_chosen_roles(self.whole, options)

    def sheet(self) -> Sheet:
        layers = tuple(layer.name for layer in self.whole.layers)
        return Sheet(kind="map", bounds=self.whole.bounds, layers=layers)

    def view(self) -> None:
        return None

    def building_size(self, options: PlanOptions) -> None:
        return None


def open_source(path: Path, page: int, confined: bool) -> Source:
    match path.suffix.lower():
        case ".dxf":
            from twin.plan.dxf.read import DxfSource

            return DxfSource(path)
        case ".yaml" | ".yml":
            from twin.plan.ros import read_ros_map

            return MapSource(read_ros_map(path, confined=confined))
        case ".zip":
            from twin.plan.ros import read_zipped_ros_map

            return MapSource(read_zipped_ros_map(path))
        case ".map":
            from twin.plan.movingai import read_movingai_map

            return MapSource(read_movingai_map(path))
        case ".pdf":
            from twin.plan.pdf import render_page
            from twin.plan.picture import PictureSource

            return PictureSource(path.stem, *render_page(path, page))
        case suffix if suffix in PICTURE_SUFFIXES:
            from twin.plan.picture import PictureSource
            from twin.plan.pixels import open_page

            return PictureSource(path.stem, *open_page(path, page))
        case ".dwg":
            raise InputError(
                "DWG is a closed format. Export the drawing as DXF and use that file: in AutoCAD or "
                "BricsCAD choose Save As and the type DXF, or convert it with the free ODA File Converter."
            )
        case _:
            raise InputError(f"this is no known kind of plan. Use one of {', '.join(PLAN_SUFFIXES)}.")
