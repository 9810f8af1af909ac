"""Routes for suggested actions."""

from flask import Blueprint, Response

from app.api import body, reply
from twin.errors import NotFound
from twin.production.production import Production
from twin.production.what_if.trial import Trial


def add_routes(api: Blueprint, production: Production) -> None:
    actions = production.actions

    @api.post("/suggestions")
    def look_for_actions() -> Response:
        return reply({"job": actions.suggest(body(Trial, optional=True)).id})

    @api.get("/suggestions")
    def get_suggestions() -> Response:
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
    def open_suggestion(action_id: str) -> Response:
        opened = actions.open(action_id)
        return reply({"what_if": opened.id, "job": opened.job_id})

    @api.post("/suggestions/<action_id>/apply")
    def apply_suggestion(action_id: str) -> Response:
        actions.apply(action_id)
        return get_suggestions()
