"""The HTTP API for road scenarios and the live traffic."""

import math
from typing import Any

from flask import Blueprint, Response

from app.access import needs
from app.api.computing import computes
from app.api.core import reply
from app.api.inputs import Body, Query, Routes, Upload
from app.api.replies import Shape, downloads, replies, starts_a_job
from app.api.road_control import TRAFFIC, add_control_routes, traffic_json
from twin.access.acting import Role
from twin.messages import Message, Time
from twin.traffic.events import TrafficEvents
from twin.traffic.history import StoredFigures
from twin.traffic.results import Result
from twin.traffic.roads import Roads
from twin.traffic.scenario import Scenario
from twin.traffic.state import EventType, Figures, Lane

SCENARIOS = Shape(
    "RoadScenarios", scenarios=[Shape("RoadScenario", Scenario, without={"config"}, id=int)], open=int | None
)
INSTANCES = Shape(
    "RoadInstances",
    sometimes=("vehicles", "sensors", "lights"),
    time_s=float,
    vehicles=[dict[str, Any]],
    sensors=[dict[str, Any]],
    lights=[dict[str, Any]],
)


class Playback(Result):
    playing: bool | None = None
    speed: float | None = None


class Address(Message):
    host: str
    port: int


class Period(Result):
    since: Time = -math.inf
    until: Time = math.inf


class InstanceFilter(Result):
    type: EventType | None = None


def road_routes(roads: Roads) -> Blueprint:
    api = Routes("roads")
    _scenario_routes(api, roads)
    _playback_routes(api, roads)
    _outside_routes(api, roads)
    _reading_routes(api, roads)
    add_control_routes(api, roads)
    return api


def _scenario_routes(api: Routes, roads: Roads) -> None:
    @api.put("/scenarios/<name>")
    @starts_a_job
    def put_scenario(name: str, file: Upload) -> Response:
        """Upload a road scenario, and open it."""
        return reply({"job": roads.upload(name, file).id})

    @api.get("/scenarios")
    @replies(SCENARIOS)
    def get_scenarios() -> Response:
        """List the road scenarios."""
        current = roads.current
        scenarios = [
            {"id": each.id} | each.model_dump(exclude={"staged": {"config"}})["staged"]
            for each in roads.scenarios()
        ]
        return reply({"scenarios": scenarios, "open": current.id if current else None})

    @api.post("/scenarios/<int:scenario_id>/open")
    @replies(SCENARIOS)
    def open_scenario(scenario_id: int) -> Response:
        """Run a stored scenario."""
        roads.open(scenario_id)
        return get_scenarios()

    @api.delete("/scenarios/<int:scenario_id>")
    @replies(SCENARIOS)
    def remove_scenario(scenario_id: int) -> Response:
        """Remove a scenario."""
        roads.remove(scenario_id)
        return get_scenarios()


def _playback_routes(api: Routes, roads: Roads) -> None:
    @api.get("/traffic")
    @replies(TRAFFIC)
    def get_traffic() -> Response:
        """Read the state of the traffic."""
        return reply(traffic_json(roads))

    @api.delete("/traffic")
    @replies(TRAFFIC)
    def stop_traffic() -> Response:
        """Stop the traffic."""
        roads.stop()
        return reply(traffic_json(roads))

    @api.patch("/traffic")
    @replies(TRAFFIC)
    def change_playback(playback: Body[Playback]) -> Response:
        """Pause or play the traffic, or set its speed."""
        if playback.speed is not None:
            roads.live.set_speed(playback.speed)
        if playback.playing is not None:
            roads.live.play(playback.playing)
        return reply(traffic_json(roads))

    @api.post("/traffic/restart")
    @replies(TRAFFIC)
    def restart_traffic() -> Response:
        """Run the open scenario from its start."""
        roads.live.restart()
        return reply(traffic_json(roads))


def _outside_routes(api: Routes, roads: Roads) -> None:
    @api.put("/traffic/attachment")
    @replies(TRAFFIC)
    def attach(address: Body[Address]) -> Response:
        """Attach to a SUMO that you run."""
        roads.attach(address.host, address.port)
        return reply(traffic_json(roads))

    @api.delete("/traffic/attachment")
    @replies(TRAFFIC)
    def detach() -> Response:
        """Detach from the SUMO that you run."""
        roads.detach()
        return reply(traffic_json(roads))

    @api.put("/traffic/permission")
    @replies(TRAFFIC)
    def allow() -> Response:
        """Allow the twin to act on the attached SUMO."""
        roads.live.allow(True)
        return reply(traffic_json(roads))

    @api.delete("/traffic/permission")
    @replies(TRAFFIC)
    def forbid() -> Response:
        """Forbid the twin to act on the attached SUMO."""
        roads.live.allow(False)
        return reply(traffic_json(roads))

    @api.post("/traffic/events")
    @needs(Role.DEVICE)
    @replies(accepted=int)
    def post_events(events: Body[TrafficEvents]) -> Response:
        """Take an outside publisher's road events."""
        return reply({"accepted": roads.live.receive(events)})


def _reading_routes(api: Routes, roads: Roads) -> None:
    @api.get("/traffic/lanes")
    @replies(lanes=[Shape("Lane", Lane, congestion=int)])
    def get_lanes() -> Response:
        """List the lanes, with their congestion."""
        traffic = roads.live.traffic
        lanes = zip(traffic.map.lanes, traffic.congestion.tolist(), strict=True)
        return reply(
            {"lanes": [lane._asdict() | {"congestion": share} for lane, share in lanes if lane.road]}
        )

    @api.get("/traffic/history")
    @replies(history=[Shape("StoredFigures", StoredFigures, figures=Figures)])
    @computes
    def get_traffic_history(period: Query[Period]) -> Response:
        """List the stored traffic figures of a period."""
        rows = roads.history(period.since, period.until)
        return reply({"history": [row._asdict() | {"figures": row.figures._asdict()} for row in rows]})

    @api.get("/traffic/instances")
    @replies(INSTANCES)
    def get_instances(wanted: Query[InstanceFilter]) -> Response:
        """List the twin instances of the roads."""
        return reply(roads.live.instances_json(wanted.type))

    @api.get("/traffic/instances.xml")
    @downloads("application/xml")
    def get_instances_as_xml(wanted: Query[InstanceFilter]) -> Response:
        """List the twin instances of the roads, as XML."""
        xml = roads.live.instances_xml(wanted.type)
        return Response(xml, mimetype="application/xml")
