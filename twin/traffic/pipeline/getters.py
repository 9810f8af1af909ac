"""Asks SUMO for one value of many things at once: the only place where libsumo and TraCI differ."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple, Protocol

from traci import constants as tc

from twin.traffic.sumo import Sumo


class Getter(NamedTuple):
    """One of SUMO's getters, by its name in Python and by its numbers on the wire."""

    domain: str
    name: str
    command: int
    variable: int


Ask = tuple[Getter, Sequence[str] | None]
"""A getter with the ids to ask about, or with None if it takes no id."""


class Reader(Protocol):
    def __call__(self, *asks: Ask) -> list[Any]:
        """For each ask, a value for each id, or the one value."""


def direct_reader(sumo: Sumo) -> Reader:
    """In libsumo a getter is a function call, and cheaper than a subscription's dictionaries."""

    @cache
    def native(getter: Getter) -> Any:
        """Without SWIG's Python wrapper, which adds a third to each call."""
        return getattr(sumo._libsumo, f"{getter.domain}_{getter.name}")

    def read(*asks: Ask) -> list[Any]:
        answers = []
        for getter, ids in asks:
            get = native(getter)
            answers.append(get() if ids is None else list(map(get, ids)))
        return answers

    return read


def _simulation(name: str, variable: int) -> Getter:
    return Getter("simulation", name, tc.CMD_GET_SIM_VARIABLE, variable)


def _vehicle(name: str, variable: int) -> Getter:
    return Getter("vehicle", name, tc.CMD_GET_VEHICLE_VARIABLE, variable)


def _person(name: str, variable: int) -> Getter:
    return Getter("person", name, tc.CMD_GET_PERSON_VARIABLE, variable)


TIME = _simulation("getTime", tc.VAR_TIME)
ARRIVED = _simulation("getArrivedIDList", tc.VAR_ARRIVED_VEHICLES_IDS)
PENDING = _simulation("getPendingVehicles", tc.VAR_PENDING_VEHICLES)

VEHICLES = _vehicle("getIDList", tc.TRACI_ID_LIST)
POSITION = _vehicle("getPosition", tc.VAR_POSITION)
SPEED = _vehicle("getSpeed", tc.VAR_SPEED)
ANGLE = _vehicle("getAngle", tc.VAR_ANGLE)
TIME_LOSS = _vehicle("getTimeLoss", tc.VAR_TIMELOSS)
CO2 = _vehicle("getCO2Emission", tc.VAR_CO2EMISSION)
LANE = _vehicle("getLaneID", tc.VAR_LANE_ID)
LENGTH = _vehicle("getLength", tc.VAR_LENGTH)
CLASS = _vehicle("getVehicleClass", tc.VAR_VEHICLECLASS)
DEPART_DELAY = _vehicle("getDepartDelay", tc.VAR_DEPART_DELAY)

PERSONS = _person("getIDList", tc.TRACI_ID_LIST)
PERSON_POSITION = _person("getPosition", tc.VAR_POSITION)
PERSON_SPEED = _person("getSpeed", tc.VAR_SPEED)
PERSON_ANGLE = _person("getAngle", tc.VAR_ANGLE)
PERSON_RIDE = _person("getVehicle", tc.VAR_VEHICLE)

SIGNAL_STATE = Getter(
    "trafficlight", "getRedYellowGreenState", tc.CMD_GET_TL_VARIABLE, tc.TL_RED_YELLOW_GREEN_STATE
)
ON_LOOP = Getter(
    "inductionloop",
    "getLastStepVehicleNumber",
    tc.CMD_GET_INDUCTIONLOOP_VARIABLE,
    tc.LAST_STEP_VEHICLE_NUMBER,
)
ON_LANE = Getter("lane", "getLastStepVehicleNumber", tc.CMD_GET_LANE_VARIABLE, tc.LAST_STEP_VEHICLE_NUMBER)
