"""The Align page: lay a survey that has other coordinates over the plan, by matching points."""

from contextlib import suppress
from typing import Any

import dash_bootstrap_components as dbc
import numpy as np
from dash import Dash, Input, Output, Patch, State, ctx, dcc, html, no_update
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts import charts
from layouts.align import pairing
from layouts.align.drawing import Point, plan_patch, survey_figure
from layouts.align.fit import fit_parts, pair_rows
from layouts.parts import PULSE, field, for_operators, if_changed, notice, panel
from layouts.site import SiteInfo
from layouts.stage import stage
from layouts.uploads import job_list
from twin.errors import InputError, NotFound
from twin.levels import level_name
from twin.messages import parse, parse_point
from twin.radio.aligning import AlignRequest
from twin.radio.shelf import ModelState
from twin.twin import Twin

LEGEND = [("sample", "Surveyed place"), ("paired", "Matched point"), ("route", "Residual")]
MIRRORS = {"Where it fits better": None, "No": False, "Yes": True}
CHOICES = [
    ("align-survey", "value"),
    ("align-floor", "value"),
    ("align-pairs", "data"),
    ("align-mirror", "value"),
    ("align-points", "value"),
]


def layout(twin: Twin, site: SiteInfo) -> Component:
    choices = [field("Survey", dbc.Select(id="align-survey")), field("Floor", dbc.Select(id="align-floor"))]
    typed = [
        field("In the survey", dbc.Input(id="align-from", placeholder="Click a spot", debounce=True)),
        field("On the plan (m)", dbc.Input(id="align-to", placeholder="Click the plan", debounce=True)),
        html.Button("Add", id="align-add", className="btn btn-quiet"),
    ]
    matching = panel(
        "Match points",
        html.Div(choices, className="fields align-choices"),
        html.P(
            "Click a spot that you know, then the same place on the plan. Or type both.", className="hint"
        ),
        charts.chart(
            "align-spots", charts.figure([], "x", "y"), "The survey's places, in its own coordinates"
        ),
        html.Div(typed, className="align-typed"),
        html.Ol(id="align-list", className="rows ruled"),
    )
    buttons = [
        html.Button("Apply and go live", id="align-apply", className="btn btn-primary", disabled=True),
        html.Button("Undo the alignment", id="align-undo", className="btn btn-quiet", disabled=True),
    ]
    fitting = panel(
        "Fit",
        html.Div(id="align-fit", role="status"),
        field("Mirror", dbc.Select(list(MIRRORS), next(iter(MIRRORS)), id="align-mirror")),
        dbc.Checkbox(
            id="align-points", value=False, label="The access points are in the survey's coordinates too"
        ),
        for_operators(html.Div(buttons, className="buttons")),
        job_list("survey"),
    )
    stores = [dcc.Store(id="align-pairs", data=[]), dcc.Store(id="align-picked"), dcc.Store(id="align-site")]
    return html.Div(
        [stage("align-plan", LEGEND), html.Aside([matching, fitting]), *stores], className="workspace align"
    )


def _request(floor: str, pairs: list[Any], mirror: str, with_points: bool) -> AlignRequest:
    asked = {
        "floor": floor,
        "pairs": pairs,
        "mirrored": MIRRORS.get(mirror),
        "with_access_points": with_points,
    }
    return parse(AlignRequest, asked)


def _typed_point(text: str | None) -> Point | None:
    with suppress(InputError):
        point = parse_point(text or "")
        return point if np.isfinite(point).all() else None
    return None


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    _add_choosing(app, twin)
    pairing.add_callbacks(app)
    _add_showing(app, twin)

    @app.callback(
        Input("align-apply", "n_clicks"),
        Input("align-undo", "n_clicks"),
        *(State(*choice) for choice in CHOICES),
        prevent_initial_call=True,
    )
    def apply_or_undo(_: int, __: int, survey: str, floor: str, pairs: list[Any], *options: Any) -> None:
        undone = ctx.triggered_id == "align-undo"
        twin.aligning.apply(int(survey), _request(floor, [] if undone else pairs, *options))


