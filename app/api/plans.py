"""Plans, and the drawings that they are put together from."""

from typing import Any

from flask import Blueprint, Response, request
from pydantic import Field

from app.api.core import reply
from app.api.inputs import Body, OptionalBody, Query, Routes, Upload
from app.api.replies import Shape, replies, starts_a_job
from twin.errors import InputError
from twin.messages import Floor, Message, parse
from twin.plan.chosen_roles import parse_roles
from twin.plan.model import Bounds, Layer
from twin.plan.options import PlanOptions
from twin.site.drawings import Drawing, Drawings, Title
from twin.site.floors import StoredPlan
from twin.site.misplaced import Misplaced, misplaced
from twin.twin import Twin

PLAN = Shape(
    "Plan",
    width_m=float,
    height_m=float,
    bounds=Bounds,
    unit=str,
    layers=[Shape("Layer", Layer, only=("name", "role"))],
    notes=[str],
)
DRAWING = Shape("Drawing", StoredPlan, without={"file_ids"}, file=str, versions=int, plan=(PLAN, None))


class Target(Message):
    floor: Floor | None = None
    building: Floor | None = None
    revises: int = 0


class Roles(Message):
    role: list[str] = Field([], description="A layer's role, as in Furniture=equipment.")


def plan_routes(twin: Twin, simulated: bool) -> Blueprint:
    api = Routes("plans")
    _reading_routes(api, twin.drawings)
    _drawing_routes(api, twin)

    @api.before_request
    def keep_the_demos_plan() -> None:
        if simulated and request.method != "GET":
            raise InputError("The demo keeps its plan. To try yours, run: floortwin demo --plan FILE")

    return api


def _reading_routes(api: Routes, drawings: Drawings) -> None:
    @api.put("/plans/<name>")
    @starts_a_job
    def put_plan(
        name: str, target: Query[Target], roles: Query[Roles], options: Query[PlanOptions], file: Upload
    ) -> Response:
        """Upload a drawing, or a new revision of one.

        A picture's scale may also be given as `distance`: the column and row of two pixels, and the metres
        between them.
        """
        if roles.role:
            options = parse(
                PlanOptions, options.model_dump(exclude_unset=True) | {"roles": parse_roles(roles.role)}
            )
        slot = target.floor, target.building
        return reply({"job": drawings.upload(name, file, options, slot, target.revises).id})

    @api.post("/drawings/<int:drawing_id>/read")
    @starts_a_job
    def read_drawing_again(
        drawing_id: int, target: Query[Target], changes: OptionalBody[PlanOptions]
    ) -> Response:
        """Read a drawing's file with other options, perhaps as another floor or building."""
        drawing = drawings.get(drawing_id)
        slot = drawing.stored.changed(**target.model_dump(exclude_unset=True, exclude={"revises"})).slot
        return reply({"job": drawings.read_again(drawing, changes, slot).id})


def _drawing_routes(api: Routes, twin: Twin) -> None:
    drawings = twin.drawings

    @api.get("/drawings")
    @replies(drawings=[DRAWING], misplaced=[Misplaced])
    def get_drawings() -> Response:
        """List the drawings, and the placed things that lie in a wall or outside."""
        listed = [_drawing_json(twin, drawing) for drawing in drawings.all()]
        return reply({"drawings": listed, "misplaced": [each._asdict() for each in misplaced(twin)]})

    @api.patch("/drawings/<int:drawing_id>")
    @replies(DRAWING)
    def retitle_drawing(drawing_id: int, title: Body[Title]) -> Response:
        """Change a drawing's name, floor or building."""
        return reply(_drawing_json(twin, drawings.retitle(drawing_id, title)))

    @api.delete("/drawings/<int:drawing_id>")
    @replies()
    def remove_drawing(drawing_id: int) -> Response:
        """Remove a drawing with all its versions."""
        drawings.remove(*drawings.get(drawing_id).versions)
        return reply({})

    @api.delete("/drawings/<int:drawing_id>/newest")
    @replies()
    def remove_newest_version(drawing_id: int) -> Response:
        """Go back to the version before."""
        drawings.remove(drawings.get(drawing_id).stored)
        return reply({})


def _drawing_json(twin: Twin, drawing: Drawing) -> dict[str, Any]:
    plan = twin.drawings.plan(drawing)
    in_use = plan and {
        "width_m": plan.width_m,
        "height_m": plan.height_m,
        "bounds": plan.bounds,
        "unit": plan.unit,
        "layers": [{"name": layer.name, "role": layer.role} for layer in plan.layers],
        "notes": plan.notes,
    }
    names = {"name": drawing.name, "file": drawing.file_name, "versions": len(drawing.versions)}
    return drawing.stored.model_dump(mode="json", exclude={"file_ids"}) | names | {"plan": in_use}
