"""Routes about the server itself."""

from functools import cache
from typing import Any

import orjson
from flask import Blueprint, Response, current_app

from app.api.core import reply
from app.api.inputs import Routes
from app.api.replies import JSON, replies
from app.feed import Feed
from app.sign_in import OPEN_PATH
from twin.twin import Twin


def monitoring_routes(twin: Twin, feed: Feed) -> Blueprint:
    api = Routes("server", url_prefix=None)

    @cache
    def description() -> bytes:
        from app.api.openapi import describe

        return orjson.dumps(describe(current_app))

    @api.get(OPEN_PATH)
    @replies(running=bool)
    def get_running() -> Response:
        """Tell whether the twin runs. While it does not, the status is 503."""
        return reply({"running": twin.running}, 200 if twin.running else 503)

    @api.get("/api/v1/openapi.json")
    @replies(dict[str, Any])
    def get_description() -> Response:
        """Read this description of the API."""
        return Response(description(), mimetype=JSON)

    return api
