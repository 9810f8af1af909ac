"""Edits of the plan."""

from flask import Blueprint

from twin.twin import Twin


def editor_routes(twin: Twin) -> Blueprint:
    return Blueprint("editor", __name__, url_prefix="/api/v1")
