"""What a web node asks of its twin."""

from flask import Blueprint, Response

from app.api.core import reply
from app.api.inputs import Routes
from app.api.replies import replies
from app.sockets.feed import Feed


def feed_routes(feed: Feed) -> Blueprint:
    routes = Routes("feed")

    @routes.get("/feed")
    @replies(channel=str | None)
    def get_feed() -> Response:
        """Name the Redis channel of the frames, if any. A web node asks this with each viewer's token."""
        return reply({"channel": feed.publisher.channel if feed.publisher else None})

    return routes
