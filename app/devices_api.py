"""Where real devices post, and the tags."""

from flask import Blueprint

from app.feed import Feed
from twin.twin import Twin


def device_routes(twin: Twin, feed: Feed) -> Blueprint:
    return Blueprint("devices", __name__, url_prefix="/api/v1")
