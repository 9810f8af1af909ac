"""The routes for sources and MTConnect agents, and the watch on the routes that devices post to."""

from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Blueprint, Response, request

from app.api import MAX_JSON_BYTES, body, reply
from twin.agents import Agent
from twin.sources import Source, Sources

OWN_ROUTES = "scans", "positions", "machine-events", "deliveries", "chirpstack", "things-stack"
WATCHED = {f"/api/v1/{name}": Source("http", name) for name in OWN_ROUTES} | {
    "/data": Source("http", "find3"),
    "/passive": Source("http", "find3-passive"),
    "/v2/providers/locations": Source("http", "omlox"),
}
TURNED_AWAY = {
    "401": "The token is missing or wrong. Send “Authorization: Bearer TOKEN”, or put /t/TOKEN in the path.",
    "403": "Its token may not report, or it came from a page of another site.",
}


def source_routes(sources: Sources) -> Blueprint:
    api = Blueprint("sources", __name__, url_prefix="/api/v1")

    def source_json(source: Source) -> dict[str, Any]:
        report = sources.report(source)
        link, refusals = report.link and report.link._asdict(), [each._asdict() for each in report.refusals]
        return source._asdict() | report._asdict() | {"link": link, "refusals": refusals}

    def agent_json(name: str, agent: Agent) -> dict[str, Any]:
        return source_json(Source("mtconnect", name)) | agent.model_dump()

    @api.get("/sources")
    def get_sources() -> Response:
        """Tell of each way in: its link, its rate, its last message and its last refusals."""
        return reply({"sources": [source_json(source) for source in sources.known()]})

    @api.get("/agents")
    def get_agents() -> Response:
        """List the MTConnect agents."""
        return reply({"agents": [agent_json(*each) for each in sources.agents.named.items()]})

    @api.route("/agents/<name>", methods=["GET", "PUT", "DELETE"])
    def read_or_set_agent(name: str) -> Response:
        """Read, set or remove an MTConnect agent."""
        if request.method == "PUT":
            sources.agents.put(name, body(Agent))
        told = agent_json(name, sources.agents.get(name))
        if request.method == "DELETE":
            sources.agents.remove(name)
        return reply(told)

    @api.after_app_request
    def note_message(response: Response) -> Response:
        is_sent = request.method in ("POST", "PUT") and str(response.status_code) not in TURNED_AWAY
        if is_sent and (source := WATCHED.get(request.path)):
            is_read = (
                response.status_code in (200, 204, 422) and (request.content_length or 0) <= MAX_JSON_BYTES
            )
            content = request.get_data() if is_read else b""
            if response.status_code < 300:
                sources.accept(source, content)
            else:
                sources.refuse(
                    source, (response.get_json(silent=True) or {}).get("error", response.status), content
                )
        return response

    return api


def note_strangers(guarded: WSGIApplication, sources: Sources) -> WSGIApplication:
    """A wrong token is the commonest fault of a new device, and the guard stops it before any route."""

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if not (source := WATCHED.get(environ.get("PATH_INFO", ""))):
            return guarded(environ, start_response)

        def start(status: str, *rest: Any) -> Any:
            if reason := TURNED_AWAY.get(status[:3]):
                sources.refuse(source, reason)
            return start_response(status, *rest)

        return guarded(environ, start)

    return application
