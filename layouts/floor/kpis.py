"""The four figures above the plan."""

from dash import Dash, html
from dash.development.base_component import Component

from layouts.parts import add_live_part, figure, live_part
from twin.radio.live_error import WINDOW_S
from twin.snapshot import Kpis, kpis
from twin.store.assets import FRESH_S
from twin.twin import Twin

MEASURED = (
    f"Over the last {WINDOW_S / 60:.0f} minutes, the mean distance between the radio's position and "
    "the better one that a robot or another system reported for the same asset. "
    "Each square metre counts once."
)
EXPECTED = "The live model's mean error on surveyed places that were held out of its training."


def layout() -> Component:
    return html.Div(live_part("kpis", className="figures"), className="kpis")


def tiles(now: Kpis) -> list[Component]:
    return [
        figure("Assets seen", f"{now.assets_seen:,}", "now", f"Assets heard in the last {FRESH_S:.0f} s."),
        figure(
            "Position error",
            "–" if now.error_m is None else f"{now.error_m:.1f}",
            "not known" if now.error_m is None else "m measured" if now.error_is_measured else "m expected",
            MEASURED if now.error_is_measured else EXPECTED,
        ),
        figure("Missions done", f"{now.missions_done:,}", "in all", "Missions that reached their goal."),
        figure(
            "Robot use",
            "–" if now.robot_use is None else f"{100 * now.robot_use:.0f}",
            "no robot" if now.robot_use is None else "% working",
            "The share of the robots' connected time spent working on missions, since the twin started.",
        ),
    ]


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_live_part(app, "kpis", lambda: tiles(kpis(twin.snapshot)))
