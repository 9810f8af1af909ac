"""Edits of the plan, and of what stands on it."""

from typing import Annotated

from flask import Blueprint, Response
from pydantic import BeforeValidator, Field

from app.api import body, query_options, reply
from twin.editing.blank import BlankFloor
from twin.editing.editor import Step
from twin.editing.things import Change
from twin.messages import Floor, Message, Point, parse, parse_point
from twin.twin import Twin


class OnFloor(Message):
    floor: Floor = 0


class Spot(OnFloor):
    at: Annotated[Point, BeforeValidator(parse_point)]
    within_m: Annotated[float, Field(ge=0, le=100)] = 0.3


def editor_routes(twin: Twin) -> Blueprint:
    api = Blueprint("editor", __name__, url_prefix="/api/v1/editor")

    def step_reply(step: Step) -> Response:
        changes = [change.model_dump() for change in step.changes]
        concerns = twin.editor.concerns(step.changes[0].thing.floor)
        return reply({"step": step.id, "words": step.words, "changes": changes, "concerns": concerns})

    @api.get("/things")
    def get_things() -> Response:
        """Everything on a floor that can be edited, and who is cut off there."""
        floor = parse(OnFloor, query_options()).floor
        things = [thing.model_dump() for thing in twin.editor.things_on(floor)]
        return reply({"things": things, "concerns": twin.editor.concerns(floor)})

    @api.get("/wall")
    def get_wall() -> Response:
        """The wall of the uploaded drawing at a point, to be moved or removed."""
        spot = parse(Spot, query_options())
        return reply(twin.editor.drawing_wall_at(spot.floor, spot.at, spot.within_m).model_dump())

    @api.post("/steps")
    def post_step() -> Response:
        """Add, change or remove one thing."""
        return step_reply(twin.editor.apply(body(Change)))

    @api.post("/steps/<step_id>/undo")
    def undo_step(step_id: str) -> Response:
        """Take a step back. Undoing the step that this replies with redoes it."""
        return step_reply(twin.editor.undo(step_id))

    @api.post("/floors")
    def post_floor() -> Response:
        """Start a floor that has no drawing, with four outer walls."""
        blank = body(BlankFloor)
        twin.editor.start_floor(blank)
        return reply(blank.model_dump())

    return api
