"""Lays the Machines page out."""

from dash import Dash, dcc, html
from dash.development.base_component import Component

from layouts.floor import live_plan
from layouts.parts import add_live_part, live_part, notice
from layouts.production import actions
from layouts.production.live import cards, headline, orders
from layouts.production.states import LOOKS
from layouts.site import SiteInfo
from twin.twin import Twin

LEGEND = [(f"machine {state} bi-{look.icon}", look.word) for state, look in LOOKS.items()]


def layout(twin: Twin, site: SiteInfo) -> Component:
    return html.Div(
        [
            html.Div(live_part("shop-kpis", className="figures"), className="kpis"),
            live_plan.layout(twin.snapshot, site, LEGEND),
            html.Div([live_part("shop-next"), cards.layout()], className="shop-machines"),
            html.Aside([actions.layout(twin), *orders.layout()], tabIndex=0),
        ],
        className="workspace shop",
    )


def next_step(twin: Twin) -> Component | None:
    """What the page lacks most. The styles put the plan away while it would show no machine."""
    shop, machines = twin.production.tables.shop, twin.production.machines.now()
    tables, devices = dcc.Link("Tables", href="./production/tables"), dcc.Link("Devices", href="./devices")
    has_plan = bool(twin.snapshot.floors.plans)
    is_on_plan = has_plan and any(each.position for each in shop.machines)
    words: list[str | Component]
    if not shop.machines:
        words = [
            "The shop has no machines yet. Enter or upload them, with products and orders, under ",
            tables,
        ]
        words += [". Then have them report, as ", devices, " shows."]
    elif all(each.heard_s is None for each in machines.values()):
        logs = dcc.Link("upload a log", href="./production/logs")
        words = [
            "No machine has reported yet. Connect them under ",
            devices,
            ", or ",
            logs,
            " to see its KPIs.",
        ]
    elif not is_on_plan:
        plan: list[str | Component] = (
            [] if has_plan else ["add a ", dcc.Link("floor plan", href="./plan"), " and "]
        )
        words = ["To see the machines on the plan, ", *plan, "give their positions under ", tables, "."]
    else:
        return None
    return html.Div(notice(words), className="" if is_on_plan else "shop-off-plan")


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    add_live_part(app, "shop-next", lambda: next_step(twin))
    for part in (headline, cards, orders, actions):
        part.add_callbacks(app, twin)
