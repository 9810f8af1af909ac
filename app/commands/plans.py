"""Commands that read a plan."""

import json
import math
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from app.commands.options import AsJson, IntoSite, takes_plan_options
from twin.levels import level_name
from twin.messages import parse_point
from twin.plan.options import PlanOptions

PlanFile = Annotated[Path, Argument(help="A DXF drawing, a ROS or MovingAI map, a picture or a PDF.")]


@takes_plan_options
def plan(
    file: PlanFile,
    options: PlanOptions,
    site: IntoSite = None,
    floor: Annotated[str | None, Option(help="The floor that it shows. Without it, every floor.")] = None,
    building: Annotated[str | None, Option(help="The building that it shows, if there are several.")] = None,
    sheet: Annotated[
        bool, Option("--sheet", help="Only list the pages and the drawings to crop to.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Read a floor plan, and show its size and the role of each layer.

    Example: floortwin plan hall.dxf --unit mm --site plant.floortwin
    """
    from twin.plan.read import read_plan

    if sheet:
        _show_sheet(file, options.page, as_json)
        return
    read = read_plan(file, options)
    for note in read.notes:
        print(note, file=sys.stderr)
    if site:
        from twin.site.floors import add_plan_file
        from twin.store.database import Database

        with Database(site) as database:
            add_plan_file(
                database, file, read, options, floor and level_name(floor), building and level_name(building)
            )
        print("The plan is stored in the site.", file=sys.stderr)
    if as_json:
        layers = [{"name": layer.name, "role": layer.role} for layer in read.layers]
        size = {"width_m": read.width_m, "height_m": read.height_m, "bounds": read.bounds}
        print(json.dumps({**size, "unit": read.unit, "layers": layers, "notes": read.notes}))
    else:
        print(f"{read.width_m:.2f} x {read.height_m:.2f} m, drawn in {read.unit}")
        for layer in read.layers:
            print(f"  {layer.role:<10} {layer.name}")


def _show_sheet(file: Path, page: int, as_json: bool) -> None:
    from twin.plan.read import naming, open_source

    with naming(file):
        sheet = open_source(file, page, confined=False).sheet()
    if as_json:
        print(sheet.model_dump_json())
        return
    whole, *crops = (",".join(f"{side:.10g}" for side in box) for box in (sheet.bounds, *sheet.drawings))
    print(f"Page {page} of {sheet.pages} spans {whole}")
    for crop in crops:
        print(f"  --crop {crop}")


@takes_plan_options
def route(
    file: PlanFile,
    options: PlanOptions,
    start: Annotated[str, Option("--from", metavar="X,Y", help="The start, in metres.")],
    goal: Annotated[str, Option("--to", metavar="X,Y", help="The goal, in metres.")],
    radius: Annotated[float, Option(metavar="M", help="The robot's radius in metres.")] = 0.3,
    as_json: AsJson = False,
) -> None:
    """Find a robot's route across a plan.

    Example: floortwin route hall.dxf --from 2,3 --to 40,12.5
    """
    from twin.fleet.routes import RouteMap
    from twin.plan.read import read_plan

    ends = parse_point(start), parse_point(goal)
    found = RouteMap(read_plan(file, options), radius).route(*ends)
    if as_json:
        checkpoints = [asdict(checkpoint) for checkpoint in found.checkpoints]
        print(json.dumps({"length_m": found.length_m, "points": found.points, "checkpoints": checkpoints}))
        return
    print(f"{found.length_m:.2f} m")
    for stop in found.checkpoints:
        side = "left" if stop.turn_rad > 0 else "right"
        turn = f", turn {abs(math.degrees(stop.turn_rad)):.0f} degrees {side}" if stop.turn_rad else ""
        print(f"  drive {stop.distance_m:.2f} m to {stop.x:.2f}, {stop.y:.2f}{turn}")
