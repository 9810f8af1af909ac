"""Changes the tags that are ticked in the list."""

from typing import Any

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html, set_props
from dash.development.base_component import Component

from layouts.parts import field, notice, panel
from twin.access.acting import Role, may
from twin.errors import InputError
from twin.messages import parse
from twin.store.assets import KINDS
from twin.tracking.tag_list import ListedTag, listed_tags
from twin.tracking.tags import TagChange
from twin.twin import Twin

FIELDS = ("name", "kind", "group")
AS_REPORTED, VARIOUS = "reported", "(various)"
ERASE = (
    "Erase {} for good, with the name and every position, visit and alarm? This cannot be undone. "
    "A device that goes on reporting with a token starts a new history."
)


def layout() -> Component:
    return panel(
        "Selected", html.Div(id="tags-form", className="cards"), html.Div(id="tags-done", role="status")
    )


def form(twin: Twin, chosen: list[ListedTag]) -> list[Component | None]:
    if not may(Role.OPERATOR):
        return [html.P("An operator can name and group tags.", className="hint")]
    if not chosen:
        return [
            html.P("Tick one tag to name it, or several to give them a kind or a group.", className="hint")
        ]
    given = [twin.tags.naming.tags.get(twin.tags.id_of(each.id)) for each in chosen]
    before = {
        "name": _shared([each.name for each in chosen]),
        "kind": _shared([(tag and tag.kind) or AS_REPORTED for tag in given]),
        "group": _shared([each.group for each in chosen]),
    }
    kinds = {AS_REPORTED: "As the device says"} | {kind: kind.capitalize() for kind in KINDS}
    kinds |= {VARIOUS: VARIOUS} if before["kind"] == VARIOUS else {}
    is_one = len(chosen) == 1
    title = chosen[0].id if is_one else f"{len(chosen):,} tags"
    erase = dcc.ConfirmDialogProvider(
        html.Button("Erase", className="btn btn-quiet"),
        id="tags-erase",
        message=ERASE.format(chosen[0].name or title),
    )
    buttons = [
        html.Button("Save", id="tags-save", className="btn btn-primary"),
        html.Button("Un-adopt", id="tags-unadopt", className="btn btn-quiet")
        if any(each.adopted for each in chosen)
        else None,
        erase if is_one and may(Role.ADMIN) else None,
    ]
    return [
        html.Strong(title),
        field("Name", dbc.Input(id="tags-name", value=before["name"], maxLength=80, disabled=not is_one)),
        field("Kind", dbc.Select(kinds, before["kind"], id="tags-kind")),
        field("Group", dbc.Input(id="tags-group", value=before["group"], maxLength=80, list="tags-groups")),
        html.Datalist([html.Option(value=group) for group in twin.tags.groups()[:200]], id="tags-groups"),
        html.Div(buttons, className="buttons"),
        dcc.Store(id="tags-before", data=before | {"ids": [each.id for each in chosen]}),
    ]


def _shared(values: list[str]) -> str:
    return values[0] if len(set(values)) == 1 else VARIOUS


def add_callbacks(app: Dash, twin: Twin) -> None:
    before_state = State("tags-before", "data")

    def done(words: str) -> None:
        set_props("tags-listed", {"value": []})
        set_props("tags-done", {"children": notice(words, "good")})

    @app.callback(Output("tags-form", "children"), Input("tags-listed", "value"))
    def show_form(ids: list[str]) -> list[Component | None]:
        if wanted := set(ids):
            set_props("tags-done", {"children": None})
        return form(twin, [tag for tag in listed_tags(twin) if tag.id in wanted] if wanted else [])

    @app.callback(
        Input("tags-save", "n_clicks"),
        Input("tags-name", "n_submit"),
        Input("tags-group", "n_submit"),
        before_state,
        *(State(f"tags-{name}", "value") for name in FIELDS),
        prevent_initial_call=True,
    )
    def save(*values: Any) -> None:
        asked, before, typed = any(values[:3]), values[3], dict(zip(FIELDS, values[4:], strict=True))
        changed = {name: text or "" for name, text in typed.items() if (text or "") != before[name]}
        if asked and not changed:
            raise InputError("Nothing has been changed.")
        if asked:
            kind = {"kind": None} if changed.get("kind") == AS_REPORTED else {}
            twin.tags.change(twin.tags.ids_of(before["ids"]), parse(TagChange, changed | kind))
            done("Saved.")

    @app.callback(Input("tags-unadopt", "n_clicks"), before_state, prevent_initial_call=True)
    def unadopt(clicks: int | None, before: dict[str, Any]) -> None:
        if clicks:
            twin.tags.change(twin.tags.ids_of(before["ids"]), TagChange(adopted=False))
            done("No longer tracked by receivers. What was recorded stays.")

    @app.callback(Input("tags-erase", "submit_n_clicks"), before_state, prevent_initial_call=True)
    def erase(confirmed: int | None, before: dict[str, Any]) -> None:
        if confirmed:
            twin.erase(twin.tags.id_of(before["ids"][0]))
            done("Erased.")
