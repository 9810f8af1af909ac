"""Every page, by its section. A section with several pages shows them in a second row."""

from types import ModuleType
from typing import NamedTuple

import dash_bootstrap_components as dbc
from dash import html
from dash.development.base_component import Component

from layouts import surveys
from layouts.access import page as access
from layouts.alarms import page as alarms
from layouts.align import page as align
from layouts.devices import page as devices
from layouts.editor import page as editor
from layouts.fleet import page as fleet
from layouts.floor import page as floor
from layouts.guide import next_step
from layouts.guide import page as guide
from layouts.history import page as history
from layouts.kiosk import page as kiosk
from layouts.log import page as log
from layouts.models import page as models
from layouts.parts import aria, icon
from layouts.plan import page as plan
from layouts.production.forecasts import page as forecasts
from layouts.production.kpis import page as kpis
from layouts.production.live import page as machines
from layouts.production.logs import page as logs
from layouts.production.schedule import page as schedule
from layouts.production.tables import page as tables
from layouts.production.what_ifs import page as what_ifs
from layouts.radio import page as radio
from layouts.roads import page as roads
from layouts.site_file import page as site_file
from layouts.solid import page as solid
from layouts.tags import page as tags
from layouts.zones import page as zones


class Page(NamedTuple):
    path: str
    name: str
    module: ModuleType
    """With `layout(twin, site)` and `add_callbacks(app, twin, site)`."""

    @property
    def link(self) -> str:
        return f".{self.path}"


class Section(NamedTuple):
    name: str
    icon: str
    pages: list[Page]


SECTIONS = [
    Section(
        "Floor",
        "broadcast-pin",
        [
            Page("/", "Live", floor),
            Page("/3d", "3D", solid),
            Page("/history", "History", history),
            Page("/zones", "Zones", zones),
            Page("/kiosk", "Kiosk", kiosk),
        ],
    ),
    Section(
        "Production",
        "gear-wide-connected",
        [
            Page("/production", "Machines", machines),
            Page("/production/kpis", "KPIs", kpis),
            Page("/production/schedule", "Schedule", schedule),
            Page("/production/what-ifs", "What-ifs", what_ifs),
            Page("/production/forecasts", "Forecasts", forecasts),
            Page("/production/tables", "Tables", tables),
            Page("/production/logs", "Logs", logs),
        ],
    ),
    Section("Fleet", "truck-flatbed", [Page("/fleet", "Fleet", fleet)]),
    Section("Roads", "stoplights", [Page("/roads", "Roads", roads)]),
    Section("Alarms", "bell", [Page("/alarms", "Alarms", alarms), Page("/log", "Log", log)]),
    Section(
        "Surveys",
        "wifi",
        [
            Page("/surveys", "Surveys", surveys),
            Page("/align", "Align", align),
            Page("/models", "Models", models),
            Page("/radio", "Radio", radio),
        ],
    ),
    Section(
        "Set-up",
        "sliders",
        [
            Page("/set-up", "Guide", guide),
            Page("/plan", "Plan", plan),
            Page("/editor", "Editor", editor),
            Page("/devices", "Devices", devices),
            Page("/tags", "Tags", tags),
            Page("/access", "Access", access),
            Page("/site", "Site", site_file),
        ],
    ),
]
PAGES = {page.path: page for section in SECTIONS for page in section.pages}
GUIDED = {"/plan", "/editor", "/devices", "/tags", "/surveys", "/align", "/radio"}
"""These name the next step of setting up, until the site is live."""


def section_links() -> list[Component]:
    return [
        dbc.NavLink(
            [icon(each.icon), html.Span(each.name)], id={"section": each.name}, href=each.pages[0].link
        )
        for each in SECTIONS
    ]


def holds(section: Section, path: str) -> bool:
    return any(page.path == path for page in section.pages)


def page_links(path: str) -> list[Component | None]:
    for section in SECTIONS:
        if holds(section, path) and len(section.pages) > 1:
            # With active="exact", each link would leave a listener behind.
            links = [
                dbc.NavLink(page.name, href=page.link, active=page.path == path) for page in section.pages
            ]
            row = html.Nav(links, className="pages", **aria(label=section.name))
            return [row, next_step.layout() if path in GUIDED else None]
    return []
