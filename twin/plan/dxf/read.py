"""Reads a DXF drawing as a plan."""

from pathlib import Path

import shapely

from twin.plan.chosen_roles import chosen_roles
from twin.plan.dxf.blocks import sketch_of
from twin.plan.dxf.document import open_document
from twin.plan.dxf.names import role_from_layer_name
from twin.plan.footprint import building_footprint
from twin.plan.model import Layer, Plan, Role
from twin.plan.options import PlanOptions, Unit
from twin.plan.units import METRES_PER_UNIT

HEADER_UNITS: dict[int, Unit] = {1: "in", 2: "ft", 4: "mm", 5: "cm", 6: "m"}


def read_dxf(path: Path, options: PlanOptions) -> Plan:
    document, notes = open_document(path)
    unit = options.unit or HEADER_UNITS.get(document.units, "m")
    sketch = sketch_of(document).scaled(METRES_PER_UNIT[unit])
    strokes = sketch.strokes[sketch.strokes.hints != 1]
    roles = {
        name: role_from_layer_name(name) or (Role.WALL if name == "0" else Role.DRAWING)
        for name in sketch.layer_names
    } | chosen_roles(sketch.layer_names, options)
    empty = shapely.GeometryCollection()
    layers = tuple(
        Layer(name, role, shapely.GeometryCollection(list(strokes.shapes[strokes.on([name])])), empty)
        for name, role in roles.items()
    )
    walls = strokes.shapes[strokes.on([name for name in roles if roles[name] is Role.WALL])]
    footprint = building_footprint(walls, with_porches=True)
    return Plan(path.stem, unit, layers, footprint, sketch.labels, notes=(*notes, *sketch.notes))
