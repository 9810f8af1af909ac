"""The chosen drawing: its size, unit, page, layers and name, and what now lies in its walls."""

import re
from typing import Any, get_args

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import (
    aria,
    asking_button,
    clicked_button,
    field,
    figure,
    for_operators,
    notice,
    panel,
    row_clicks,
)
from layouts.plan.choice import CHOICE, chosen, typed_slot
from twin.access import acting
from twin.fleet.routes import ROBOT_RADIUS_M
from twin.messages import parse
from twin.plan.model import Plan, Role
from twin.plan.options import PlanOptions, Unit
from twin.plan.units import METRES_PER_UNIT, POSSIBLE_SIZES, UNIT_WORDS, is_possible_building
from twin.site.drawings import Drawing, Title
from twin.site.floors import in_use
from twin.site.misplaced import Misplaced
from twin.twin import Twin

ROLE_WORDS = {Role.WALL: "Wall", Role.EQUIPMENT: "Equipment", Role.DOOR: "Door", Role.DRAWING: "Drawing only"}
MOST_LISTED = 20


def needs_scale(drawing: Drawing) -> bool:
    sheet = drawing.stored.sheet
    return sheet is not None and sheet.kind == "picture" and bool(drawing.stored.problem)


def question(drawing: Drawing) -> list[Component | None]:
    """What stands between a file and its plan, and which of its pages is meant."""
    stored, asked = drawing.stored, None
    meanwhile = " Until then, the earlier plan stays in use." if in_use(drawing.versions) else ""
    if needs_scale(drawing) and not stored.options.metres_per_pixel:
        asked = notice(f"{drawing.name} needs a scale.{meanwhile}")
    elif stored.problem:
        choose = re.sub(
            rf"(?:give|say so with) the option unit ({'|'.join(get_args(Unit))})\b",
            lambda named: f"choose {UNIT_WORDS[named[1]].capitalize()} under Unit",
            stored.problem,
        )
        choose = choose.replace("the option metres_per_pixel", "the two points and their distance")
        asked = notice(choose + meanwhile, "warning")
    if not stored.sheet or stored.sheet.pages == 1:
        return [asked]
    number = dbc.Input(id={"plan-page": 0}, value=str(stored.options.page), inputmode="numeric")
    show = html.Button("Show the page", id={"action": "plan-turn-page", "row": 0}, className="btn btn-quiet")
    return [
        asked,
        for_operators(
            html.Div([field(f"Page, of {stored.sheet.pages}", number), show], className="with-button")
        ),
    ]


def details(twin: Twin, drawing: Drawing, simulated: bool) -> list[Component | None]:
    plan = None if drawing.stored.problem else twin.drawings.plan(drawing)
    has_unit = drawing.stored.sheet is not None and drawing.stored.sheet.kind == "drawing"
    return [
        _summary(twin, drawing, plan, simulated) if plan else None,
        _units(drawing, plan) if has_unit and not simulated else None,
        _layers(plan) if plan else None,
        None if simulated else _title(drawing),
    ]


def _summary(twin: Twin, drawing: Drawing, plan: Plan, simulated: bool) -> Component:
    size = f"{plan.width_m:.1f} × {plan.height_m:.1f}"
    sizes = [figure("Size", size, "m", "The building, without frames or dimensions.")]
    if floor_plan := twin.snapshot.floors.at(drawing.stored.floor):
        how = (
            f"Each building's largest connected area in which a robot of {ROBOT_RADIUS_M} m radius can stand."
        )
        sizes.append(figure("Reach", f"{floor_plan.reach_in(plan.footprint).area:,.0f}", "m²", how))
    misfit = twin.snapshot.misfit
    reopen = html.Button(
        "Open its sheet, to scale or crop it",
        id={"action": "plan-reopen", "row": 0},
        className="btn btn-quiet",
    )
    return panel(
        drawing.name,
        html.Div(sizes, className="figures compact"),
        misfit_notice(misfit) if misfit else None,
        *(notice(note) for note in plan.notes),
        None if drawing.stored.sheet or simulated else for_operators(reopen),
    )


def misfit_notice(misfit: str) -> Component:
    return notice([misfit, " ", dcc.Link("Align it to the plan", href="./align"), "."], "warning")


def _units(drawing: Drawing, plan: Plan | None) -> Component:
    buttons, size = [], drawing.stored.size
    for unit in get_args(Unit):
        sides_m = [side * METRES_PER_UNIT[unit] for side in size or ()]
        is_possible = not sides_m or is_possible_building(*sides_m)
        words = " × ".join(f"{side:,.1f}" if side >= 1 else f"{side:.2g}" for side in sides_m)
        buttons.append(
            html.Button(
                [html.Span(UNIT_WORDS[unit].capitalize()), html.Span(words and f"{words} m")],
                id={"action": "plan-unit", "row": unit},
                disabled=not (is_possible and acting.may(acting.Role.OPERATOR)),
                title="The size of the building in this unit" if is_possible else f"No: {POSSIBLE_SIZES}",
                **aria(pressed=str(plan is not None and plan.unit == unit).lower()),
            )
        )
    return panel("Unit", html.Div(buttons, className="switch plan-units", role="group", **aria(label="Unit")))


