"""What the 3D view and the kiosk need."""

from flask import Blueprint

from twin.twin import Twin


def kiosk_routes(twin: Twin) -> Blueprint:
    return Blueprint("kiosk", __name__, url_prefix="/api/v1")
