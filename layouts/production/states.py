"""How each state of a machine is shown. Its colour is the token `--state-NAME` in `assets/tokens.css`."""

from typing import NamedTuple

from dash import html
from dash.development.base_component import Component

from layouts.parts import icon
from twin.production.events import State


class Look(NamedTuple):
    word: str
    icon: str
    colour: str
    """For charts: a stand-in that `assets/charts.css` swaps for the token."""


LOOKS: dict[State, Look] = {
    "running": Look("Running", "play-fill", "rgb(1, 3, 1)"),
    "setup": Look("Set-up", "tools", "rgb(1, 3, 2)"),
    "idle": Look("Idle", "pause-fill", "rgb(1, 3, 3)"),
    "starved": Look("Starved", "hourglass-split", "rgb(1, 3, 4)"),
    "blocked": Look("Blocked", "slash-circle", "rgb(1, 3, 5)"),
    "down": Look("Down", "exclamation-triangle-fill", "rgb(1, 3, 6)"),
    "maintenance": Look("Maintenance", "wrench", "rgb(1, 3, 7)"),
    "break": Look("Break", "cup-hot", "rgb(1, 3, 8)"),
    "off": Look("Off", "power", "rgb(1, 3, 9)"),
    "unknown": Look("Unknown", "question-circle", "rgb(1, 3, 10)"),
}
"""In the order of a legend."""


def state_label(state: State) -> Component:
    """The state's icon, in its colour, and its word."""
    colour = "var(--muted)" if state == "unknown" else f"var(--state-{state})"
    look = LOOKS[state]
    return html.Span([html.Span(icon(look.icon), style={"color": colour}), f" {look.word}"])
