"""Between missions, robots charge and park by themselves."""

import math
from collections.abc import Collection, Iterable
from contextlib import suppress

from twin.errors import InputError
from twin.fleet.robot import Robot
from twin.fleet.state import Activity
from twin.fleet.trips import route_from_robot
from twin.floors import Floors
from twin.plan.places import Station, StationKind

FLAT, LOW, CHARGED = 0.10, 0.25, 0.80
"""Before it goes to charge, a low robot finishes its mission, and a flat one only reaches its next stop."""
PARK_AFTER_S = 30.0


def chargers_for(robot: Robot, floors: Floors) -> list[Station]:
    return floors.stations_on(robot.report.floor, StationKind.CHARGER)


def is_flat(robot: Robot) -> bool:
    return robot.report.battery is not None and robot.report.battery < FLAT


def check_battery(robot: Robot, floors: Floors) -> None:
    battery = 1.0 if robot.report.battery is None else robot.report.battery
    robot.must_charge = battery < (CHARGED if robot.must_charge else LOW) and bool(
        chargers_for(robot, floors)
    )
    if robot.must_charge:
        robot.battery_trouble = (
            f"{robot.id} is charging" if robot.report.charging else f"{robot.id} must charge first"
        )
    else:
        robot.battery_trouble = (
            f"{robot.id} has a flat battery, and its floor has no charger" if is_flat(robot) else ""
        )


def send_to_stations(robots: Collection[Robot], floors: Floors, now_s: float) -> None:
    """The emptiest choose first, and may take a charger from a robot that only tops up."""
    holders = {robot.station.id: robot for robot in robots if robot.station}
    at_leisure = [
        robot
        for robot in robots
        if not (robot.mission or robot.awaits_a_person or robot.fault or now_s < robot.distrusted_until_s)
    ]
    for robot in sorted(at_leisure, key=lambda robot: robot.report.battery or 0):
        if station := _station_for(robot, holders, floors, now_s):
            if robot.station:
                del holders[robot.station.id]
            if station.id in holders:
                holders[station.id].leave_station()
            robot.leave_station()
            robot.station, holders[station.id] = station, robot


def _station_for(robot: Robot, holders: dict[int, Robot], floors: Floors, now_s: float) -> Station | None:
    """A better one than it has, if any."""
    on_charger = robot.station is not None and robot.station.kind == StationKind.CHARGER
    last = robot.logbook.timeline[-1]
    bored = last.activity in (Activity.IDLE, Activity.CHARGING) and now_s - last.start_s >= PARK_AFTER_S
    if on_charger or not (robot.must_charge or (bored and robot.station is None)):
        return None
    chargers = chargers_for(robot, floors)
    free = [charger for charger in chargers if charger.id not in holders]
    parking = [
        each for each in floors.stations_on(robot.report.floor, StationKind.PARKING) if each.id not in holders
    ]
    if robot.must_charge:
        spare = [each for each in chargers if (holder := holders.get(each.id)) and not holder.must_charge]
        choices = [free, spare, [] if robot.station else parking]
    elif robot.report.battery is not None and robot.report.battery < CHARGED:
        choices = [free, parking]
    else:
        choices = [parking, free if robot.report.battery is not None else []]
    return next(filter(None, (_nearest(robot, stations, floors) for stations in choices)), None)


def _nearest(robot: Robot, stations: Iterable[Station], floors: Floors) -> Station | None:
    """Of those that it can reach."""
    assert robot.report.position
    position = robot.report.position
    for station in sorted(stations, key=lambda station: math.dist(position, station.position)):
        with suppress(InputError):
            route_from_robot(floors.routes_on(station.floor), position, station.position)
            return station
    return None
