"""Stations, zones and access points as things, and changes to them as calls of `Places` and `Siting`."""

from twin.editing.things import Change, Kind, Thing
from twin.errors import InputError
from twin.messages import parse
from twin.plan.places import Station, Zone
from twin.radio.names import transmitter_key
from twin.radio.siting import Siting
from twin.radio.workbench.path_loss import AccessPoint
from twin.site.places import Places


def things_of(marks: list[Station | Zone | AccessPoint]) -> list[Thing]:
    return [thing_of(each) for each in marks]


def thing_of(mark: Station | Zone | AccessPoint) -> Thing:
    if isinstance(mark, AccessPoint):
        return Thing(kind=Kind.ACCESS_POINT, name=mark.name, floor=mark.floor, points=((mark.x, mark.y),))
    thing = Thing(kind=Kind(mark.kind), id=mark.id, name=mark.name, floor=mark.floor)
    if isinstance(mark, Station):
        return thing.but(points=(mark.position,), wait_s=mark.wait_s)
    return thing.but(outline=mark.outline, speed_m_s=mark.speed_m_s)


def change_station(places: Places, change: Change) -> Thing | None:
    if (now := change.now) is None:
        places.remove_station(change.thing.id)
        return None
    fields = now.model_dump(mode="json", include={"kind", "id", "name", "floor", "wait_s"})
    station = parse(Station, fields | {"position": now.points[0]})
    if change.was:
        return thing_of(places.change_station(station))
    return thing_of(places.add_station(station, keep_id=now.id != 0))


def change_zone(places: Places, change: Change) -> Thing | None:
    if (now := change.now) is None:
        places.remove_zone(change.thing.id)
        return None
    zone = parse(
        Zone, now.model_dump(mode="json", include={"kind", "id", "name", "floor", "outline", "speed_m_s"})
    )
    if change.was:
        return thing_of(places.change_zone(zone))
    return thing_of(places.add_zone(zone, keep_id=now.id != 0))


def change_access_point(siting: Siting, change: Change) -> Thing | None:
    if (now := change.now) is None:
        siting.remove(change.thing.name)
        return None
    point = AccessPoint(transmitter_key(now.name), *now.points[0], now.floor)
    former = change.was.name if change.was else None
    if point.name != former and any(each.name == point.name for each in siting.points()):
        raise InputError(f"An access point called “{point.name}” is placed already.")
    siting.place([point], instead_of=former)
    return thing_of(point)
