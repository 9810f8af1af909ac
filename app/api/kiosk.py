"""What a kiosk asks when it has reconnected."""

from flask import Blueprint, Response

from app.api.core import reply
from app.api.inputs import Routes
from app.api.replies import replies
from layouts.edition import edition
from twin.twin import Twin


def kiosk_routes(twin: Twin) -> Blueprint:
    routes = Routes("kiosk")

    @routes.get("/kiosk")
    @replies(edition=str)
    def kiosk_edition() -> Response:
        """The edition of the pages. A kiosk that has loaded another one loads them again."""
        return reply({"edition": edition()})

    return routes
