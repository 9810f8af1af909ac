"""How the machines spend their shifts, in the baseline and in each scenario."""

from collections.abc import Mapping, Sequence

from dash import html
from dash.development.base_component import Component

from layouts.parts import aria
from layouts.production.states import LOOKS, state_label
from twin.production import events
from twin.production.what_if.results import State, TimeUse

MOST_MACHINES = 40
SHOWN_AS: dict[State, events.State] = {
    "busy": "running",
    "setup": "setup",
    "blocked": "blocked",
    "starved": "starved",
    "down": "down",
}
HOW = "Mean shares of the shifts. The number is the share spent running. Down includes maintenance."


def time_use_table(columns: Sequence[tuple[str, TimeUse]]) -> list[Component]:
    titles, uses = zip(*columns, strict=True)
    machines = list(dict.fromkeys(name for use in uses for name in use.machines))
    shown = set(sorted(machines, key=lambda name: -_shift(name, uses))[:MOST_MACHINES])
    rows = [(name, [use.machines.get(name) for use in uses]) for name in machines if name in shown]
    rows.append(("Robots", [use.robots for use in uses]))
    head = html.Tr([html.Th(title, scope="col", title=HOW) for title in ("Machine", *titles)])
    body = [html.Tr([html.Th(name, scope="row"), *map(_bar, shares)]) for name, shares in rows]
    legend = html.Ul([html.Li(state_label(state)) for state in SHOWN_AS.values()], className="what-if-states")
    table = html.Table([html.Thead(head), html.Tbody(body)])
    parts: list[Component] = [
        html.Div([html.H3("Use of the shifts, simulated"), legend], className="heading"),
        html.Div(
            table, className="scores what-if-use", tabIndex=0, role="region", **aria(label="Use of time")
        ),
    ]
    if len(shown) < len(machines):
        parts.append(html.P(f"The {len(shown)} of {len(machines)} that change most.", className="hint"))
    return parts


def _shift(name: str, uses: Sequence[TimeUse]) -> float:
    """How far the machine's running share differs between the columns."""
    busy = [use.machines[name]["busy"] if name in use.machines else -1.0 for use in uses]
    return max(busy) - min(busy)


def _bar(shares: Mapping[State, float] | None) -> Component:
    if shares is None:
        return html.Td("not there", className="hint")
    words = ", ".join(f"{LOOKS[look].word} {shares[state]:z.1%}" for state, look in SHOWN_AS.items())
    pieces = [
        html.Span(style={"width": f"{max(shares[state], 0):.2%}", "background": f"var(--state-{look})"})
        for state, look in SHOWN_AS.items()
    ]
    bar = html.Div(pieces, className="what-if-bar", role="img", **aria(label=words))
    return html.Td(html.Div([html.Span(f"{shares['busy']:.0%}"), bar]), title=words)