def _add_choosing(app: Dash, twin: Twin) -> None:
    aligning = twin.aligning

    @app.callback(
        Output("align-site", "data"),
        Output("align-survey", "options"),
        Output("align-survey", "value"),
        PULSE,
        State("align-site", "data"),
        State("align-survey", "options"),
    )
    def offer_surveys(_: Any, shown: str | None, offered: list[Any] | None) -> tuple[Any, ...]:
        surveys = aligning.surveys()
        options = [{"label": f"{each.survey_name} ({each.state})", "value": str(each.id)} for each in surveys]
        key = if_changed((options, twin.snapshot.site_revision), shown)
        current = [each.id for each in surveys if each.state in (ModelState.WAITING, ModelState.LIVE)]
        newest = str(max(current, default=surveys[0].id)) if surveys else None
        return key, options, no_update if options == offered else newest

    @app.callback(
        Output("align-floor", "options"),
        Output("align-floor", "value"),
        Input("align-survey", "value"),
        State("align-floor", "value"),
    )
    def offer_floors(survey: str | None, floor: str | None) -> tuple[list[str], str | None]:
        floors = [str(name) for name in aligning.spots(int(survey))] if survey else []
        return floors, floor if floor in floors else next(iter(floors), None)

    @app.callback(
        Output("align-pairs", "data"),
        Output("align-mirror", "value"),
        Output("align-points", "value"),
        Input("align-floor", "value"),
        State("align-survey", "value"),
    )
    def take_stored(floor: str | None, survey: str | None) -> tuple[list[Any], str, bool]:
        stored = (
            twin.models.records.get(int(survey)).alignment_of(level_name(floor)) if survey and floor else None
        )
        if stored is None:
            return [], next(iter(MIRRORS)), False
        mirror = next(words for words, mirrored in MIRRORS.items() if mirrored is stored.mirrored)
        return [pair.model_dump() for pair in stored.pairs], mirror, stored.with_access_points


def _add_showing(app: Dash, twin: Twin) -> None:
    aligning = twin.aligning

    @app.callback(
        Output("align-plan", "figure"),
        Output("align-spots", "figure"),
        Output("align-list", "children"),
        Output("align-fit", "children"),
        Output("align-apply", "disabled"),
        Output("align-undo", "disabled"),
        Input("align-site", "data"),
        Input("align-from", "value"),
        Input("align-to", "value"),
        *(Input(*choice) for choice in CHOICES),
    )
    def show(
        _: str, spot: str | None, place: str | None, survey: str | None, floor: str | None, *draft: Any
    ) -> tuple[Patch, charts.Figure, list[Component], Any, bool, bool]:
        now = twin.snapshot
        if not (survey and floor):
            empty = plan_patch(now, now.busiest_floor(), np.empty((0, 2)), {}, [], None, None)
            words = [
                "There is no survey with coordinates of its own. ",
                dcc.Link("Upload one", href="./surveys"),
                ".",
            ]
            return empty, charts.figure([], "x", "y"), [], notice(words), True, True
        request = _request(floor, *draft)
        try:
            stored, spots = twin.models.records.get(int(survey)), aligning.spots(int(survey))[request.floor]
        except (NotFound, KeyError):  # other choices are on their way
            raise PreventUpdate from None
        points = aligning.access_points(request.floor) if request.with_access_points else {}
        try:
            fit = aligning.fit(stored.id, request)
            told: Any = fit_parts(fit)
        except InputError as error:
            fit, told = None, notice(str(error))
        return (
            plan_patch(now, request.floor, spots, points, request.pairs, _typed_point(place), fit),
            survey_figure(spots, points, request.pairs, _typed_point(spot), f"{survey} {floor}"),
            pair_rows(request.pairs, fit),
            told,
            fit is None,
            stored.alignment_of(request.floor) is None,
        )
