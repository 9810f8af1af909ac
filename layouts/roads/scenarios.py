"""The Scenarios tab: what runs on the roads, from the site's own shelf or in a SUMO that the user runs."""

import dash_bootstrap_components as dbc
from dash import Dash, Input, State, html
from dash.development.base_component import Component

from layouts.parts import (
    add_live_part,
    asking_button,
    clicked_row,
    field,
    for_operators,
    live_part,
    notice,
    panel,
    row_button,
    row_clicks,
)
from layouts.uploads import add_job_callbacks, job_list, upload_zone
from twin.errors import InputError
from twin.traffic.roads import SCENARIO_JOB, Roads
from twin.traffic.shelf import StoredScenario
from twin.traffic.state import Traffic
from twin.twin import Twin

USUAL_PORT = 8813


def layout(twin: Twin) -> Component:
    shelf = panel(
        "Scenarios",
        live_part("road-shelf"),
        upload_zone("scenario", "a zip with a sumocfg, or an OpenStreetMap extract", []),
        job_list(SCENARIO_JOB),
    )
    address = [
        field("Host", dbc.Input(id="sumo-host", value="127.0.0.1", autoComplete="off")),
        field("Port", dbc.Input(id="sumo-port", type="number", value=USUAL_PORT)),
        html.Button("Attach", id="sumo-attach", className="btn btn-quiet"),
    ]
    attaching = panel(
        "A SUMO that you run",
        html.P("Start it as below. The twin changes nothing in it until you allow that.", className="hint"),
        html.Code(f"sumo -c your.sumocfg --remote-port {USUAL_PORT}", tabIndex=0),
        for_operators(html.Div(address, className="address")),
        live_part("sumo-attached", role="status"),
    )
    return html.Div([shelf, attaching])


def scenario_row(scenario: StoredScenario, is_open: bool) -> Component:
    name, minutes = scenario.name, (scenario.staged.end_s - scenario.staged.begin_s) / 60
    facts = [
        "Open now" if is_open else "",
        f"{minutes:,.0f} min of traffic",
        "trained policy" if scenario.policy_id else "",
    ]
    remove = asking_button(
        "Remove",
        "road-remove",
        scenario.id,
        f"Remove {name} from this site, with its trained policy and its results?",
        f"Remove {name}",
    )
    return html.Li(
        [
            html.Div([html.Strong(name, title=name), html.Small(" · ".join(filter(None, facts)))]),
            row_button("Close", "road-stop", scenario.id, f"Close {name}")
            if is_open
            else row_button("Open", "road-open", scenario.id, f"Open {name}"),
            remove,
        ],
        className="open" if is_open else "",
    )


def stored(roads: Roads) -> Component:
    open_id = current.id if (current := roads.current) else None
    rows = [scenario_row(each, each.id == open_id) for each in roads.scenarios()]
    return html.Ul(rows, className="rows ruled") if rows else html.P("This site has none.", className="hint")


def attachment(traffic: Traffic) -> Component | None:
    if not traffic.attached:
        return None
    tone = {"running": "good", "paused": "good", "starting": "calm"}.get(traffic.status, "warning")
    return notice([html.P(traffic.message), row_button("Detach", "sumo-detach", 0, "Detach")], tone)


def add_callbacks(app: Dash, twin: Twin) -> None:
    roads = twin.roads
    add_job_callbacks(app, twin, SCENARIO_JOB)
    add_live_part(app, "road-shelf", lambda: stored(roads))
    add_live_part(app, "sumo-attached", lambda: attachment(roads.live.traffic))

    @app.callback(row_clicks("road-open"))
    def open_scenario(_: object) -> None:
        roads.open(clicked_row())

    @app.callback(row_clicks("road-stop"))
    def close_scenario(_: object) -> None:
        clicked_row()
        roads.stop()

    @app.callback(row_clicks("road-remove", "submit_n_clicks"))
    def remove(_: object) -> None:
        roads.remove(clicked_row())

    @app.callback(Input("sumo-attach", "n_clicks"), State("sumo-host", "value"), State("sumo-port", "value"))
    def attach(clicks: int | None, host: str | None, port: float | None) -> None:
        if not clicks:
            return
        if port is None or port % 1:
            raise InputError("Give the port as a whole number: the one after SUMO's --remote-port.")
        roads.attach((host or "").strip(), int(port))

    @app.callback(row_clicks("sumo-detach"))
    def detach(_: object) -> None:
        clicked_row()
        roads.detach()
