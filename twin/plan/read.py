"""The one door through which a file becomes a plan.

Each reader is imported when it is needed, so a stored plan opens without paying for ezdxf or SciPy.
"""

from pathlib import Path

from shapely import GEOSException

from twin.errors import InputError
from twin.plan.chosen_roles import with_chosen_roles
from twin.plan.model import Plan
from twin.plan.options import PlanOptions

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".pgm")
PLAN_SUFFIXES = (".dxf", ".yaml", ".yml", ".zip", ".map", *PICTURE_SUFFIXES)
NO_OPTIONS = PlanOptions()


def read_plan(path: Path, options: PlanOptions = NO_OPTIONS, *, confined: bool = False) -> Plan:
    """Read a DXF drawing, a ROS map, a MovingAI map or a picture.

    Pass `confined` for an upload: a ROS map may then name no picture outside its own folder.
    """
    try:
        return _read_by_suffix(path, options, confined)
    except OSError as error:
        raise InputError(f"{path.name}: cannot be read: {error.strerror or error}.") from error
    except GEOSException as error:
        raise InputError(f"{path.name}: its lines cannot be joined up ({error}). Export it again.") from error
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


def _read_by_suffix(path: Path, options: PlanOptions, confined: bool) -> Plan:
    match path.suffix.lower():
        case ".dxf":
            from twin.plan.dxf.read import read_dxf

            return read_dxf(path, options)
        case ".yaml" | ".yml":
            from twin.plan.ros import read_ros_map

            plan = read_ros_map(path, confined=confined)
        case ".zip":
            from twin.plan.ros import read_zipped_ros_map

            plan = read_zipped_ros_map(path)
        case ".map":
            from twin.plan.movingai import read_movingai_map

            plan = read_movingai_map(path)
        case suffix if suffix in PICTURE_SUFFIXES:
            from twin.plan.picture import read_picture

            plan = read_picture(path, options)
        case ".dwg":
            raise InputError(
                "DWG is a closed format. Export the drawing as DXF and use that file: in AutoCAD or "
                "BricsCAD choose Save As and the type DXF, or convert it with the free ODA File Converter."
            )
        case _:
            raise InputError(f"this is no known kind of plan. Use one of {', '.join(PLAN_SUFFIXES)}.")
    return with_chosen_roles(plan, options)
