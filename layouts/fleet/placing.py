"""Where a real robot would stand on the plan with a given frame, in words and as a small picture."""

from collections.abc import Mapping
from typing import Any

import shapely

from layouts import charts
from layouts.figures import outline_trace
from twin.devices.connections import FoundRobot, Frame, RobotUse
from twin.fleet.routes import Point
from twin.levels import LevelName
from twin.plan.model import Plan
from twin.plan.shapes import single_parts
from twin.snapshot import Snapshot


def offered_frame(robot: FoundRobot, use: RobotUse | None, snapshot: Snapshot) -> Frame:
    """The confirmed one, or else the robot's map taken to be the plan itself."""
    if use and robot.map_id in use.frames:
        return use.frames[robot.map_id or ""]
    floors = snapshot.floor_names()
    return Frame(floor=0 if 0 in floors else floors[0])


def place_in_words(point: Point, floor: LevelName, snapshot: Snapshot) -> str:
    place = f"{point[0]:.1f}, {point[1]:.1f} on floor {floor}"
    plan = snapshot.floors.plan_of(floor)
    if plan is None:
        return f"{place}, which has no plan"
    if not shapely.intersects_xy(plan.footprint, *point):
        return f"{place}, outside the plan"
    return place


def picture(plan: Plan | None, places: Mapping[str, Point]) -> charts.Figure:
    pieces = single_parts(shapely.GeometryCollection([plan.footprint, plan.obstacles] if plan else []))
    walls = outline_trace("placing-walls", pieces) | {"line": {"color": charts.MUTED, "width": 1}}
    return charts.figure(
        [robots_trace(places), walls],
        "x (m)",
        "y (m)",
        yaxis={"scaleanchor": "x"},
        showlegend=False,
    )


def robots_trace(places: Mapping[str, Point]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers+text" if len(places) <= 5 else "markers",
        "x": [round(x, 2) for x, _ in places.values()],
        "y": [round(y, 2) for _, y in places.values()],
        "text": [charts.plain(name) for name in places],
        "textposition": "top center",
        "textfont": {"color": charts.INK},
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {"color": charts.ACCENT, "size": 12, "symbol": "square"},
    }
