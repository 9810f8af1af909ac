"""The Logs page: upload a machine log, say what it means, and import it."""

from typing import Any

from dash import ALL, Dash, Input, Output, State, ctx, dcc, html, remount
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts.parts import (
    PULSE,
    add_live_part,
    asking_button,
    clicked_row,
    icon,
    if_changed,
    in_name_order,
    live_part,
    notice,
    option_fields,
    panel,
    row_clicks,
)
from layouts.production.kpis.page import address_of
from layouts.production.logs.mapping import chosen_options, mapping_form, value_choices, values_to_map
from layouts.production.logs.wording import in_page_words
from layouts.production.times import clock_words
from layouts.site import SiteInfo
from layouts.uploads import add_cancel_callback, job_row, upload_zone
from twin.production.kpis.logs.options import LogOptions
from twin.production.kpis.logs.shelf import KIND, Logs, StoredLog
from twin.production.shop import Shop
from twin.twin import Twin
from twin.wording import listed

MOST_NAMED = 8
_FOR_OPENING = ("sheet", "encoding")


def layout(twin: Twin, site: SiteInfo) -> Component:
    options = option_fields(
        LogOptions, skip=[name for name in LogOptions.model_fields if name not in _FOR_OPENING]
    )
    review = dcc.Input(name="review", value="yes", type="hidden")
    zone = twin.production.tables.shop.time_zone
    upload = panel(
        "Machine logs",
        html.P(
            "A log has a row for each state, stop or count of a machine. You check what its columns mean "
            "before anything is imported.",
            className="hint",
        ),
        upload_zone(KIND, "a CSV or an xlsx", options, html.Div(review, hidden=True)),
        live_part("log-jobs", role="status"),
        html.P(
            [
                f"Times with no zone are read in {zone}. Set the zone, shifts and ideal cycles in the ",
                dcc.Link("tables", "./production/tables"),
                " first.",
            ],
            className="hint",
        ),
    )
    cards = [html.Div(id="log-draft"), live_part("log-list", className="cards")]
    return html.Div(
        [upload, html.Div(cards, className="log-cards"), dcc.Store(id="log-draft-shown")], className="sheet"
    )


def log_card(log: StoredLog, shop: Shop) -> Component:
    span_s = log.span_s or (0, 0)
    span = " to ".join(clock_words(shop, each, with_year=True) for each in span_s)
    machines = sorted(log.machines, key=in_name_order)
    held = f"{log.survey.contents.rows:,} rows. Machines: {listed(machines, MOST_NAMED)}."
    kpis = dcc.Link(
        [icon("bar-chart-line"), "See its KPIs"],
        f"./production/kpis{address_of(span_s)}",
        className="btn btn-sm btn-quiet",
    )
    remove = asking_button(
        "Remove",
        "log-remove",
        log.id,
        f"Remove {log.name} and its events from this site?",
        f"Remove {log.name}",
    )
    notes = html.Ul([html.Li(in_page_words(note)) for note in log.notes])
    return html.Article(
        [
            html.Div([html.H2(log.name), html.Div([kpis, remove], className="buttons")], className="heading"),
            html.P([span, html.Br(), held], className="hint"),
            html.Details([html.Summary("How the file was read"), notes]),
        ],
        className="panel log",
    )


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    logs = twin.production.logs

    def cards() -> list[Component]:
        empty = [] if logs.draft else [notice("There is no log yet. Upload one to see its KPIs.")]
        return [log_card(each, twin.production.tables.shop) for each in logs.imported] or empty

    def jobs(of_draft: bool) -> list[Component]:
        """The draft's import shows beside its button, which may be a screen away from the uploads."""
        return [
            job_row(job.changed(message=in_page_words(job.message)))
            for job in twin.jobs.recent(KIND)
            if logs.imports_draft(job) == of_draft
        ]

    add_live_part(app, "log-list", cards)
    add_live_part(app, "log-jobs", lambda: jobs(of_draft=False))
    add_live_part(app, "log-imports", lambda: jobs(of_draft=True))
    add_cancel_callback(app, twin, KIND)
    _add_mapping(app, twin, logs)

    @app.callback(row_clicks("log-remove", "submit_n_clicks"), row_clicks("log-discard"))
    def remove(*_: Any) -> None:
        logs.remove(clicked_row())


def _add_mapping(app: Dash, twin: Twin, logs: Logs) -> None:
    roles, values = {"log-role": ALL}, State({"log-value": ALL}, "value")

    @app.callback(
        Output("log-draft", "children"),
        Output("log-draft-shown", "data"),
        PULSE,
        State("log-draft-shown", "data"),
    )
    def show_draft(_: Any, shown: int | None) -> tuple[Any, int | None]:
        """Once for each draft, so that nothing takes back what was chosen."""
        draft = logs.draft
        if (draft and draft.id) == shown:
            raise PreventUpdate
        return (remount(mapping_form(draft)), draft.id) if draft else (None, None)

    @app.callback(
        Output("log-values", "children"),
        Output("log-values-shown", "data"),
        Input(roles, "value"),
        State("log-values-shown", "data"),
        State("log-draft-shown", "data"),
    )
    def show_values(
        chosen_roles: list[str], drawn: str | None, shown: int | None
    ) -> tuple[list[Component], str]:
        draft = logs.draft
        if not draft or draft.id != shown:
            raise PreventUpdate
        found = values_to_map(draft.survey, chosen_roles)
        return value_choices(*found), if_changed(found, drawn)

    @app.callback(
        row_clicks("log-import"), State(roles, "value"), values, State({"log-option": ALL}, "value")
    )
    def import_draft(_: Any, chosen_roles: list[str], *__: Any) -> None:
        draft = logs.get(clicked_row())
        states, typed = _by_name(ctx.states_list[1], "log-value"), _by_name(ctx.states_list[2], "log-option")
        logs.import_draft(draft.id, chosen_options(draft.survey, chosen_roles, states, typed))


def _by_name(controls: list[dict[str, Any]], key: str) -> dict[str, Any]:
    return {each["id"][key]: each.get("value") for each in controls}
