"""The HTTP API for missions, robots and the driver."""

from dataclasses import asdict
from typing import Any

from flask import Blueprint, Response

from app.access import needs
from app.api.core import reply
from app.api.inputs import Body, LateBody, Query, Routes
from app.api.places import add_place_routes
from app.api.replies import Shape, replies, starts_a_job
from twin.access.acting import Role, acting, open_to_visitors, require
from twin.fleet.drivers import Training
from twin.fleet.driving_school import Course
from twin.fleet.missions import Mission
from twin.fleet.orders import Order
from twin.fleet.pilot.messages import Command, RobotSenses
from twin.fleet.routes import Checkpoint, Route
from twin.fleet.state import Activity, Fleet
from twin.messages import Message, MissionRequest, Point, Priority, RobotReport
from twin.twin import Twin

MISSION = Shape("Mission", Mission, start=(Point, None), goal=Point)
MISSIONS = Shape("Missions", missions=[MISSION], held=bool)
REPORTED = "id", "x", "y", "floor", "heading_rad", "battery", "charging", "errors", "link"
ROBOT = Shape(
    "Robot",
    RobotReport,
    only=REPORTED,
    activity=Activity,
    reason=str,
    mission=int | None,
    seconds={str: float},
    distance_m=float,
    missions_done=int,
)
ROBOTS = Shape("Robots", robots=[ROBOT])
ORDER = Shape(
    "RobotOrder",
    Order,
    only=("id", "released", "may_move", "charge"),
    checkpoints=[Shape("Checkpoint", Checkpoint, speed_m_s=float)],
)
DRIVER = Shape(
    "Driver", site_trained=bool, training=(Shape("DriverTraining", Training, without={"id"}), None)
)


class MissionChange(Message):
    priority: Priority


def fleet_routes(twin: Twin) -> Blueprint:
    api = Routes("fleet")
    _mission_routes(api, twin)
    _hold_routes(api, twin)
    _robot_routes(api, twin)
    add_place_routes(api, twin)
    _driver_routes(api, twin)
    return api


def _mission_routes(api: Routes, twin: Twin) -> None:
    @api.post("/missions")
    @needs(Role.VIEWER)
    @replies(MISSION)
    def post_mission(wanted: LateBody[MissionRequest]) -> Response:
        """Send a robot. This needs an operator, except in the demo."""
        with open_to_visitors():
            require(Role.OPERATOR)
            return reply(_mission_json(twin.send_robot(wanted())))

    @api.get("/missions")
    @replies(MISSIONS)
    def get_missions() -> Response:
        """List the unfinished missions, and the last that ended."""
        fleet = twin.snapshot.fleet
        missions = [_mission_json(mission) for mission in fleet.missions + fleet.ended]
        return reply({"missions": missions, "held": fleet.held})

    @api.get("/missions/<int:mission_id>")
    @replies(MISSION)
    def get_mission(mission_id: int) -> Response:
        """Read a mission."""
        with acting(None):  # the loop takes every command for a change, though this one only reads
            return reply(_mission_json(twin.mission(mission_id)))

    @api.delete("/missions/<int:mission_id>")
    @replies(MISSION)
    def cancel_mission(mission_id: int) -> Response:
        """Cancel a mission."""
        return reply(_mission_json(twin.cancel_mission(mission_id)))

    @api.patch("/missions/<int:mission_id>")
    @replies(MISSION)
    def change_mission(mission_id: int, change: Body[MissionChange]) -> Response:
        """Change a mission's priority."""
        return reply(_mission_json(twin.prioritise_mission(mission_id, change.priority)))

    @api.post("/missions/<int:mission_id>/resume")
    @replies(MISSION)
    def resume_mission(mission_id: int) -> Response:
        """Resume a paused mission."""
        return reply(_mission_json(twin.resume_mission(mission_id)))

    @api.post("/missions/resume")
    @replies(MISSIONS)
    def resume_missions() -> Response:
        """Resume every paused mission."""
        twin.resume_missions()
        return get_missions()


def _hold_routes(api: Routes, twin: Twin) -> None:
    @api.put("/hold")
    @replies(held=bool)
    def hold_robots() -> Response:
        """Hold all robots."""
        twin.hold_robots(True)
        return reply({"held": twin.snapshot.fleet.held})

    @api.delete("/hold")
    @replies(held=bool)
    def release_robots() -> Response:
        """Let the held robots go on."""
        twin.hold_robots(False)
        return reply({"held": twin.snapshot.fleet.held})


def _robot_routes(api: Routes, twin: Twin) -> None:
    @api.get("/robots")
    @replies(ROBOTS)
    def get_robots() -> Response:
        """List the robots, and what each is doing."""
        fleet = twin.snapshot.fleet
        return reply({"robots": [_robot_json(fleet, name) for name in fleet.robots]})

    @api.post("/robots/report")
    @needs(Role.DEVICE)
    @replies(order=(ORDER, None))
    def post_report(told: Body[RobotReport]) -> Response:
        """Take a robot's report, and reply with its order."""
        report = told.model_copy(update={"link": "http"})
        twin.receive_robot(report)
        return reply({"order": _order_json(twin.snapshot.fleet.orders.get(report.id))})

    @api.post("/robots/senses")
    @needs(Role.DEVICE)
    @replies(Command)
    def post_senses(senses: Body[RobotSenses]) -> Response:
        """Take what a piloted robot senses, and reply with its command."""
        return reply(twin.drive(senses).model_dump())

    @api.delete("/robots/<path:name>")
    @replies(ROBOTS)
    def forget_robot(name: str) -> Response:
        """Forget an offline robot."""
        twin.forget_robot(name)
        return get_robots()


def _driver_routes(api: Routes, twin: Twin) -> None:
    @api.get("/driver")
    @replies(DRIVER)
    def get_driver() -> Response:
        """Tell which driver is in use, and how its last training went."""
        training = twin.drivers.latest()
        latest = training.model_dump(mode="json", exclude={"id"}) if training else None
        return reply({"site_trained": twin.drivers.site_trained, "training": latest})

    @api.delete("/driver")
    @replies(DRIVER)
    def use_shipped_driver() -> Response:
        """Go back to the shipped driver."""
        twin.drivers.use_shipped()
        return get_driver()

    @api.post("/driver/train")
    @starts_a_job
    def train_driver(course: Query[Course]) -> Response:
        """Train the driver on the site's plan."""
        return reply({"job": twin.drivers.train(**course.model_dump()).id})


def _mission_json(mission: Mission) -> dict[str, Any]:
    start = mission.stops[0].position if len(mission.stops) > 1 else None
    return mission.model_dump(mode="json") | {"start": start, "goal": mission.stops[-1].position}


def _robot_json(fleet: Fleet, name: str) -> dict[str, Any]:
    robot = fleet.robots[name]
    return robot.report.model_dump(include=set(REPORTED)) | {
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
