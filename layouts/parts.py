"""The small pieces that every page is built from."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, get_args, get_origin

import dash_bootstrap_components as dbc
from dash import ALL, Dash, Input, Output, State, ctx, dcc, html
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate
from pydantic import BaseModel

from twin.access.acting import Role, may

PULSE = Input("pulse", "data")
"""Fires when the feed tells of a change, and every two seconds while it is connected.

Its callbacks only read: viewers of one role share an answer, which may also be dropped. See `pulses.py`.
"""


def aria(**attributes: str) -> dict[str, Any]:
    return {f"aria-{name}": value for name, value in attributes.items()}


def data(**attributes: str) -> dict[str, Any]:
    return {f"data-{name}": value for name, value in attributes.items()}


def for_operators(part: Component) -> Component:
    """Hidden from those whom it would only refuse. It stays on the page, as callbacks name it."""
    return _hidden_unless(Role.OPERATOR, part)


def for_admins(part: Component) -> Component:
    return _hidden_unless(Role.ADMIN, part)


def _hidden_unless(role: Role, part: Component) -> Component:
    if not may(role):
        part.hidden = True  # type: ignore[attr-defined]
    return part


def icon(name: str) -> Component:
    return html.I(className=f"bi bi-{name}", **aria(hidden="true"))


def icon_button(name: str, label: str, **properties: Any) -> Component:
    return html.Button(icon(name), title=label, className="btn btn-icon", **aria(label=label), **properties)


def panel(title: str, *children: Any, **properties: Any) -> Component:
    return html.Section([html.H2(title), *children], className="panel", **properties)


def notice(text: Any, tone: str = "calm") -> Component:
    """A message whose tone (calm, good, warning or danger) shows by shape as well as colour."""
    icons = {
        "calm": "info-circle",
        "good": "check-circle",
        "warning": "exclamation-triangle",
        "danger": "x-octagon",
    }
    return html.Div([icon(icons[tone]), html.Div(text)], className=f"notice {tone}")


def figure(label: str, value: Any, unit: str, how: str, *beside: Component | None) -> Component:
    """A number with its unit, and a tooltip that says how it is computed."""
    return html.Div(
        [
            html.Span(label, className="figure-label"),
            html.Span([value, html.Small(unit)], className="figure-value"),
            *beside,
        ],
        className="figure-tile",
        title=how,
    )


def field(label: str, control: Component) -> Component:
    return html.Label([html.Span(label), control], className="field")


def select(choices: Sequence[object], **properties: Any) -> Component:
    control: Component = dbc.Select(options=[str(choice) for choice in choices], **properties)
    return control


def tabs(tabs_id: str, names: Sequence[str], first: str | None = None) -> Component:
    control: Component = dbc.RadioItems(
        list(names),
        first or names[0],
        id=tabs_id,
        className="tabs",
        inputClassName="btn-check",
        labelClassName="btn",
        labelCheckedClassName="active",
    )
    return control


def option_fields(
    model: type[BaseModel], id_key: str | None = None, skip: Sequence[str] = ()
) -> list[Component]:
    """A field for each option, empty for its default. With `id_key`, its id is `{id_key: name}`."""
    fields = []
    for name, option in model.model_fields.items():
        if name in skip:
            continue
        identity = {"name": name} | ({"id": {id_key: name}} if id_key else {})
        choices = ["yes", "no"] if option.annotation is bool else _literal_values(option.annotation)
        control = select(["", *choices], **identity) if choices else dbc.Input(**identity)
        fields.append(field(_words(name), html.Div(control, title=option.description)))
    return fields


def _literal_values(annotation: Any) -> list[object]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [value for part in get_args(annotation) for value in _literal_values(part)]


def _words(name: str) -> str:
    spelt = {"dbm": "(dBm)", "s": "(s)", "snr": "SNR", "ssid": "SSID"}
    words = " ".join(spelt.get(word, word) for word in name.split("_"))
    return words[0].upper() + words[1:]


@lru_cache(maxsize=2**15)  # each pulse of the Tags page sorts them all
def in_name_order(name: str) -> tuple[str | int, ...]:
    """A sort key that puts "Robot 2" before "Robot 10"."""
    parts = re.split(r"(\d+)", name.casefold())
    return tuple(int(part) if index % 2 else part for index, part in enumerate(parts))


def row_button(
    text: str, action: str, row_id: int, label: str, primary: bool = False, changes: bool = True
) -> Component:
    """A button in a list. `row_clicks` and `clicked_row` are the callback's side of it."""
    style = "btn-primary" if primary else "btn-quiet"
    button = html.Button(
        text, id={"action": action, "row": row_id}, className=f"btn btn-sm {style}", **aria(label=label)
    )
    return for_operators(button) if changes else button


def asking_button(text: str, action: str, row_id: int | str, question: str, label: str = "") -> Component:
    """A row's button that asks first. Its callback takes `row_clicks(action, "submit_n_clicks")`."""
    button = for_operators(html.Button(text, className="btn btn-sm btn-quiet", **aria(label=label or text)))
    return dcc.ConfirmDialogProvider(button, id={"action": action, "row": row_id}, message=question)


def switch(
    action: str, label: str, choices: Mapping[Any, str], chosen: object, changes: bool = True
) -> Component:
    """Buttons of which one is pressed: the one that the twin confirms. Each choice's key is its row."""
    barred = changes and not may(Role.OPERATOR)
    buttons = [
        html.Button(
            words,
            id={"action": action, "row": key},
            disabled=barred,
            **aria(pressed=str(key == chosen).lower()),
        )
        for key, words in choices.items()
    ]
    return html.Div(buttons, className="switch", role="group", title=label, **aria(label=label))


def row_clicks(action: str, counter: str = "n_clicks") -> Input:
    return Input({"action": action, "row": ALL}, counter)


def clicked_button() -> dict[str, Any]:
    """Its id. Dash also fires the callback when a list is drawn, which is no click."""
    for trigger in ctx.triggered:
        if trigger["value"]:
            return dict(ctx.triggered_prop_ids[trigger["prop_id"]])
    raise PreventUpdate


def clicked_row() -> int:
    return int(clicked_button()["row"])


def if_changed(content: object, shown: str | None) -> str:
    """A key for what is about to be drawn. Redrawing the same would only keep the browser busy."""
    key = str(hash(repr(content)))
    if key == shown:
        raise PreventUpdate
    return key


def live_part(part_id: str, **properties: Any) -> Component:
    """A part of a page that `add_live_part` keeps up to date."""
    return html.Div([html.Div(id=part_id, **properties), dcc.Store(id=f"{part_id}-shown")])


def add_live_part(app: Dash, part_id: str, draw: Callable[[], Any]) -> None:
    shown_id = f"{part_id}-shown"

    @app.callback(Output(part_id, "children"), Output(shown_id, "data"), PULSE, State(shown_id, "data"))
    def show_part(_: Any, shown: str | None) -> tuple[Any, str]:
        drawn = draw()
        return drawn, if_changed(drawn, shown)
