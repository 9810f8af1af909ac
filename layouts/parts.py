"""The small pieces that every page is built from."""

from collections.abc import Sequence
from typing import Any

import dash_bootstrap_components as dbc
from dash import ALL, Input, ctx, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

PULSE = Input("pulse", "data")
"""Fires when the feed tells of a change, and every two seconds while it is connected."""


def aria(**attributes: str) -> dict[str, Any]:
    return {f"aria-{name}": value for name, value in attributes.items()}


def data(**attributes: str) -> dict[str, Any]:
    return {f"data-{name}": value for name, value in attributes.items()}


def icon(name: str) -> Component:
    return html.I(className=f"bi bi-{name}", **aria(hidden="true"))


def icon_button(name: str, label: str, **properties: Any) -> Component:
    return html.Button(icon(name), title=label, className="btn btn-icon", **aria(label=label), **properties)


def panel(title: str, *children: Any, **properties: Any) -> Component:
    return html.Section([html.H2(title), *children], className="panel", **properties)


def notice(text: Any, tone: str = "calm") -> Component:
    """A message whose tone (calm, good, warning or danger) shows by shape as well as colour."""
    icons = {
        "calm": "info-circle",
        "good": "check-circle",
        "warning": "exclamation-triangle",
        "danger": "x-octagon",
    }
    return html.Div([icon(icons[tone]), html.Div(text)], className=f"notice {tone}")


def figure(label: str, value: Any, unit: str, how: str) -> Component:
    """A number with its unit, and a tooltip that says how it is computed."""
    return html.Div(
        [
            html.Span(label, className="figure-label"),
            html.Span([value, html.Small(unit)], className="figure-value"),
        ],
        className="figure-tile",
        title=how,
    )


def field(label: str, control: Component) -> Component:
    return html.Label([html.Span(label), control], className="field")


def select(choices: Sequence[object], **properties: Any) -> Component:
    control: Component = dbc.Select(options=[str(choice) for choice in choices], **properties)
    return control


def row_button(text: str, action: str, row_id: int, label: str, primary: bool = False) -> Component:
    """A button in a list. `row_clicks` and `clicked_row` are the callback's side of it."""
    style = "btn-primary" if primary else "btn-quiet"
    return html.Button(
        text, id={"action": action, "row": row_id}, className=f"btn btn-sm {style}", **aria(label=label)
    )


def row_clicks(action: str, counter: str = "n_clicks") -> Input:
    return Input({"action": action, "row": ALL}, counter)


def clicked_row() -> int:
    """Dash also fires the callback when a list is drawn, which is no click."""
    for trigger in ctx.triggered:
        if trigger["value"]:
            return int(ctx.triggered_prop_ids[trigger["prop_id"]]["row"])
    raise PreventUpdate


def if_changed(content: object, shown: str | None) -> str:
    """A key for what is about to be drawn. Redrawing the same would drop the focus, or a click."""
    key = str(hash(repr(content)))
    if key == shown:
        raise PreventUpdate
    return key
