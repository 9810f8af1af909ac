"""What the operator has changed of a floor's drawing. It is stored apart, so a new revision keeps it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.editing.things import Kind, Thing
from twin.levels import LevelName
from twin.plan.model import Layer, Plan, Role
from twin.plan.shapes import Shapes, polygons_of, segments, single_parts, without_holes
from twin.store import schema
from twin.store.database import Database
from twin.store.records import Record, Records

EDITED_LAYERS = {Role.WALL: "<drawn walls>", Role.EQUIPMENT: "<drawn obstacles>"}
"""No layer of a drawing has these names, as DXF forbids their brackets."""
BESIDE_M, BEYOND_M = 0.06, 0.01
"""A cut takes this much more, so that no sliver of a roughly traced wall is left."""
OVERLAP_M = 0.05


class Edit(Record):
    thing: Thing
    every_floor: bool = False
    """Made on the plan that serves all floors without one. It stays if its own floor gets a plan."""


Edits = tuple[Thing, ...]


def load_edits(database: Database) -> Mapping[LevelName | None, Edits]:
    found: dict[LevelName | None, list[Thing]] = {}
    for edit in reversed(Records(database, schema.edits, Edit).latest()):
        for floor in (edit.thing.floor, None) if edit.every_floor else (edit.thing.floor,):
            found.setdefault(floor, []).append(edit.thing.but(id=edit.id))
    return {floor: tuple(things) for floor, things in found.items()}


def edited(plan: Plan, edits: Edits) -> Plan:
    """Gaps cut the drawing's walls, and doorways the drawn ones too."""
    if not edits:
        return plan
    gaps, doorways, walls, obstacles = (
        [each for each in edits if each.kind == kind]
        for kind in (Kind.GAP, Kind.DOORWAY, Kind.WALL, Kind.OBSTACLE)
    )
    layers = [
        replace(layer, shapes=_cut(layer.shapes, gaps + doorways)) if layer.role == Role.WALL else layer
        for layer in plan.layers
    ]
    for role, things, cuts in ((Role.WALL, walls, doorways), (Role.EQUIPMENT, obstacles, [])):
        if things:
            bodies = _cut(shapely.GeometryCollection([body_of(each) for each in things]), cuts)
            layers.append(Layer(EDITED_LAYERS[role], role, bodies, shapely.GeometryCollection()))
    # What is drawn need not line up with a map's cells.
    return replace(plan, layers=tuple(layers), footprint=_with_annexes(plan.footprint, walls), cell_m=None)


def body_of(thing: Thing) -> BaseGeometry:
    """The floor that a wall or an obstacle covers, or that a doorway or a gap clears."""
    if thing.kind == Kind.OBSTACLE:
        return shapely.Polygon(thing.outline)
    line = shapely.LineString(thing.points)
    if thing.kind == Kind.WALL:
        return line.buffer(thing.thickness_m / 2, cap_style="square", join_style="mitre", mitre_limit=2)
    strip = line.buffer(thing.thickness_m / 2 + BESIDE_M - BEYOND_M, cap_style="flat")
    return strip.buffer(BEYOND_M, join_style="mitre")


def _cut(walls: BaseGeometry, cuts: Sequence[Thing]) -> BaseGeometry:
    if not cuts:
        return walls
    parts = single_parts(walls)
    for cut in cuts:
        body = body_of(cut)
        shapely.prepare(body)
        is_hit = shapely.intersects(body, parts)
        hit, spared = parts[is_hit], parts[:0]
        if cut.kind == Kind.GAP:
            hit, spared = _without_crossing_walls(hit, cut, body)
        rest = single_parts(shapely.difference(shapely.make_valid(hit), body))
        parts = np.concatenate([parts[~is_hit], spared, rest])
    return shapely.GeometryCollection(list(parts))


def _without_crossing_walls(hit: Shapes, gap: Thing, body: BaseGeometry) -> tuple[Shapes, Shapes]:
    """What to cut, and what not: a wall that the removed one ran into stays whole."""
    is_line = shapely.get_dimensions(hit) == 1
    ends, _ = segments(hit[is_line])
    strokes = np.asarray(shapely.linestrings(ends))
    turn = ((ends[:, 1] - ends[:, 0]) @ np.array([1, 1j])) / (
        complex(*gap.points[1]) - complex(*gap.points[0])
    )
    crosses = (np.abs(turn.imag) > 0.5 * np.abs(turn)) & ~shapely.covers(body, strokes)
    return np.concatenate([hit[~is_line], strokes[~crosses]]), strokes[crosses]


def _with_annexes(footprint: BaseGeometry, walls: Sequence[Thing]) -> BaseGeometry:
    """Ground that drawn walls close in becomes indoors."""
    outdoors = [body for wall in walls if not footprint.covers(body := body_of(wall))]
    if not outdoors:
        return footprint
    built = shapely.union_all([without_holes(footprint), *outdoors])
    rooms = polygons_of(without_holes(built).difference(built))
    grown = shapely.union_all([footprint, *shapely.buffer(rooms, OVERLAP_M, join_style="mitre")])
    shapely.prepare(grown)
    return grown
