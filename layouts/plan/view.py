"""What the stage shows: a floor as robots will find it, or the whole sheet that a drawing is on."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import shapely
from dash import Dash, Input, Output, Patch, State, no_update

from layouts import figures
from layouts.plan.choice import find
from layouts.plan.tools import POINT_IDS, TOOLS
from twin.errors import InputError
from twin.messages import parse_point
from twin.plan.model import Bounds, Role
from twin.plan.pointing import Point
from twin.plan.shapes import polygons_of
from twin.site.drawings import Drawing
from twin.site.misplaced import misplaced
from twin.twin import Twin

ON_THE_SHEET = ("Scale", "Origin", "Crop")
MOST_MARKED = 100


def floor_view(twin: Twin, drawing: Drawing) -> Patch:
    floor_plan = twin.snapshot.floors.at(drawing.stored.floor)
    if floor_plan is None:
        return figures.floor_patch([], None, None)
    plan = floor_plan.plan
    # Over a picture too, so that one sees what was taken for a wall.
    layers = [replace(each, traced=each.traced and each.role is not Role.WALL) for each in plan.layers]
    shown = replace(plan, layers=tuple(layers))
    return figures.floor_patch([], shown, plan.bounds, floor_plan.reach_in(plan.footprint))


def sheet_view(twin: Twin, drawing: Drawing) -> Patch:
    view = twin.drawings.view(drawing)
    if view is None:
        return figures.floor_patch([], None, None)
    return figures.floor_patch([], view, view.bounds)


def _marker(point: Point, style: str, text: str, drag: str | None = None) -> dict[str, Any]:
    return {"x": point[0], "y": point[1], "style": style, "text": text, "drag": drag}


def _line(points: list[Point], style: str, text: str = "") -> dict[str, Any]:
    middle = shapely.MultiPoint(points).envelope.centroid.coords[0]
    return {"style": style, "points": points, "text": text, "middle": middle}


def _frame(box: Bounds, y_sign: int, style: str, text: str = "") -> dict[str, Any]:
    x1, y1, x2, y2 = box
    return _line(
        [(x, y * y_sign) for x, y in ((x1, y1), (x2, y1), (x2, y2), (x1, y2), (x1, y1))], style, text
    )


def _typed_points(tool: str, texts: dict[str, str | None], y_sign: int) -> dict[str, Point]:
    points = {}
    for point_id in TOOLS[tool].points if tool in TOOLS else ():
        with suppress(InputError):  # it is still being typed
            x, y = parse_point(texts[point_id] or "")
            if abs(x) + abs(y) < 1e12:
                points[point_id] = x, y * y_sign
    return points


def _lines(
    twin: Twin, drawing: Drawing, tool: str, points: dict[str, Point], y_sign: int
) -> list[dict[str, Any]]:
    stored = drawing.stored
    pairs = [
        ("plan-scale-a", "plan-scale-b"),
        ("plan-origin", "plan-along-x"),
        ("plan-origin", "plan-along-y"),
    ]
    pairs += [("plan-from", "plan-to"), ("plan-from-2", "plan-to-2")]
    lines = [_line([points[a], points[b]], "changed") for a, b in pairs if a in points and b in points]
    if tool == "Crop" and stored.sheet:
        for number, box in enumerate(stored.sheet.drawings, start=1):
            lines.append(_frame(box, y_sign, "former", f"Drawing {number}"))
        if len(points) == 2:
            lines.append(_frame((*points["plan-crop-a"], *points["plan-crop-b"]), 1, "changed"))
        elif stored.options.crop:
            lines.append(_frame(stored.options.crop, y_sign, "changed"))
    if tool == "Place" and (plan := twin.drawings.plan(drawing)):
        lines += [_line(list(part.exterior.coords), "changed") for part in polygons_of(plan.footprint)]
    return lines


def _faults(twin: Twin, drawing: Drawing) -> list[dict[str, Any]]:
    floors = twin.snapshot.floors
    here = [each for each in misplaced(twin) if floors.at(each.floor) is floors.at(drawing.stored.floor)]
    return [_marker((each.x, each.y), "fault", each.name) for each in here[:MOST_MARKED]]


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(
        Output("plan-preview", "figure"),
        Output("plan-viewed", "data"),
        Output("plan-page", "data-view"),
        Input("plans-shown", "data"),
        Input("plan-choice", "value"),
        Input("plan-tool", "value"),
        [Input(point_id, "value") for point_id in POINT_IDS],
        State("plan-viewed", "data"),
    )
    def show_stage(shown: str | None, key: str | None, tool: str, *values: Any) -> tuple[Patch, Any, Any]:
        *texts, viewed = values
        drawing = find(twin, key)
        if drawing is None:
            return figures.floor_patch([], None, None), None, "none"
        stored = drawing.stored
        on_sheet = tool in ON_THE_SHEET or (bool(stored.problem) and tool != "Place")
        in_pixels = on_sheet and stored.sheet is not None and stored.sheet.kind == "picture"
        y_sign = -1 if in_pixels else 1
        view = {"of": [shown, key, on_sheet], "y_sign": y_sign, "decimals": 1 if in_pixels else 2}
        patch = Patch() if view == viewed else (sheet_view if on_sheet else floor_view)(twin, drawing)
        points = _typed_points(tool, dict(zip(POINT_IDS, texts, strict=True)), y_sign)
        markers = [_marker(at, "chosen", TOOLS[tool].points[name], name) for name, at in points.items()]
        patch["layout"]["meta"]["markers"] = markers + ([] if on_sheet else _faults(twin, drawing))
        patch["layout"]["meta"]["lines"] = _lines(twin, drawing, tool, points, y_sign)
        return patch, view, no_update if view == viewed else "sheet" if on_sheet else "floor"
