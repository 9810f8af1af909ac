"""The HTTP API. Each route checks its input and calls one function of the twin."""

from typing import Any, Literal

import orjson
from flask import Blueprint, Response, abort, request
from werkzeug.exceptions import HTTPException

from app.access import needs
from app.feed import Feed
from app.frames import assets_json
from twin.access.acting import Role
from twin.errors import Forbidden, InputError, NotFound
from twin.jobs import Job
from twin.messages import Message, Model, ScanBatch, parse
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.twin import Twin

MAX_JSON_BYTES = 16 * 2**20


class UploadMode(Message):
    mode: Literal["replace", "add"]


def api_routes(twin: Twin, feed: Feed) -> Blueprint:
    api = Blueprint("api", __name__, url_prefix="/api/v1")
    _device_routes(api, twin, feed)
    _radio_routes(api, twin)
    _job_routes(api, twin)

    @api.get("/<path:unknown>")
    def no_such_route(unknown: str) -> Response:  # or Dash would answer with a page
        abort(404)

    @api.app_errorhandler(InputError)
    def refuse(error: InputError) -> Response:
        status = 404 if isinstance(error, NotFound) else 403 if isinstance(error, Forbidden) else 422
        return reply({"error": str(error)}, status)

    @api.app_errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        return reply({"error": error.description}, error.code or 500)

    return api


def _device_routes(api: Blueprint, twin: Twin, feed: Feed) -> None:
    @api.post("/scans")
    @needs(Role.DEVICE)
    def post_scans() -> Response:
        """Take radio scans, and locate their tags."""
        return reply(feed.take_scans(body(ScanBatch)))

    @api.get("/assets")
    def get_assets() -> Response:
        """List the assets, each with its last position."""
        return reply(assets_json(twin.snapshot))


def _radio_routes(api: Blueprint, twin: Twin) -> None:
    @api.put("/surveys/<name>")
    def put_survey(name: str) -> Response:
        """Upload a survey, and train on it."""
        query = query_options()
        mode = parse(UploadMode, {"mode": query.pop("mode", "replace")}).mode
        asked = {key: query.pop(key) for key in Recipe.model_fields if key in query}
        recipe = parse(Recipe, asked) if asked else None
        job = twin.training.upload(name, request.stream, parse(SurveyOptions, query), recipe, mode == "add")
        return reply({"job": job.id})

    @api.put("/access-points/<name>")
    def put_access_points(name: str) -> Response:
        """Upload a table of access points and their positions."""
        options, floor = parse(SurveyOptions, query_options()), twin.snapshot.busiest_floor()
        return reply({"placed": twin.siting.upload(name, request.stream, options, floor)})

    @api.get("/radio/health")
    def get_health() -> Response:
        """Tell how each radio is doing."""
        return reply({"radios": twin.health.report(twin.clock())})

    @api.get("/models")
    def get_models() -> Response:
        """List the stored models."""
        return reply(
            {"models": [model.model_dump(exclude={"file_ids"}) for model in twin.models.records.latest()]}
        )

    @api.post("/models/<int:model_id>/use")
    def use_model(model_id: int) -> Response:
        """Make a stored model the live one."""
        return reply(twin.training.use(model_id).model_dump(exclude={"file_ids"}))


def _job_routes(api: Blueprint, twin: Twin) -> None:
    @api.route("/jobs/<int:job_id>", methods=["GET", "DELETE"])
    def read_or_cancel_job(job_id: int) -> Response:
        """Read or cancel a job."""
        act = twin.jobs.cancel if request.method == "DELETE" else twin.jobs.get
        return reply(_job_json(act(job_id)))


def reply(content: object, status: int = 200) -> Response:
    return Response(orjson.dumps(content), status, mimetype="application/json")


def body(model: type[Model], optional: bool = False) -> Model:
    request.max_content_length = MAX_JSON_BYTES
    return parse(model, request.get_data() or (b"{}" if optional else b""))


def query_options() -> dict[str, Any]:
    return {key: value for key, value in request.args.items() if value and key != "token"}


def _job_json(job: Job) -> dict[str, Any]:
    return job.model_dump(mode="json", include={"id", "name", "state", "progress", "message"})
