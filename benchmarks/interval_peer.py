"""The usual way to animate in Dash: `dcc.Interval` and a whole figure for each update."""

import logging

import numpy as np
from dash import Dash, Input, Output, dcc, html

from layouts.figures import Trace


def interval_app(plan_traces: list[Trace], xy: np.ndarray) -> Dash:
    """WebGL markers over the same plan, which is Plotly's quickest way to draw many points."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    rng = np.random.default_rng(0)
    app = Dash(__name__)
    app.layout = html.Div(
        [dcc.Graph(id="plan", style={"height": "90vh"}), dcc.Interval(id="tick", interval=100)]
    )

    @app.callback(Output("plan", "figure"), Input("tick", "n_intervals"))
    def redraw(_: int) -> dict[str, object]:
        x, y = (xy + rng.normal(0, 0.05, xy.shape)).T.tolist()
        assets = {"type": "scattergl", "mode": "markers", "x": x, "y": y}
        return {"data": [*plan_traces, assets], "layout": {"uirevision": "kept", "showlegend": False}}

    return app
