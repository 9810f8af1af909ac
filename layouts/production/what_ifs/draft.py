"""What the parts of the page share: the changes being gathered, and which saved scenario is open."""

from collections.abc import Sequence
from typing import Any

from dash import Input, State, set_props

from twin.messages import parse
from twin.production.what_if.changes import Change
from twin.production.what_if.scenario import Scenario

Draft = list[dict[str, Any]]

DRAFT, DRAFT_STATE = Input("what-if-draft", "data"), State("what-if-draft", "data")
OPEN, OPEN_STATE = Input("what-if-open", "data"), State("what-if-open", "data")
"""The id of a saved scenario, or None."""
TAB = Input("what-if-tab", "value")
RESULT_TAB, COMPARE_TAB = TABS = ("Result", "Side by side")


def changes_in(draft: Draft) -> tuple[Change, ...]:
    return parse(Scenario, {"changes": draft}).changes


def draft_of(changes: Sequence[Change]) -> Draft:
    return [change.model_dump(mode="json") for change in changes]


def open_scenario(what_if_id: int | None) -> None:
    set_props("what-if-open", {"data": what_if_id})
    set_props("what-if-tab", {"value": RESULT_TAB})
