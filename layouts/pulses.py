"""Answers a page's pulse in one request, and viewers who ask the same with one piece of work.

`assets/pulse.js` sends all the calls that a pulse would make, and is told which would change something.
Only those go through Dash, whose requests then find their answers made already.
"""

import io
import time
from collections.abc import Callable
from typing import Any

import orjson
from dash.exceptions import PreventUpdate
from flask import Flask, Response, request
from werkzeug.exceptions import BadRequest

from twin.access.acting import current

CALLBACKS = "/_dash-update-component"
FRESH_S = 0.5
MOST_CALLS = 50
"""In a pulse. The busiest page has about a third of that."""

Call = dict[str, Any]


class Pulses:
    """Takes the place of Dash's view of the callbacks. Any thread may call it."""

    def __init__(self, server: Flask, clock: Callable[[], float] = time.monotonic) -> None:
        self._server, self._clock, self._dash_view = server, clock, server.view_functions[CALLBACKS]
        self._answers: dict[bytes, bytes | None] = {}
        """None where nothing would change."""
        self._stale_s = 0.0
        server.view_functions[CALLBACKS] = self._view

    def _view(self) -> Any:
        body = request.get_json()
        if (now_s := self._clock()) >= self._stale_s:
            self._answers, self._stale_s = {}, now_s + FRESH_S
        if "calls" in body:
            return {"changes": [self._answer(call) is not None for call in _checked(body["calls"])]}
        if body.get("changedPropIds") == ["pulse.data"] and (answer := self._answers.get(_key(body))):
            return Response(answer, mimetype="application/json")
        return self._dash_view()

    def _answer(self, call: Call) -> bytes | None:
        answers, key = self._answers, _key(call)
        if key not in answers:
            answers[key] = self._ask_dash(orjson.dumps(call | {"changedPropIds": ["pulse.data"]}))
        return answers[key]

    def _ask_dash(self, body: bytes) -> bytes | None:
        content = {"wsgi.input": io.BytesIO(body), "CONTENT_LENGTH": str(len(body))}
        with self._server.request_context(request.environ | content):
            try:
                answer = self._server.make_response(self._dash_view()).get_data()
            except PreventUpdate:
                return None
        told = orjson.loads(answer)
        return answer if told.get("response") or told.get("sideUpdate") else None


def _checked(calls: Any) -> list[Call]:
    is_short_list = isinstance(calls, list) and len(calls) <= MOST_CALLS
    if not (is_short_list and all(isinstance(call, dict) and "output" in call for call in calls)):
        raise BadRequest(f"A pulse is a list of {MOST_CALLS} calls at most.")
    return list(calls)


def _key(call: Call) -> bytes:
    """With who asks, as what a page shows depends on that."""
    actor = current.get()
    asked = [call.get(part) or [] for part in ("output", "outputs", "inputs", "state")]
    return orjson.dumps([actor and (actor.name, actor.role), asked], option=orjson.OPT_SORT_KEYS)
