"""What has come of the readings so far, and what to do next."""

import zlib
from typing import Any

from dash import Dash, Input, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts.parts import (
    add_live_part,
    clicked_row,
    for_operators,
    icon,
    live_part,
    notice,
    panel,
    row_button,
    row_clicks,
)
from twin.tracking.overheard import EXPIRES_S, Receiver
from twin.tracking.posted_survey import Stay
from twin.twin import Twin
from twin.wording import counted

MOST_RECEIVERS = 60
NOTHING = "No tag has reported yet. Open your kind of device below, and give it the address that is shown."


def layout() -> Component:
    return live_part("devices-arrivals", className="cards")


def next_steps(twin: Twin) -> list[Component]:
    now = twin.snapshot
    located, strangers = int(now.assets.seen(now.now_s).sum()), twin.overheard.count()
    unlocated = sum(now.now_s - heard_s < EXPIRES_S for heard_s in twin.unlocated.values())
    steps = []
    if located:
        steps.append(
            notice([f"{counted(located, 'asset')} located. ", dcc.Link("See the floor", "./")], "good")
        )
    if unlocated and not now.model:
        words = f"Readings arrive from {counted(unlocated, 'tag')}. Nothing is located until you "
        links = [dcc.Link("upload a survey", "./surveys"), " or ", dcc.Link("record one", "./radio"), "."]
        steps.append(notice([words, *links]))
    elif unlocated and now.model:
        words = (
            f"{counted(unlocated, 'tag')} heard but not located: the readings name nothing that the survey "
            f"has. Its names are like {', '.join(now.model.transmitters[:3])}."
        )
        steps.append(notice(words, "warning"))
    if strangers:
        words = f"Receivers overhear {counted(strangers, 'device')}. None is stored or located until you "
        steps.append(notice([words, dcc.Link("adopt it", "./tags"), "."]))
    return steps or [notice(NOTHING)]


def _receivers(twin: Twin) -> list[Component]:
    now, receivers = twin.snapshot, twin.overheard.receivers()
    surveyed = set(now.model.transmitters) if now.model else None

    def trouble(receiver: Receiver) -> str:
        if receiver.online is False:
            return "offline"
        return "not in the survey" if surveyed is not None and receiver.name not in surveyed else ""

    def chip(receiver: Receiver) -> Component:
        hears = receiver.heard_s is not None and now.now_s - receiver.heard_s < EXPIRES_S
        shape = "exclamation-triangle" if trouble(receiver) else "check-circle" if hears else "dash-circle"
        state = trouble(receiver) or ("" if hears else "quiet")
        words = f"{receiver.name}: {state}" if state else receiver.name
        return html.Li([icon(shape), words], className="chip warning" if trouble(receiver) else "chip")

    shown = sorted(receivers, key=lambda each: not trouble(each))[:MOST_RECEIVERS]
    more = [html.Li(f"and {len(receivers) - len(shown)} more", className="hint")] * (
        len(receivers) > len(shown)
    )
    return [html.Ul([*map(chip, shown), *more], className="receivers")] if receivers else []


def _row_of(label: str) -> int:
    return zlib.crc32(label.encode())


def _posted(twin: Twin) -> list[Component]:
    stays, model = twin.posted_survey.stays(), twin.snapshot.model
    names_places = bool(model and model.names_places)

    def row(stay: Stay) -> Component:
        where = None if names_places else twin.posted_survey.where(stay.label)
        fate = "Add a station of this name to make a sample."
        if where:
            fate = "A sample at {:g}, {:g} m is made once scans stop.".format(*where.spot)
        words = [
            html.Strong(stay.label),
            html.Small(f"{counted(len(stay.scans), 'scan')}. {fate * (not names_places)}"),
        ]
        discard = row_button("Discard", "devices-discard", _row_of(stay.label), f"Discard {stay.label}")
        return html.Li([html.Div(words), discard], key=stay.label)

    if not stays:
        return []
    parts = [html.Ul(list(map(row, stays)), className="rows ruled")]
    if len(stays) > 1 and (names_places or not model):
        learn = html.Button("Learn as named places", id="devices-learn", className="btn btn-quiet")
        hint = html.P("Or locate tags by these names alone, with no coordinates.", className="hint")
        return [
            panel(
                "Survey from FIND3 scanners",
                *parts,
                hint,
                html.Div(for_operators(learn), className="buttons"),
            )
        ]
    return [panel("Survey from FIND3 scanners", *parts)]


def add_callbacks(app: Dash, twin: Twin) -> None:
    def draw() -> list[Component]:
        return [panel("What arrives", *next_steps(twin), *_receivers(twin)), *_posted(twin)]

    add_live_part(app, "devices-arrivals", draw)

    @app.callback(row_clicks("devices-discard"))
    def discard(_: Any) -> None:
        row = clicked_row()
        for stay in twin.posted_survey.stays():
            if _row_of(stay.label) == row:
                twin.posted_survey.discard(stay.label)

    @app.callback(Input("devices-learn", "n_clicks"), prevent_initial_call=True)
    def learn(clicks: int | None) -> None:
        if not clicks:
            raise PreventUpdate
        twin.posted_survey.learn_places()
