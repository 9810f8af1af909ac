"""The Plan page: upload drawings, bring each to the right size and place, and see what a robot can reach."""

from typing import Any, get_args

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.editor.notices import STALE
from layouts.parts import (
    PULSE,
    add_live_part,
    aria,
    data,
    field,
    for_operators,
    if_changed,
    in_name_order,
    live_part,
    notice,
    panel,
    select,
    tabs,
)
from layouts.plan import details, tools, view
from layouts.plan.choice import CHOICE, choice, find, key_of
from layouts.site import SiteInfo
from layouts.stage import stage
from layouts.uploads import add_cancel_callback, job_row, upload_zone
from twin.jobs.jobs import JobState
from twin.plan.options import Direction, Unit
from twin.site.drawings import KIND, slot_words
from twin.site.misplaced import misplaced
from twin.twin import Twin

LEGEND = [("wall", "Wall"), ("equipment", "Equipment"), ("reach", "A robot can reach")]
FIRST_TAB = "Check"
NEW_DRAWING = {"label": "A new drawing", "value": "0"}


def layout(twin: Twin, site: SiteInfo) -> Component:
    drawings = dbc.RadioItems(id="plan-choice", options=[], className="plan-list")
    chosen = [
        html.Div(id="plan-question", className="plan-strip"),
        tabs("plan-tool", [FIRST_TAB]),
        *tools.forms(),
        html.Div(
            [html.Div(id="plan-misplaced", className="plan-strip"), html.Div(id="plan-details")],
            id="plan-check",
        ),
    ]
    side = [
        panel("Drawings", html.Div(drawings, role="group", **aria(label="Drawings")), id="plan-drawings"),
        live_part("plan-jobs", role="status", className="plan-strip"),
        html.Div(chosen, id="plan-chosen"),
        for_operators(panel("Add or revise", _upload(site))),
    ]
    stores = [dcc.Store(id=f"plan{name}") for name in ("s-shown", "-viewed", "-newest", "-places-shown")]
    return html.Div(
        [stage("plan-preview", LEGEND), html.Aside(side, **data(answers="on-top")), *stores],
        id="plan-page",
        className="workspace wide-side",
    )


def _upload(site: SiteInfo) -> Component:
    revises = dbc.Select(id="plan-revises", name="revises", options=[NEW_DRAWING], value="0")
    if site.simulated:
        words: list[Any] = ["To try your own drawing, run:", html.Code("floortwin demo --plan FILE")]
        return html.Div([html.P(words, className="hint"), html.Div(revises, hidden=True)])
    directions = ["", *get_args(Direction)]
    options = [
        field("Unit", select(["", *get_args(Unit)], name="unit")),
        field("Page", dbc.Input(name="page", placeholder="1")),
        field("Metres per pixel", dbc.Input(name="metres_per_pixel", placeholder="For a picture")),
        field("Origin px", dbc.Input(name="origin_px", placeholder="column, row")),
        field("X axis", select(directions, name="x_axis")),
        field("Y axis", select(directions, name="y_axis")),
    ]
    slot = [
        field("For floor", dbc.Input(name="floor", placeholder="Every floor")),
        field("In building", dbc.Input(name="building", placeholder="None")),
    ]
    shown = field("The file is", revises), html.Div(slot, className="fields", id="plan-new-slot")
    return upload_zone("plan", "a DXF, a PDF, a picture, a .map, or a zipped ROS map", options, *shown)


def _job_rows(twin: Twin) -> list[Component]:
    """What a drawing asks for is said once, beside the means to answer it."""
    jobs = twin.jobs.recent(KIND)
    if jobs and jobs[0].state == JobState.FAILED:
        asked = {each.stored.problem for each in twin.drawings.all()}
        jobs = [job for job in jobs if job.message not in asked]
    return [job_row(job) for job in jobs if job.state != JobState.DONE]


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    add_live_part(app, "plan-jobs", lambda: _job_rows(twin))
    add_cancel_callback(app, twin, KIND)
    view.add_callbacks(app, twin)
    details.add_role_callback(app, twin)
    if not site.simulated:
        details.add_callbacks(app, twin)
        tools.add_callbacks(app, twin)
    app.clientside_callback("tool => tool", Output("plan-chosen", "data-tool"), Input("plan-tool", "value"))

    @app.callback(
        Output("plans-shown", "data"),
        Output("plan-newest", "data"),
        Output("plan-choice", "options"),
        Output("plan-choice", "value"),
        PULSE,
        State("plans-shown", "data"),
        State("plan-newest", "data"),
        CHOICE,
    )
    def offer_drawings(_: Any, shown: str | None, newest: int | None, key: str | None) -> tuple[Any, ...]:
        drawings = twin.drawings.all()
        listed = if_changed([each.versions for each in drawings], shown)
        if not drawings:
            return listed, newest, [], None
        if drawings[0].stored.id > (newest or 0) or key not in [key_of(each) for each in drawings]:
            key = key_of(drawings[0])
        in_order = sorted(drawings, key=lambda each: in_name_order(slot_words(each.stored.slot)))
        return listed, max(drawings[0].stored.id, newest or 0), [choice(each) for each in in_order], key

    fields = [*tools.POINT_IDS, *tools.OTHER_IDS]

    @app.callback(
        Output("plan-question", "children"),
        Output("plan-details", "children"),
        Output("plan-tool", "options"),
        Output("plan-tool", "value"),
        Output("plan-revises", "options"),
        Output("plan-revises", "value"),
        *(Output(f"plan-{name.lower()}-state", "children") for name in tools.TOOLS),
        *(Output(field_id, "value") for field_id in fields),
        Input("plans-shown", "data"),
        Input("plan-choice", "value"),
    )
    def show_drawing(_: Any, key: str | None) -> tuple[Any, ...]:
        drawing, blanks = find(twin, key), [""] * len(fields)
        if drawing is None:
            return [], [], [FIRST_TAB], FIRST_TAB, [NEW_DRAWING], "0", *[""] * len(tools.TOOLS), *blanks
        revision = {"label": f"A revision of {drawing.name}", "value": str(drawing.stored.id)}
        return (
            details.question(drawing),
            details.details(twin, drawing, site.simulated),
            [FIRST_TAB, *([] if site.simulated else tools.tools_for(drawing))],
            "Scale" if details.needs_scale(drawing) else FIRST_TAB,
            [revision, NEW_DRAWING],
            revision["value"],
            *tools.states(drawing),
            *blanks,
        )

    @app.callback(
        Output("plan-misplaced", "children"),
        Output("plan-places-shown", "data"),
        PULSE,
        State("plan-places-shown", "data"),
    )
    def show_misplaced(_: Any, shown: str | None) -> tuple[list[Component], str]:
        revisions = twin.snapshot.site_revision, twin.editor.revision, twin.jobs.recent(KIND)
        key = if_changed(revisions, shown)
        again = [STALE, " ", dcc.Link("Predict again", href="./radio#Place"), "."]
        stale = notice(again, "warning") if twin.training.prediction_is_stale else None
        return [each for each in (details.misplaced_notice(misplaced(twin)), stale) if each], key
