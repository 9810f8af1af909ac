"""What a kiosk asks when it has reconnected."""

from flask import Blueprint, Response

from app.api import reply
from layouts.kiosk.edition import edition
from twin.twin import Twin


def kiosk_routes(twin: Twin) -> Blueprint:
    routes = Blueprint("kiosk", __name__, url_prefix="/api/v1")

    @routes.get("/kiosk")
    def kiosk_edition() -> Response:
        """The edition of the pages. A kiosk that has loaded another one loads them again."""
        return reply({"edition": edition()})

    return routes
