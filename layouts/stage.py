"""A plan that can be panned and zoomed, with the canvas on which `assets/stage.js` draws over it."""

from collections.abc import Sequence
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from layouts.figures import empty_graph
from layouts.parts import aria, data, icon_button


def stage(graph_id: str, legend: Sequence[tuple[str, str]], *overlays: Any, scene: str = "") -> Component:
    """`legend` pairs a swatch's class with its words.

    A click on the plan arrives in the store `<graph_id>-click`, and a dragged marker in `<graph_id>-drag`.
    With a `scene`, `assets/<scene>/scene.js` paints the canvas and may take the pointer.
    """
    zoom = [
        icon_button("plus-lg", "Zoom in", **data(zoom="in")),
        icon_button("dash-lg", "Zoom out", **data(zoom="out")),
        icon_button("arrows-fullscreen", "Show the whole plan", **data(zoom="fit")),
    ]
    keys = [html.Li([html.Span(className=f"swatch {swatch}"), words]) for swatch, words in legend]
    return html.Div(
        [
            empty_graph(graph_id),
            html.Div(html.Canvas(), className="zones-layer", **aria(hidden="true")),
            html.Canvas(**aria(hidden="true")),
            *overlays,
            dcc.Store(id=f"{graph_id}-click"),
            dcc.Store(id=f"{graph_id}-drag"),
            html.Div([html.Div(className="scale-bar"), html.Ul(keys)], className="legend"),
            html.Div(zoom, className="zoom"),
        ],
        className="stage",
        tabIndex=0,
        role="group",
        **data(scene=scene),
        **aria(label="The plan. The arrow keys pan it, plus and minus zoom, and 0 shows it all."),
    )
