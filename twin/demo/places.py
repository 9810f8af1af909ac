"""The demo's stations and zones: drawn for the lab, and spread over the open floor of any other plan."""

import math
from collections.abc import Iterator

import numpy as np

from models.driving.clearance import away_from_walls, room_at
from twin.fleet.pilot.floor_map import clearance_of_plan
from twin.fleet.routes import RouteMap
from twin.plan.places import Station, StationKind, Zone, ZoneKind

LAB_PLACES: tuple[Station | Zone, ...] = (
    Station(name="FMC 1", position=(1.7, 5.35)),
    Station(name="Laser printer", position=(4.2, 6.25)),
    Station(name="Jet printer", position=(5.95, 6.65)),
    Station(name="3D scanner", position=(7.75, 6.55)),
    Station(name="CMM", position=(9.55, 6.25)),
    Station(name="Binder jet", position=(11.35, 6.45)),
    Station(name="FMC 2", position=(13.85, 5.4)),
    Station(name="Charger", position=(1.0, 2.3), kind=StationKind.CHARGER),
    Station(name="Parking 1", position=(2.9, 1.6), kind=StationKind.PARKING),
    Station(name="Parking 2", position=(14.45, 1.1), kind=StationKind.PARKING),
    Zone(
        name="Past the CMM",
        outline=((8.8, 5.4), (10.3, 5.4), (10.3, 7.15), (8.8, 7.15)),
        kind=ZoneKind.SLOW,
        speed_m_s=0.5,
    ),
    Zone(name="Pallets", outline=((5.2, 3.2), (5.7, 3.2), (5.7, 4.25), (5.2, 4.25)), kind=ZoneKind.KEEP_OUT),
)
FINISHED_GOODS = Station(name="Finished goods", position=(9.1, 3.4))
"""By the lab's racks."""

STOPS = 7
"""One for each of the lab's machines."""
SPOTS_TRIED, FEWEST_SPOTS = 1_000, 50
ROOMY_M, BY_A_WALL_M, AISLE_M = 0.7, 1.0, 1.2
APART_M = 2.0


def spread_stations(routes: RouteMap, robots: int) -> Iterator[Station]:
    """Each as far as can be from the others. Robots stay by a wall, where there is room to pass them."""
    floor = clearance_of_plan(routes.plan)
    spots = routes.random_points(np.random.default_rng(0), SPOTS_TRIED).round(2) @ np.array([1, 1j])
    room_m = np.array([room_at(floor, spot) for spot in spots])
    beside_m = np.array([room_at(floor, spot + AISLE_M * away_from_walls(floor, spot)) for spot in spots])
    is_roomy = room_m >= min(ROOMY_M, np.sort(room_m)[-FEWEST_SPOTS])
    is_aside = is_roomy & (room_m < BY_A_WALL_M) & (beside_m > AISLE_M)
    apart_m = np.full(len(spots), math.inf)
    for kind, names in (
        (StationKind.CHARGER, _numbered("Charger", robots)),
        (StationKind.STOP, [FINISHED_GOODS.name, *_numbered("Station", STOPS)]),
        (StationKind.PARKING, _numbered("Parking", robots)),
    ):
        for name in names:
            suits = is_roomy & (apart_m >= APART_M)
            if kind != StationKind.STOP and (suits & is_aside).any():
                suits &= is_aside
            if suits.any():
                spot = spots[suits][apart_m[suits].argmax()]
                apart_m = np.minimum(apart_m, np.abs(spots - spot))
                yield Station(name=name, position=(spot.real, spot.imag), kind=kind)


def _numbered(title: str, count: int) -> list[str]:
    return [f"{title} {number}" for number in range(1, count + 1)]
