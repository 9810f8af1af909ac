"""The list of rules, and the form that adds or changes one."""

from typing import Any, get_args

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, State, dcc, html, remount, set_props
from dash.development.base_component import Component

from layouts.parts import add_live_part, clicked_row, field, live_part, row_button, row_clicks
from layouts.production.times import duration_words
from twin.access.acting import Role, may
from twin.errors import InputError
from twin.messages import Kind, parse
from twin.plan.places import Zone
from twin.twin import Twin
from twin.watch.alarm import Priority
from twin.watch.rules import USUAL, Rule, RuleKind

ANY = "any"
KIND_WORDS = {"tag": "Tags", "person": "People", "robot": "Robots"}
LIMITS = {
    # the field's label, the size of its unit, and what it starts with
    RuleKind.TOO_MANY: ("Most allowed inside", 1, 5),
    RuleKind.TOO_LONG: ("Longest stay (min)", 60, 30),
    RuleKind.NEAR_ROBOT: ("Nearer than (m)", 1, 2),
    RuleKind.SILENT: ("Silent for (min)", 60, 5),
}
NO_RULE = "No rule yet. A rule raises an alarm, as when someone enters where they must not."


def layout() -> Component:
    add = row_button("Add rule", "rule-edit", 0, "Add rule", primary=True) if may(Role.OPERATOR) else None
    heading = html.Div([html.H2("Rules"), add], className="heading")
    return html.Section([heading, html.Div(id="rule-form"), live_part("rule-list")], className="panel")


def listed(twin: Twin) -> Component:
    zones = {zone.id: zone for zone in twin.snapshot.floors.zones}
    rows = [_row(rule, zones.get(rule.zone_id or 0)) for rule in twin.zones.rules.values()]
    return html.Ul(rows, className="rows ruled") if rows else html.P(NO_RULE, className="hint")


def _row(rule: Rule, zone: Zone | None) -> Component:
    words, kind = rule.words(zone), rule.subject_kind
    whom = KIND_WORDS[kind] if kind else "All assets"
    told = [f"{whom} of the group {rule.group}" if rule.group else whom, f"{rule.priority} priority"]
    if rule.on_delay_s:
        told.append(f"after {duration_words(rule.on_delay_s)}")
    if rule.zone_id and not zone:
        told.append("idle, as its zone has been removed")
    actions = (("Edit", "edit"), ("Remove", "remove")) if may(Role.OPERATOR) else ()
    buttons = [row_button(text, f"rule-{action}", rule.id, f"{text}: {words}") for text, action in actions]
    return html.Li([html.Div([html.Strong(words), html.Small(" · ".join(told))]), *buttons], key=str(rule.id))


def form(twin: Twin, rule: Rule) -> Component:
    def choice(name: str, label: str, choices: dict[str, str], chosen: object) -> Component:
        options = [{"label": words, "value": value} for value, words in choices.items()]
        value = str(chosen) if str(chosen) in choices else next(iter(choices))
        return field(label, dbc.Select(options, value, id=f"rule-{name}"))

    zones = {str(zone.id): zone.name for zone in twin.snapshot.floors.zones} | {ANY: "Anywhere"}
    groups = dict.fromkeys(filter(None, [*twin.tags.groups(), rule.group]))
    scopes = {ANY: "All assets"} | {f"kind:{kind}": KIND_WORDS[kind] for kind in get_args(Kind)}
    scopes |= {f"group:{group}": f"Group {group}" for group in groups}
    usual = USUAL[rule.kind]
    label, unit, first = LIMITS.get(rule.kind, ("", 1, 0))
    limit = _number("limit", label, first if rule.limit is None else rule.limit / unit)
    fields = [
        choice("kind", "Rule", {kind: each.title for kind, each in USUAL.items()}, rule.kind),
        choice("zone", "Where", zones, rule.zone_id or ("" if usual.needs_zone else ANY)),
        choice(
            "scope",
            "Applies to",
            scopes,
            f"group:{rule.group}" if rule.group else f"kind:{rule.subject_kind}",
        ),
        choice(
            "priority", "Priority", {each: each.title() for each in Priority}, rule.priority or usual.priority
        ),
        html.Div(limit, id="rule-limit-field", hidden=not label, className="whole"),
        _number("on", "Raise after (s)", usual.on_delay_s if rule.on_delay_s is None else rule.on_delay_s),
        _number(
            "off", "Clear after (s)", usual.off_delay_s if rule.off_delay_s is None else rule.off_delay_s
        ),
    ]
    buttons = [
        html.Button("Save rule", id="rule-save", className="btn btn-sm btn-primary"),
        html.Button("Cancel", id="rule-cancel", className="btn btn-sm btn-quiet"),
    ]
    parts = [html.Div(fields, className="fields"), html.Div(buttons, className="buttons")]
    return html.Div([*parts, dcc.Store(id="rule-edited", data=rule.id)], className="rule-form")


