"""Tokens and the log."""

from flask import Blueprint

from twin.twin import Twin


def access_routes(twin: Twin) -> Blueprint:
    return Blueprint("access", __name__, url_prefix="/api/v1")
