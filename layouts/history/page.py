"""Lays the History page out. The replay, paths and heat map are fetched and drawn by `assets/history`."""

from typing import Any

from dash import Dash, Input, Output, Patch, dcc, html, set_props
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts import figures
from layouts.history import choice, distances, player, retention
from layouts.parts import notice
from layouts.production.times import clock_words
from layouts.site import SiteInfo
from twin.history import views
from twin.levels import level_name
from twin.twin import Twin

SHOW = """shown => { import("./assets/history/controls.js").then((controls) => controls.show(shown)) }"""


def layout(twin: Twin, site: SiteInfo) -> Component:
    side = html.Aside([choice.layout(twin), distances.layout(), retention.layout(twin)])
    parts = [player.plan(site), player.transport(), side, dcc.Store(id="history-shown")]
    return html.Div(parts, className="workspace history")


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    choice.add_callbacks(app, twin)
    retention.add_callbacks(app, twin)
    app.clientside_callback(SHOW, Input("history-shown", "data"))

    @app.callback(Output("history-plan", "figure"), Input("history-floor", "value"))
    def show_floor(floor: str | None) -> Patch:
        if floor is None:
            raise PreventUpdate
        return figures.site_patch(twin.snapshot, level_name(floor))

    @app.callback(Output("history-shown", "data"), *choice.CHOSEN)
    def show_selection(*chosen: Any) -> dict[str, Any]:
        query, shop = choice.query_of(*chosen), twin.production.tables.shop
        selection = twin.history.select(query)
        activity = views.activity(twin.history, selection)
        ends = [html.Span(clock_words(shop, each)) for each in (selection.since_s, selection.until_s)]
        set_props("history-ends", {"children": ends})
        set_props("history-activity", {"children": player.activity_bars(activity.walked_m)})
        set_props("history-hint", {"children": _why_empty(twin) if activity.first_s is None else None})
        for name in ("positions", "distances"):
            set_props(f"history-{name}-csv", {"href": f"./api/v1/{name}.csv?{choice.address_of(query)}"})
        return {
            "sinceS": selection.since_s,
            "untilS": selection.until_s,
            "startS": activity.first_s or selection.since_s,
            "floor": selection.floor,
            "tags": query.tag,
            "filter": choice.address_of(query, "since", "until"),
            "timeZone": shop.time_zone,
        }

    @app.callback(
        Output("history-totals", "children"),
        Output("history-distances", "children"),
        *choice.CHOSEN,
        Input("history-search", "value"),
    )
    def show_distances(
        span: choice.Span | None, floor: str, who: str, tags: list[str], search: str | None
    ) -> tuple[list[Component], list[Component | None]]:
        found = views.distances(twin.history, twin.history.select(choice.query_of(span, floor, who, [])))
        return distances.totals(found, tags), distances.listing(found, tags, search)


def _why_empty(twin: Twin) -> Component:
    if twin.history.kept().since_s is None:
        link = dcc.Link("Connect a device", href="./devices")
        return notice(["Nothing is recorded yet. ", link, ", and its positions are kept from then on."])
    return notice("Nothing was recorded for this choice. Try another period, floor or tag.")
