"""Choosing where a robot goes. That only shows a route: nothing moves until "Send robot"."""

from typing import Any, get_args

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, ctx, dcc, html, no_update, set_props
from dash.development.base_component import Component

from layouts.floor.live_plan import CLICK, FLOOR, show_on_plan
from layouts.floor.trip import ANY_ROBOT, FIRST_HINT, Choice, mission_request, preview_trip
from layouts.parts import (
    PULSE,
    clicked_row,
    field,
    icon,
    if_changed,
    in_name_order,
    panel,
    row_button,
    row_clicks,
)
from layouts.site import SiteInfo
from twin.access.acting import Role, may, open_to_visitors
from twin.errors import InputError
from twin.messages import Priority
from twin.twin import Twin

FORM = {name: (name, "data" if name == "stops" else "value") for name in Choice._fields}
"""The component and property that hold each part of a `Choice`."""


def layout(site: SiteInfo) -> Component:
    may_send = may(Role.OPERATOR) or site.simulated  # the demo is open to visitors
    send = html.Button(
        [icon("send-fill"), "Send robot"],
        id="send",
        className="btn btn-primary",
        disabled=True,
        hidden=not may_send,
    )
    ends = [
        field("Start", _place_input("start", "The robot", debounce=True)),
        field("Goal", _place_input("goal", "Station or x, y", debounce=True)),
    ]
    return panel(
        "Send a robot" if may_send else "Preview a route",
        html.Div(ends, className="fields"),
        html.Ul(id="stop-list", className="rows"),
        _more_options(),
        html.Div(html.P(FIRST_HINT, className="hint"), id="trip", role="status"),
        html.Div([send, html.Button("Clear", id="clear", className="btn btn-quiet")], className="buttons"),
        html.Datalist(id="station-names"),
        html.Datalist(
            [html.Option(value=rounds) for rounds in ("2", "5", "10", "endless")], id="usual-rounds"
        ),
        dcc.Store(id="stops", data=[]),
        dcc.Store(id="preview"),
        dcc.Store(id="names-shown"),
    )


def _place_input(input_id: str, placeholder: str, debounce: bool = False) -> Component:
    control: Component = dbc.Input(
        id=input_id,
        value="",
        placeholder=placeholder,
        debounce=debounce,
        list="station-names",
        autocomplete="off",
    )
    return control


def _more_options() -> Component:
    priorities = [{"label": name.capitalize(), "value": name} for name in get_args(Priority)]
    rounds = dbc.Input(
        id="rounds",
        value="",
        placeholder="1, or endless",
        debounce=True,
        list="usual-rounds",
        autocomplete="off",
    )
    next_stop = [
        field("Then go on to", _place_input("next-stop", "Station or x, y")),
        html.Button("Add stop", id="add-stop", className="btn btn-quiet"),
    ]
    options = [
        html.Div(next_stop, className="with-button whole"),
        dbc.Switch(
            id="clicks-add", label="Each click on the plan adds a stop", value=False, className="whole"
        ),
        field("Priority", dbc.Select(id="priority", options=priorities, value="normal")),
        field("Rounds", rounds),
        html.Div(field("Robot", dbc.Select(id="robot", value=ANY_ROBOT)), className="whole"),
    ]
    summary = html.Summary("More stops, priority, rounds, robot")
    return html.Details([summary, html.Div(options, className="fields")], id="more-options")


def _choice(form: dict[str, Any]) -> Choice:
    return Choice(**{name: value for name, value in form.items() if value})


def _goal_is_good(twin: Twin, choice: Choice, floor: str, preview: dict[str, Any]) -> bool:
    """A first stop is good, though it makes no round by itself."""
    if "legs" in preview and _previewed(preview) == choice:
        return True
    return "legs" in preview_trip(twin, choice._replace(rounds=""), floor)[1]


def _previewed(preview: dict[str, Any]) -> Choice:
    return _choice(dict(zip(FORM, preview["choice"], strict=True)))


def _stop_row(index: int, place: str) -> Component:
    remove = row_button("Remove", "remove-stop", index, f"Remove stop {index + 1}", changes=False)
    return html.Li([html.Div(html.Strong(f"Stop {index + 1}: {place}")), remove])


def _fill_in(choice: Choice) -> None:
    for (component, held_in), value in zip(FORM.values(), choice, strict=True):
        set_props(component, {held_in: value})


