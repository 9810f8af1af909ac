"""Reads a DXF drawing as a plan, in a unit that makes a possible building of it."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from statistics import median

from twin.errors import InputError
from twin.plan.chosen_roles import chosen_roles, for_layers
from twin.plan.dxf.blocks import sketch_of
from twin.plan.dxf.document import header_unit, open_document
from twin.plan.dxf.layout import Layout
from twin.plan.dxf.sheet import cropped, drawings_on, sheet_view
from twin.plan.dxf.strokes import Sketch
from twin.plan.dxf.yardsticks import measure
from twin.plan.model import Plan
from twin.plan.options import PlanOptions
from twin.plan.sheet import Sheet
from twin.plan.units import (
    METRES_PER_UNIT,
    POSSIBLE_SIZES,
    UNIT_WORDS,
    Yardsticks,
    is_possible_building,
    unit_chances,
)

USUAL_DOOR_M = (0.4, 2.2)
POSSIBLE_DOOR_M = (0.15, 6.0)
SURE = 0.9
DOUBTFUL = 0.05
HOPELESS = 0.002


class DxfSource:
    def __init__(self, path: Path) -> None:
        document, self._repairs = open_document(path)
        self._name, self._header_unit, self._sketch = path.stem, header_unit(document), sketch_of(document)
        if not len(self._sketch.strokes):
            raise InputError(
                " ".join(["its model space shows no lines.", *self._repairs, *self._sketch.notes])
            )

    def plan(self, options: PlanOptions) -> Plan:
        chosen_roles(self._sketch.layer_names, options)  # a misspelt layer is refused, in the crop or not
        sketch = self._part(options)
        plan = _believable_plan(
            self._name, sketch, self._header_unit, for_layers(options, sketch.layer_names)
        )
        return replace(plan, notes=(*self._repairs, *plan.notes))

    def sheet(self) -> Sheet:
        layers = tuple(self._sketch.layer_names)
        return Sheet(
            kind="drawing", bounds=self._view.bounds, layers=layers, drawings=drawings_on(self._view)
        )

    def view(self) -> Plan:
        return self._view

    def building_size(self, options: PlanOptions) -> tuple[float, float] | None:
        try:
            sketch = self._part(options)
            unit = next(iter(unit_chances(measure(sketch.strokes))))
            metres = METRES_PER_UNIT[unit]
            plan = Layout(sketch.scaled(metres), for_layers(options, sketch.layer_names)).plan("", unit)
        except InputError:
            return None
        return plan.width_m / metres, plan.height_m / metres

    @cached_property
    def _view(self) -> Plan:
        return sheet_view(self._name, self._sketch)

    def _part(self, options: PlanOptions) -> Sketch:
        return cropped(self._sketch, options.crop) if options.crop else self._sketch


def _believable_plan(name: str, sketch: Sketch, in_header: str | None, options: PlanOptions) -> Plan:
    def plan_in(unit: str) -> Plan:
        return Layout(sketch.scaled(METRES_PER_UNIT[unit]), options).plan(name, unit)

    yardsticks = measure(sketch.strokes)
    chances = unit_chances(yardsticks)
    stated = options.unit or in_header
    unit = stated or next(iter(chances))
    other = next(other for other in chances if other != unit)
    plan = plan_in(unit)
    reading = f"in {UNIT_WORDS[unit]} the building is {_size(plan)}"
    if stated and not options.unit:
        reading = f"its header says {UNIT_WORDS[unit]}, and so the building is {_size(plan)}"

    if objection := _objection(plan, yardsticks, is_users_choice=options.unit is not None):
        raise InputError(f"{reading}, {objection}. {_advice(plan_in(other))}")
    chance = chances.get(unit, 1.0)
    if not stated and chance < SURE:
        raise InputError(
            f"its header gives no unit. {_advice(plan)} "
            f"The next best is {UNIT_WORDS[other]} ({_size(plan_in(other))})."
        )
    if not options.unit and chance < HOPELESS:
        raise InputError(
            f"{reading}, which is hard to believe. {_advice(plan_in(other))} "
            f"If the header is right, say so with --unit {unit}."
        )
    doubts = []
    if not stated:
        doubts.append(f"The header gives no unit, and {reading}. If that is wrong, choose the unit.")
    elif chance < DOUBTFUL:
        doubts.append(f"Check the size: {reading}, but it looks more like a drawing in {UNIT_WORDS[other]}.")
    return replace(plan, notes=(*doubts, *plan.notes))


def _objection(plan: Plan, yardsticks: Yardsticks, *, is_users_choice: bool) -> str | None:
    """It takes more to overrule a person than a header, which is often a template's default."""
    if not is_possible_building(plan.width_m, plan.height_m):
        return f"but {POSSIBLE_SIZES}"
    least_doors, (narrowest_m, widest_m) = (3, POSSIBLE_DOOR_M) if is_users_choice else (2, USUAL_DOOR_M)
    if len(yardsticks.doors) >= least_doors:
        door_m = median(yardsticks.doors) * METRES_PER_UNIT[plan.unit]
        if not narrowest_m <= door_m <= widest_m:
            return f"with doors {door_m:.2g} m wide"
    return None


def _advice(likely: Plan) -> str:
    if not is_possible_building(likely.width_m, likely.height_m):
        return "No other unit fits either. Check that the plan is drawn at full size in model space."
    return f"The likely unit is {UNIT_WORDS[likely.unit]} ({_size(likely)}): give --unit {likely.unit}."


def _size(plan: Plan) -> str:
    sides = (f"{side_m:,.1f}" if side_m >= 1 else f"{side_m:.2g}" for side_m in (plan.width_m, plan.height_m))
    return f"{' × '.join(sides)} m"
