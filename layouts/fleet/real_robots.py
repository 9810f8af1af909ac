"""The VDA 5050 robots that were found on the broker, and the operator's leave to command each."""

from dash import Dash
from dash.development.base_component import Component

from layouts.devices import broker_form
from layouts.fleet import found_robots, frame_form
from layouts.parts import (
    panel,
)
from twin.twin import Twin

PURPOSE = "VDA 5050 robots are found on the site's broker. None is told anything until you put it to use."


def layout(twin: Twin) -> Component:
    return panel(
        "Real robots", *broker_form.layout(twin, PURPOSE), *frame_form.layout(), *found_robots.layout()
    )


def add_callbacks(app: Dash, twin: Twin) -> None:
    found_robots.add_callbacks(app, twin)
    frame_form.add_callbacks(app, twin)
