"""Rules, zones and alarms."""

from flask import Blueprint

from twin.twin import Twin


def alarm_routes(twin: Twin) -> Blueprint:
    return Blueprint("alarms", __name__, url_prefix="/api/v1")
