"""The list of the site's drawings. Each is known by its floor and building, which outlast a version."""

from typing import Any

from dash import State, html

from twin.errors import NotFound
from twin.messages import parse
from twin.site.drawings import Drawing, Title, slot_words
from twin.site.floors import Slot
from twin.twin import Twin

CHOICE = State("plan-choice", "value")


def key_of(drawing: Drawing) -> str:
    return repr(drawing.stored.slot)


def find(twin: Twin, key: str | None) -> Drawing | None:
    return next((each for each in twin.drawings.all() if key_of(each) == key), None)


def chosen(twin: Twin, key: str | None) -> Drawing:
    if drawing := find(twin, key):
        return drawing
    raise NotFound("That drawing has been removed or moved. Choose another.")


def choice(drawing: Drawing) -> dict[str, Any]:
    where = slot_words(drawing.stored.slot)
    state = " · not in use yet" if drawing.stored.problem else ""
    label = html.Span([html.Strong(drawing.name), html.Small(where[0].upper() + where[1:] + state)])
    return {"label": label, "value": key_of(drawing)}


def typed_slot(floor: str | None, building: str | None, blank: Slot = (None, None)) -> Slot:
    typed = {"floor": floor, "building": building}
    title = parse(Title, {key: text for key, text in typed.items() if text and text.strip()})
    return (
        blank[0] if title.floor is None else title.floor,
        blank[1] if title.building is None else title.building,
    )
