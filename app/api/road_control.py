"""The HTTP API for what controls the traffic: measures, controllers and their training."""

from typing import Annotated, Any, Literal

from flask import Response
from pydantic import Field, RootModel

from app.api.attachments import BYTES, attachment
from app.api.core import reply
from app.api.inputs import Body, OptionalBody, Routes
from app.api.replies import Shape, downloads, replies, starts_a_job
from twin.errors import NotFound
from twin.messages import Message
from twin.traffic.results import Choice, Comparison, CurvePoint, Schooling, Verdict
from twin.traffic.roads import Roads
from twin.traffic.shelf import RoadTraining
from twin.traffic.state import Figures, Measure, PipelineState, QueueState, Recommendation, Traffic
from twin.traffic.studies import Contest

TRAFFIC = Shape(
    "Traffic",
    Traffic,
    only=("status", "attached", "allowed", "speed", "controller", "time_s"),
    message=str,
    scenario=int | None,
    choice=Choice,
    verdict=Verdict | None,
    site_trained=bool,
    figures=Figures,
    pipeline=Shape("Pipeline", PipelineState, queues=[QueueState]),
    recommendations=[Recommendation],
    measures=[Measure],
)


class ControllerChoice(Message):
    choice: Choice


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


class MeasureRequest(RootModel[Annotated[Limit | Closure | Surge, Field(discriminator="kind")]]):
    pass


def add_control_routes(api: Routes, roads: Roads) -> None:
    _measure_routes(api, roads)
    _controller_routes(api, roads)
    _policy_routes(api, roads)


def _measure_routes(api: Routes, roads: Roads) -> None:
    @api.post("/traffic/measures")
    @replies(Measure)
    def post_measure(wanted: Body[MeasureRequest]) -> Response:
        """Impose a speed limit, a lane closure or a surge of lorries."""
        match wanted.root:
            case Limit(road=road, limit_kmh=limit_kmh):
                measure = roads.live.limit_speed(road, limit_kmh)
            case Closure(lane=lane):
                measure = roads.live.close_lane(lane)
            case Surge(count=count, road=road):
                measure = roads.live.add_lorries(count, road)
        return reply(measure._asdict())

    @api.delete("/traffic/measures/<int:measure_id>")
    @replies(TRAFFIC)
    def lift_measure(measure_id: int) -> Response:
        """Lift a measure."""
        roads.live.lift(measure_id)
        return reply(traffic_json(roads))


def _controller_routes(api: Routes, roads: Roads) -> None:
    @api.put("/traffic/controller")
    @replies(TRAFFIC)
    def choose_controller(wanted: Body[ControllerChoice]) -> Response:
        """Choose the signals' controller."""
        roads.choose(wanted.choice)
        return reply(traffic_json(roads))

    @api.post("/traffic/comparison")
    @starts_a_job
    def start_comparison(contest: OptionalBody[Contest]) -> Response:
        """Compare controllers on the open scenario."""
        return reply({"job": roads.compare(contest.controllers, contest.runs).id})

    @api.get("/traffic/comparison")
    @replies(Shape("ControllerComparison", Comparison))
    def get_comparison() -> Response:
        """Read the last comparison of controllers."""
        if comparison := roads.comparison:
            return reply(comparison.model_dump())
        raise NotFound("No controllers have been compared on what is open.")


def _policy_routes(api: Routes, roads: Roads) -> None:
    @api.post("/traffic/training")
    @starts_a_job
    def start_training(schooling: OptionalBody[Schooling]) -> Response:
        """Train DDPG on the open scenario."""
        return reply({"job": roads.train(**schooling.model_dump()).id})

    @api.get("/traffic/training")
    @replies(Shape("RoadTraining", RoadTraining, curve=[CurvePoint]))
    def get_training() -> Response:
        """Read the last training of DDPG."""
        if training := roads.training:
            return reply(training.model_dump() | {"curve": [point._asdict() for point in training.curve]})
        raise NotFound("DDPG has not been trained on what is open.")

    @api.get("/traffic/policy")
    @downloads(BYTES)
    def download_policy() -> Response:
        """Download the policy that was trained on the open scenario."""
        if policy := roads.policy():
            return attachment("signals.policy", policy, BYTES)
        raise NotFound("The shipped policy is in use. Train one on the open scenario first.")

    @api.delete("/traffic/policy")
    @replies(TRAFFIC)
    def use_shipped_policy() -> Response:
        """Go back to the shipped signal policy."""
        roads.use_shipped()
        return reply(traffic_json(roads))


def traffic_json(roads: Roads) -> dict[str, Any]:
    traffic, current, verdict = roads.live.traffic, roads.current, roads.verdict
    queues = [queue._asdict() for queue in traffic.pipeline.queues]
    return {name: getattr(traffic, name) for name in TRAFFIC.only} | {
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
