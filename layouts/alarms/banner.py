"""The bell in the header of every page."""

from collections.abc import Sequence

from dash import Dash, Input, dcc, html
from dash.development.base_component import Component

from layouts.parts import add_live_part, icon, live_part
from twin.twin import Twin
from twin.watch.alarm import Alarm, Priority


def layout() -> Component:
    return live_part("alarm-bell", role="status")


def bell(alarms: Sequence[Alarm]) -> Component:
    """Coloured only while an alarm stands that nobody has acknowledged."""
    calling = [alarm for alarm in alarms if alarm.stands and not alarm.acknowledged]
    tone = "" if not calling else "danger" if calling[0].priority == Priority.HIGH else "warning"
    words = f"{len(alarms):,} active, {sum(not alarm.acknowledged for alarm in alarms):,} unacknowledged"
    content = [
        icon("bell-fill" if calling else "bell"),
        html.Span(f"{len(alarms):,}", className="bell-count") if alarms else None,
        html.Span(f"Bell: {words}", className="visually-hidden"),
    ]
    title = f"{words}. First: {alarms[0].source}: {alarms[0].words}" if alarms else "No alarm is active."
    return dcc.Link(content, href="./alarms", title=title, className=f"btn bell {tone}")


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_live_part(app, "alarm-bell", lambda: bell(twin.alarms.active()))
    # Here, as the link of an asset's alarm leads to another page.
    app.clientside_callback(
        "search => { import('./assets/alarms/link.js').then(link => link.followAsked(search)) }",
        Input("address", "search"),
    )
