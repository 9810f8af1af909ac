"""The routes of locator workers. They need an operator's token, as they give out the model."""

from flask import Blueprint, Response

from app.access import needs
from app.api.attachments import BYTES, attachment
from app.api.core import reply
from app.api.inputs import Body, Routes
from app.api.replies import downloads, replies
from twin.access.acting import Role, acting
from twin.devices.sources import Source
from twin.errors import NotFound
from twin.messages import LocatedBatch
from twin.radio.inbox import Fix
from twin.twin import Twin


def locator_routes(twin: Twin) -> Blueprint:
    api = Routes("locators")

    @api.post("/located-scans")
    @replies(located=int, model_digest=str, group=str)
    def post_located_scans(batch: Body[LocatedBatch]) -> Response:
        """Take scans with a worker's fixes, and tell it the live model and the subscription to share."""
        with acting(None):  # readings are no deed for the log
            group = twin.connections.share_scans()
            fixes = [fix and Fix(batch.model_digest, *fix) for fix in batch.fixes]
            # A worker joins with an empty batch, which even a busy twin must take.
            located = twin.receive_scans(batch.scans, fixes) if fixes else 0
        for reason, messages in batch.refusals.items():
            twin.sources.refuse(Source("mqtt", "scans"), reason, messages=messages)
        model = twin.snapshot.model
        return reply({"located": located, "model_digest": model.digest if model else "", "group": group})

    @api.get("/live-model")
    @needs(Role.OPERATOR)
    @downloads(BYTES)
    def get_live_model() -> Response:
        """Download the live model, as a file that `floortwin locate` also takes."""
        if not (stored := twin.models.live_record()):
            raise NotFound("There is no live model. Upload a survey.")
        return attachment("live.model", twin.models.records.content(stored.id), BYTES)

    return api
