"""The Guide: from an empty site to live positions."""

from dash import Dash, Input, Output, State, dcc, html
from dash.development.base_component import Component

from layouts.guide import next_step
from layouts.guide.steps import Link, Step, next_of, steps
from layouts.parts import add_live_part, aria, icon, live_part, notice
from layouts.site import SiteInfo
from twin.twin import Twin

WAYS = {
    "Plan": [
        (Link("Draw one", "./editor"), "if you have no drawing."),
        (Link("Import a site", "./site"), "that was exported elsewhere."),
    ],
    "Devices": [
        (Link("ESPresense", "./devices"), "needs only your broker. Then adopt the tags that are yours."),
        (Link("FIND3, LoRaWAN, omlox or JSON", "./devices"), "need an address with a token, ready to paste."),
    ],
    "Survey": [
        (
            Link("Predict a model", "./radio#Place"),
            "from placed access points. It is quick, and rough.",
        ),
        (Link("Survey on the map", "./radio#Survey"), "with a tag: click a spot, and record."),
        (Link("Upload a file", "./surveys"), "of readings at known places. It may have any coordinates."),
    ],
}
OPEN_NAMED_TAB = "(tabs, hash) => tabs.find((tab) => `#${tab}` === hash) ?? window.dash_clientside.no_update"
AFTERWARDS = [
    Link("Name your tags", "./tags"),
    Link("Draw zones and stations", "./editor"),
    Link("Set rules and alarms", "./zones"),
    Link("Give others access", "./access"),
    Link("Export the site", "./site"),
]


def layout(twin: Twin, site: SiteInfo) -> Component:
    return html.Div(live_part("guide-steps", className="cards"), className="sheet guide")


def step_item(number: int, step: Step, is_next: bool) -> Component:
    state = "Done" if step.done else "Next" if is_next else "To do"
    button = dcc.Link(
        step.link.words, href=step.link.path, className=f"btn btn-{'primary' if is_next else 'quiet'}"
    )
    ways = [
        html.Li([dcc.Link(link.words, href=link.path), f" {words}"])
        for link, words in WAYS.get(step.title, ())
    ]
    told = [
        html.Div([html.H3(step.title), html.Span(state, className="chip")], className="heading"),
        notice(step.words, "warning") if step.needs_person else html.P(step.words),
        html.Ul(ways) if ways and not step.done else None,
    ]
    return html.Li(
        [
            html.Span(icon("check-lg") if step.done else number, className="guide-number"),
            html.Div(told),
            button,
        ],
        className="done" if step.done else "",
        **aria(current="step" if is_next else "false"),
    )


def guide(all_steps: list[Step]) -> list[Component]:
    following, done = next_of(all_steps), sum(step.done for step in all_steps)
    title = "Set up your site" if following else "Your twin is live"
    count = html.Span(f"{done} of {len(all_steps)} steps done", className="hint", role="status")
    items = [step_item(number, step, step is following) for number, step in enumerate(all_steps, 1)]
    parts = [
        html.Section(
            [html.Div([html.H2(title), count], className="heading"), html.Ol(items)], className="panel"
        )
    ]
    if all_steps[-1].done:
        links = [dcc.Link(link.words, href=link.path, className="btn btn-quiet") for link in AFTERWARDS]
        parts.append(
            html.Section([html.H2("From here"), html.Div(links, className="buttons")], className="panel")
        )
    return list(parts)


def add_callbacks(app: Dash, twin: Twin, site: SiteInfo) -> None:
    add_live_part(app, "guide-steps", lambda: guide(steps(twin)))
    next_step.add_callbacks(app, twin)
    app.clientside_callback(
        OPEN_NAMED_TAB, Output("radio-tab", "value"), Input("radio-tab", "options"), State("address", "hash")
    )
