"""The lists of active, shelved and cleared alarms."""

from collections.abc import Sequence

from dash import dcc, html
from dash.development.base_component import Component

from layouts.parts import data, icon, row_button
from layouts.production.times import clock_words, duration_words
from twin.access.acting import Role, may
from twin.production.shop import Shop
from twin.watch.alarm import Alarm, Priority, State

MOST_ROWS = 60
ICONS = {
    Priority.HIGH: "exclamation-octagon-fill",
    Priority.MEDIUM: "exclamation-triangle-fill",
    Priority.LOW: "diamond-fill",
}
STATES = {
    State.UNACKNOWLEDGED: "Unacknowledged",
    State.ACKNOWLEDGED: "Acknowledged",
    State.RETURNED: "Back to normal",
    State.CLEARED: "Cleared",
}


def rows(alarms: Sequence[Alarm], shop: Shop) -> Component:
    more = len(alarms) - MOST_ROWS
    footnote = data(footnote=f"And {more:,} less urgent." if more > 0 else "")
    return html.Ul(
        [_row(alarm, shop) for alarm in alarms[:MOST_ROWS]], className="rows ruled alarm-rows", **footnote
    )


def _row(alarm: Alarm, shop: Shop) -> Component:
    priority = html.Span([icon(ICONS[alarm.priority]), alarm.priority.title()], className="alarm-priority")
    source = dcc.Link(alarm.source, href=f".{alarm.link}", title="Show where it is")
    simulated = html.Span("Simulated", className="chip") if alarm.simulated else None
    what = html.Div([html.P([source, html.Span(alarm.words), simulated]), html.Small(_story(alarm, shop))])
    state = html.Span(STATES[alarm.state], className="alarm-state")
    return html.Li(
        [
            priority,
            what,
            state,
            html.Span(_buttons(alarm) if may(Role.OPERATOR) else [], className="buttons"),
        ],
        className=f"{alarm.priority} {'shelved' if alarm.shelved else alarm.state}",
        key=str(alarm.id),
    )


def _story(alarm: Alarm, shop: Shop) -> str:
    told = [alarm.title, f"raised {clock_words(shop, alarm.raised_s)}"]
    if alarm.times > 1:
        told.append(f"{alarm.times:,} times, last {clock_words(shop, alarm.since_s)}")
    if alarm.returned_s is not None:
        told.append(f"lasted {duration_words(alarm.returned_s - alarm.since_s)}")
    if alarm.acknowledged_s is not None:
        told.append(f"acknowledged by {alarm.acknowledged_by}, {clock_words(shop, alarm.acknowledged_s)}")
    if alarm.shelved_by:
        until = f" until {clock_words(shop, alarm.shelved_until_s)}" if alarm.shelved_until_s else ""
        told.append(f"{'' if until else 'was '}shelved by {alarm.shelved_by}{until}")
    return " · ".join(told)


def _buttons(alarm: Alarm) -> list[Component]:
    def button(text: str, action: str) -> Component:
        return row_button(text, f"alarm-{action}", alarm.id, f"{text}: {alarm.source}, {alarm.words}")

    if alarm.state == State.CLEARED:
        return []
    if alarm.shelved:
        return [button("Take off the shelf", "unshelve")]
    return [
        *([] if alarm.acknowledged else [button("Acknowledge", "acknowledge")]),
        button("Shelve", "shelve"),
    ]
