"""Between missions, robots charge and park by themselves."""

import math
from collections.abc import Collection, Iterable
from contextlib import suppress

from twin.errors import InputError
from twin.fleet.robot import Robot
from twin.fleet.state import Activity
from twin.fleet.trips import route_from_robot
from twin.plan.places import Station, StationKind
from twin.site.floors import Floors

FLAT, LOW, CHARGED = 0.10, 0.25, 0.80
"""Before it goes to charge, a low robot finishes its mission, and a flat one only reaches its next stop."""
PARK_AFTER_S = 30.0
CHARGES_WITHIN_S, TRY_CHARGER_AGAIN_S = 30.0, 60.0
COVERS_M = 0.85


def is_flat(robot: Robot) -> bool:
    return robot.report.battery is not None and robot.report.battery < FLAT


def check_battery(robot: Robot, floors: Floors) -> None:
    battery = 1.0 if robot.report.battery is None else robot.report.battery
    has_chargers = bool(floors.stations_on(robot.report.floor, StationKind.CHARGER))
    robot.must_charge = battery < (CHARGED if robot.must_charge else LOW) and has_chargers
    if not robot.must_charge:
        flat = f"{robot.id} has a flat battery, and its floor has no charger"
        robot.battery_trouble = flat if is_flat(robot) else ""
    elif robot.report.charging:
        robot.battery_trouble = f"{robot.id} is charging"
    else:
        lack = "" if _has_charger(robot) else ", and needs a free, working charger that it can reach"
        robot.battery_trouble = f"{robot.id} must charge first{lack}"


def send_to_stations(robots: Collection[Robot], floors: Floors, now_s: float) -> None:
    """The emptiest choose first, and may take a charger from a robot that only tops up."""
    usable = _uncovered(floors.stations, [robot for robot in robots if robot.fault or robot.awaits_a_person])
    for robot in robots:
        if robot.station and _fails_to_charge(robot, now_s):
            robot.dead_chargers[robot.station.id] = now_s
            robot.leave_station()
        elif robot.station and not robot.parked and robot.station.id not in usable:
            robot.leave_station()
            robot.withdraw(now_s)
    holders = {robot.station.id: robot for robot in robots if robot.station}
    at_leisure = [robot for robot in robots if not (robot.mission or robot.awaits_a_person or robot.fault)]
    for robot in sorted(at_leisure, key=lambda robot: robot.report.battery or 0):
        if _wants_a_station(robot, now_s) and (
            station := _choose(robot, usable.values(), holders, floors, now_s)
        ):
            if robot.station:
                del holders[robot.station.id]
            if station.id in holders:
                holders[station.id].leave_station()
            robot.leave_station()
            robot.station, holders[station.id] = station, robot


def _uncovered(stations: Iterable[Station], stuck: Collection[Robot]) -> dict[int, Station]:
    """The chargers and parking places on which none of those robots stands."""
    spots = [(robot.report.floor, robot.position) for robot in stuck if robot.position]
    return {
        station.id: station
        for station in stations
        if station.kind != StationKind.STOP
        and not any(
            floor == station.floor and math.dist(spot, station.position) < COVERS_M for floor, spot in spots
        )
    }


def _has_charger(robot: Robot) -> bool:
    return robot.station is not None and robot.station.kind == StationKind.CHARGER


def _fails_to_charge(robot: Robot, now_s: float) -> bool:
    last = robot.logbook.timeline[-1]
    idles = last.activity == Activity.IDLE and now_s - last.start_s > CHARGES_WITHIN_S
    return robot.parked and robot.must_charge and _has_charger(robot) and idles


def _wants_a_station(robot: Robot, now_s: float) -> bool:
    last = robot.logbook.timeline[-1]
    bored = last.activity in (Activity.IDLE, Activity.CHARGING) and now_s - last.start_s >= PARK_AFTER_S
    return not _has_charger(robot) if robot.must_charge else bored and robot.station is None


def _choose(
    robot: Robot, stations: Iterable[Station], holders: dict[int, Robot], floors: Floors, now_s: float
) -> Station | None:
    free: list[Station] = []
    spare: list[Station] = []
    parking: list[Station] = []
    for station in stations:
        failed_lately = now_s - robot.dead_chargers.get(station.id, -math.inf) < TRY_CHARGER_AGAIN_S
        if station.floor != robot.report.floor or failed_lately:
            continue
        if station.id not in holders:
            (free if station.kind == StationKind.CHARGER else parking).append(station)
        elif station.kind == StationKind.CHARGER and not holders[station.id].must_charge:
            spare.append(station)
    if robot.must_charge:
        choices = [free, spare, [] if robot.station else parking]
    elif robot.report.battery is None:
        choices = [parking]
    else:
        choices = [free, parking] if robot.report.battery < CHARGED else [parking, free]
    return next(filter(None, (_nearest(robot, each, floors) for each in choices)), None)


def _nearest(robot: Robot, stations: Iterable[Station], floors: Floors) -> Station | None:
    """Of those that it can reach."""
    assert robot.report.position
    position = robot.report.position
    for station in sorted(stations, key=lambda station: math.dist(position, station.position)):
        with suppress(InputError):
            route_from_robot(floors.routes_on(station.floor), position, station.position)
            return station
    return None
