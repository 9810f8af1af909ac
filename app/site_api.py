"""A whole site, out and in."""

from flask import Blueprint

from twin.twin import Twin


def site_routes(twin: Twin, simulated: bool) -> Blueprint:
    return Blueprint("site", __name__, url_prefix="/api/v1")
