"""The Tables page: type the shop in, or upload it. `assets/tables/editor.js` draws and saves the cells."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.parts import (
    PULSE,
    add_live_part,
    aria,
    clicked_row,
    field,
    for_operators,
    icon,
    icon_button,
    if_changed,
    live_part,
    option_fields,
    panel,
    row_button,
    row_clicks,
)
from layouts.production.tables.guide import HINTS, TOOLTIPS
from layouts.production.times import clock_words
from layouts.site import SiteInfo
from layouts.uploads import add_job_callbacks, job_list, upload_zone
from twin.production.tables.options import UploadOptions
from twin.production.tables.shelf import ShopTables, StoredShop
from twin.twin import Twin

VERSIONS_SHOWN = 4
# Loaded with this page only. A ready-made grid would add over a megabyte to every page.
SHOW_EDITOR = """(_, guide) => {
    import("./assets/tables/editor.js").then((editor) => editor.show(guide));
}"""


def layout(twin: Twin, site: SiteInfo) -> Component:
    side = [_upload_panel(), _download_panel(), panel("Versions", live_part("tables-versions"))]
    stores = [
        dcc.Store(id="tables-revision"),
        dcc.Store(id="tables-guide", data={"hints": HINTS, "tooltips": TOOLTIPS}),
    ]
    return html.Div(
        [_editor(site), html.Div(side, className="cards"), *stores], className="sheet shop-tables"
    )


def _editor(site: SiteInfo) -> Component:
    saving = [
        html.Span("Simulated", className="chip", title="The demo's shop is made up.")
        if site.simulated
        else None,
        html.Span(id="tables-unsaved", className="hint", role="status"),
        html.Button("Discard", id="tables-discard", className="btn btn-quiet"),
        for_operators(html.Button("Save", id="tables-save", className="btn btn-primary", title="Ctrl+S")),
    ]
    paging = [
        html.Span(id="tables-range", className="hint"),
        icon_button("chevron-left", "Earlier rows", id="tables-earlier"),
        icon_button("chevron-right", "Later rows", id="tables-later"),
    ]
    tools = [
        for_operators(html.Button([icon("plus-lg"), "Add row"], id="tables-add", className="btn btn-quiet")),
        html.Div(id="tables-finder"),
        html.Div(id="tables-files", className="buttons"),
        html.Div(paging, className="buttons paging"),
    ]
    return html.Section(
        [
            html.Div(
                [html.H2("The shop's tables"), html.Div(saving, className="buttons")], className="heading"
            ),
            html.Div(id="tables-tabs", role="group", **aria(label="Table")),
            html.P(id="tables-hint", className="hint"),
            html.Div(id="tables-said", role="alert"),
            html.Div(id="tables-grid"),
            html.Div(tools, className="tools"),
        ],
        id="tables-editor",
        className="panel",
    )


def _upload_panel() -> Component:
    modes = [
        {"label": "Replaces the tables that it holds", "value": "replace"},
        {"label": "Adds to the orders", "value": "add"},
    ]
    mode = field("The file", dbc.Select(name="mode", options=modes, value="replace"))
    options = option_fields(UploadOptions, skip=["mode"])
    formats = "a whole workbook or zip, or one table as CSV or xlsx"
    return panel(
        "Upload", upload_zone("shop", formats, options, mode, title="Upload tables"), job_list("shop")
    )


def _download_panel() -> Component:
    rows = [
        html.Li([html.Div([html.Strong(title), html.Small(words)]), *_links(folder, title)])
        for folder, title, words in (
            ("files", "All tables", "As they were last saved"),
            ("templates", "Template", "A made-up shop"),
        )
    ]
    return panel("Download", html.Ul(rows, className="rows ruled"))


def _links(folder: str, title: str) -> list[Component]:
    return [
        html.A(
            [icon("download"), words],
            href=f"./api/v1/shop/{folder}/shop.{ending}",
            download=f"shop.{ending}",
            className="btn btn-sm btn-quiet",
            **aria(label=f"{title} as {words}"),
        )
        for ending, words in (("xlsx", "xlsx"), ("zip", "CSV"))
    ]


def _versions(tables: ShopTables) -> Any:
    rows = [_version_row(tables, version) for version in tables.versions]
    if not rows:
        return html.P("Each save and upload is kept here, and can be undone.", className="hint")
    earlier = html.Details([html.Summary("Earlier"), html.Ul(rows[VERSIONS_SHOWN:], className="rows ruled")])
    return [
        html.Ul(rows[:VERSIONS_SHOWN], className="rows ruled"),
        earlier if rows[VERSIONS_SHOWN:] else None,
    ]


def _version_row(tables: ShopTables, version: StoredShop) -> Component:
    words, when = version.words or "Changed by a program", clock_words(tables.written, version.saved_s)
    button = None
    if version == tables.last_change:
        button = row_button("Undo", "tables-undo", version.id, f"Undo: {words}")
    elif version not in tables.versions[:1]:
        button = row_button(
            "Restore", "tables-restore", version.id, f"Restore every table as of {when}: {words}"
        )
    return html.Li([html.Div([html.Strong(words, title=words), html.Small(when)]), button])


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    tables = twin.production.tables
    add_job_callbacks(app, twin, "shop")
    add_live_part(app, "tables-versions", lambda: _versions(tables))
    app.clientside_callback(SHOW_EDITOR, Input("tables-revision", "data"), State("tables-guide", "data"))

    @app.callback(Output("tables-revision", "data"), PULSE, State("tables-revision", "data"))
    def show_revision(_: Any, shown: str | None) -> str:
        return if_changed([version.id for version in tables.versions[:1]], shown)

    @app.callback(row_clicks("tables-undo"))
    def undo(_: Any) -> None:
        tables.undo(clicked_row())

    @app.callback(row_clicks("tables-restore"))
    def restore(_: Any) -> None:
        tables.restore(clicked_row())
