"""Changes made on paper: quick enough to follow a drag, and to refuse what cannot be before a job starts."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import shapely

from twin.errors import InputError
from twin.fleet.routes import RouteMap
from twin.plan.model import Role
from twin.production.carrying import carrying_s
from twin.production.shop import Machine, Shop
from twin.production.what_if.changes import Change

WALL_M = 0.2
"""Nearer than this to a wall's outline is in the wall, as many drawings leave their walls hollow."""


class Line(NamedTuple):
    words: str
    """What a change does, or why it cannot be."""
    refused: bool = False


class Sketch(NamedTuple):
    before: Shop
    after: Shop
    """With the changes that can be."""
    routes: RouteMap | None
    lines: tuple[Line, ...]

    def checked(self) -> Self:
        for line in self.lines:
            if line.refused:
                raise InputError(line.words)
        return self


def sketch(shop: Shop, routes: RouteMap | None, changes: Sequence[Change]) -> Sketch:
    after, lines = shop, []
    for change in changes:
        try:
            changed = change.apply(after)
            for machine in newly_placed(after, changed):
                _require_room(machine, changed, routes)
            lines.append(Line(change.words(after)))
            after = changed
        except InputError as error:
            lines.append(Line(str(error), refused=True))
    return Sketch(shop, after, routes, tuple(lines))


def newly_placed(before: Shop, after: Shop) -> list[Machine]:
    """The machines that were moved, or added at a position."""
    stood = {machine.name: machine.position for machine in before.machines}
    return [each for each in after.machines if each.position != stood.get(each.name)]


def _require_room(machine: Machine, shop: Shop, routes: RouteMap | None) -> None:
    if not (routes and machine.position):
        return
    others = [each for each in shop.machines if each.position and each.name != machine.name]
    if any(each.position == machine.position for each in others):  # a copy, beside its original
        return
    spot, (x, y) = shapely.Point(machine.position), machine.position
    if not routes.plan.footprint.intersects(spot):
        raise InputError(f"{machine.name} cannot stand at ({x:g}, {y:g}): that is outside the building.")
    if routes.plan.shapes(Role.WALL).dwithin(spot, WALL_M):
        raise InputError(f"{machine.name} cannot stand at ({x:g}, {y:g}): that is inside a wall.")
    carrying_s(Shop(machines=(*others[:1], machine)), routes)  # refuses a spot that no robot can reach
