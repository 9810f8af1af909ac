"""The HTTP routes for the MQTT broker and the real robots on it."""

from dataclasses import asdict

from flask import Blueprint, Response, request

from app.api import reply
from twin.connections import BrokerRequest, FoundRobot, RobotUse
from twin.messages import parse
from twin.twin import Twin

MAX_BODY_BYTES = 2**20


def connection_routes(twin: Twin) -> Blueprint:
    api = Blueprint("connections", __name__, url_prefix="/api/v1")

    def body() -> bytes:
        request.max_content_length = MAX_BODY_BYTES
        return request.get_data()

    def robot_json(address: str) -> dict[str, object]:
        status = twin.connections.status
        use = status.in_use.get(address)
        found = asdict(status.found.get(address, FoundRobot()))
        return {"address": address, **found, "use": use.model_dump() if use else None}

    @api.route("/broker", methods=["GET", "PUT", "DELETE"])
    def read_or_set_broker() -> Response:
        """Read the MQTT broker's state or, as an admin, set or remove the broker."""
        if request.method in ("PUT", "DELETE"):
            twin.connections.set_broker(parse(BrokerRequest, body()) if request.method == "PUT" else None)
        status = twin.connections.status
        told: dict[str, object] = {"url": None}
        if broker := status.broker:
            told = broker.model_dump(include={"user", "ca_certificate", "interface"})
            told |= {"url": broker.url, "has_password": bool(broker.password)}
        refusal = status.refusal._asdict() if status.refusal else None
        return reply(told | {"state": status.state, "advice": status.advice, "last_refused": refusal})

    @api.get("/broker/robots")
    def get_robots() -> Response:
        """List the robots that were found on the broker."""
        status = twin.connections.status
        return reply({"robots": [robot_json(address) for address in sorted({*status.found, *status.in_use})]})

    @api.put("/broker/robots/<maker>/<serial>")
    def use_robot(maker: str, serial: str) -> Response:
        """Let the twin command a robot that was found."""
        twin.connections.use_robot(f"{maker}/{serial}", parse(RobotUse, body()), twin.snapshot.fleet)
        return reply(robot_json(f"{maker}/{serial}"))

    @api.delete("/broker/robots/<maker>/<serial>")
    def release_robot(maker: str, serial: str) -> Response:
        """Stop commanding a robot."""
        twin.connections.release_robot(f"{maker}/{serial}")
        return reply(robot_json(f"{maker}/{serial}"))

    return api
