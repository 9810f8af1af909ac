"""The one way to make an ordinary chart. `assets/charts.css` colours it, so it follows the theme."""

import html as markup
from collections.abc import Sequence
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from layouts.parts import aria

Figure = dict[str, Any]
Trace = dict[str, Any]

# Plotly cannot read CSS variables. It draws in these stand-ins, and the stylesheet swaps each for its token.
ACCENT, TEAL, VIOLET, MUTED, FAINT, INK, WARNING, DANGER, SURFACE, LINE, ON_ACCENT = (
    f"rgb(1, 2, {number})" for number in range(1, 12)
)
CLEAR = "rgba(0, 0, 0, 0)"
ROOMY = {"l": 72, "t": 44, "b": 48}
"""Margins for a chart with many marks: Plotly draws it again each time that labels make it widen one."""


def chart(figure_id: str, figure: Figure, label: str) -> Component:
    """`label` says what the chart shows, for those who cannot see it."""
    config: Any = {"displayModeBar": False, "showTips": False}
    graph = dcc.Graph(figure_id, figure=figure, config=config, responsive=True)
    return html.Div(graph, className="chart", role="img", **aria(label=label))


def figure(traces: Sequence[Trace], x_title: str, y_title: str, **layout: Any) -> Figure:
    """Traces take ACCENT, TEAL, VIOLET and MUTED in turn. A dictionary in `layout` adds to the usual one."""
    usual: dict[str, Any] = {
        "xaxis": axis(x_title),
        "yaxis": axis(y_title),
        "colorway": [ACCENT, TEAL, VIOLET, MUTED],
        "font": {"color": MUTED, "size": 12, "family": 'Inter, system-ui, "Segoe UI", Roboto, sans-serif'},
        "hoverlabel": {"bgcolor": SURFACE, "bordercolor": FAINT, "font": {"color": INK}, "namelength": -1},
        "hovermode": "closest",
        "dragmode": False,  # a finger on a chart scrolls the page
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "bgcolor": CLEAR},
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
    }
    for key, value in layout.items():
        usual[key] = usual.get(key, {}) | value if isinstance(value, dict) else value
    return {"data": list(traces), "layout": usual}


def axis(title: str) -> dict[str, Any]:
    return {
        "title": {"text": title, "standoff": 8},
        "automargin": True,
        "gridcolor": LINE,
        "zeroline": False,
        "ticklabelstandoff": 4,
        "exponentformat": "none",
    }


def plain(text: object) -> str:
    """A user's name for Plotly, which would read tags in it as markup and %{...} as a template."""
    return markup.escape(str(text), quote=False).replace("%", "&#37;")
