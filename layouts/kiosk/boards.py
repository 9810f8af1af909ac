"""The words around the kiosk's plan."""

from collections.abc import Sequence

from dash import html
from dash.development.base_component import Component

from layouts.kiosk.stops import Sight
from layouts.parts import aria, data, icon
from layouts.site import SiteInfo
from twin.watch.alarm import Alarm, Priority

MOST_ITEMS, MOST_ALARMS = 10, 2


def title(site: SiteInfo) -> list[Component | None]:
    return [
        html.Img(src="./assets/logo.svg", alt=""),
        html.H1(site.name or "Floortwin"),
        html.Span("Simulated", className="chip") if site.simulated else None,
    ]


def stop_buttons(stops: Sequence[str], shown: str, dwell_s: int) -> Component:
    """`assets/kiosk/tour.js` takes the tour from these."""
    buttons = [
        html.Button(stop.capitalize(), **data(stop=stop), **aria(pressed=str(stop == shown).lower()))
        for stop in stops
    ]
    return html.Div(
        buttons, className="switch", role="group", **data(dwell=str(dwell_s)), **aria(label="Tour")
    )


def listing(sight: Sight) -> list[Component]:
    shown = sight.items if len(sight.items) <= MOST_ITEMS else sight.items[: MOST_ITEMS - 1]
    rows = [
        html.Li(
            [
                html.Span(icon(each.icon), style={"color": f"var(--{each.colour})"}),
                html.Strong(each.name) if each.name else None,
                html.Span(each.state),
            ]
        )
        for each in shown
    ]
    if more := len(sight.items) - len(shown):
        rows.append(html.Li(f"And {more:,} more", className="kiosk-more"))
    return [html.H2(sight.heading), html.Ul(rows)]


def alarm_strip(alarms: Sequence[Alarm]) -> list[Component]:
    if not alarms:
        return [html.P([icon("check-circle"), "No active alarms"], className="kiosk-calm")]
    more = len(alarms) - MOST_ALARMS
    rest = [html.P(f"+{more:,} more", className="kiosk-calm")] if more > 0 else []
    return [*map(_alarm, alarms[:MOST_ALARMS]), *rest]


def _alarm(alarm: Alarm) -> Component:
    """Coloured only while it calls for a person."""
    if not alarm.stands:
        tone, symbol, state = "", "check-circle", "Normal again"
    elif alarm.acknowledged:
        tone, symbol, state = "", "bell", "Acknowledged"
    elif alarm.priority == Priority.HIGH:
        tone, symbol, state = "danger", "x-octagon-fill", "High"
    else:
        tone, symbol, state = "warning", "exclamation-triangle-fill", alarm.priority.capitalize()
    words = html.Span([html.Strong(f"{state} · {alarm.source}: "), alarm.words])
    return html.P([icon(symbol), words], className=f"kiosk-alarm {tone}")
