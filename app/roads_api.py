"""The HTTP API for road scenarios, the live traffic and its control."""

import math
from typing import Annotated, Any, Literal

from flask import Blueprint, Response, request
from pydantic import Field, RootModel

from app.access import needs
from app.api import body, query_options, reply
from twin.access.acting import Role
from twin.errors import NotFound
from twin.messages import Message, Time, parse
from twin.traffic.events import TrafficEvents
from twin.traffic.results import Choice, Result, Schooling
from twin.traffic.roads import Roads
from twin.traffic.state import EventType
from twin.traffic.studies import Contest


class Playback(Result):
    playing: bool | None = None
    speed: float | None = None


class ControllerChoice(Message):
    choice: Choice


class Address(Message):
    host: str
    port: int


class Period(Result):
    since: Time = -math.inf
    until: Time = math.inf


class InstanceFilter(Result):
    type: EventType | None = None


class Limit(Message):
    kind: Literal["limit"]
    road: str
    limit_kmh: float


class Closure(Message):
    kind: Literal["closure"]
    lane: str


class Surge(Message):
    kind: Literal["surge"]
    count: int
    road: str | None = None


MeasureRequest = RootModel[Annotated[Limit | Closure | Surge, Field(discriminator="kind")]]


def road_routes(roads: Roads) -> Blueprint:
    api = Blueprint("roads", __name__, url_prefix="/api/v1")
    _scenario_routes(api, roads)
    _source_routes(api, roads)
    _reading_routes(api, roads)
    _measure_routes(api, roads)
    _control_routes(api, roads)
    return api


def _scenario_routes(api: Blueprint, roads: Roads) -> None:
    @api.put("/scenarios/<name>")
    def put_scenario(name: str) -> Response:
        """Upload a road scenario, and open it."""
        return reply({"job": roads.upload(name, request.stream).id})

    @api.get("/scenarios")
    def get_scenarios() -> Response:
        """List the road scenarios."""
        current = roads.current
        scenarios = [
            {"id": each.id} | each.model_dump(exclude={"staged": {"config"}})["staged"]
            for each in roads.scenarios()
        ]
        return reply({"scenarios": scenarios, "open": current.id if current else None})

    @api.post("/scenarios/<int:scenario_id>/open")
    def open_scenario(scenario_id: int) -> Response:
        """Run a stored scenario."""
        roads.open(scenario_id)
        return get_scenarios()

    @api.delete("/scenarios/<int:scenario_id>")
    def remove_scenario(scenario_id: int) -> Response:
        """Remove a scenario."""
        roads.remove(scenario_id)
        return get_scenarios()


def _source_routes(api: Blueprint, roads: Roads) -> None:
    @api.route("/traffic", methods=["GET", "DELETE"])
    def read_or_stop_traffic() -> Response:
        """Read the state of the traffic, or stop it."""
        if request.method == "DELETE":
            roads.stop()
        return reply(_traffic_json(roads))

    @api.patch("/traffic")
    def change_playback() -> Response:
        """Pause or play the traffic, or set its speed."""
        playback = body(Playback)
        if playback.speed is not None:
            roads.live.set_speed(playback.speed)
        if playback.playing is not None:
            roads.live.play(playback.playing)
        return reply(_traffic_json(roads))

    @api.post("/traffic/restart")
    def restart_traffic() -> Response:
        """Run the open scenario from its start."""
        roads.live.restart()
        return reply(_traffic_json(roads))

    @api.route("/traffic/attachment", methods=["PUT", "DELETE"])
    def attach_or_detach() -> Response:
        """Attach to a SUMO that you run, or detach from it."""
        if request.method == "PUT":
            roads.attach(**body(Address).model_dump())
        else:
            roads.detach()
        return reply(_traffic_json(roads))

    @api.route("/traffic/permission", methods=["PUT", "DELETE"])
    def allow_or_forbid() -> Response:
        """Allow or forbid the twin to act on the attached SUMO."""
        roads.live.allow(request.method == "PUT")
        return reply(_traffic_json(roads))

    @api.post("/traffic/events")
    @needs(Role.DEVICE)
    def post_events() -> Response:
        """Take an outside publisher's road events."""
        return reply({"accepted": roads.live.receive(body(TrafficEvents))})


