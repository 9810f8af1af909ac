"""The HTTP routes for the MQTT broker and the real robots on it."""

from dataclasses import asdict
from typing import Annotated

from flask import Blueprint, Response

from app.access import needs
from app.api.core import reply
from app.api.inputs import JsonBody, Routes
from app.api.replies import Shape, replies
from twin.access.acting import Role
from twin.devices.connections import (
    Broker,
    BrokerRequest,
    BrokerState,
    Connections,
    FoundRobot,
    Refusal,
    RobotUse,
)
from twin.twin import Twin

SMALL_BODY = JsonBody(max_bytes=2**20)
SETTINGS = "user", "ca_certificate", "interface"
BROKER = Shape(
    "Broker",
    Broker,
    only=SETTINGS,
    sometimes=(*SETTINGS, "has_password"),
    url=str | None,
    has_password=bool,
    state=BrokerState,
    advice=str,
    last_refused=(Refusal, None),
)
ROBOT = Shape("FoundRobot", FoundRobot, address=str, use=RobotUse | None)


def connection_routes(twin: Twin) -> Blueprint:
    api = Routes("connections")
    _broker_routes(api, twin.connections)
    _robot_routes(api, twin)
    return api


def _broker_routes(api: Routes, connections: Connections) -> None:
    @api.get("/broker")
    @replies(BROKER)
    def get_broker() -> Response:
        """Read the MQTT broker's settings and state, without its password."""
        status = connections.status
        told: dict[str, object] = {"url": None}
        if broker := status.broker:
            told = broker.model_dump(include=set(SETTINGS))
            told |= {"url": broker.url, "has_password": bool(broker.password)}
        refusal = status.refusal._asdict() if status.refusal else None
        return reply(told | {"state": status.state, "advice": status.advice, "last_refused": refusal})

    @api.put("/broker")
    @needs(Role.ADMIN)
    @replies(BROKER)
    def put_broker(wanted: Annotated[BrokerRequest, SMALL_BODY]) -> Response:
        """Set the MQTT broker."""
        connections.set_broker(wanted)
        return get_broker()

    @api.delete("/broker")
    @needs(Role.ADMIN)
    @replies(BROKER)
    def remove_broker() -> Response:
        """Disconnect from the MQTT broker, and drop its settings."""
        connections.set_broker(None)
        return get_broker()


def _robot_routes(api: Routes, twin: Twin) -> None:
    def robot_json(address: str) -> dict[str, object]:
        status = twin.connections.status
        use = status.in_use.get(address)
        found = asdict(status.found.get(address, FoundRobot()))
        return {"address": address, **found, "use": use.model_dump() if use else None}

    @api.get("/broker/robots")
    @replies(robots=[ROBOT])
    def get_found_robots() -> Response:
        """List the robots that were found on the broker."""
        status = twin.connections.status
        return reply({"robots": [robot_json(address) for address in sorted({*status.found, *status.in_use})]})

    @api.put("/broker/robots/<maker>/<serial>")
    @replies(ROBOT)
    def use_robot(maker: str, serial: str, use: Annotated[RobotUse, SMALL_BODY]) -> Response:
        """Let the twin command a robot that was found."""
        twin.connections.use_robot(f"{maker}/{serial}", use, twin.snapshot.fleet)
        return reply(robot_json(f"{maker}/{serial}"))

    @api.delete("/broker/robots/<maker>/<serial>")
    @replies(ROBOT)
    def release_robot(maker: str, serial: str) -> Response:
        """Stop commanding a robot."""
        twin.connections.release_robot(f"{maker}/{serial}")
        return reply(robot_json(f"{maker}/{serial}"))
