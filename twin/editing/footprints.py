"""Keeps each footprint with its machine when the shop's tables move or rename that."""

from collections.abc import Sequence

from twin.editing.structure import Structure
from twin.editing.things import Change, Kind, Thing
from twin.errors import InputError
from twin.production.rules import name_key
from twin.production.shop import Machine
from twin.production.tables.shelf import ShopTables


class Footprints:
    def __init__(self, tables: ShopTables, structure: Structure) -> None:
        self._tables, self._structure, self._shop = tables, structure, tables.written
        self._anchors = {name_key(each.name): each for each in self._shop.machines}
        """Each machine as it was when its footprint last fitted it."""

    def settle(self, name: str) -> None:
        """The editor has put this machine and its footprint in place together."""
        self._anchors.pop(name_key(name), None)
        if machine := self._tables.written.machine_named.get(name):
            self._anchors[name_key(name)] = machine

    def follow(self) -> bool:
        """Says whether any did. One that would bury something tries again at the next change."""
        shop, before = self._tables.written, self._anchors
        if shop is self._shop:
            return False
        anchors = {name_key(each.name): each for each in shop.machines}
        newcomers = {(each.floor, each.position): each for key, each in anchors.items() if key not in before}
        changes: list[Change] = []
        for key, was in before.items():
            if now := anchors.get(key) or newcomers.pop((was.floor, was.position), None):
                try:
                    changes += self._carried(was, now)
                except InputError:
                    anchors[name_key(now.name)] = was
        self._shop, self._anchors = shop, anchors
        return bool(changes and self._structure.store(changes))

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


def obstacles_by_name(structure: Sequence[Thing]) -> dict[str, Thing]:
    return {name_key(each.name): each for each in structure if each.kind == Kind.OBSTACLE}
