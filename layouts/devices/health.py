"""How one source is doing. It is redrawn apart from the rest of its row, which keeps focus and selection."""

import zlib
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from dash import ALL, Dash, Output, State, ctx, html, no_update
from dash.development.base_component import Component

from layouts.parts import PULSE, data, icon, notice
from twin.devices.connections import BrokerState
from twin.devices.sources import Refused, Source, SourceReport
from twin.twin import Twin
from twin.units import HOUR_S

CALM_STATES = (BrokerState.NONE, BrokerState.CONNECTING, BrokerState.CONNECTED)
RECENT_S = 600
"""An older refusal no longer needs a person."""


def row_of(source: Source) -> int:
    return zlib.crc32(repr(tuple(source)).encode())


def layout(source: Source) -> Component:
    return html.Div(id={"devices-health": row_of(source)}, className="health")


def health(report: SourceReport, now_s: float, zone: ZoneInfo, by_broker: bool) -> list[Component]:
    """The broker's own troubles are told once, in its panel."""

    def when(time_s: float) -> str:
        moment = datetime.fromtimestamp(time_s, zone)
        return f"{moment:%H:%M:%S %Z}" if now_s - time_s < 12 * HOUR_S else f"{moment:%d %b %H:%M %Z}"

    def refusal(each: Refused) -> Component:
        times = f"{each.times:,} times, last at" if each.times > 1 else "at"
        words = [html.Strong(f"Refused {times} {when(each.time_s)}. "), each.reason]
        tone = "warning" if now_s - each.time_s < RECENT_S else "calm"
        return notice([*words, html.Samp(each.excerpt) if each.excerpt else None], tone)

    parts = [_status(report)]
    if report.heard_s is not None:
        facts = [
            html.Span(f"{report.per_minute:,} a minute", title="Messages accepted in the last 60 s."),
            html.Span(f"{report.accepted:,} accepted", title="Messages since the twin started."),
            html.Span(f"{report.refused:,} refused", title="Messages since the twin started."),
            html.Span(f"Last at {when(report.heard_s)}", title="When the last accepted message arrived."),
        ]
        hidden = "The last message. Text in fields that the twin does not know is hidden."
        parts.append(html.Div(facts, className="facts"))
        parts += [html.Samp(report.excerpt, title=hidden)] if report.excerpt else []
    if report.link and report.link.advice and (report.link.state == BrokerState.REFUSED or not by_broker):
        parts.append(notice(report.link.advice, "warning"))
    return [*parts, *map(refusal, report.refusals)]


def _status(report: SourceReport) -> Component:
    link = report.link
    if link and not link.is_up:
        is_calm = link.state in CALM_STATES
        words = link.state.capitalize()
        shape, tone = ("dash-circle", "") if is_calm else ("exclamation-triangle", "warning")
    elif report.per_minute:
        words, shape, tone = "Receiving", "check-circle", "good"
    else:
        quiet = "Quiet" if report.accepted else "Nothing accepted" if report.refused else "Nothing yet"
        words, shape, tone = f"Connected, {quiet.lower()}" if link else quiet, "dash-circle", ""
    return html.Span([icon(shape), words], className=f"chip {tone}")


def add_callbacks(app: Dash, twin: Twin) -> None:
    every_row = {"devices-health": ALL}

    @app.callback(Output(every_row, "children"), PULSE, State(every_row, "children"))
    def show_health(_: Any, shown: list[dict[str, Any] | None]) -> list[Any]:
        """The key lies in what is drawn, since a store would outlive a row that is drawn afresh."""
        sources = {row_of(source): source for source in twin.sources.known()}
        now_s, zone = twin.clock(), ZoneInfo(twin.production.tables.shop.time_zone)
        fresh: list[Any] = []
        for output, before in zip(ctx.outputs_list, shown, strict=True):
            source = sources.get(output["id"]["devices-health"])
            report = twin.sources.report(source) if source else SourceReport()
            parts = health(report, now_s, zone, bool(source and source.transport == "mqtt"))
            key = str(hash(repr(parts)))
            is_shown = before and before["props"]["data-key"] == key
            fresh.append(no_update if is_shown else html.Div(parts, className="health", **data(key=key)))
        return fresh
