"""What the kiosk shows at each stop, from the figures of the ordinary pages."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from dash import Patch
from dash.development.base_component import Component

from layouts.figures import floor_patch, site_patch
from layouts.fleet import robots
from layouts.floor import kpis as floor_kpis
from layouts.parts import figure, in_name_order
from layouts.production.live import headline as shop_kpis
from layouts.production.states import LOOKS
from layouts.radio import health
from layouts.radio.view import Marker, drawn, marker
from layouts.radio_figures import SIGNAL, map_traces
from layouts.roads import headline as road_kpis
from layouts.roads import measures
from twin.levels import LevelName
from twin.radio.maps import strongest_map
from twin.snapshot import kpis
from twin.store.assets import KINDS
from twin.traffic.results import TITLES
from twin.twin import Twin

RADIO_WORDS = {"dead": "Dead", "moved": "Moved", "new": "New", "ok": "Working", "unheard": "Not heard"}


class Item(NamedTuple):
    """A line of the list beside the plan."""

    name: str
    state: str
    icon: str
    colour: str = "muted"
    """A token."""


class Sight(NamedTuple):
    tiles: Sequence[Component]
    heading: str
    items: Sequence[Item]
    """Those that need a person first."""
    markers: Sequence[Marker] = ()


def floors_by_stop(twin: Twin) -> dict[str, list[LevelName]]:
    """The stops that the site has, each with the floors that it shows in turn."""
    now, machines = twin.snapshot, twin.production.tables.shop.machines
    floors = now.floor_names()
    stops = {}
    if now.floors.plans or now.model or now.assets.ids:
        stops["floor"] = floors
    if machines:
        placed = {machine.floor for machine in machines if machine.position}
        stops["production"] = [floor for floor in floors if floor in placed] or floors[:1]
    if now.model and not now.model.names_places:
        surveyed = {level.floor for level in now.model.levels}
        stops["radio"] = [floor for floor in floors if floor in surveyed]
    if twin.roads.live.traffic.status != "none":
        stops["roads"] = floors[:1]
    return stops


def _floor(twin: Twin, floor: LevelName) -> Sight:
    now = twin.snapshot
    items = [
        Item(
            robot.report.id,
            robot.activity.capitalize(),
            robots.ICONS[robot.activity],
            "warning" if robot.activity in robots.OUT_OF_SERVICE else "muted",
        )
        for robot in robots.needing_a_person_first(now.fleet)
    ]
    kinds = np.bincount(now.assets.rows["kind"][now.assets.seen(now.now_s)], minlength=len(KINDS))
    seen = dict(zip(KINDS, kinds.tolist(), strict=True))
    counts = [
        Item("People", f"{seen['person']:,} seen", "circle-fill", "person"),
        Item("Tags", f"{seen['tag']:,} seen", "diamond-fill", "tag"),
    ]
    return Sight(floor_kpis.tiles(kpis(now)), "On site", [*counts, *items])


def _production(twin: Twin, floor: LevelName) -> Sight:
    machines = twin.production.machines.now().values()
    items = [
        Item(
            each.name,
            LOOKS[each.state].word,
            LOOKS[each.state].icon,
            "muted" if each.state == "unknown" else f"state-{each.state}",
        )
        for each in sorted(machines, key=lambda each: (each.state != "down", in_name_order(each.name)))
    ]
    return Sight(shop_kpis.tiles(twin.production.reports.current(), machines)[:4], "Machines", items)


def _radio(twin: Twin, floor: LevelName) -> Sight:
    order = list(health.ICONS)
    radios = sorted(
        twin.health.report(twin.clock()), key=lambda each: (order.index(each.state), in_name_order(each.name))
    )
    faulty = {each.name for each in radios if each.state in health.FAULTS}
    working, per_minute = sum(each.state == "ok" for each in radios), sum(each.per_minute for each in radios)
    tiles = [
        figure("Radios working", f"{working:,}", f"of {len(radios):,}", "Heard where the survey expects."),
        figure("Readings", f"{per_minute:,.0f}", "a minute", "Of all radios together, lately."),
        *floor_kpis.tiles(kpis(twin.snapshot))[:2],
    ]
    items = [
        Item(
            each.name,
            RADIO_WORDS[each.state],
            health.ICONS[each.state],
            "danger" if each.name in faulty else "muted",
        )
        for each in radios
    ]
    markers = [
        marker(point.name, point.x, point.y, "fault" if point.name in faulty else "known")
        for point in twin.siting.points()
        if point.floor == floor
    ]
    return Sight(tiles, "Radios", items, markers)


def _roads(twin: Twin, floor: LevelName) -> Sight:
    traffic = twin.roads.live.traffic
    items = [Item("Vehicles", f"{len(traffic.vehicles):,}", "car-front-fill")]
    if traffic.status != "outside":
        items.append(Item("Signals", TITLES[traffic.controller], "stoplights"))
        items.append(Item("Simulation", traffic.status.capitalize(), "cpu"))
    items += [Item("", each.words, measures.ICONS[each.kind]) for each in traffic.measures]
    return Sight(road_kpis.tiles(traffic), "Traffic", items)


SIGHTS: dict[str, Callable[[Twin, LevelName], Sight]] = {
    "floor": _floor,
    "production": _production,
    "radio": _radio,
    "roads": _roads,
}


def plan_patch(twin: Twin, stop: str, floor: LevelName, markers: Sequence[Marker]) -> Patch:
    """Its `meta` tells `assets/kiosk/scene.js` what to paint over it."""
    now = twin.snapshot
    if stop == "roads":
        patch = floor_patch([], None, None)
    elif stop == "radio" and now.model:
        signal = strongest_map(now.model, floor, now.floors.plan_of(floor))
        traces = map_traces(signal, SIGNAL) if signal else []
        patch = drawn(now, floor, markers, [each | {"showscale": False} for each in traces])
    else:
        patch = site_patch(now, floor)
    if stop != "floor":
        patch["layout"]["meta"]["labels"] = []
    patch["layout"]["meta"]["stop"] = stop
    patch["layout"]["meta"]["floor"] = str(floor)
    return patch
