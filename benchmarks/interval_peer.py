"""The usual way to animate in Dash: `dcc.Interval` and a whole figure for each update."""

import logging

import numpy as np
from dash import Dash, Input, Output, dcc, html

from layouts.figures import outline_trace
from twin.plan.model import Plan, Role
from twin.plan.shapes import single_parts


def interval_app(plan: Plan, xy: np.ndarray) -> Dash:
    """WebGL markers over the same plan, which is Plotly's quickest way to draw many points."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    rng = np.random.default_rng(0)
    plan_traces = [outline_trace(role, single_parts(plan.shapes(role))) for role in Role]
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
