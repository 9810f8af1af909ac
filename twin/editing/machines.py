"""A drawn machine is a machine of the shop. Its footprint is the obstacle of the same name."""

from collections.abc import Callable, Sequence

import shapely

from twin.editing.footprints import Footprints, obstacles_by_name
from twin.editing.structure import Structure
from twin.editing.things import Change, Kind, Thing
from twin.errors import InputError
from twin.levels import LevelName
from twin.production.rules import name_key
from twin.production.shop import MOST_MACHINES, Machine, Shop
from twin.production.tables.shelf import ShopTables
from twin.snapshot import Snapshot

FRONT_M = 0.5
"""From a footprint to where robots serve the machine."""


class Machines:
    def __init__(
        self,
        tables: ShopTables,
        structure: Structure,
        footprints: Footprints,
        snapshot: Callable[[], Snapshot],
    ) -> None:
        self._footprints = footprints
        self._tables, self._structure, self._snapshot = tables, structure, snapshot
        self._removed: dict[str, tuple[int, Machine]] = {}
        """Each one's row and figures, for an undo."""

    def among(self, floor: LevelName, structure: Sequence[Thing]) -> list[Thing]:
        """The floor's machines, and the rest of its `structure`. One with no position is on every floor."""
        machines, rest = [], list(structure)
        footprints = obstacles_by_name(structure)
        for each in self._tables.shop.machines:
            thing = Thing(kind=Kind.MACHINE, name=each.name, floor=floor)
            if each.position and each.floor == floor:
                thing = thing.but(points=(each.position,))
                if footprint := footprints.get(name_key(each.name)):
                    rest.remove(footprint)
                    thing = thing.but(outline=footprint.outline)
            if thing.points or not each.position:
                machines.append(thing)
        return [*rest, *machines]

    def with_front(self, machine: Thing) -> Thing:
        """A machine that was drawn by its footprint alone is served from a side that robots reach."""
        routes = self._snapshot().floors.routes_on(machine.floor)
        rim = shapely.MultiPoint(machine.outline).envelope.buffer(FRONT_M, join_style="mitre")
        left, bottom, right, top = rim.bounds
        x, y = (left + right) / 2, (bottom + top) / 2
        sides = [(x, bottom), (x, top), (left, y), (right, y)]
        x, y = max(sides, key=lambda side: bool(shapely.intersects_xy(routes.largest_area, *side)))
        return machine.but(points=((round(x, 3), round(y, 3)),))

    def change(self, change: Change, undoing: bool) -> None:
        footprint = self._footprint_change(change)
        if footprint:
            self._structure.check([footprint])
        words = change.words[0].upper() + change.words[1:]
        self._tables.change(lambda shop: self._changed(shop, change, undoing), f"{words} in the editor")
        names = [each.name for each in (change.was, change.now) if each]
        self._footprints.settle(names, [footprint] if footprint else [])

    def _footprint_change(self, change: Change) -> Change | None:
        was = now = None
        obstacles = obstacles_by_name(self._structure.on(change.thing.floor))
        if change.was and change.was.outline:
            was = obstacles[name_key(change.was.name)]
        if change.now and change.now.points and obstacles.get(name_key(change.now.name), was) != was:
            raise InputError(f"An obstacle or a machine is called “{change.now.name}” already.")
        if change.now and change.now.outline:
            now = change.now.but(kind=Kind.OBSTACLE, id=was.id if was else 0, points=())
        return Change(was=was, now=now) if was != now else None

    def _changed(self, shop: Shop, change: Change, undoing: bool) -> Shop:
        was, now, machines = change.was, change.now, list(shop.machines)
        if was:
            row = machines.index(shop.machine_named[was.name])
            machine = machines.pop(row)
        else:
            new = len(machines), Machine(name=change.thing.name)
            row, machine = self._removed.get(change.thing.name, new) if undoing else new
        if now is None:
            _require_unused(shop, machine.name)
            self._removed = dict(list(self._removed.items())[-MOST_MACHINES:]) | {
                machine.name: (row, machine)
            }
            return shop.model_copy(update={"machines": machines})
        if any(name_key(each.name) == name_key(now.name) for each in machines):
            raise InputError(f"There is a machine called “{now.name}” already.")
        machines.insert(row, machine.model_copy(update={"name": now.name} | self._place_of(now)))
        return shop.model_copy(update={"machines": machines} | _renamed(shop, machine.name, now.name))

    def _place_of(self, machine: Thing) -> dict[str, object]:
        """On the station of its name, it has no position of its own, and so moves with that station."""
        follows = not machine.points or any(
            (name_key(each.name), each.floor, each.position)
            == (name_key(machine.name), machine.floor, machine.points[0])
            for each in self._snapshot().floors.stations
        )
        return {"position": None} if follows else {"position": machine.points[0], "floor": machine.floor}


def _require_unused(shop: Shop, name: str) -> None:
    for product in shop.products:
        if any(way.machine == name for step in product.steps for way in step.ways):
            raise InputError(
                f"{name} makes {product.name}. Take it out of the routings on the Tables page first."
            )
    if any(each.machine == name for each in shop.maintenance):
        raise InputError(f"{name} has maintenance planned. Remove that on the Tables page first.")


def _renamed(shop: Shop, old: str, new: str) -> dict[str, object]:
    """The tables that name a machine."""
    if old == new:
        return {}
    products = [product.model_dump() for product in shop.products]
    maintenance = [each.model_dump() for each in shop.maintenance]
    for row in (*maintenance, *(way for each in products for step in each["steps"] for way in step["ways"])):
        if row["machine"] == old:
            row["machine"] = new
    return {"products": products, "maintenance": maintenance}
