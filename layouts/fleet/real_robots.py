"""The MQTT broker, and the VDA 5050 robots that were found on it."""

from dash import Dash
from dash.development.base_component import Component

from layouts.parts import panel
from twin.twin import Twin


def layout(twin: Twin) -> Component:
    return panel("Real robots")


def add_callbacks(app: Dash, twin: Twin) -> None:
    pass