def add_callbacks(app: Dash, twin: Twin) -> None:
    show_on_plan(app, "preview")

    @app.callback(
        output={
            "form": {name: Output(*held_in) for name, held_in in FORM.items()},
            "shown": (Output("trip", "children"), Output("preview", "data"), Output("send", "disabled")),
        },
        inputs={
            "form": {name: Input(*held_in) for name, held_in in FORM.items()},
            "click": CLICK,
            "floor": FLOOR,
            "_": (
                Input("clear", "n_clicks"),
                Input("add-stop", "n_clicks"),
                Input("next-stop", "n_submit"),
                PULSE,
            ),
        },
        state={
            "shown": State("preview", "data"),
            "next_stop": State("next-stop", "value"),
            "clicks_add": State("clicks-add", "value"),
        },
        prevent_initial_call=True,
    )
    def choose(
        form: dict[str, Any], click: Any, floor: str, _: Any, shown: Any, next_stop: str, clicks_add: bool
    ) -> dict[str, Any]:
        shown, causes = shown or {}, set(ctx.triggered_prop_ids.values())
        choice = typed = _choice(form)
        if click and CLICK.component_id in causes:
            place = click["station"] or f"{click['x']:.2f}, {click['y']:.2f}"
            choice = (typed.going_on_to if clicks_add else typed.clicked)(
                place, _goal_is_good(twin, typed, floor, shown)
            )
        elif causes & {"add-stop", "next-stop"}:
            if not (next_stop or "").strip():
                raise InputError("Give the next stop as a station's name or as x, y.")
            choice = typed.going_on_to(next_stop, _goal_is_good(twin, typed, floor, shown))
            set_props("next-stop", {"value": ""})
        elif "clear" in causes or shown.get("floor", floor) != floor:
            choice = Choice()
        summary, preview = preview_trip(twin, choice, floor)
        # Robots move and queues change, so each pulse looks again.
        preview["key"] = if_changed((summary, preview), shown.get("key") if causes == {"pulse"} else None)
        # The operator may be typing in one of the other fields.
        changed = {
            name: no_update if new == old else new for name, new, old in zip(FORM, choice, typed, strict=True)
        }
        return {"form": changed, "shown": (summary, preview | {"choice": choice}, "legs" not in preview)}

    @app.callback(Output("stop-list", "children"), Input("stops", "data"))
    def show_stops(stops: list[str]) -> list[Component]:
        return [_stop_row(index, place) for index, place in enumerate(stops)]

    @app.callback(row_clicks("remove-stop"), State("stops", "data"))
    def remove_stop(_: Any, stops: list[str]) -> None:
        removed = clicked_row()
        set_props("stops", {"data": [stop for index, stop in enumerate(stops) if index != removed]})

    @app.callback(
        inputs={"_": Input("send", "n_clicks")},
        state={
            "form": {name: State(*held_in) for name, held_in in FORM.items()},
            "preview": State("preview", "data"),
        },
        running=[(Output("send", "className"), "btn btn-primary disabled", "btn btn-primary")],
        prevent_initial_call=True,
    )
    def send_robot(_: int, form: dict[str, Any], preview: dict[str, Any]) -> None:
        choice = _choice(form)
        if choice != _previewed(preview):
            raise InputError("The route changed as you pressed. Nothing was sent: check it, and press again.")
        with open_to_visitors():
            twin.send_robot(mission_request(choice, preview["floor"], twin.snapshot.floors.stations))
        set_props("send", {"disabled": True})
        _fill_in(Choice())

    @app.callback(
        Output("station-names", "children"),
        Output("robot", "options"),
        Output("names-shown", "data"),
        PULSE,
        FLOOR,
        State("names-shown", "data"),
    )
    def offer_names(_: Any, floor: str, shown: str | None) -> tuple[Any, ...]:
        now = twin.snapshot
        stations = [station.name for station in now.floors.stations if str(station.floor) == floor]
        robots = [name for name, robot in now.fleet.robots.items() if str(robot.report.floor) == floor]
        key = if_changed((stations, robots), shown)
        named = [{"label": name, "value": name} for name in sorted(robots, key=in_name_order)]
        return (
            [html.Option(value=name) for name in sorted(stations, key=in_name_order)],
            [{"label": "Whichever finishes first", "value": ANY_ROBOT}, *named],
            key,
        )
