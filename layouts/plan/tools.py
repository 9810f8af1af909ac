"""The forms that take points: scale, origin, crop and place. A click fills the next empty one."""

import json
import math
from typing import Any, NamedTuple

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, html
from dash.development.base_component import Component

from layouts.parts import clicked_row, field, for_operators, panel, row_button, row_clicks
from layouts.plan.choice import CHOICE, chosen, typed_slot
from twin.errors import InputError
from twin.messages import parse, parse_point
from twin.plan.model import Bounds
from twin.plan.options import PlanOptions
from twin.plan.placing import moved_further
from twin.plan.pointing import Point, axes_through, turn_between
from twin.site.drawings import Drawing
from twin.site.floors import in_use
from twin.twin import Twin


class Tool(NamedTuple):
    title: str
    hint: str
    points: dict[str, str]
    """The label of each point's field, by its id."""


TOOLS = {
    "Scale": Tool(
        "Scale by two points",
        "Click two points whose distance you know, as far apart as you can, or type their column, row.",
        {"plan-scale-a": "First point", "plan-scale-b": "Second point"},
    ),
    "Origin": Tool(
        "Origin and axes",
        "Click where your survey has 0, 0, and then any point in the direction of +x. "
        "Give +y only if it is not a quarter turn anticlockwise from that.",
        {"plan-origin": "Origin", "plan-along-x": "Towards +x", "plan-along-y": "Towards +y"},
    ),
    "Crop": Tool(
        "Crop to one drawing",
        "Choose a drawing that was found, or click two opposite corners and drag them into place.",
        {"plan-crop-a": "Corner", "plan-crop-b": "Opposite corner"},
    ),
    "Place": Tool(
        "Shift and turn",
        "Click a point of this drawing, and then where it belongs. To turn it too, click a second pair or "
        "type the angle. Stations and zones stay where they are.",
        {
            "plan-from": "Point (m)",
            "plan-to": "Belongs at",
            "plan-from-2": "Next point (m)",
            "plan-to-2": "Belongs towards",
        },
    ),
}
POINT_IDS = [point_id for tool in TOOLS.values() for point_id in tool.points]
OTHER_IDS = ["plan-distance", "plan-crop-floor", "plan-crop-building", "plan-turn"]
# In the browser, so that a quick second click finds the first in its field.
TAKE_POINT = f"""(click, drag, tool, view, ...texts) => {{
    const ids = {json.dumps(POINT_IDS)};
    const own = {json.dumps({name: [*tool.points] for name, tool in TOOLS.items()})}[tool];
    const dragged = dash_clientside.callback_context.triggered_id.endsWith('drag');
    const values = ids.map(() => dash_clientside.no_update), point = dragged ? drag : click;
    if (!own || !view || !point) return values;
    const next = dragged ? drag.marker : own.find(id => !texts[ids.indexOf(id)]);
    if (!next) for (const id of own) values[ids.indexOf(id)] = '';
    const shown = [point.x, point.y * view.y_sign].map(value => +value.toFixed(view.decimals));
    values[ids.indexOf(next ?? own[0])] = shown.join(', ');
    return values;
}}"""


def forms() -> list[Component]:
    def text(label: str, field_id: str, **properties: Any) -> Component:
        return field(label, dbc.Input(id=field_id, autocomplete="off", **properties))

    def button(words: str, button_id: str, style: str = "btn-primary") -> Component:
        return html.Button(words, id=button_id, className=f"btn {style}")

    more = {
        "Scale": [text("Distance (m)", "plan-distance", inputmode="decimal")],
        "Crop": [
            text("As another floor", "plan-crop-floor", placeholder="This one"),
            text("As another building", "plan-crop-building", placeholder="This one"),
        ],
        "Place": [text("Turn anticlockwise (°)", "plan-turn", placeholder="0")],
    }
    buttons = {
        "Scale": [button("Set the scale", "plan-set-scale")],
        "Origin": [button("Set the origin", "plan-set-origin")],
        "Crop": [
            button("Apply the crop", "plan-crop"),
            button("Use the whole sheet", "plan-uncrop", "btn-quiet"),
        ],
        "Place": [button("Move it", "plan-move"), button("Put it back", "plan-unmove", "btn-quiet")],
    }
    return [
        panel(
            tool.title,
            html.P(tool.hint, className="hint"),
            html.Div(
                [*(text(label, point_id) for point_id, label in tool.points.items()), *more.get(name, [])],
                className="fields",
            ),
            for_operators(html.Div(buttons[name], className="buttons")),
            html.Div(id=f"plan-{name.lower()}-state", className="plan-state"),
            id=f"plan-{name.lower()}-form",
        )
        for name, tool in TOOLS.items()
    ]


def tools_for(drawing: Drawing) -> list[str]:
    stored = drawing.stored
    names = {"picture": ["Scale", "Origin", "Crop"], "drawing": ["Crop"], "map": []}
    return [
        *(names[stored.sheet.kind] if stored.sheet else []),
        *(["Place"] if in_use(drawing.versions) else []),
    ]


