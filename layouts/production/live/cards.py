"""A card for each machine, a page of them at a time."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import dash_bootstrap_components as dbc
from dash import Dash, Input, Output, Patch, State, dcc, html, no_update
from dash.development.base_component import Component
from dash.exceptions import PreventUpdate

from layouts.parts import PULSE, aria, icon
from layouts.production.states import LOOKS, state_label
from layouts.production.times import clock_words
from twin.production.forecasts.outlook import LiveForecast
from twin.production.live.state import MachineNow
from twin.production.rules import name_key
from twin.production.schedules.plan import Operation
from twin.production.sensors import sensor_words
from twin.production.shop import Shop
from twin.twin import Twin
from twin.units import DAY_S
from twin.wording import counted

CARDS_A_PAGE, SENSORS_SHOWN = 21, 4
ALL, ATTENTION = "all", "attention"
_QUEUE = "Lots that wait for it: as it reports them, or else from the parts counted at the step before."
_SENSORS = "The latest reading of each sensor, in the unit that the machine sends."


class Card(NamedTuple):
    machine: MachineNow
    forecast: LiveForecast | None

    @property
    def needs_attention(self) -> bool:
        return self.machine.state == "down" or bool(self.forecast and self.forecast.needs_attention)

    def fits(self, search: str, shown: str) -> bool:
        machine = self.machine
        names = (machine.name, machine.order, machine.product)
        is_shown = shown in (ALL, machine.state) or (shown == ATTENTION and self.needs_attention)
        return is_shown and any(name_key(search) in name_key(name) for name in names if name)


def layout() -> Component:
    choices = {ALL: "All machines", ATTENTION: "Need attention"} | {
        state: look.word for state, look in LOOKS.items()
    }
    tools = [
        html.H2("Machines"),
        html.P(id="shop-tally", className="hint"),
        dbc.Pagination(id="shop-page", max_value=1, active_page=1, fully_expanded=False, size="sm"),
        _labelled(
            "Search", dbc.Input(id="shop-search", type="search", placeholder="Machine or order", size="sm")
        ),
        _labelled("Show", dbc.Select(choices, ALL, id="shop-shown", size="sm")),
    ]
    listed = html.Ul(id="shop-cards", tabIndex=0, **aria(label="Machines"))
    return html.Section([html.Div(tools, className="shop-tools"), listed, dcc.Store(id="shop-cards-drawn")])


def _labelled(label: str, control: Component) -> Component:
    return html.Label([html.Span(label, className="visually-hidden"), control])


def card(shown: Card, coming: Sequence[Operation], shop: Shop, now_s: float) -> Component:
    machine, forecast = shown
    since = (
        "Never heard" if machine.since_s is None else f"since {moment_words(shop, machine.since_s, now_s)}"
    )
    job = " · ".join(filter(None, (machine.order, machine.step or machine.product)))
    facts = [
        (
            "Job" if machine.state in ("running", "setup") else "Last job",
            job,
            f"{machine.product or ''} {job}".strip(),
        ),
        ("Next", _next_job(coming, shop, now_s), "From the adopted schedule."),
        ("Queue", "" if machine.queue is None else counted(machine.queue, "lot"), _QUEUE),
        ("Power", "" if machine.power_kw is None else f"{machine.power_kw:,.1f} kW", "The latest reading."),
    ]
    readings = [reading_words(*each) for each in machine.sensors.items()]
    facts += [(*each, _SENSORS) for each in readings[:SENSORS_SHOWN]]
    if rest := readings[SENSORS_SHOWN:]:
        facts.append(("Other sensors", f"{len(rest)}", "\n".join(": ".join(each) for each in rest)))
    lines = [
        html.H3(machine.name, title=machine.name),
        html.P([state_label(machine.state), html.Small(since)], className="shop-state"),
        html.P(machine.reason, className="shop-reason", title=machine.reason) if machine.reason else None,
        html.Dl(
            [
                part
                for name, value, how in facts
                if value
                for part in (html.Dt(name), html.Dd(value, title=how))
            ]
        ),
        None
        if machine.name in shop.machine_named
        else dcc.Link("Not in the tables", href="./production/tables"),
        _forecast(forecast) if forecast else None,
    ]
    return html.Li(
        [line for line in lines if line is not None],
        className=machine.state,
        style={"--state": f"var(--state-{machine.state})"},
    )


def moment_words(shop: Shop, time_s: float, now_s: float) -> str:
    """Without the day, if that is today."""
    day, clock = clock_words(shop, time_s).rsplit(" ", 1)
    return (
        clock
        if clock_words(shop, now_s).startswith(day) and abs(now_s - time_s) < 2 * DAY_S
        else f"{day} {clock}"
    )


def reading_words(sensor: str, value: float) -> tuple[str, str]:
    words = sensor_words(sensor)
    number = f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return words.title, f"{number} {words.unit}".strip()


def _next_job(coming: Sequence[Operation], shop: Shop, now_s: float) -> str:
    return f"{coming[0].order} · {moment_words(shop, coming[0].start_s, now_s)}" if coming else ""


def _forecast(forecast: LiveForecast) -> Component:
    said, bracket, interval = (
        forecast.words.partition("(") if forecast.value is not None else (forecast.words, "", "")
    )
    words = html.Span([said, html.Span(bracket + interval, className="text-nowrap")])
    return dcc.Link(
        [icon("exclamation-triangle" if forecast.needs_attention else "activity"), words],
        href="./production/forecasts",
        title="The failure forecast, from its sensors.",
        className=f"shop-forecast{' attention-due' * forecast.needs_attention}",
    )


def tally(cards: list[Card], fitting: int) -> str:
    if cards and not fitting:
        return "No machine fits."
    counts = Counter(each.machine.state for each in cards)
    return ", ".join(
        f"{counts[state]:,} {look.word.lower()}" for state, look in LOOKS.items() if counts[state]
    )


def _coming(queue: list[Operation], machine: MachineNow) -> list[Operation]:
    """Without the one that it is working on."""
    is_on_first = bool(queue) and machine.state in ("running", "setup") and queue[0].order == machine.order
    return queue[is_on_first:]


def add_callbacks(app: Dash, twin: Twin) -> None:
    production = twin.production

    @app.callback(
        Output("shop-cards", "children"),
        Output("shop-tally", "children"),
        Output("shop-page", "max_value"),
        Output("shop-page", "active_page"),
        Output("shop-cards-drawn", "data"),
        PULSE,
        Input("shop-search", "value"),
        Input("shop-shown", "value"),
        Input("shop-page", "active_page"),
        State("shop-cards-drawn", "data"),
    )
    def show_cards(
        _: Any, search: str | None, shown: str, page: int, before: list[str] | None
    ) -> tuple[Any, ...]:
        shop, now_s, forecasts = production.tables.shop, twin.clock(), production.forecasts.now()
        cards = [Card(each, forecasts.get(name)) for name, each in production.machines.now().items()]
        fitting = [each for each in cards if each.fits(search or "", shown)]
        pages = max(1, -(-len(fitting) // CARDS_A_PAGE))
        on_page = fitting[(min(page, pages) - 1) * CARDS_A_PAGE :][:CARDS_A_PAGE]
        queues = production.schedules.queues()
        drawn = [
            card(each, _coming(queues.get(each.machine.name, []), each.machine), shop, now_s)
            for each in on_page
        ]
        words = tally(cards, len(fitting))
        keys = [str(hash(repr(each))) for each in (*drawn, (words, pages))]
        if keys == before:
            raise PreventUpdate
        return _changed(drawn, keys, before or []), words, pages, pages if page > pages else no_update, keys


def _changed(drawn: list[Component], keys: list[str], before: list[str]) -> list[Component] | Patch:
    if len(keys) != len(before):
        return drawn
    patch = Patch()
    for at, each in enumerate(drawn):
        if keys[at] != before[at]:
            patch[at] = each
    return patch
