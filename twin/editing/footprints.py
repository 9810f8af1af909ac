"""Keeps each footprint with its machine when the shop's tables move or rename that."""

from collections.abc import Sequence

from twin.editing.structure import Structure
from twin.editing.things import Change, Kind, Thing
from twin.errors import InputError, Unavailable
from twin.production.rules import name_key
from twin.production.shop import Machine, Shop
from twin.production.tables.shelf import ShopTables
from twin.store.database import Database

SETTING = "machines at their footprints"


class Footprints:
    def __init__(self, database: Database, tables: ShopTables, structure: Structure) -> None:
        self._database, self._tables, self._structure = database, tables, structure
        self._followed: Shop | None = None
        self._stored = [Machine(**each) for each in database.setting(SETTING) or ()]
        self._anchors = _anchors(self._stored or tables.written.machines)
        """Each machine as it was when its footprint last fitted it. They are stored with the footprints,
        so that one which a crash left behind follows after the restart."""

    def settle(self, names: Sequence[str], changes: Sequence[Change]) -> None:
        """The editor has put these machines in place, and this is what becomes of their footprints."""
        keys, machines = set(map(name_key, names)), self._tables.written.machine_named
        others = {key: each for key, each in self._anchors.items() if key not in keys}
        self._store(changes, others | _anchors([machines[name] for name in names if name in machines]))

    def follow(self) -> bool:
        """Says whether any did. One that would bury something tries again at the next change."""
        shop, before = self._tables.written, self._anchors
        if shop is self._followed:
            return False
        anchors = _anchors(shop.machines)
        newcomers = {(each.floor, each.position): each for key, each in anchors.items() if key not in before}
        changes: list[Change] = []
        for key, was in before.items():
            if now := anchors.get(key) or newcomers.pop((was.floor, was.position), None):
                try:
                    changes += self._carried(was, now)
                except Unavailable:
                    raise
                except InputError:
                    anchors[name_key(now.name)] = was
        self._store(changes, anchors)
        self._followed = shop
        return bool(changes)

    def _store(self, changes: Sequence[Change], anchors: dict[str, Machine]) -> None:
        machines = list(anchors.values())
        if changes or machines != self._stored:
            places = [each.model_dump(mode="json", exclude_defaults=True) for each in machines]
            self._structure.store(changes, along=lambda: self._database.set_setting(SETTING, places))
        self._anchors, self._stored = anchors, machines

    def _carried(self, was: Machine, now: Machine) -> list[Change]:
        is_same = (was.name, was.floor, was.position) == (now.name, now.floor, now.position)
        if is_same or not (was.position and now.position):
            return []
        if (footprint := obstacles_by_name(self._structure.on(was.floor)).get(name_key(was.name))) is None:
            return []
        right_m, up_m = now.position[0] - was.position[0], now.position[1] - was.position[1]
        outline = tuple((round(x + right_m, 3), round(y + up_m, 3)) for x, y in footprint.outline)
        carried = footprint.but(name=now.name, floor=now.floor, outline=outline)
        changes = [Change(was=footprint, now=carried)]
        if was.floor != now.floor:
            changes = [Change(was=footprint), Change(now=carried.but(id=0))]
        self._structure.check(changes[-1:])
        return changes


def _anchors(machines: Sequence[Machine]) -> dict[str, Machine]:
    return {
        name_key(each.name): Machine(name=each.name, floor=each.floor, position=each.position)
        for each in machines
    }


def obstacles_by_name(structure: Sequence[Thing]) -> dict[str, Thing]:
    return {name_key(each.name): each for each in structure if each.kind == Kind.OBSTACLE}
