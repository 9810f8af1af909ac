"""Where assets have been."""

from flask import Blueprint

from twin.twin import Twin


def history_routes(twin: Twin) -> Blueprint:
    return Blueprint("history", __name__, url_prefix="/api/v1")
