"""The Planning tab: try access points on the plan. It is a sketch, and changes nothing in the site."""

from typing import Any

from dash import Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component

from layouts.parts import field, figure, notice, panel, select
from layouts.radio.view import FLOOR, Marker, drawn, marker
from layouts.radio_figures import ERROR, HEARD, SIGNAL, map_traces
from twin.levels import level_name
from twin.radio.workbench.planning import Forecast, Planner
from twin.twin import Twin

GRAPH = "radio-planning"
LEGEND = [("known", "As placed"), ("planned", "Moved or new")]
CLICK = Input(f"{GRAPH}-click", "data")
DRAG = Input(f"{GRAPH}-drag", "data")
VIEWS = {
    "Expected error": ("error", ERROR),
    "Strongest signal": ("strongest", SIGNAL),
    "Number heard": ("heard", HEARD),
}
MOST_SKETCHED = 200


def layout(twin: Twin) -> Component:
    adding = [
        field("Show", select(list(VIEWS), id="sketch-view", value=next(iter(VIEWS)))),
        field("How many", select(range(1, 13), id="sketch-count", value="2")),
    ]
    buttons = [
        html.Button("Propose more", id="sketch-add", className="btn btn-primary"),
        html.Button("Reset", id="sketch-reset", className="btn btn-quiet"),
        html.Button("Clear", id="sketch-clear", className="btn btn-quiet"),
    ]
    return panel(
        "Plan access points",
        html.P(
            "Drag one, click to add one, or ask for proposals. The site itself does not change.",
            className="hint",
        ),
        html.Div(id="sketch-figures", role="status"),
        html.Div(adding, className="fields"),
        html.Div(buttons, className="buttons"),
        html.Ul(id="sketch-list", className="rows"),
        dcc.Store(id="sketch"),
    )


def forecast_figures(forecast: Forecast, at_first_m: float | None) -> Component:
    how = (
        "Forecast for one scan, from path loss and walls. Where "
        "the live model's access points are placed, it is scaled to that model's expected error."
    )
    tiles = [
        figure("Forecast error", f"{forecast.mean_error_m:.1f}", "m", how),
        figure("As placed now", "–" if at_first_m is None else f"{at_first_m:.1f}", "m", how),
        figure("Covered", f"{100 * forecast.covered_share:.0f}", "%", "Where three or more are heard."),
    ]
    return html.Div(tiles, className="figures compact")


def changed_sketch(sketch: list[Marker], planner: Planner, pointer: Any, count: int) -> list[Marker]:
    def added(points: list[tuple[float, float]]) -> list[Marker]:
        numbered = enumerate(points[: MOST_SKETCHED - len(sketch)], len(sketch))
        return sketch + [
            marker(f"New {index + 1}", x, y, "planned", drag=index) for index, (x, y) in numbered
        ]

    match ctx.triggered_id:
        case "sketch-add":
            return added(planner.propose([(each["x"], each["y"]) for each in sketch], count))
        case "sketch-clear":
            return []
        case CLICK.component_id:
            return added([(pointer["x"], pointer["y"])])
        case DRAG.component_id:
            index = pointer["marker"]
            moved = marker(sketch[index]["text"], pointer["x"], pointer["y"], "planned", drag=index)
            return [*sketch[:index], moved, *sketch[index + 1 :]]
    return sketch


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output(GRAPH, "figure"),
        Output("sketch", "data"),
        Output("sketch-figures", "children"),
        Output("sketch-list", "children"),
        FLOOR,
        Input("sketch-view", "value"),
        CLICK,
        DRAG,
        *(Input(f"sketch-{action}", "n_clicks") for action in ("add", "reset", "clear")),
        State("sketch-count", "value"),
        State("sketch", "data"),
    )
    def sketch_points(floor_text: str, view: str, click: Any, drag: Any, *rest: Any) -> tuple[Any, ...]:
        *_, count, sketch = rest
        now, floor = twin.snapshot, level_name(floor_text)
        floor_plan = now.floors.at(floor)
        if floor_plan is None:
            return drawn(now, floor, []), None, notice("Planning needs a plan of this floor."), []
        planner = floor_plan.planner
        placed = [point for point in twin.siting.points() if point.floor == floor]
        if sketch is None or ctx.triggered_id in (FLOOR.component_id, "sketch-reset"):
            sketch = [
                marker(each.name, each.x, each.y, "known", drag=index) for index, each in enumerate(placed)
            ]
        else:
            sketch = changed_sketch(
                sketch, planner, drag if ctx.triggered_id == DRAG.component_id else click, int(count)
            )

        points = [(each["x"], each["y"]) for each in sketch]
        forecast, at_first_m = planner.weigh(points, placed, now.model)
        part, quantity = VIEWS[view]
        traces = map_traces(getattr(forecast, part), quantity) if sketch else []
        rows = [
            html.Li(html.Div([html.Strong(each["text"]), html.Small(f"{each['x']:.1f}, {each['y']:.1f} m")]))
            for each in sketch
            if each["style"] == "planned"
        ]
        summary = forecast_figures(forecast, at_first_m) if sketch else None
        return drawn(now, floor, sketch, traces), sketch, summary, rows
