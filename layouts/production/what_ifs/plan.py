"""The plan on which machines are dragged, with the routes between those that trade parts."""

from collections.abc import Sequence
from typing import Any

import shapely
from dash import Dash, Input, Output, Patch, ctx, html, set_props
from dash.development.base_component import Component

from layouts.figures import floor_patch
from layouts.parts import aria, notice
from layouts.production.what_ifs.draft import DRAFT, Draft, changes_in, draft_of
from layouts.stage import stage
from twin.fleet.routes import Route
from twin.messages import parse
from twin.production.what_if.changes import Change, MoveMachine
from twin.production.what_if.scenario import Scenario
from twin.production.what_if.sketch import Sketch, newly_placed
from twin.production.what_if.trips import MOST_TRIPS, Trip, trips
from twin.twin import Twin

GRAPH = "what-if-plan"
DRAG = Input(f"{GRAPH}-drag", "data")
LEGEND = [("what-if-machine", "Machine"), ("route", "New route"), ("what-if-former", "Former route")]
MARGIN_M = 2.0
HOW = "The shortest way for a robot round walls and equipment. Without a plan, a straight line."


def layout() -> Component:
    hint = html.Div(id="what-if-plan-hint", role="status")
    lengths = html.Div(
        id="what-if-trips", className="scores", tabIndex=0, role="region", **aria(label="Route lengths")
    )
    routes = html.Div([html.H2("Routes that parts take"), lengths], className="what-if-routes")
    return html.Section([stage(GRAPH, LEGEND, hint), routes], className="panel what-if-floor")


def backdrop(sketch: Sketch) -> Patch:
    if sketch.routes:
        plan = sketch.routes.plan
        return floor_patch([], plan, plan.bounds)
    spots = shapely.MultiPoint([each.position for each in sketch.before.machines if each.position])
    return floor_patch([], None, None if spots.is_empty else spots.buffer(MARGIN_M).bounds)


def markers(sketch: Sketch) -> list[dict[str, Any]]:
    """For assets/markers.js."""
    moved = {machine.name for machine in newly_placed(sketch.before, sketch.after)}
    left = [
        {"text": "", "x": each.position[0], "y": each.position[1], "style": "left", "drag": None}
        for each in sketch.before.machines
        if each.position and each.name in moved
    ]
    return left + [
        {"text": each.name, "x": each.position[0], "y": each.position[1], "style": style, "drag": each.name}
        for each in sketch.after.machines
        for style in ["moved" if each.name in moved else "machine"]
        if each.position
    ]


def lines(found: Sequence[Trip]) -> list[dict[str, Any]]:
    """In the order of painting. Once some have changed, only those tell their length."""
    changed = [trip for trip in found if trip.is_changed]
    kept = [trip.after for trip in reversed(found) if trip.after and not trip.is_changed]
    return [
        *(_line(route, "kept", is_named=not changed) for route in kept),
        *(_line(trip.before, "former", is_named=False) for trip in changed if trip.before),
        *(_line(trip.after, "changed", is_named=True) for trip in reversed(changed) if trip.after),
    ]


def _line(route: Route, style: str, is_named: bool) -> dict[str, Any]:
    middle = shapely.LineString(route.points).interpolate(route.length_m / 2)
    text = f"{route.length_m:,.1f} m" if is_named else ""
    return {"style": style, "points": route.points, "text": text, "middle": (middle.x, middle.y)}


def trip_table(found: Sequence[Trip]) -> list[Component]:
    if not found:
        return [html.P("No order sends parts between machines that have positions.", className="hint")]
    titles = [html.Th([each, html.Small("m")], title=HOW, scope="col") for each in ("Before", "After")]
    rows = [
        html.Tr(
            [
                html.Th(name := " – ".join(trip.machines), title=name, scope="row"),
                *(html.Td(f"{each.length_m:,.1f}" if each else "none") for each in (trip.before, trip.after)),
            ],
            className="changed" if trip.is_changed else None,
        )
        for trip in found
    ]
    table = html.Table([html.Thead(html.Tr([html.Th("Between", scope="col"), *titles])), html.Tbody(rows)])
    cut = html.P(f"Only {MOST_TRIPS} are shown: the changed, then the busiest.", className="hint")
    return [table, cut] if len(found) == MOST_TRIPS else [table]


def with_drag(changes: Sequence[Change], drag: dict[str, Any]) -> Sequence[Change]:
    """A machine's earlier moves give way to this one, which comes last."""
    position = round(drag["x"], 1), round(drag["y"], 1)
    move = parse(MoveMachine, {"machine": drag["marker"], "position": position})
    kept = (each for each in changes if not (isinstance(each, MoveMachine) and each.machine == move.machine))
    return parse(Scenario, {"changes": (*kept, move)}).changes


def _hint(sketch: Sketch) -> Component | None:
    if not any(machine.position for machine in sketch.after.machines):
        return notice("No machine has a position. Give them x and y on the Tables page.")
    return None if sketch.routes else notice("The machines share no plan, so robots drive straight.")


def add_callbacks(app: Dash, twin: Twin) -> None:
    what_ifs = twin.production.what_ifs

    @app.callback(
        Output(GRAPH, "figure"),
        Output("what-if-trips", "children"),
        Output("what-if-plan-hint", "children"),
        DRAFT,
        DRAG,
    )
    def show_plan(draft: Draft, drag: dict[str, Any] | None) -> tuple[Any, ...]:
        changes, causes = changes_in(draft), set(ctx.triggered_prop_ids.values())
        dragged = with_drag(changes, drag) if drag and DRAG.component_id in causes else None
        sketch = what_ifs.sketch(dragged or changes)
        hint = _hint(sketch)
        if dragged and sketch.lines[-1].refused:
            sketch, hint = what_ifs.sketch(changes), notice(sketch.lines[-1].words, "warning")
        elif dragged and drag and drag["dropped"]:
            set_props("what-if-draft", {"data": draft_of(dragged)})
        patch, found = Patch() if causes == {DRAG.component_id} else backdrop(sketch), trips(sketch)
        patch["layout"]["meta"]["markers"] = markers(sketch)
        patch["layout"]["meta"]["lines"] = lines(found)
        patch["layout"]["datarevision"] = twin.clock()  # or a refused marker would not be painted back
        return patch, trip_table(found), hint
