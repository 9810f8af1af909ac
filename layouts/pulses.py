"""Answers a page's pulse in one request, and viewers who ask the same with one piece of work.

`assets/pulse.js` sends all the calls that a pulse would make, and is told which would change something.
Only those go through Dash, whose requests then find their answers made already.
"""

import io
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import orjson
from dash.exceptions import PreventUpdate
from flask import Flask, Response, request
from werkzeug.exceptions import BadRequest

from twin.access.acting import Role, current

CALLBACKS = "/_dash-update-component"
CAUSE = ["pulse.data"]
FRESH_S = 0.5
MOST_CALLS = 50
"""In a pulse. The busiest page has about a third of that."""

Call = dict[str, Any]
Key = tuple[Role | None, str, bytes]


def posted_call() -> Call:
    with suppress(RecursionError):
        if isinstance(body := request.get_json(), dict):
            return body
    raise BadRequest("A call is a JSON object, and not deeply nested.")


class Pulses:
    """Takes the place of Dash's view of the callbacks. Any thread may call it."""

    def __init__(self, server: Flask, clock: Callable[[], float] = time.monotonic) -> None:
        self._server, self._clock = server, clock
        self._dash_view: Callable[[], Any] = server.view_functions[CALLBACKS]
        self._answers: dict[Key, bytes | None] = {}
        """None where nothing would change."""
        self._stale_s = 0.0
        server.view_functions[CALLBACKS] = self._view

    def _view(self) -> Any:
        try:
            return self._reply_to(posted_call())
        except (LookupError, TypeError, AttributeError) as error:  # Dash checks nothing of a call's shape
            raise BadRequest("No page of this twin makes that call. Load the page again.") from error

    def _reply_to(self, body: Call) -> Any:
        if (now_s := self._clock()) >= self._stale_s:
            self._answers, self._stale_s = {}, now_s + FRESH_S
        if "calls" in body:
            return {"changes": [self._answer(call) is not None for call in _checked(body["calls"])]}
        if body.get("changedPropIds") == CAUSE and (answer := self._answers.get(_key(body))):
            return Response(answer, mimetype="application/json")
        return self._dash_view()

    def _answer(self, call: Call) -> bytes | None:
        answers, key = self._answers, _key(call)
        if key not in answers:
            answers[key] = self._ask_dash(_body(call))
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


def _body(call: Call) -> bytes:
    """The same for the same call, and with nothing else in it that could change the answer."""
    asked = {part: call.get(part) or [] for part in ("output", "outputs", "inputs", "state")}
    return orjson.dumps(asked | {"changedPropIds": CAUSE}, option=orjson.OPT_SORT_KEYS)


def _key(call: Call) -> Key:
    """A page may show the twin's address as the asker gave it, and depend on the role. On nothing else."""
    actor = current.get()
    return actor.role if actor else None, request.root_url, _body(call)
