"""The HTTP API. Each route declares its inputs and its reply, and calls one function of the twin."""

from typing import Any, Literal

import orjson
from flask import Blueprint, Response, abort
from pydantic import Field
from werkzeug.exceptions import HTTPException

from app.access import needs
from app.api.inputs import Body, Query, Routes, Upload
from app.api.replies import JSON, Shape, replies, starts_a_job
from app.frames.floor import assets_json
from app.sockets.feed import Feed
from twin.access.acting import Role
from twin.errors import Busy, Forbidden, InputError, NotFound, Unavailable
from twin.jobs.jobs import Job
from twin.messages import Message, ScanBatch
from twin.radio.reading.options import SurveyOptions
from twin.radio.recipe import Recipe
from twin.radio.shelf import StoredModel
from twin.radio.workbench.health import RadioHealth
from twin.store.assets import Asset
from twin.twin import Twin

STATUSES: dict[type, int] = {Forbidden: 403, NotFound: 404, InputError: 422, Busy: 429, Unavailable: 503}
SCANS_TAKEN = Shape("ScansTaken", accepted=int, located=int)
ASSET = Shape("Asset", Asset, name=str, group=str)
MODEL = Shape("StoredModel", StoredModel, without={"file_ids"})
JOB = Shape("Job", Job, only=("id", "name", "state", "progress", "message"))


class UploadMode(Message):
    mode: Literal["replace", "add"] = Field("replace", description="What becomes of the live survey.")


def api_routes(twin: Twin, feed: Feed) -> Blueprint:
    whole, api = Blueprint("api", __name__), Routes("core")
    _device_routes(api, twin, feed)
    _radio_routes(api, twin)
    _job_routes(api, twin)
    whole.register_blueprint(api)

    @whole.get("/api/v1/<path:unknown>")
    def no_such_route(unknown: str) -> Response:  # or Dash would answer with a page
        abort(404)

    whole.app_errorhandler(InputError)(refusal)

    @whole.app_errorhandler(HTTPException)
    def explain(error: HTTPException) -> Response:
        return reply({"error": error.description}, error.code or 500)

    return whole


def _device_routes(api: Routes, twin: Twin, feed: Feed) -> None:
    @api.post("/scans")
    @needs(Role.DEVICE)
    @replies(SCANS_TAKEN)
    def post_scans(batch: Body[ScanBatch]) -> Response:
        """Take radio scans, and locate their tags."""
        return reply(feed.take_scans(batch))

    @api.get("/assets")
    @replies(assets=[ASSET])
    def get_assets() -> Response:
        """List the assets, each with its last position."""
        return reply(assets_json(twin.snapshot))


def _radio_routes(api: Routes, twin: Twin) -> None:
    @api.put("/surveys/<name>")
    @starts_a_job
    def put_survey(
        name: str, how: Query[UploadMode], recipe: Query[Recipe], options: Query[SurveyOptions], file: Upload
    ) -> Response:
        """Upload a survey, and train on it."""
        asked = recipe if recipe.model_fields_set else None
        return reply({"job": twin.training.upload(name, file, options, asked, how.mode == "add").id})

    @api.put("/access-points/<name>")
    @replies(placed=int)
    def put_access_points(name: str, options: Query[SurveyOptions], file: Upload) -> Response:
        """Upload a table of access points and their positions."""
        return reply({"placed": twin.siting.upload(name, file, options, twin.snapshot.busiest_floor())})

    @api.get("/radio/health")
    @replies(radios=[RadioHealth])
    def get_health() -> Response:
        """Tell how each radio is doing."""
        return reply({"radios": twin.health.report(twin.clock())})

    @api.get("/models")
    @replies(models=[MODEL])
    def get_models() -> Response:
        """List the stored models."""
        return reply({"models": list(map(_model_json, twin.models.records.latest()))})

    @api.post("/models/<int:model_id>/use")
    @replies(MODEL)
    def use_model(model_id: int) -> Response:
        """Make a stored model the live one."""
        return reply(_model_json(twin.training.use(model_id)))


def _job_routes(api: Routes, twin: Twin) -> None:
    @api.get("/jobs/<int:job_id>")
    @replies(JOB)
    def get_job(job_id: int) -> Response:
        """Read a job's state and progress."""
        return reply(_job_json(twin.jobs.get(job_id)))

    @api.delete("/jobs/<int:job_id>")
    @replies(JOB)
    def cancel_job(job_id: int) -> Response:
        """Cancel a job."""
        return reply(_job_json(twin.jobs.cancel(job_id)))


def reply(content: object, status: int = 200) -> Response:
    return Response(orjson.dumps(content), status, mimetype=JSON)


def refusal(error: InputError, **more: object) -> Response:
    status = next(STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES)
    response = reply({"error": str(error), **more}, status)
    if isinstance(error, Unavailable):
        response.headers["Retry-After"] = error.retry_s
    return response


def _model_json(model: StoredModel) -> dict[str, Any]:
    return model.model_dump(exclude=set(MODEL.without))


def _job_json(job: Job) -> dict[str, Any]:
    return job.model_dump(mode="json", include=set(JOB.only))
