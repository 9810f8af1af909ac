"""The HTTP API for missions, robots, stations, zones and the driver."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response, request

from app.access import needs
from app.api import body, query_options, reply
from twin.access.acting import Role, acting, open_to_visitors, require
from twin.fleet.driving_school import Course
from twin.fleet.missions import Mission
from twin.fleet.orders import Order
from twin.fleet.pilot.messages import RobotSenses
from twin.fleet.routes import Checkpoint, Route
from twin.fleet.state import Fleet
from twin.messages import Message, MissionRequest, Priority, RobotReport, parse
from twin.plan.places import Station, Zone
from twin.twin import Twin


class MissionChange(Message):
    priority: Priority


def fleet_routes(twin: Twin) -> Blueprint:
    api = Blueprint("fleet", __name__, url_prefix="/api/v1")
    _mission_routes(api, twin)
    _robot_routes(api, twin)
    _place_routes(api, twin)
    _driver_routes(api, twin)
    return api


def _mission_routes(api: Blueprint, twin: Twin) -> None:
    @api.post("/missions")
    @needs(Role.VIEWER)
    def post_mission() -> Response:
        """Send a robot. This needs an operator, except in the demo."""
        with open_to_visitors():
            require(Role.OPERATOR)
            return reply(_mission_json(twin.send_robot(body(MissionRequest))))

    @api.get("/missions")
    def get_missions() -> Response:
        """List the unfinished missions, and the last that ended."""
        fleet = twin.snapshot.fleet
        missions = [_mission_json(mission) for mission in fleet.missions + fleet.ended]
        return reply({"missions": missions, "held": fleet.held})

    @api.get("/missions/<int:mission_id>")
    def get_mission(mission_id: int) -> Response:
        """Read a mission."""
        with acting(None):  # the loop takes every command for a change, though this one only reads
            return reply(_mission_json(twin.mission(mission_id)))

    @api.delete("/missions/<int:mission_id>")
    def cancel_mission(mission_id: int) -> Response:
        """Cancel a mission."""
        return reply(_mission_json(twin.cancel_mission(mission_id)))

    @api.patch("/missions/<int:mission_id>")
    def change_mission(mission_id: int) -> Response:
        """Change a mission's priority."""
        return reply(_mission_json(twin.prioritise_mission(mission_id, body(MissionChange).priority)))

    @api.post("/missions/<int:mission_id>/resume")
    def resume_mission(mission_id: int) -> Response:
        """Resume a paused mission."""
        return reply(_mission_json(twin.resume_mission(mission_id)))

    @api.post("/missions/resume")
    def resume_missions() -> Response:
        """Resume every paused mission."""
        twin.resume_missions()
        return get_missions()

    @api.route("/hold", methods=["PUT", "DELETE"])
    def hold_or_release() -> Response:
        """Hold all robots, or release them."""
        twin.hold_robots(request.method == "PUT")
        return reply({"held": twin.snapshot.fleet.held})


def _robot_routes(api: Blueprint, twin: Twin) -> None:
    @api.get("/robots")
    def get_robots() -> Response:
        """List the robots, and what each is doing."""
        fleet = twin.snapshot.fleet
        return reply({"robots": [_robot_json(fleet, name) for name in fleet.robots]})

    @api.post("/robots/report")
    @needs(Role.DEVICE)
    def post_report() -> Response:
        """Take a robot's report, and reply with its order."""
        report = body(RobotReport).model_copy(update={"link": "http"})
        twin.receive_robot(report)
        return reply({"order": _order_json(twin.snapshot.fleet.orders.get(report.id))})

    @api.post("/robots/senses")
    @needs(Role.DEVICE)
    def post_senses() -> Response:
        """Take what a piloted robot senses, and reply with its command."""
        return reply(twin.drive(body(RobotSenses)).model_dump())

    @api.delete("/robots/<path:name>")
    def forget_robot(name: str) -> Response:
        """Forget an offline robot."""
        twin.forget_robot(name)
        return get_robots()


def _place_routes(api: Blueprint, twin: Twin) -> None:
    @api.get("/stations")
    def get_stations() -> Response:
        """List the stations."""
        return reply({"stations": [station.model_dump() for station in twin.snapshot.floors.stations]})

    @api.post("/stations")
    def post_station() -> Response:
        """Add a station."""
        return reply(twin.places.add_station(body(Station)).model_dump())

    @api.delete("/stations/<int:station_id>")
    def remove_station(station_id: int) -> Response:
        """Remove a station."""
        return reply(twin.places.remove_station(station_id).model_dump())

    @api.get("/zones")
    def get_zones() -> Response:
        """List the zones."""
        return reply({"zones": [zone.model_dump() for zone in twin.snapshot.floors.zones]})

    @api.post("/zones")
    def post_zone() -> Response:
        """Add a zone."""
        return reply(twin.places.add_zone(body(Zone)).model_dump())

    @api.delete("/zones/<int:zone_id>")
    def remove_zone(zone_id: int) -> Response:
        """Remove a zone."""
        return reply(twin.places.remove_zone(zone_id).model_dump())


def _driver_routes(api: Blueprint, twin: Twin) -> None:
    @api.route("/driver", methods=["GET", "DELETE"])
    def read_or_reset_driver() -> Response:
        """Tell which driver is in use, or go back to the shipped one."""
        if request.method == "DELETE":
            twin.drivers.use_shipped()
        training = twin.drivers.latest()
        latest = training.model_dump(mode="json", exclude={"id"}) if training else None
        return reply({"site_trained": twin.drivers.site_trained, "training": latest})

    @api.post("/driver/train")
    def train_driver() -> Response:
        """Train the driver on the site's plan."""
        return reply({"job": twin.drivers.train(**parse(Course, query_options()).model_dump()).id})


def _mission_json(mission: Mission) -> dict[str, Any]:
    start = mission.stops[0].position if len(mission.stops) > 1 else None
    return mission.model_dump(mode="json") | {"start": start, "goal": mission.stops[-1].position}


def _robot_json(fleet: Fleet, name: str) -> dict[str, Any]:
    robot = fleet.robots[name]
    reported = {"id", "x", "y", "floor", "heading_rad", "battery", "charging", "errors", "link"}
    return robot.report.model_dump(include=reported) | {
        "activity": robot.activity,
        "reason": robot.reason,
        "mission": robot.mission_id,
        "seconds": {activity.value: seconds for activity, seconds in robot.seconds.items()},
        "distance_m": robot.distance_m,
        "missions_done": robot.missions_done,
    }


def _order_json(order: Order | None) -> dict[str, Any] | None:
    """The first checkpoint is where the robot stood."""
    if order is None:
        return None
    checkpoints = (Checkpoint(*order.points[0], 0.0, 0.0), *Route(order.points, 0.0).checkpoints)
    return {
        "id": order.id,
        "checkpoints": [
            asdict(each) | {"speed_m_s": limit}
            for each, limit in zip(checkpoints, order.speeds_m_s, strict=True)
        ],
        "released": order.released,
        "may_move": order.may_move,
        "charge": order.charge,
    }
