"""Routes for suggested actions."""

from flask import Response

from app.api.core import reply
from app.api.inputs import OptionalBody, Routes
from app.api.replies import Shape, replies, starts_a_job
from twin.errors import NotFound
from twin.production.actions import Search
from twin.production.production import Production
from twin.production.what_if.results import Advice, Suggestion
from twin.production.what_if.trial import Trial

SUGGESTIONS = Shape(
    "Suggestions",
    Search,
    Advice,
    only=("start_s", "trial", "tried", "notes"),
    simulated=bool,
    tables_changed=bool,
    suggestions=[Shape("SuggestedAction", Suggestion, id=str, can_apply=bool)],
)


def add_routes(api: Routes, production: Production) -> None:
    actions = production.actions

    @api.post("/suggestions")
    @starts_a_job
    def look_for_actions(trial: OptionalBody[Trial]) -> Response:
        """Look for actions that would help, by simulating them."""
        return reply({"job": actions.suggest(trial).id})

    @api.get("/suggestions")
    @replies(SUGGESTIONS)
    def get_suggestions() -> Response:
        """List the suggested actions that are left, and all that was tried."""
        if not (search := actions.search):
            raise NotFound("No actions have been looked for yet.")
        suggestions = [
            {"id": each.id, "can_apply": each.can_apply} | each.suggestion.model_dump()
            for each in actions.current()
        ]
        return reply(
            search.model_dump(include={"start_s", "trial"})
            | search.advice.model_dump(include={"tried", "notes"})
            | {"simulated": True, "tables_changed": actions.tables_changed, "suggestions": suggestions}
        )

    @api.post("/suggestions/<action_id>/what-if")
    @replies(what_if=int, job=int)
    def open_suggestion(action_id: str) -> Response:
        """Save and run a suggested action as a what-if."""
        opened = actions.open(action_id)
        return reply({"what_if": opened.id, "job": opened.job_id})

    @api.post("/suggestions/<action_id>/apply")
    @replies(SUGGESTIONS)
    def apply_suggestion(action_id: str) -> Response:
        """Write a suggested action into the shop's tables."""
        actions.apply(action_id)
        return get_suggestions()
