"""Keeps routes that compute for long from piling up, each with its thread and its memory."""

import threading
from collections.abc import Callable, Generator
from contextlib import ExitStack
from functools import wraps
from typing import ParamSpec

from flask import Response, current_app

from twin.errors import Busy

MOST_AT_ONCE = 8

Given = ParamSpec("Given")


def computes(view: Callable[Given, Response]) -> Callable[Given, Response]:
    """All such views share their places. A download that is made as it is sent keeps its own to the end."""

    @wraps(view)
    def in_turn(*positional: Given.args, **named: Given.kwargs) -> Response:
        places = current_app.extensions.setdefault(__name__, threading.Semaphore(MOST_AT_ONCE))
        if not places.acquire(blocking=False):
            raise Busy(f"{MOST_AT_ONCE} reports are being worked out already. Ask again in a moment.")
        with ExitStack() as place:
            place.callback(places.release)
            response = view(*positional, **named)
            if isinstance(response.response, Generator):
                response.call_on_close(place.pop_all().close)
            return response

    return in_turn
