"""The Maps tab: the live model's radio maps in 2D and 3D, and each transmitter's path loss."""

from typing import Any

import dash_bootstrap_components as dbc
import numpy as np
from dash import Dash, Input, Output, dcc, html
from dash.development.base_component import Component

from layouts import charts, figures
from layouts.parts import field, figure, notice, panel
from layouts.radio.view import FLOOR, SITE, drawn, marker
from layouts.radio_figures import ERROR, HEARD, SIGNAL, Quantity, map_traces, relief
from twin.levels import level_name
from twin.radio.maps import RadioMap, error_map, heard_map, radio_map, strongest_map
from twin.radio.workbench.path_loss import PathLoss, fit_path_loss
from twin.twin import Twin

GRAPH = "radio-maps"
LEGEND = [("known", "Access point"), ("estimated", "Estimated position")]
# Transmitters' names are trimmed, so none begins with a space.
OVERVIEWS = {
    " error": ("Expected position error", error_map, ERROR),
    " strongest": ("Strongest signal", strongest_map, SIGNAL),
    " heard": ("Number heard", heard_map, HEARD),
}
WORTH_A_WARNING = 0.02  # of the floor; less is the gap behind a machine
NO_MODEL = "There is no model with coordinates yet. Upload a survey, or start from the Place tab."


def layout(twin: Twin) -> Component:
    choice = field("Show", dbc.Select(id="map-choice", value=next(iter(OVERVIEWS))))
    in_3d = dbc.Switch(id="map-in-3d", label="In 3D", value=False)
    return html.Div([panel("Radio maps", choice, in_3d), html.Div(id="map-details")])


def path_loss_panel(fit: PathLoss | None) -> Component:
    if fit is None:
        return panel("Path loss", notice("Too few surveyed places heard it to fit a law."))
    distance_m = np.geomspace(max(fit.distance_m.min(), 1), max(fit.distance_m.max(), 2), 40)
    traces = [
        {
            "name": "Surveyed places",
            "mode": "markers",
            "x": fit.distance_m,
            "y": fit.dbm,
            "marker": {"size": 5},
        },
        {"name": "A − 10 n log d", "mode": "lines", "x": distance_m, "y": fit.dbm_at(distance_m)},
    ]
    tiles = [
        figure("At 1 m", f"{fit.dbm_at_1_m:.0f}", "dBm", "A, by least squares over the surveyed places."),
        figure("Exponent", f"{fit.exponent:.1f}", "", "n. It is 2 in free space, and more among walls."),
        figure(
            "Scatter", f"{fit.residual_db:.1f}", "dB", "The root mean square of what the law leaves over."
        ),
    ]
    source = "Estimated from the readings to be" if fit.estimated else "Placed"
    return panel(
        "Path loss",
        html.Div(tiles, className="figures compact"),
        charts.chart(
            "path-loss", charts.figure(traces, "Distance (m)", "Signal (dBm)"), "Signal against distance"
        ),
        html.P(f"{source} at {fit.x:.1f}, {fit.y:.1f} m on floor {fit.floor}.", className="hint"),
    )


def overview_panel(title: str, shown: RadioMap, quantity: Quantity) -> Component:
    low, middle, high = np.nanpercentile(shown.values, [10, 50, 90])
    tiles = [
        figure(label, f"{value:.1f}", quantity.unit, f"The {share}th percentile over the floor.")
        for label, value, share in (("Low", low, 10), ("Typical", middle, 50), ("High", high, 90))
    ]
    blind = shown.no_fix is not None and shown.no_fix.mean() > WORTH_A_WARNING
    return panel(
        title,
        html.Div(tiles, className="figures compact"),
        notice("No fix is possible in the grey area. Survey it, or add an access point.", "warning")
        if blind
        else None,
        html.P(
            "The Survey tab suggests where to measure, and the Planning tab where to add hardware.",
            className="hint",
        ),
    )


def add_callbacks(app: Dash, twin: Twin) -> None:
    @app.callback(Output("map-choice", "options"), SITE)
    def offer_maps(_: str) -> list[dict[str, str]]:
        model = twin.snapshot.model
        overviews = [{"label": title, "value": key} for key, (title, _, _) in OVERVIEWS.items()]
        return overviews + [{"label": name, "value": name} for name in sorted(model.radios if model else ())]

    @app.callback(
        Output(GRAPH, "figure"),
        Output("map-details", "children"),
        Output(f"{GRAPH}-cover", "children"),
        Input("map-choice", "value"),
        Input("map-in-3d", "value"),
        FLOOR,
        SITE,
    )
    def show_map(
        choice: str, in_3d: bool, floor_text: str, _: str
    ) -> tuple[Any, Component, Component | None]:
        now, floor, points = twin.snapshot, level_name(floor_text), twin.siting.points()
        model, plan = now.model, now.floors.plan_of(floor)
        markers = [marker(point.name, point.x, point.y, "known") for point in points if point.floor == floor]
        if model is None or model.names_places:
            return drawn(now, floor, markers), panel("No map", notice(NO_MODEL)), None
        if choice in OVERVIEWS:
            title, make, quantity = OVERVIEWS[choice]
            shown = make(model, floor, plan)
            details = overview_panel(title, shown, quantity) if shown else None
        else:
            shown, quantity = radio_map(model, choice, floor, plan), SIGNAL
            fit = fit_path_loss(
                model, choice, next((point for point in points if point.name == choice), None)
            )
            details = path_loss_panel(fit)
            if fit and fit.estimated and fit.floor == floor:
                markers.append(marker(choice, fit.x, fit.y, "estimated"))
        if shown is None or details is None:
            return (
                drawn(now, floor, markers),
                panel("No map", notice("Nothing of it was surveyed here.")),
                None,
            )
        landscape = dcc.Graph(figure=relief(shown, quantity, plan), config=figures.CONFIG, responsive=True)
        return (
            drawn(now, floor, markers, map_traces(shown, quantity)),
            details,
            landscape if in_3d else None,
        )