def _reading_routes(api: Blueprint, roads: Roads) -> None:
    @api.get("/traffic/lanes")
    def get_lanes() -> Response:
        """List the lanes, with their congestion."""
        traffic = roads.live.traffic
        lanes = zip(traffic.map.lanes, traffic.congestion.tolist(), strict=True)
        return reply(
            {"lanes": [lane._asdict() | {"congestion": share} for lane, share in lanes if lane.road]}
        )

    @api.get("/traffic/history")
    def get_history() -> Response:
        """List the stored traffic figures of a period."""
        period = parse(Period, query_options())
        rows = roads.history(period.since, period.until)
        return reply({"history": [row._asdict() | {"figures": row.figures._asdict()} for row in rows]})

    @api.get("/traffic/instances")
    def get_instances() -> Response:
        """List the twin instances of the roads."""
        return reply(roads.live.instances_json(parse(InstanceFilter, query_options()).type))

    @api.get("/traffic/instances.xml")
    def get_instances_as_xml() -> Response:
        """List the twin instances of the roads, as XML."""
        xml = roads.live.instances_xml(parse(InstanceFilter, query_options()).type)
        return Response(xml, mimetype="application/xml")


def _measure_routes(api: Blueprint, roads: Roads) -> None:
    @api.post("/traffic/measures")
    def post_measure() -> Response:
        """Impose a speed limit, a lane closure or a surge of lorries."""
        match body(MeasureRequest).root:
            case Limit(road=road, limit_kmh=limit_kmh):
                measure = roads.live.limit_speed(road, limit_kmh)
            case Closure(lane=lane):
                measure = roads.live.close_lane(lane)
            case Surge(count=count, road=road):
                measure = roads.live.add_lorries(count, road)
        return reply(measure._asdict())

    @api.delete("/traffic/measures/<int:measure_id>")
    def lift_measure(measure_id: int) -> Response:
        """Lift a measure."""
        roads.live.lift(measure_id)
        return reply(_traffic_json(roads))


def _control_routes(api: Blueprint, roads: Roads) -> None:
    @api.put("/traffic/controller")
    def choose_controller() -> Response:
        """Choose the signals' controller."""
        roads.choose(body(ControllerChoice).choice)
        return reply(_traffic_json(roads))

    @api.post("/traffic/comparison")
    def start_comparison() -> Response:
        """Compare controllers on the open scenario."""
        contest = body(Contest, optional=True)
        return reply({"job": roads.compare(contest.controllers, contest.runs).id})

    @api.get("/traffic/comparison")
    def get_comparison() -> Response:
        """Read the last comparison of controllers."""
        if comparison := roads.comparison:
            return reply(comparison.model_dump())
        raise NotFound("No controllers have been compared on what is open.")

    @api.post("/traffic/training")
    def start_training() -> Response:
        """Train DDPG on the open scenario."""
        schooling = body(Schooling, optional=True)
        return reply({"job": roads.train(**schooling.model_dump()).id})

    @api.get("/traffic/training")
    def get_training() -> Response:
        """Read the last training of DDPG."""
        if training := roads.training:
            return reply(training.model_dump() | {"curve": [point._asdict() for point in training.curve]})
        raise NotFound("DDPG has not been trained on what is open.")

    @api.get("/traffic/policy")
    def download_policy() -> Response:
        """Download the policy that was trained on the open scenario."""
        if policy := roads.policy():
            headers = {"Content-Disposition": "attachment; filename=signals.policy"}
            return Response(policy, mimetype="application/octet-stream", headers=headers)
        raise NotFound("The shipped policy is in use. Train one on the open scenario first.")

    @api.delete("/traffic/policy")
    def use_shipped_policy() -> Response:
        """Go back to the shipped signal policy."""
        roads.use_shipped()
        return reply(_traffic_json(roads))


def _traffic_json(roads: Roads) -> dict[str, Any]:
    traffic, current, verdict = roads.live.traffic, roads.current, roads.verdict
    told = ("status", "attached", "allowed", "speed", "controller", "time_s")
    queues = [queue._asdict() for queue in traffic.pipeline.queues]
    return {name: getattr(traffic, name) for name in told} | {
        "message": roads.message,
        "scenario": current.id if current else None,
        "choice": roads.choice,
        "verdict": verdict.model_dump() if verdict else None,
        "site_trained": roads.site_trained,
        "figures": traffic.figures._asdict(),
        "pipeline": traffic.pipeline._asdict() | {"queues": queues},
        "recommendations": [each._asdict() for each in traffic.recommendations],
        "measures": [each._asdict() for each in traffic.measures],
    }
