"""Routes about the server itself."""

import threading
import time
from concurrent.futures import Future, wait
from functools import cache
from typing import Any

import sqlalchemy as sql
from flask import Blueprint, Response, current_app, g, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from app.api.core import reply
from app.api.inputs import Routes, operation_id
from app.api.metrics import REQUEST_SECONDS, Reading
from app.api.replies import downloads, replies
from app.sign_in import OPEN_PATH
from app.sockets.feed import Feed
from twin.store.database import Database
from twin.twin import Twin

STALLED_AFTER_S = 10.0
DATABASE_WITHIN_S = 1.0


class DatabaseProbe:
    """One question at a time, on a thread of its own, so that a database that hangs holds up no request."""

    def __init__(self, database: Database) -> None:
        self._database, self._lock = database, threading.Lock()
        self._answer: Future[bool] | None = None

    def answers(self) -> bool:
        with self._lock:
            if self._answer is None or self._answer.done():
                self._answer = Future()
                threading.Thread(target=self._ask, args=(self._answer,), daemon=True).start()
            answer = self._answer
        return answer in wait([answer], DATABASE_WITHIN_S).done and answer.result()

    def _ask(self, answer: Future[bool]) -> None:
        try:
            answer.set_result(bool(self._database.read(sql.select(1))))
        except Exception:
            answer.set_result(False)


def monitoring_routes(twin: Twin, feed: Feed) -> Blueprint:
    api, probe = Routes("server", url_prefix=None), DatabaseProbe(twin.database)
    _time_requests(api)

    @cache
    def description() -> dict[str, Any]:
        from app.api.openapi import describe

        return describe(current_app)

    @api.get(OPEN_PATH)
    @replies(running=bool, database=bool)
    def get_running() -> Response:
        """Tell whether the twin's loop steps, and whether the database answers.

        The status is 503 if the loop has not stepped for 10 s. A lost database alone does not make it so,
        as a restart of the twin would not bring it back.
        """
        running = twin.running and twin.lag_s < STALLED_AFTER_S
        return reply({"running": running, "database": probe.answers()}, 200 if running else 503)

    @api.get("/metrics")
    @downloads("text/plain")
    def get_metrics() -> Response:
        """Read the server's figures, for Prometheus."""
        return Response(Reading(twin, feed, probe.answers()).text(), content_type=CONTENT_TYPE_PLAIN_0_0_4)

    @api.get("/api/v1/openapi.json")
    @replies(dict[str, Any])
    def get_description() -> Response:
        """Read this description of the API."""
        return reply(description() | {"servers": [{"url": request.root_url.removesuffix("/")}]})

    return api


def _time_requests(api: Routes) -> None:
    @cache
    def histogram(endpoint: str | None, status: int) -> Any:
        name = operation_id(current_app, endpoint) if endpoint else None
        return REQUEST_SECONDS.labels(name or "other", status)

    @api.before_app_request
    def start_the_clock() -> None:
        g.began_s = time.perf_counter()

    @api.after_app_request
    def stop_the_clock(response: Response) -> Response:
        histogram(request.endpoint, response.status_code).observe(time.perf_counter() - g.began_s)
        return response
