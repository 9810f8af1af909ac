"""A form for each kind of change. A field's name in the change decides its control."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

import dash_bootstrap_components as dbc
from dash.development.base_component import Component

from layouts.parts import field, select
from layouts.production.times import typed_moment_s
from twin.errors import InputError
from twin.messages import parse, parse_point
from twin.production.shop import Shop
from twin.production.what_if.changes import Change


class Form(NamedTuple):
    title: str
    labels: dict[str, str]
    """By field."""
    hint: str


_MODELS = {model.model_fields["kind"].default: model for model in get_args(get_args(Change)[0])}
FORMS = {
    "mix": Form(
        "Change the product mix",
        {"product": "Product", "factor": "Times as much"},
        "Multiplies the quantities of its orders. 0 drops them.",
    ),
    "add-machine": Form(
        "Add a machine",
        {"like": "A copy of", "position": "At x, y (m)"},
        "Without a position it stands at the original. You can then drag it.",
    ),
    "take-down": Form(
        "Take a machine down",
        {"machine": "Machine", "start_s": "From", "end_s": "Until"},
        "Without times, from now and for good.",
    ),
    "move-maintenance": Form(
        "Move maintenance",
        {"machine": "Machine", "to_s": "New start"},
        "Moves its next maintenance, which keeps its length.",
    ),
    "service": Form(
        "Service a machine",
        {"machine": "Machine", "start_s": "Start", "length_s": "For (min)"},
        "New maintenance, beside what is planned.",
    ),
    "put-ahead": Form("Put an order ahead", {"order": "Order"}, "Its lots go first at every machine."),
    "add-robots": Form("Add robots", {"robots": "How many more"}, "They carry lots between the machines."),
    "move-machine": Form(
        "Move a machine", {"machine": "Machine", "position": "To x, y (m)"}, "Or drag it on the plan."
    ),
}
_TABLES = {"machine": "machines", "like": "machines", "product": "products", "order": "orders"}
_MOMENTS = ("start_s", "end_s", "to_s")
_FIRST_VALUES = {"factor": 1.5, "robots": 1, "length_s": 60}


def form_fields(kind: str, shop: Shop) -> list[Component]:
    return [field(label, _control(name, shop)) for name, label in FORMS[kind].labels.items()]


def _control(name: str, shop: Shop) -> Component:
    identity = {"what-if-field": name}
    if name in _TABLES:
        names = [each.name for each in getattr(shop, _TABLES[name])]
        return select(names, id=identity, value=next(iter(names), None))
    if name in _MOMENTS:
        properties: dict[str, Any] = {"type": "datetime-local"}
    elif name == "position":
        properties = {"placeholder": "12.5, 3", "autocomplete": "off"}
    else:
        properties = {"type": "number", "step": "any", "value": _FIRST_VALUES[name]}
    control: Component = dbc.Input(id=identity, **properties)
    return control


def typed_change(kind: str, typed: Mapping[str, Any], shop: Shop, now_s: float) -> Change:
    model = _MODELS[kind]
    fields: dict[str, Any] = {"from_s": now_s} if "from_s" in model.model_fields else {}
    for name, label in FORMS[kind].labels.items():
        if (value := typed.get(name)) not in (None, ""):
            fields[name] = _value(name, value, shop)
        elif model.model_fields[name].is_required() or name in _FIRST_VALUES:
            raise InputError(f"Fill in “{label}”.")
    try:
        change: Change = parse(model, fields)
    except InputError as error:
        place, _, cause = str(error).partition(": ")
        label = FORMS[kind].labels.get(place.partition(".")[0], FORMS[kind].title)
        raise InputError(f"{label}: {cause.removeprefix('Value error, ')}") from None
    return change


def _value(name: str, typed: Any, shop: Shop) -> object:
    if name in _MOMENTS:
        return typed_moment_s(shop, typed)
    if name == "length_s":
        return typed * 60
    return parse_point(typed) if name == "position" else typed
