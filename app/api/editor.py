"""Edits of the plan, and of what stands on it."""

from typing import Annotated

from flask import Blueprint, Response
from pydantic import BeforeValidator, Field

from app.api.core import reply
from app.api.inputs import Body, Query, Routes
from app.api.replies import Shape, replies
from twin.editing.blank import BlankFloor
from twin.editing.editor import Step
from twin.editing.things import Change, Thing
from twin.messages import Floor, Message, Point, parse_point
from twin.twin import Twin

STEP = Shape("EditorStep", step=str, words=str, changes=[Change], concerns=[str])


class OnFloor(Message):
    floor: Floor = 0


class Spot(OnFloor):
    at: Annotated[Point, BeforeValidator(parse_point)]
    within_m: Annotated[float, Field(ge=0, le=100)] = 0.3


def editor_routes(twin: Twin) -> Blueprint:
    api = Routes("editor", url_prefix="/api/v1/editor")

    def step_reply(step: Step) -> Response:
        changes = [change.model_dump() for change in step.changes]
        concerns = twin.editor.concerns(step.changes[0].thing.floor)
        return reply({"step": step.id, "words": step.words, "changes": changes, "concerns": concerns})

    @api.get("/things")
    @replies(things=[Thing], concerns=[str])
    def get_things(on: Query[OnFloor]) -> Response:
        """Everything on a floor that can be edited, and who is cut off there."""
        things = [thing.model_dump() for thing in twin.editor.things_on(on.floor)]
        return reply({"things": things, "concerns": twin.editor.concerns(on.floor)})

    @api.get("/wall")
    @replies(Thing)
    def get_wall(spot: Query[Spot]) -> Response:
        """The wall of the uploaded drawing at a point, to be moved or removed."""
        return reply(twin.editor.drawing_wall_at(spot.floor, spot.at, spot.within_m).model_dump())

    @api.post("/steps")
    @replies(STEP)
    def post_step(change: Body[Change]) -> Response:
        """Add, change or remove one thing."""
        return step_reply(twin.editor.apply(change))

    @api.post("/steps/<step_id>/undo")
    @replies(STEP)
    def undo_step(step_id: str) -> Response:
        """Take a step back. Undoing the step that this replies with redoes it."""
        return step_reply(twin.editor.undo(step_id))

    @api.post("/floors")
    @replies(BlankFloor)
    def post_floor(blank: Body[BlankFloor]) -> Response:
        """Start a floor that has no drawing, with four outer walls."""
        twin.editor.start_floor(blank)
        return reply(blank.model_dump())

    return api