def _number(name: str, label: str, value: float) -> Component:
    return field(label, dbc.Input(id=f"rule-{name}", value=f"{value:.10g}", inputmode="decimal"))


def typed_rule(kind: str, zone: str, scope: str, priority: str, *numbers: str | None) -> Rule:
    limit, on_delay_s, off_delay_s = map(_typed_number, numbers)
    among, _, name = scope.partition(":")
    _, unit, _ = LIMITS.get(RuleKind(kind), ("", 1, 0))
    rule = {
        "kind": kind,
        "zone_id": None if zone == ANY else zone,
        "asset_kind": name if among == "kind" else None,
        "group": name if among == "group" else None,
        "limit": limit and round(limit * unit, 3),
    }
    return parse(Rule, rule | {"priority": priority, "on_delay_s": on_delay_s, "off_delay_s": off_delay_s})


def _typed_number(text: str | None) -> float | None:
    try:
        return float(text.replace(",", ".")) if text and text.strip() else None
    except ValueError:
        raise InputError(f"“{text}” is not a number.") from None


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_live_part(app, "rule-list", lambda: listed(twin))

    def show_form(rule: Rule | None) -> None:
        set_props("rule-form", {"children": rule and remount(form(twin, rule))})

    @app.callback(row_clicks("rule-edit"), State("zone-chosen", "data"), prevent_initial_call=True)
    def edit(_: Any, zone_id: int | None) -> None:
        if rule_id := clicked_row():
            show_form(twin.zones.rule(rule_id))
        else:
            show_form(
                Rule(
                    kind=RuleKind.FORBIDDEN if twin.snapshot.floors.zones else RuleKind.SILENT,
                    zone_id=zone_id,
                )
            )

    @app.callback(
        Output("rule-limit-field", "children"),
        Output("rule-limit-field", "hidden"),
        Output("rule-priority", "value"),
        Output("rule-on", "value"),
        Output("rule-off", "value"),
        Input("rule-kind", "value"),
        prevent_initial_call=True,
    )
    def offer_the_usual(kind: RuleKind) -> tuple[Component, bool, str, str, str]:
        usual, (label, _, first) = USUAL[kind], LIMITS.get(kind, ("", 1, 0))
        delays = f"{usual.on_delay_s:g}", f"{usual.off_delay_s:g}"
        return _number("limit", label, first), not label, usual.priority, *delays

    @app.callback(
        Input("rule-save", "n_clicks"),
        State("rule-edited", "data"),
        *(
            State(f"rule-{name}", "value")
            for name in ("kind", "zone", "scope", "priority", "limit", "on", "off")
        ),
        prevent_initial_call=True,
    )
    def save(_: int, rule_id: int, *values: Any) -> None:
        rule = typed_rule(*values)
        if rule_id:
            twin.zones.change_rule(rule_id, rule)
        else:
            twin.zones.add_rule(rule)
        show_form(None)

    @app.callback(Input("rule-cancel", "n_clicks"), prevent_initial_call=True)
    def cancel(_: int) -> None:
        show_form(None)

    @app.callback(row_clicks("rule-remove"))
    def remove(_: Any) -> None:
        twin.zones.remove_rule(clicked_row())
