"""Plans."""

from flask import Blueprint, Response, request

from app.api import query_options, reply
from twin.errors import InputError
from twin.levels import level_name
from twin.messages import parse
from twin.plan.options import PlanOptions
from twin.twin import Twin


def plan_routes(twin: Twin, simulated: bool) -> Blueprint:
    api = Blueprint("plans", __name__, url_prefix="/api/v1")

    @api.put("/plans/<name>")
    def put_plan(name: str) -> Response:
        if simulated:
            raise InputError("The demo keeps its plan. To try yours, run: floortwin demo --plan FILE")
        query = query_options()
        floor = level_name(query.pop("floor")) if "floor" in query else None
        if "origin_px" in query:
            query["origin_px"] = query["origin_px"].split(",")
        options = parse(PlanOptions, query | {"walls": request.args.getlist("walls")})
        return reply({"job": twin.drawings.upload(name, request.stream, options, floor).id})

    return api
