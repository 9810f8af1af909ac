"""What the tabs of the Radio page share: the chosen floor, and the way to draw on their plan."""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from dash import Input, Patch, State

from layouts.figures import Trace, site_patch
from twin.levels import LevelName
from twin.snapshot import Snapshot

FLOOR = Input("radio-floor", "value")
FLOOR_STATE = State("radio-floor", "value")
SITE = Input("radio-site", "data")
"""Fires when a model, a plan, an access point or a sample changes."""

Style = Literal["known", "estimated", "planned", "fault", "sample", "suggested", "chosen"]


class Marker(TypedDict):
    """Drawn by assets/markers.js."""

    text: str
    x: float
    y: float
    style: Style
    drag: Any
    """Sent back when the marker is dragged. None for one that stays."""


def marker(text: str, x: float, y: float, style: Style, drag: object = None) -> Marker:
    return Marker(text=text, x=x, y=y, style=style, drag=drag)


def drawn(
    snapshot: Snapshot, floor: LevelName, markers: Sequence[Marker], traces: Sequence[Trace] = ()
) -> Patch:
    patch = site_patch(snapshot, floor, traces)
    patch["layout"]["meta"]["markers"] = list(markers)
    return patch
