"""The Devices page: where real devices are connected, and where one sees what they send."""

from dash import Dash, html
from dash.development.base_component import Component
from flask import request

from layouts.devices import agents, broker_form, health
from layouts.devices.ways_in import WayIn, ways_in
from layouts.parts import add_live_part, live_part, panel
from layouts.site import SiteInfo
from twin.twin import Twin

PURPOSE = "Machines and VDA 5050 robots speak through one broker. Robots are put to use on the Fleet page."
ABOUT_TOKEN = "TOKEN stands for this twin's token: the end of the link that it printed, or FLOORTWIN_TOKEN."


def layout(twin: Twin, site: SiteInfo) -> Component:
    settings = [panel("Broker", *broker_form.layout(twin, PURPOSE)), agents.form()]
    sources = [agents.listing(), live_part("devices-ways", className="cards")]
    columns = [html.Div(each, className="cards") for each in (settings, sources)]
    return html.Div(columns, className="sheet devices")


def way_panels(twin: Twin) -> list[Component]:
    scheme = "https" if request.headers.get("X-Forwarded-Proto", request.scheme) == "https" else "http"
    ways = ways_in(f"{scheme}://{request.host}", twin.connections.status.broker)
    return [panel(title, html.Ul(list(map(_row, each)), className="sources")) for title, each in ways.items()]


def _row(way: WayIn) -> Component:
    example = [html.Summary("Example to paste"), html.Pre(way.example)]
    if "TOKEN" in way.example:
        example.append(html.P(ABOUT_TOKEN, className="hint"))
    return html.Li(
        [html.H3(way.title), html.Code(way.address), health.layout(way.source), html.Details(example)]
    )


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    for part in (broker_form, agents, health):
        part.add_callbacks(app, twin)
    add_live_part(app, "devices-ways", lambda: way_panels(twin))
