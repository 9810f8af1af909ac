"""The job that reads a site's drawing. A file that opens is kept even if it gives no plan yet."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from twin.errors import InputError
from twin.jobs.jobs import Progress
from twin.plan.archive import plan_to_bytes
from twin.plan.chosen_roles import for_layers
from twin.plan.model import Bounds, Plan
from twin.plan.options import PlanOptions
from twin.plan.placing import check_near, is_near, placed
from twin.plan.read import naming, open_source
from twin.plan.sheet import Sheet, Source
from twin.plan.units import METRES_PER_UNIT

BESIDE_M = 10.0
PUT_BESIDE = "It was drawn far from the floor's other buildings, and is put beside them. Shift it into place."


class Request(BaseModel):
    given: dict[str, Any]
    """The options that were given outright."""
    earlier: PlanOptions = PlanOptions()
    """Those of the version before, which hold as far as they fit."""
    earlier_sheet: Sheet | None = None
    corner: tuple[float, float] | None = None
    """Where the plan's least x and y are to lie, for a floor that is drawn beside the one below."""
    neighbours: Bounds | None = None
    """Of the other buildings on its floor."""


@dataclass(frozen=True)
class Reading:
    options: PlanOptions
    sheet: Sheet
    view: bytes | None
    plan: bytes = b""
    size: tuple[float, float] | None = None
    """Of the building, in a drawing's own units."""
    problem: str | None = None


def read_drawing(paths: list[Path], job: dict[str, Any], progress: Progress) -> Reading | Iterator[Reading]:
    request = Request(**job.get("request") or {"given": job["plan"]})  # as earlier releases queued it
    given = PlanOptions(**request.given)
    progress(0.2, "Opening the file")
    with naming(paths[0]):
        source = open_source(paths[0], request.earlier.changed(given).page, confined=True)
        sheet, view = source.sheet(), source.view()
    earlier = for_layers(request.earlier, sheet.layers)
    if request.earlier_sheet and not sheet.takes_options_of(request.earlier_sheet):
        earlier = PlanOptions(page=earlier.page)
    reading = Reading(earlier.changed(given), sheet, plan_to_bytes(view) if view else None)
    progress(0.6, "Finding the walls")
    try:
        with naming(paths[0]):
            return _with_plan(reading, source.plan(reading.options), request)
    except InputError as error:
        return _kept_and_refused(reading, source, error)


def _with_plan(reading: Reading, plan: Plan, request: Request) -> Reading:
    options, metres = reading.options, METRES_PER_UNIT[plan.unit]
    size = (plan.width_m / metres, plan.height_m / metres) if reading.sheet.kind == "drawing" else None
    outline, corner, neighbours = replace(plan, layers=(), backdrop=None), request.corner, request.neighbours
    as_drawn = placed(outline, options.turn_deg, options.shift_m).bounds
    if neighbours and not corner and "shift_m" not in request.given and not is_near(as_drawn, neighbours):
        corner, plan = (
            (neighbours[2] + BESIDE_M, neighbours[1]),
            replace(plan, notes=(PUT_BESIDE, *plan.notes)),
        )
    if corner:
        left, bottom, _, _ = placed(outline, options.turn_deg, (0, 0)).bounds
        options = options.changed(PlanOptions(shift_m=(corner[0] - left, corner[1] - bottom)))
    check_near(placed(outline, options.turn_deg, options.shift_m).bounds, neighbours)
    content = plan_to_bytes(placed(plan, options.turn_deg, options.shift_m))
    return replace(reading, options=options, plan=content, size=size)


def _kept_and_refused(reading: Reading, source: Source, error: InputError) -> Iterator[Reading]:
    """What a job yields is stored, though the job then fails."""
    # An upload has options, where the command line has flags.
    problem = re.sub(r"(?<= )--([a-z-]+)", lambda flag: f"the option {flag[1].replace('-', '_')}", str(error))
    yield replace(reading, size=source.building_size(reading.options), problem=problem)
    raise InputError(problem)