def _layers(plan: Plan) -> Component:
    roles = [{"label": words, "value": role} for role, words in ROLE_WORDS.items()]
    layers = [
        field(layer.name, dbc.Select(id={"layer": index}, options=roles, value=layer.role))
        for index, layer in enumerate(plan.layers)
    ]
    apply = html.Button("Apply roles", id={"action": "plan-roles", "row": 0}, className="btn btn-primary")
    return panel("Layers", html.Div(layers, className="layer-roles"), for_operators(apply))


def _title(drawing: Drawing) -> Component:
    stored, count = drawing.stored, len(drawing.versions)

    def text(label: str, value: object, blank: str) -> Component:
        shown = "" if value is None else str(value)
        return field(label, dbc.Input(id={"plan-title": label}, value=shown, placeholder=blank))

    fields = [
        html.Div(text("Name", stored.name, drawing.file_name), className="whole"),
        text("Floor", stored.floor, "Every floor"),
        text("Building", stored.building, "None"),
    ]
    comes_back = f"Remove {drawing.name}? The version that it replaced, if any, comes back."
    removals = [asking_button("Remove this plan", "plan-remove", "newest", comes_back)]
    if count > 1:
        for_good = f"Remove {drawing.name} for good?"
        removals.append(asking_button(f"Remove all {count} versions", "plan-remove", "all", for_good))
    return for_operators(
        panel(
            "Name, floor and building",
            html.Div(fields, className="fields"),
            html.Button("Save", id={"action": "plan-retitle", "row": 0}, className="btn btn-quiet"),
            html.Div(removals, className="buttons"),
        )
    )


def misplaced_notice(things: list[Misplaced]) -> Component | None:
    if not things:
        return None
    lines = [
        html.Li(f"{each.name} ({each.kind}, floor {each.floor}) is {each.where}.")
        for each in things[:MOST_LISTED]
    ]
    if len(things) > MOST_LISTED:
        lines.append(html.Li(f"And {len(things) - MOST_LISTED} more."))
    advice = ["Move these in the ", dcc.Link("editor", href="./editor"), ", or move the drawing:"]
    return notice([*advice, html.Ul(lines)], "warning")


def add_role_callback(app: Dash, twin: Twin) -> None:
    @app.callback(row_clicks("plan-roles"), CHOICE, State({"layer": ALL}, "value"))
    def apply_roles(_: Any, key: str, roles: list[str]) -> None:
        clicked_button()
        drawing = chosen(twin, key)
        plan = twin.drawings.plan(drawing)
        pairs = zip(plan.layers if plan else (), roles, strict=False)
        changes = {layer.name: role for layer, role in pairs if role != layer.role}
        twin.drawings.read_again(drawing, parse(PlanOptions, {"roles": changes}))


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(row_clicks("plan-unit"), row_clicks("plan-reopen"), CHOICE)
    def read_again(_: Any, __: Any, key: str) -> None:
        button = clicked_button()
        changes = {"unit": button["row"]} if button["action"] == "plan-unit" else {}
        twin.drawings.read_again(chosen(twin, key), parse(PlanOptions, changes))

    @app.callback(
        row_clicks("plan-turn-page"),
        Input({"plan-page": ALL}, "n_submit"),
        CHOICE,
        State({"plan-page": ALL}, "value"),
    )
    def turn_page(_: Any, __: Any, key: str, pages: list[str]) -> None:
        clicked_button()
        twin.drawings.read_again(chosen(twin, key), parse(PlanOptions, {"page": pages[0], "crop": None}))

    @app.callback(row_clicks("plan-retitle"), CHOICE, State({"plan-title": ALL}, "value"))
    def retitle(_: Any, key: str, texts: list[str]) -> None:
        clicked_button()
        name, (floor, building) = texts[0].strip() or None, typed_slot(texts[1], texts[2])
        title = parse(Title, {"name": name, "floor": floor, "building": building})
        twin.drawings.retitle(chosen(twin, key).stored.id, title)

    @app.callback(row_clicks("plan-remove", "submit_n_clicks"), CHOICE)
    def remove(_: Any, key: str) -> None:
        newest_only = clicked_button()["row"] == "newest"
        twin.drawings.remove(*chosen(twin, key).versions[: 1 if newest_only else None])
