"""Decides what each stroke of a drawing in metres is, and assembles the plan."""

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from twin.errors import InputError
from twin.plan.chosen_roles import chosen_roles
from twin.plan.dxf import solids
from twin.plan.dxf.dimensions import dimension_parts
from twin.plan.dxf.doors import door_parts
from twin.plan.dxf.frames import frame_parts
from twin.plan.dxf.names import names_a_wall, role_from_layer_name
from twin.plan.dxf.roles import outer_wall_layer, role_from_shapes
from twin.plan.dxf.strokes import Hint, Sketch
from twin.plan.dxf.tangles import require_untangled
from twin.plan.footprint import building_footprint, hull_without_strays
from twin.plan.model import Layer, Plan, Role
from twin.plan.options import PlanOptions
from twin.plan.shapes import Mask, Shapes

CURVE_ERROR_M = 0.002
OPEN_FLOOR_MARGIN_M = 2.0


class Layout:
    """The steps run in order, and each may demote strokes to decoration."""

    def __init__(self, sketch: Sketch, options: PlanOptions) -> None:
        self._sketch = sketch
        self._strokes = sketch.strokes
        self._shapes = sketch.strokes.shapes
        self._walls_are_chosen = bool(options.walls)
        self._chosen = chosen_roles(sketch.layer_names, options)
        self._roles = {name: self._known_role(name) for name in sketch.layer_names}
        self._is_decoration: Mask = self._strokes.hints == Hint.ANNOTATION
        self._notes = list(sketch.notes)

    def plan(self, name: str, unit: str) -> Plan:
        self._set_centre_lines_aside()
        require_untangled(self._strokes[self._real(Role.WALL, None) & (self._strokes.hints == Hint.NONE)])
        self._set_doors_aside()
        self._set_annotation_aside()
        self._guess_roles()
        self._set_rooms_aside()
        footprint = self._footprint()
        self._set_outsiders_aside(footprint)
        left, bottom, right, top = footprint.bounds
        surroundings = footprint.envelope.buffer(max(right - left, top - bottom), join_style="mitre")
        is_shown = shapely.intersects(surroundings, self._shapes)
        return Plan(
            name,
            unit,
            tuple(self._layer(layer, is_shown, footprint) for layer in self._roles),
            footprint,
            tuple(
                label for label in self._sketch.labels if shapely.contains_xy(surroundings, label.x, label.y)
            ),
            notes=tuple(self._notes),
        )

    def _known_role(self, name: str) -> Role | None:
        return self._chosen.get(name) or self._unless_displaced(role_from_layer_name(name))

    def _unless_displaced(self, guess: Role | None) -> Role | None:
        return Role.DRAWING if guess is Role.WALL and self._walls_are_chosen else guess

    def _layers(self, *roles: Role | None) -> list[str]:
        return [name for name, role in self._roles.items() if role in roles]

    def _real(self, *roles: Role | None) -> Mask:
        return self._strokes.on(self._layers(*roles)) & ~self._is_decoration

    def _demote(self, among: Mask, found: Mask, what: str) -> None:
        fresh = np.flatnonzero(among)[found & ~self._is_decoration[among]]
        self._is_decoration[fresh] = True
        if len(fresh):
            self._notes.append(f"Drawn but not an obstacle: {len(fresh)} × {what}.")

    def _set_centre_lines_aside(self) -> None:
        is_centre_line = self._strokes.hints == Hint.CENTRE_LINE
        for name, role in self._roles.items():
            on_layer = self._strokes.on([name])
            # On a layer of nothing else, such as a fence, dots and dashes are only its style.
            if role is None or not is_centre_line[on_layer].all():
                self._is_decoration |= on_layer & is_centre_line

    def _set_doors_aside(self) -> None:
        among = self._real(Role.WALL, Role.EQUIPMENT, None)
        is_equipment = self._real(Role.EQUIPMENT) | (self._strokes.hints == Hint.EQUIPMENT)
        is_door = door_parts(self._strokes[among], is_equipment[among])
        self._demote(among, is_door, "part of a door")
        for name in self._layers(None):
            on_layer = self._strokes.on([name])[among]
            if on_layer.any() and is_door[on_layer].mean() > 0.6:
                self._roles[name] = Role.DOOR
                self._is_decoration[among & self._strokes.on([name])] = False

    def _set_annotation_aside(self) -> None:
        labels = self._sketch.labels
        # Arrowheads that came as named blocks are set aside already, but still give their lines away.
        among = self._real(Role.WALL, Role.EQUIPMENT, None) | (self._strokes.hints == Hint.ARROWHEAD)
        self._demote(among, dimension_parts(self._shapes[among], labels), "line of a dimension or grid")
        self._is_decoration |= self._strokes.hints == Hint.ARROWHEAD
        among = self._real(Role.WALL, Role.EQUIPMENT, None)
        is_frame = frame_parts(self._strokes[among], self._real(Role.WALL, None)[among], labels)
        self._demote(among, is_frame, "line of a frame or title block")

    def _guess_roles(self) -> None:
        real = self._strokes[~self._is_decoration]
        walled = [name for name in self._layers(Role.WALL) if real.on([name]).any()]
        settled = self._walls_are_chosen or any(name in self._chosen or names_a_wall(name) for name in walled)
        if not settled and (outer := outer_wall_layer(real, self._layers(None) + walled)):
            self._roles[outer] = Role.WALL
        if unnamed := self._layers(None):
            walls, equipment = (self._shapes[self._real(role)] for role in (Role.WALL, Role.EQUIPMENT))
            footprint = building_footprint(walls)
            for name in unnamed:
                guess = role_from_shapes(real.shapes[real.on([name])], walls, equipment, footprint)
                self._roles[name] = self._unless_displaced(guess)

    def _set_rooms_aside(self) -> None:
        among = self._real(Role.WALL) & (self._strokes.hints != Hint.EQUIPMENT)
        contents = self._shapes[self._real(Role.EQUIPMENT)]
        is_room = solids.rooms_among_walls(self._shapes[among], contents, self._sketch.labels)
        if not is_room.all():
            self._demote(among, is_room, "room outline or floor hatch")

    def _footprint(self) -> BaseGeometry:
        walls, equipment = (self._shapes[self._real(role)] for role in (Role.WALL, Role.EQUIPMENT))
        footprint = building_footprint(walls, with_porches=True)
        if not footprint.area and len(equipment):
            self._notes.append(
                f"No walls enclose the floor, so it ends {OPEN_FLOOR_MARGIN_M:g} m beyond the equipment."
            )
            hull = hull_without_strays(np.concatenate([walls, equipment])).envelope
            footprint = hull.buffer(OPEN_FLOOR_MARGIN_M, cap_style="square", join_style="mitre")
        if not footprint.area:
            listed = ", ".join(f"'{name}'" for name in self._roles)
            raise InputError(
                f"no walls enclose any floor. Name their layers with --walls. The layers are {listed}."
            )
        return footprint

    def _set_outsiders_aside(self, footprint: BaseGeometry) -> None:
        among = self._real(Role.EQUIPMENT)
        walls = self._shapes[self._real(Role.WALL)]
        self._demote(
            among, solids.rooms_among_equipment(self._shapes[among], walls, footprint), "room outline"
        )
        among = self._real(Role.WALL, Role.EQUIPMENT)
        self._demote(
            among, ~shapely.dwithin(footprint, self._shapes[among], 0.05), "stray outside the building"
        )

    def _layer(self, name: str, is_shown: Mask, footprint: BaseGeometry) -> Layer:
        role = self._roles[name] or Role.DRAWING
        on_layer = self._strokes.on([name]) & is_shown
        real = on_layer & ~self._is_decoration
        shapes, decoration = self._shapes[real], self._shapes[on_layer & self._is_decoration]
        if role in (Role.WALL, Role.EQUIPMENT):
            is_machine = (self._strokes.hints[real] == Hint.EQUIPMENT) | (role is Role.EQUIPMENT)
            bodies = [
                solids.wall_bodies(shapes[~is_machine]),
                solids.equipment_bodies(shapes[is_machine], footprint),
            ]
            filled = shapely.get_parts(shapely.disjoint_subset_union_all(np.concatenate(bodies)))
            is_covered = solids.covered_by(filled, shapes)
            decoration = np.concatenate(
                [decoration, solids.inner_detail(filled, shapes[is_covered & is_machine])]
            )
            shapes = np.concatenate([filled, shapes[~is_covered]])
        return Layer(name, role, _collection(shapes), _collection(decoration))


def _collection(shapes: Shapes) -> BaseGeometry:
    parts = shapely.get_parts(shapely.simplify(shapes, CURVE_ERROR_M))
    return shapely.GeometryCollection(list(parts[~shapely.is_empty(parts)]))
