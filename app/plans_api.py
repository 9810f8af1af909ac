"""Plans, and the drawings that they are put together from."""

from typing import Any

from flask import Blueprint, Response, request

from app.api import body, query_options, reply
from twin.drawings import Drawing, Title
from twin.errors import InputError
from twin.messages import Floor, Message, parse
from twin.misplaced import misplaced
from twin.plan.chosen_roles import parse_roles
from twin.plan.options import PlanOptions
from twin.twin import Twin


class Target(Message):
    floor: Floor | None = None
    building: Floor | None = None
    revises: int = 0


def plan_routes(twin: Twin, simulated: bool) -> Blueprint:
    api = Blueprint("plans", __name__, url_prefix="/api/v1")
    drawings = twin.drawings

    @api.before_request
    def keep_the_demos_plan() -> None:
        if simulated and request.method != "GET":
            raise InputError("The demo keeps its plan. To try yours, run: floortwin demo --plan FILE")

    @api.put("/plans/<name>")
    def put_plan(name: str) -> Response:
        """Upload a drawing, or a new revision of one."""
        query = query_options()
        target = parse(Target, {key: query.pop(key) for key in Target.model_fields if key in query})
        if "walls" in query:
            query["walls"] = request.args.getlist("walls")
        if query.pop("role", None):
            query["roles"] = parse_roles(request.args.getlist("role"))
        slot = target.floor, target.building
        return reply(
            {"job": drawings.upload(name, request.stream, parse(PlanOptions, query), slot, target.revises).id}
        )

    @api.get("/drawings")
    def get_drawings() -> Response:
        """List the drawings, and the placed things that lie in a wall or outside."""
        listed = [_drawing_json(twin, drawing) for drawing in drawings.all()]
        return reply({"drawings": listed, "misplaced": [each._asdict() for each in misplaced(twin)]})

    @api.post("/drawings/<int:drawing_id>/read")
    def read_drawing_again(drawing_id: int) -> Response:
        """Read a drawing's file with other options, perhaps as another floor or building."""
        drawing, target = drawings.get(drawing_id), parse(Target, query_options())
        slot = drawing.stored.changed(**target.model_dump(exclude_unset=True, exclude={"revises"})).slot
        return reply({"job": drawings.read_again(drawing, body(PlanOptions, optional=True), slot).id})

    @api.patch("/drawings/<int:drawing_id>")
    def retitle_drawing(drawing_id: int) -> Response:
        """Change a drawing's name, floor or building."""
        return reply(_drawing_json(twin, drawings.retitle(drawing_id, body(Title))))

    @api.delete("/drawings/<int:drawing_id>")
    def remove_drawing(drawing_id: int) -> Response:
        """Remove a drawing with all its versions."""
        drawings.remove(*drawings.get(drawing_id).versions)
        return reply({})

    @api.delete("/drawings/<int:drawing_id>/newest")
    def remove_newest_version(drawing_id: int) -> Response:
        """Go back to the version before."""
        drawings.remove(drawings.get(drawing_id).stored)
        return reply({})

    return api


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
