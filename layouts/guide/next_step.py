"""The way back to the next step, for other pages to show until the site is live."""

from dash import Dash, dcc, html, remount
from dash.development.base_component import Component

from layouts.guide.steps import is_live, next_of, steps
from layouts.parts import add_live_part, live_part, notice
from layouts.site import GUIDE_PATH
from twin.twin import Twin


def layout() -> Component:
    """Mounted anew with each page, or it would take its emptied self for drawn."""
    part: Component = remount(live_part("guide-next"))
    return part


def reminder(twin: Twin) -> Component | None:
    if is_live(twin.snapshot):
        return None
    all_steps = steps(twin)
    if (step := next_of(all_steps)) is None:
        return None
    guide = dcc.Link(f"Set-up, step {all_steps.index(step) + 1} of {len(all_steps)}", href=f".{GUIDE_PATH}")
    onward = dcc.Link(step.link.words, href=step.link.path)
    words = [guide, html.Span(f": {step.words} ", title=step.words), onward]
    return notice(words, "warning" if step.needs_person else "calm")


def add_callbacks(app: Dash, twin: Twin) -> None:
    add_live_part(app, "guide-next", lambda: reminder(twin))
