"""The robots on one broker: hears them all, and commands those that the operator has put to use."""

import contextlib
from collections.abc import Mapping

from app.connectors.mqtt import Delivery
from app.connectors.vda5050.incoming import TOPICS
from app.connectors.vda5050.outgoing import Outbox, Publish
from app.connectors.vda5050.sighting import Sighting
from app.connectors.vda5050.vehicle import Vehicle
from twin.devices.connections import MAX_FOUND, FoundRobot, Refusal, RobotUse
from twin.errors import InputError
from twin.messages import RobotReport, parse
from twin.twin import Twin

MAX_MESSAGE_BYTES = 2**20
MAX_ADDRESS_LENGTH = 200
LEAVE_WITHIN_S = 10.0
"""For so long, a robot that was put out of use may still be told to drop our order."""


def topics_to_hear(interface: str) -> list[str]:
    return [f"{interface}/v2/+/+/{topic}" for topic in TOPICS]


class Roster:
    def __init__(self, twin: Twin, interface: str, publish: Publish) -> None:
        self.refusal: Refusal | None = None
        self._twin, self._interface, self._publish = twin, interface, publish
        self._sightings: dict[str, Sighting] = {}
        self._vehicles: dict[str, Vehicle] = {}
        self._leaving: dict[str, tuple[Vehicle, float]] = {}
        self._reported: dict[str, tuple[int, RobotReport]] = {}
        """By address, with the count of messages that it rests on."""

    def found(self) -> dict[str, FoundRobot]:
        return {address: sighting.as_found() for address, sighting in self._sightings.items()}

    def hear(self, delivery: Delivery) -> None:
        *_, maker, serial, topic = delivery.topic.split("/")
        address = f"{maker}/{serial}"
        if not delivery.payload:  # somebody has cleared a retained message
            return
        try:
            if not (maker and serial) or len(address) > MAX_ADDRESS_LENGTH:
                raise InputError("Its maker or serial number is empty or too long.")
            if len(delivery.payload) > MAX_MESSAGE_BYTES:
                raise InputError(f"It is larger than {MAX_MESSAGE_BYTES // 2**20} MB.")
            message = parse(TOPICS[topic], delivery.payload)
        except InputError as error:
            self._refuse(delivery.topic, error)
        else:
            self._sighting(address).hear(message, delivery.retained, self._twin.clock())

    def lose_all(self, how: str) -> None:
        for sighting in self._sightings.values():
            sighting.lose(how)

    def step(self, in_use: Mapping[str, RobotUse]) -> None:
        now_s = self._twin.clock()
        self._enrol(in_use, now_s)
        for sighting in self._sightings.values():
            sighting.age(now_s)
        for address, vehicle in self._vehicles.items():
            if vehicle.take_loss():
                self._lose(address, vehicle.sighting.last_loss)
        fleet = self._twin.snapshot.fleet  # after the losses, which have withdrawn orders
        for vehicle in self._vehicles.values():
            vehicle.step(fleet.orders.get(vehicle.use.name), fleet.held, now_s)
        for address, (vehicle, until_s) in list(self._leaving.items()):
            if vehicle.sighting.state:
                vehicle.step(None, fleet.held, now_s)
            if vehicle.settled or now_s > until_s:
                del self._leaving[address]
        if reports := [report for address in self._vehicles if (report := self._news_of(address))]:
            self._twin.receive_robots(reports)

    def part(self, how: str) -> None:
        for address, vehicle in self._vehicles.items():
            vehicle.part()
            self._lose(address, how)

    def _enrol(self, in_use: Mapping[str, RobotUse], now_s: float) -> None:
        for address, vehicle in list(self._vehicles.items()):
            name = vehicle.use.name
            if address not in in_use:
                self._lose(address, "has been put out of use")
                self._leaving[address] = self._vehicles.pop(address), now_s + LEAVE_WITHIN_S
            elif in_use[address].name != name:
                self._lose(address, "has another name now")
                with contextlib.suppress(InputError):  # it has never reported
                    self._twin.forget_robot(name)
        for address, use in in_use.items():
            if address not in self._vehicles:
                self._leaving.pop(address, None)
                outbox = Outbox(f"{self._interface}/v2/{address}", self._publish, self._twin.clock)
                self._vehicles[address] = Vehicle(use, self._sighting(address), outbox)
            self._vehicles[address].use = use

    def _news_of(self, address: str) -> RobotReport | None:
        """Saying the same again would make the twin believe that the robot had just spoken."""
        vehicle = self._vehicles[address]
        try:
            report = vehicle.report()
        except InputError as error:
            self._refuse(f"{self._interface}/v2/{address}/state", error)
            return None
        if report is None or self._reported.get(address) == (vehicle.sighting.messages, report):
            return None
        self._reported[address] = vehicle.sighting.messages, report
        return report

    def _lose(self, address: str, how: str) -> None:
        if reported := self._reported.pop(address, None):
            name = reported[1].id
            with contextlib.suppress(InputError):  # the operator has forgotten it
                self._twin.lose_robot(name, f"{name} {how}")

    def _sighting(self, address: str) -> Sighting:
        if address not in self._sightings:
            spare = self._sightings.keys() - self._vehicles.keys()
            if len(spare) >= MAX_FOUND:
                del self._sightings[min(spare, key=lambda at: self._sightings[at].heard_s)]
            self._sightings[address] = Sighting()
        return self._sightings[address]

    def _refuse(self, topic: str, error: InputError) -> None:
        self.refusal = Refusal(self._twin.clock(), topic[: 2 * MAX_ADDRESS_LENGTH], str(error))
