"""A twin whose watchers are stepped by hand, once a second."""

from twin.messages import PositionMessage
from twin.plan.places import Zone, ZoneKind
from twin.twin import Twin
from twin.watch.rules import Rule

INSIDE, OUTSIDE = (2, 2), (8, 2)


class ControlRoom:
    def __init__(self, database):
        self.database, self.now_s = database, 1_800_000_000.0
        self.restart(after_s=0)

    def restart(self, after_s=5):
        if after_s:
            self.twin.save_positions()
        self.now_s += after_s
        self.twin = Twin(self.database, lambda: self.now_s)
        self.alarms, self.zones = self.twin.alarms, self.twin.zones

    def add_zone(self, name="Store"):
        outline = ((0, 0), (4, 0), (4, 6), (0, 6))
        return self.twin.places.add_zone(Zone(name=name, outline=outline, kind=ZoneKind.AREA)).id

    def add_rule(self, kind, **fields):
        return self.zones.add_rule(Rule(kind=kind, **fields))

    def place(self, names, at, kind="person", **more):
        names = [names] if isinstance(names, str) else names
        self.twin.receive_positions(
            [PositionMessage(id=name, x=at[0], y=at[1], kind=kind, **more) for name in names]
        )

    def run(self, seconds, each_step=lambda: None, step_s=1):
        for _ in range(seconds // step_s):
            self.now_s += step_s
            each_step()
            self.twin.step()
            self.zones.step()
            self.twin.equipment.step()

    def keep(self, names, at, seconds=1, **more):
        self.run(seconds, lambda: self.place(names, at, **more))

    def listed(self):
        return [(alarm.source, alarm.state) for alarm in self.alarms.active()]

    def inside(self, zone_id):
        return [occupant.name for occupant in self.zones.occupants(zone_id)]