def states(drawing: Drawing) -> list[Any]:
    """What each tool has set so far."""
    options, sheet = drawing.stored.options, drawing.stored.sheet
    scale, origin = options.metres_per_pixel, options.origin_px
    at = f"pixel {_numbers(origin)}" if origin else "a corner of the picture"
    found = [
        html.Li(
            [
                html.Div([html.Strong(f"Drawing {index + 1}"), html.Small(_numbers(box))]),
                row_button("Use", "plan-found", index, f"Use drawing {index + 1}", box != options.crop),
            ]
        )
        for index, box in enumerate(sheet.drawings if sheet else ())
    ]
    crop = f"Cropped to {_numbers(options.crop)}." if options.crop else "The whole sheet is in use."
    return [
        f"One pixel is {scale:.4g} m." if scale else "It has no scale yet.",
        f"0, 0 is at {at}; +x points {options.x_axis} and +y {options.y_axis}.",
        [crop, html.Ul(found, className="rows ruled") if found else None],
        f"Turned by {options.turn_deg:g}° about its origin, which lies at {_numbers(options.shift_m)} m.",
    ]


def _numbers(values: Point | Bounds) -> str:
    return ", ".join(f"{round(value, 3):.10g}" for value in values)


def _point(text: str | None) -> Point | None:
    point = parse_point(text) if text and text.strip() else None
    if point and not all(abs(value) < 1e8 for value in point):
        raise InputError(f"“{text}” lies too far away.")
    return point


def _needed(text: str | None, what: str) -> Point:
    if point := _point(text):
        return point
    raise InputError(f"Click {what} first, or type it.")


def _number(text: str | None, unit: str, what: str) -> float:
    try:
        number = float((text or "").strip().removesuffix(unit).replace(",", ".").replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"Type {what} as a number, such as 12.5.")
    return number


def add_callbacks(app: Dash, twin: Twin) -> None:
    app.clientside_callback(
        TAKE_POINT,
        [Output(point_id, "value", allow_duplicate=True) for point_id in POINT_IDS],
        Input("plan-preview-click", "data"),
        Input("plan-preview-drag", "data"),
        State("plan-tool", "value"),
        State("plan-viewed", "data"),
        *(State(point_id, "value") for point_id in POINT_IDS),
        prevent_initial_call=True,
    )

    def on(button: str | Input, *field_ids: str) -> Any:
        clicks = Input(button, "n_clicks") if isinstance(button, str) else button
        fields = (State(field_id, "value") for field_id in field_ids)
        return app.callback(clicks, CHOICE, *fields, prevent_initial_call=True)

    def change(key: str, changes: PlanOptions) -> None:
        twin.drawings.read_again(chosen(twin, key), changes)

    def crop(drawing: Drawing, box: Bounds | None, floor: str | None, building: str | None) -> None:
        slot = typed_slot(floor, building, drawing.stored.slot)
        twin.drawings.read_again(drawing, parse(PlanOptions, {"crop": box}), slot)

    def set_scale(_: int, key: str, first: str, second: str, distance: str) -> None:
        ends = *_needed(first, "the first point"), *_needed(second, "the second point")
        change(
            key, parse(PlanOptions, {"distance": (*ends, _number(distance, "m", "the distance in metres"))})
        )

    def set_origin(_: int, key: str, origin: str, along_x: str, along_y: str) -> None:
        change(key, axes_through(_needed(origin, "the origin"), _point(along_x), _point(along_y)))

    def crop_to_corners(_: int, key: str, first: str, second: str, floor: str, building: str) -> None:
        box = *_needed(first, "a corner"), *_needed(second, "the opposite corner")
        crop(chosen(twin, key), box, floor, building)

    def crop_to_found(_: Any, key: str, floor: str, building: str) -> None:
        row, drawing = clicked_row(), chosen(twin, key)
        for box in drawing.stored.sheet.drawings[row : row + 1] if drawing.stored.sheet else ():
            crop(drawing, box, floor, building)

    def move(_: int, key: str, *texts: str) -> None:
        drawing = chosen(twin, key)
        twin.drawings.read_again(drawing, _moved(twin, drawing, *texts))

    as_another = "plan-crop-floor", "plan-crop-building"
    on("plan-set-scale", *TOOLS["Scale"].points, "plan-distance")(set_scale)
    on("plan-set-origin", *TOOLS["Origin"].points)(set_origin)
    on("plan-crop", *TOOLS["Crop"].points, *as_another)(crop_to_corners)
    on(row_clicks("plan-found"), *as_another)(crop_to_found)
    on("plan-uncrop", *as_another)(lambda _, key, *slot: crop(chosen(twin, key), None, *slot))
    on("plan-move", *TOOLS["Place"].points, "plan-turn")(move)
    on("plan-unmove")(lambda _, key: change(key, PlanOptions(turn_deg=0, shift_m=(0, 0))))


def _moved(twin: Twin, drawing: Drawing, *texts: str) -> PlanOptions:
    start, end, second, second_end = (_point(text) for text in texts[:4])
    plan, stored, turn = twin.drawings.plan(drawing), in_use(drawing.versions) or drawing.stored, texts[4]
    if turn and plan and not start and not end:
        start = end = plan.footprint.envelope.centroid.coords[0]
    if not start or not end or bool(second) != bool(second_end):
        raise InputError("Click a point and where it belongs first, or type an angle.")
    turn_deg = turn_between(start, second, end, second_end) if second and second_end else 0.0
    return moved_further(stored.options, start, end, _number(turn, "°", "the angle") if turn else turn_deg)
