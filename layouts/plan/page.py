"""The Plan page: upload a drawing, see what a robot can reach, and change the roles of its layers."""

from typing import Any, get_args

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, Patch, State, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts import figures
from layouts.parts import PULSE, field, figure, if_changed, notice, panel, select
from layouts.site import SiteInfo
from layouts.stage import stage
from layouts.uploads import add_job_callbacks, job_list, upload_zone
from twin.fleet.routes import ROBOT_RADIUS_M
from twin.floors import FloorPlan
from twin.plan.model import Role
from twin.plan.options import Direction, Unit
from twin.twin import Twin

ROLE_WORDS = {Role.WALL: "Wall", Role.EQUIPMENT: "Equipment", Role.DOOR: "Door", Role.DRAWING: "Drawing only"}
LEGEND = [("wall", "Wall"), ("equipment", "Equipment"), ("reach", "A robot can reach")]


def layout(twin: Twin, site: SiteInfo) -> Component:
    directions = get_args(Direction)
    options = [
        field("Unit", select(["", *get_args(Unit)], name="unit")),
        field("Floor", dbc.Input(name="floor", placeholder="Every floor")),
        field("Metres per pixel", dbc.Input(name="metres_per_pixel", placeholder="For a picture")),
        field("Origin px", dbc.Input(name="origin_px", placeholder="column, row")),
        field("X axis", select(directions, name="x_axis", value="right")),
        field("Y axis", select(directions, name="y_axis", value="up")),
    ]
    upload = upload_zone("plan", "a DXF, a picture, a .map, or a zipped ROS map", options)
    if site.simulated:
        upload = html.P(
            ["To try your own drawing, run:", html.Code("floortwin demo --plan FILE")], className="hint"
        )
    chooser = html.Div(field("Plan of", dbc.Select(id="plan-choice")), className="stage-controls")
    return html.Div(
        [
            stage("plan-preview", LEGEND, chooser),
            html.Aside([panel("Drawing", upload, job_list("plan")), html.Div(id="plan-details")]),
            dcc.Store(id="plans-shown"),
        ],
        className="workspace",
    )


def details(floor_plan: FloorPlan, misfit: str | None, removable: bool) -> list[Component]:
    plan = floor_plan.plan
    reach = f"The largest connected area in which a robot of {ROBOT_RADIUS_M} m radius can stand."
    sizes = [
        figure(
            "Size",
            f"{plan.width_m:.1f} × {plan.height_m:.1f}",
            "m",
            "The building, without frames or dimensions.",
        ),
        figure("Reach", f"{floor_plan.routes.largest_area.area:,.0f}", "m²", reach),
    ]
    roles = [{"label": words, "value": role} for role, words in ROLE_WORDS.items()]
    layers = [
        field(layer.name, dbc.Select(id={"layer": index}, options=roles, value=layer.role))
        for index, layer in enumerate(plan.layers)
    ]
    remove = dcc.ConfirmDialogProvider(
        html.Button("Remove this plan", className="btn btn-sm btn-quiet"),
        id="remove-plan",
        message=f"Remove {plan.name}? The plan that it replaced, if any, comes back.",
    )
    return [
        panel(
            plan.name,
            html.Div(sizes, className="figures compact"),
            notice(misfit, "warning") if misfit else None,
            *(notice(note) for note in plan.notes),
            remove if removable else None,
        ),
        panel(
            "Layers",
            html.Div(layers, className="layer-roles"),
            html.Button("Apply roles", id="apply-roles", className="btn btn-primary"),
        ),
    ]


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    add_job_callbacks(app, twin, "plan")

    def chosen_plan(plan_id: str | None) -> FloorPlan:
        for floor_plan in twin.snapshot.floors.plans.values():
            if str(floor_plan.stored.id) == plan_id:
                return floor_plan
        raise PreventUpdate

    @app.callback(
        Output("plans-shown", "data"),
        Output("plan-choice", "options"),
        Output("plan-choice", "value"),
        PULSE,
        State("plans-shown", "data"),
    )
    def offer_plans(_: Any, shown: str | None) -> tuple[str, list[dict[str, str]], str | None]:
        plans = [
            {
                "label": "Every floor" if floor is None else f"Floor {floor}",
                "value": str(floor_plan.stored.id),
            }
            for floor, floor_plan in twin.snapshot.floors.plans.items()
        ]
        return if_changed(plans, shown), plans, plans[0]["value"] if plans else None

    @app.callback(
        Output("plan-preview", "figure"), Output("plan-details", "children"), Input("plan-choice", "value")
    )
    def show_plan(plan_id: str | None) -> tuple[Patch, list[Component]]:
        if plan_id is None:
            return figures.floor_patch([], None, None), []
        floor_plan = chosen_plan(plan_id)
        plan = floor_plan.plan
        traces = [figures.area_trace("reach", floor_plan.routes.largest_area), *figures.plan_traces(plan)]
        return figures.floor_patch(traces, plan, plan.bounds), details(
            floor_plan, twin.snapshot.misfit, not site.simulated
        )

    @app.callback(
        Input("apply-roles", "n_clicks"), State("plan-choice", "value"), State({"layer": ALL}, "value")
    )
    def apply_roles(clicks: int | None, plan_id: str, roles: list[str]) -> None:
        if clicks:
            twin.drawings.change_roles(chosen_plan(plan_id), [Role(role) for role in roles])

    @app.callback(Input("remove-plan", "submit_n_clicks"), State("plan-choice", "value"))
    def remove_plan(confirmed: int | None, plan_id: str) -> None:
        if confirmed:
            twin.drawings.remove(chosen_plan(plan_id))
